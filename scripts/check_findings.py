"""The pipeline's findings and edits, at their places in a file."""

from bisect import bisect_right
from typing import Any, NamedTuple

from ..corpora.sources import Result
from ..text.edits import Edit
from .check_prose import Prose
from .check_settings import Settings


class Finding(NamedTuple):
    """docs/checking.md describes each field."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    target_style: str
    text: str
    reason: str | None
    suggestion: str | None
    confidence: float
    fixable: bool


class Checker:
    """For one file. It remembers its passages, so checking a fix costs only those that changed."""

    def __init__(self, pipe: Any, settings: Settings) -> None:
        self._pipe, self._settings = pipe, settings
        self._results: dict[str, Result] = {}

    def check(self, prose: Prose) -> tuple[list[Finding], list[Edit]]:
        new = [text for _, text in prose.passages if text not in self._results]
        results = self._pipe(new, protect=prose.protected, **self._settings.call_options())
        self._results.update(zip(new, results, strict=True))
        findings: list[Finding] = []
        edits: list[Edit] = []
        for offset, text in prose.passages:
            result = self._results[text]
            findings += (self._placed(found, prose, offset) for found in result["findings"])
            for edit in result["edits"]:
                edits.append(edit | {"start": offset + edit["start"], "end": offset + edit["end"]})
        return sorted(findings, key=lambda finding: (finding.line, finding.column)), edits

    def _placed(self, found: dict[str, Any], prose: Prose, offset: int) -> Finding:
        start, end = offset + found["start"], offset + found["end"]
        least = self._settings.min_confidence
        is_let_through = least is not None and found["confidence"] >= least
        return Finding(
            prose.name,
            *_place(prose, start),
            *_place(prose, end),
            target_style=found.get("target_style", self._settings.styles[0]),
            text=prose.text[start:end],
            reason=found["reason"],
            suggestion=found["suggestion"],
            confidence=found["confidence"],
            fixable=found["status"] == "rewritten"
            or (is_let_through and found["suggestion"] is not None),
        )


def _place(prose: Prose, offset: int) -> tuple[int, int]:
    line = bisect_right(prose.line_starts, offset)
    return line, offset - prose.line_starts[line - 1] + 1
