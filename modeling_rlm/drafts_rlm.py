"""A sentence part-way through `search` or `fast`. Words are vocabulary ids here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..core.rewrites import Sentence

Span = tuple[int, int]


class Fill(NamedTuple):
    """An edit of the original sentence, and the part of its score that doesn't depend on others."""

    start: int
    end: int
    ids: tuple[int, ...]
    score: float = 0.0


Fills = tuple[Fill, ...]


@dataclass
class Draft:
    sentence: Sentence
    ids: tuple[int, ...]
    clauses: list[Span]
    scores: dict[Fills, float]
    """Every version that has been scored in full."""
    fills: Fills = ()
    """The best of them."""

    def text(self, fills: Iterable[Fill], within: Span | None = None) -> tuple[int, ...]:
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


@dataclass
class Site:
    """A clause that may get one more edit in this round."""

    draft: Draft
    clause: Span
    spans: list[Span]
    """What to mask, best first."""
    fills: list[Fill]
