"""Putting a text's result together from its sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..text.edits import Edit, apply_edits
from ..text.sentences import Sentence
from .deciding import Outcome


class Passage(NamedTuple):
    """A sentence that needed a change."""

    start: int
    end: int
    edits: list[Edit]
    """At positions in the passage."""
    verdict: dict[str, Any]
    """With the `target_style` that it is about."""

    def moved(self, by: int) -> "Passage":
        return self._replace(start=self.start + by, end=self.end + by)


def shifted(edits: Sequence[Edit], by: int) -> list[Edit]:
    return [edit | {"start": edit["start"] + by, "end": edit["end"] + by} for edit in edits]


@dataclass
class Version:
    """One version of a text, as far as its sentences have come back."""

    passages: list[Passage] = field(default_factory=list)
    score: float = 1.0

    def add(self, outcome: Outcome, sentence: Sentence, style: str) -> None:
        if outcome.verdict:
            start, verdict = sentence.start, outcome.verdict | {"target_style": style}
            self.passages.append(Passage(start, start + len(sentence.text), outcome.edits, verdict))
        self.score = min(self.score, float(outcome.score))

    @property
    def edits(self) -> list[Edit]:
        return [edit for one in self.passages for edit in shifted(one.edits, one.start)]

    @property
    def status(self) -> str:
        if any(one.verdict["status"] == "failed" for one in self.passages):
            return "failed"
        return "rewritten" if any(one.edits for one in self.passages) else "unchanged"


class TextResult:
    """A text on its way through the pipeline. A missing value has the text None."""

    def __init__(self, text: str | None, styles: Sequence[str], count: int) -> None:
        self.text, self.styles = text, styles
        self.versions = [Version() for _ in range(count)]

    def add(self, outcomes: Sequence[Outcome], sentence: Sentence) -> None:
        """Version k takes each sentence's k-th best rewrite, or its best if it has fewer."""
        for rank, version in enumerate(self.versions):
            version.add(outcomes[rank if rank < len(outcomes) else 0], sentence, self.styles[0])

    def results(self) -> list[dict[str, Any]]:
        """The distinct versions, best first."""
        distinct: dict[str | None, dict[str, Any]] = {}
        for version in self.versions:
            result = self._result(version)
            distinct.setdefault(result["generated_text"], result)
        return list(distinct.values())

    def _result(self, version: Version) -> dict[str, Any]:
        edits, has_several = version.edits, len(self.styles) > 1
        findings = [{"start": p.start, "end": p.end, **p.verdict} for p in version.passages]
        for finding in () if has_several else findings:
            del finding["target_style"]
        return {
            "generated_text": None if self.text is None else apply_edits(self.text, edits),
            "target_style": list(self.styles) if has_several else next(iter(self.styles), None),
            "status": None if self.text is None else version.status,
            "style_score": None if self.text is None else round(version.score, 4),
            "edits": edits,
            "findings": findings,
        }
