"""Findings for a terminal, a program or GitHub. A user's text is never a command to any of them."""

import os
import re

from . import display
from .check_findings import Finding

_REASONS = {
    "style": "no rewrite surely reaches the style",
    "meaning": "the rewrite may change the meaning",
    "language": "it is in a language that the model doesn't know",
    "length": "it is too long to read",
}
_LINE_BREAK = re.compile(r"[\r\n]\s*")
# As in escapeData and escapeProperty of GitHub's actions/toolkit.
_DATA = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n"}
_PROPERTY = {ord(sign): f"%{ord(sign):02X}" for sign in "%\r\n:,"}


def one_line(text: str) -> str:
    """GitHub's runner obeys `::` at the start of any line of a log, and `##[` anywhere in it."""
    line = display.escaped(text).replace("\r", r"\r").replace("\n", r"\n")
    return re.sub(r"^(\s*):(?=:)", r"\1\\x3a", line).replace("##[", r"##\x5b")


def as_text(finding: Finding) -> str:
    return one_line(f"{finding.path}:{finding.line}:{finding.column}: {_message(finding)}")


def as_annotation(finding: Finding) -> str:
    # GitHub looks for the file from the repository's root, wherever the step runs.
    path = os.path.relpath(finding.path, os.environ.get("GITHUB_WORKSPACE") or ".")
    properties = {
        "title": f"restyle ({finding.target_style})",
        "file": path.replace(os.sep, "/"),
        "line": finding.line,
        "endLine": finding.end_line,
    }
    if finding.line == finding.end_line:  # An annotation of several lines can't have columns.
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    listed = ",".join(f"{key}={str(v).translate(_PROPERTY)}" for key, v in properties.items())
    # The log shows only the message, so that names the place too.
    return display.escaped(f"::error {listed}::{as_text(finding).translate(_DATA)}")


def as_json(findings: list[Finding]) -> bytes:
    line = display.json_line([finding._asdict() for finding in findings])
    return line.replace(b"##[", rb"##\u005b")


def summary(files: int, findings: list[Finding], fixed: int, errors: int) -> str:
    parts = [_counted(len(findings), "finding")]
    if fixable := sum(finding.fixable for finding in findings):
        parts[0] += f" ({fixable:,} fixable with --fix)"
    if fixed:
        parts = [f"{fixed:,} fixed", f"{parts[0]} left"]
    if errors:
        parts.append(_counted(errors, "error"))
    return f"Checked {_counted(files, 'file')}: {', '.join(parts)}."


def _message(finding: Finding) -> str:
    labels = [finding.reason] * bool(finding.reason) + ["fixable"] * finding.fixable
    verdict = "Not checked for" if finding.reason in ("language", "length") else "Not"
    why = f"; {_REASONS[finding.reason]}" if finding.reason in _REASONS else ""
    message = f"{verdict} {finding.target_style}{why} [{', '.join(map(str, labels))}]."
    if finding.suggestion is None:
        return message
    return f"{message} Suggestion: {_LINE_BREAK.sub(' ', finding.suggestion)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
