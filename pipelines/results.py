"""Putting a text's result together from its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..core.rewrites import Assessment
from ..text.edits import Edit, apply_edits


class Outcome(NamedTuple):
    """One rewrite of one sentence, at positions in that sentence, and the model's reading of it."""

    edits: list[Edit]
    assessment: Assessment


@dataclass
class Version:
    """One version of a text, as far as its sentences have come back."""

    edits: list[Edit] = field(default_factory=list)
    score: float = 1.0
    failed: bool = False

    def add(self, outcome: Outcome, start: int) -> None:
        for edit in outcome.edits:
            self.edits.append(edit | {"start": start + edit["start"], "end": start + edit["end"]})
        self.score = min(self.score, float(outcome.assessment.score))
        self.failed |= outcome.assessment.needs_change


class TextResult:
    """A text on its way through the pipeline. A missing value has the text None."""

    def __init__(self, text: str | None, target_style: str | None, count: int) -> None:
        self.text, self.target_style = text, target_style
        self.versions = [Version() for _ in range(count)]

    def add(self, outcomes: Sequence[Outcome], start: int) -> None:
        """Version k takes each sentence's k-th best rewrite, or its best if it has fewer."""
        for rank, version in enumerate(self.versions):
            version.add(outcomes[rank if rank < len(outcomes) else 0], start)

    def results(self) -> list[dict[str, Any]]:
        """The distinct versions, best first."""
        distinct: dict[str | None, dict[str, Any]] = {}
        for version in self.versions:
            result = self._result(version)
            distinct.setdefault(result["generated_text"], result)
        return list(distinct.values())

    def _result(self, version: Version) -> dict[str, Any]:
        status = "failed" if version.failed else "rewritten" if version.edits else "unchanged"
        return {
            "generated_text": None if self.text is None else apply_edits(self.text, version.edits),
            "target_style": self.target_style,
            "status": None if self.text is None else status,
            "style_score": None if self.text is None else round(version.score, 4),
            "edits": version.edits,
        }
