"""What a word-level model's decoders read and write: word keys, and edits to them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class WordEdit(NamedTuple):
    """Put `words` in place of `sentence.words[start:end]`. Either side may be empty."""

    start: int
    end: int
    words: tuple[str, ...]


class WordSentence(NamedTuple):
    """Word keys, which of them must stay as they are, and the index of the target style."""

    words: tuple[str, ...]
    locked: tuple[bool, ...]
    target: int
    markup: frozenset[int] = frozenset()
    """The indices of the words that have markup before them, which a model doesn't see."""

    def allows(self, edit: WordEdit) -> bool:
        start, end, words = edit
        if start == end:
            beside = self.locked[max(0, start - 1) : start + 1]
            return bool(words) and start not in self.markup and not all(beside)
        if any(self.locked[start:end]) or self.markup.intersection(range(start + 1, end)):
            return False
        # An empty link, or a pair of asterisks around nothing, would be left behind.
        return bool(words) or not (start in self.markup and end in self.markup)


Rewrite = tuple[WordEdit, ...]
"""Edits in order, none overlapping. The empty rewrite keeps the sentence."""


def apply_rewrite(words: Sequence[str], edits: Iterable[WordEdit]) -> tuple[str, ...]:
    result: list[str] = []
    position = 0
    for edit in edits:
        result += words[position : edit.start]
        result += edit.words
        position = edit.end
    return (*result, *words[position:])


def distinct(words: Sequence[str], ranked: Iterable[Rewrite]) -> list[Rewrite]:
    """The first rewrite that gives each result.

    Keeping the sentence can be the best result, but it is no alternative to a rewrite.
    """
    found: dict[tuple[str, ...], Rewrite] = {}
    for rewrite in ranked:
        if rewrite or not found:
            found.setdefault(apply_rewrite(words, rewrite), rewrite)
    return list(found.values())


def trimmed(words: Sequence[str], edit: WordEdit) -> WordEdit:
    """The same change, without the words at either end that it leaves as they were."""
    start, end, new = edit
    while new and start < end and words[start] == new[0]:
        start, new = start + 1, new[1:]
    while new and start < end and words[end - 1] == new[-1]:
        end, new = end - 1, new[:-1]
    return WordEdit(start, end, new)
