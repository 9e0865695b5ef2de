"""Batches with no padding: no work is wasted, and no row's result depends on its neighbours."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

MAX_TOKENS = 1024

T = TypeVar("T")


def equal_length_batches(rows: Sequence[Sequence[int]], tokens: int) -> Iterator[list[int]]:
    """Indices in batches of about `tokens` tokens, each of rows of a single length."""
    groups = defaultdict(list)
    for index, row in enumerate(rows):
        groups[len(row)].append(index)
    for length, indices in sorted(groups.items()):
        size = max(1, tokens // max(1, length))
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def map_batches(
    function: Callable[[list[list[int]]], Iterable[T]], rows: Sequence[Sequence[int]]
) -> list[T]:
    """Apply `function` to such batches, and restore the order. Repeats are computed once."""
    distinct = list(dict.fromkeys(map(tuple, rows)))
    results: dict[tuple[int, ...], T] = {}
    for indices in equal_length_batches(distinct, MAX_TOKENS):
        batch = [distinct[index] for index in indices]
        results.update(zip(batch, function(list(map(list, batch))), strict=True))
    return [results[tuple(row)] for row in rows]
