"""Scoring no text twice."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Memo(Generic[T]):
    """Wraps a function of many texts so that it sees each once. Systems often agree on a row."""

    def __init__(self, function: Callable[[list[str]], Sequence[T]]) -> None:
        self._function = function
        self._known: dict[str, T] = {}

    def __call__(self, texts: Sequence[str]) -> list[T]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._function(new), strict=True))
        return [self._known[text] for text in texts]
