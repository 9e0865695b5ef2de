"""What the pipeline asks of a model, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.edits import Edit
from ..text.sentences import Sentence


class Request(NamedTuple):
    sentence: Sentence
    target: int
    """An index into `config.styles`."""


class Assessment(NamedTuple):
    needs_change: bool
    score: float
    """From 0 to 1: how well the sentence suits the target style."""


class Candidate(NamedTuple):
    """A rewrite: `edits` at positions in the sentence's text, or a whole new `text`."""

    edits: Sequence[Edit] = ()
    text: str | None = None
    assessment: Assessment | None = None
    """Of the result, if the model has made one already."""


@dataclass(frozen=True)
class DecodingOptions:
    decoding: str
    num_candidates: int | None = None
    strength: float = 0.5
    num_rewrites: int = 1
    raw: bool = False
    batch_size: int = 256

    @property
    def style_factor(self) -> float:
        """What style is worth against everything else at this strength: 1 at 0.5, up to 4."""
        return (2 * self.strength) ** 2 if self.strength < 0.5 else 4 ** (2 * self.strength - 1)
