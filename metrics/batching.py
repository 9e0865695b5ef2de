"""Running a network over texts with no padding and no text twice."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


def equal_length_batches(sequences: Sequence[Sequence[int]], tokens: int) -> Iterator[list[int]]:
    """Indices in batches of about `tokens` tokens, each of sequences of a single length."""
    groups = defaultdict(list)
    for index, sequence in enumerate(sequences):
        groups[len(sequence)].append(index)
    for length, indices in sorted(groups.items()):
        size = max(1, tokens // max(1, length))
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def map_batches(
    function: Callable[[list[list[int]]], Sequence[T]], sequences: Sequence[list[int]]
) -> list[T]:
    """Apply `function` to batches of equal length, and restore the order."""
    results: dict[int, T] = {}
    for batch in equal_length_batches(sequences, tokens=1024):
        results.update(zip(batch, function([sequences[i] for i in batch]), strict=True))
    return [results[index] for index in range(len(sequences))]


class Memo(Generic[T]):
    """Wraps a function of many texts so that it sees each once. Systems often agree on a row."""

    def __init__(self, function: Callable[[list[str]], Sequence[T]]) -> None:
        self._function = function
        self._known: dict[str, T] = {}

    def __call__(self, texts: Sequence[str]) -> list[T]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._function(new), strict=True))
        return [self._known[text] for text in texts]
