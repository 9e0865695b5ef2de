"""What the pipeline asks of a model, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from ..text.edits import Edit
from ..text.sentences import Sentence

Reason = Literal["style", "meaning", "language", "length"]
"""Why a sentence failed. docs/pipeline.md explains each."""


class Request(NamedTuple):
    sentence: Sentence
    target: int
    """An index into `config.styles`."""


class Assessment(NamedTuple):
    needs_change: bool
    score: float
    """From 0 to 1: how well the sentence suits the target style."""
    memo: Any = None
    """Whatever the model worked out, and would rather not work out again."""


class Candidate(NamedTuple):
    edits: list[Edit]
    """At positions in the sentence's text."""
    memo: Any = None


class Judgement(NamedTuple):
    """Of a sentence and a candidate together."""

    confidence: float
    """That the rewrite is usable."""
    doubt: Reason
    """What is most likely wrong with it, if anything is."""
    score: float
    """From 0 to 1: how well the rewrite suits the target style."""
    harmless_edits: Sequence[Edit] = ()
    """Those that do no harm by themselves, even if the rest are left out."""


class Attempt(NamedTuple):
    candidate: Candidate
    judgement: Judgement


class Case(NamedTuple):
    """A sentence that needs a change, and what has been tried."""

    request: Request
    assessment: Assessment
    attempts: list[Attempt]
    """Best first."""


class Effort(Enum):
    """The rounds in which a model may be asked for candidates."""

    FIRST = auto()
    WIDER = auto()
    """Other candidates, for a sentence that has none that passes."""
    AGAIN = auto()
    """Rewrites of its best attempt, if it still has none."""
    ALTERNATIVES = auto()
    """More candidates, which never displace the best one."""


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
