"""Putting a text's result together from its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..text.edits import Edit, apply_edits
from ..text.sentences import Sentence
from .deciding import Outcome


@dataclass
class Version:
    """One version of a text, as far as its sentences have come back."""

    edits: list[Edit] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    score: float = 1.0

    def add(self, outcome: Outcome, sentence: Sentence) -> None:
        start = sentence.start
        for edit in outcome.edits:
            self.edits.append(edit | {"start": start + edit["start"], "end": start + edit["end"]})
        if outcome.verdict:
            self.findings.append(
                {"start": start, "end": start + len(sentence.text), **outcome.verdict}
            )
        self.score = min(self.score, float(outcome.score))

    @property
    def status(self) -> str:
        if any(finding["status"] == "failed" for finding in self.findings):
            return "failed"
        return "rewritten" if self.edits else "unchanged"


class TextResult:
    """A text on its way through the pipeline. A missing value has the text None."""

    def __init__(self, text: str | None, target_style: str | None, count: int) -> None:
        self.text, self.target_style = text, target_style
        self.versions = [Version() for _ in range(count)]

    def add(self, outcomes: Sequence[Outcome], sentence: Sentence) -> None:
        """Version k takes each sentence's k-th best rewrite, or its best if it has fewer."""
        for rank, version in enumerate(self.versions):
            version.add(outcomes[rank if rank < len(outcomes) else 0], sentence)

    def results(self) -> list[dict[str, Any]]:
        """The distinct versions, best first."""
        distinct: dict[str | None, dict[str, Any]] = {}
        for version in self.versions:
            result = self._result(version)
            distinct.setdefault(result["generated_text"], result)
        return list(distinct.values())

    def _result(self, version: Version) -> dict[str, Any]:
        return {
            "generated_text": None if self.text is None else apply_edits(self.text, version.edits),
            "target_style": self.target_style,
            "status": None if self.text is None else version.status,
            "style_score": None if self.text is None else round(version.score, 4),
            "edits": version.edits,
            "findings": version.findings,
        }
