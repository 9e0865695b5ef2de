"""A sentence part-way through `search` or `fast`. Words are vocabulary ids here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..word_level.word_edits import WordSentence

Range = tuple[int, int]


class Fill(NamedTuple):
    """An edit of the original sentence, and the part of its score that doesn't depend on others."""

    start: int
    end: int
    ids: tuple[int, ...]
    score: float = 0.0


Fills = tuple[Fill, ...]


@dataclass
class Draft:
    sentence: WordSentence
    ids: tuple[int, ...]
    clauses: list[Range]
    source: int
    """The style that the sentence is taken to have had."""
    scores: dict[Fills, float] = field(default_factory=dict)
    """Of every version that has been read whole."""
    log_probs: dict[Fills, float] = field(default_factory=dict)
    confirmed: dict[Fills, float] = field(default_factory=dict)
    """The final scores of the best versions."""
    fills: Fills = ()
    """The very best."""

    def text(self, fills: Iterable[Fill], within: Range | None = None) -> tuple[int, ...]:
        """The sentence, or one clause of it, after these edits."""
        position, last = within or (0, len(self.ids))
        result: tuple[int, ...] = ()
        for start, end, ids, _ in sorted(fills):
            if position <= start and end <= last:
                result += self.ids[position:start] + ids
                position = end
        return result + self.ids[position:last]

    def is_free(self, start: int, end: int) -> bool:
        """Whether no edit has been made in this span, or at this gap."""
        if start == end:
            return not any(fill.start <= start <= fill.end for fill in self.fills)
        return all(end <= fill.start or start >= fill.end for fill in self.fills)


class PartialFill(NamedTuple):
    """A masked span, and the words written into it so far."""

    span: Range
    gain: float
    """In style, from just taking the old words out."""
    score: float
    ids: tuple[int, ...] = ()
    nearness: Sequence[float] = ()
    """What the new words win back of each old one."""


@dataclass
class OpenClause:
    """A clause that may get one more edit in this round."""

    draft: Draft
    span: Range
    masked: list[PartialFill] = field(default_factory=list)
    """What to mask, best first."""
    phrases: list[PartialFill] = field(default_factory=list)
    """Fills that might go on."""
    best_promise: float = -math.inf
    fills: list[Fill] = field(default_factory=list)
