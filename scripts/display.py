"""Results as a terminal shows them."""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from ..corpora.sources import Result, Text

Change = Literal["removed", "added"] | None

# Control characters other than tab and line ends, and those that reorder a line.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]|\r(?!\n)"
)
_LINE_END = re.compile(r"\r\n?|\n")
MOST_SHOWN = 1000
_MARKS = {"removed": ("[-", "-]", 31), "added": ("{+", "+}", 32)}


def changes(result: Result) -> Iterator[tuple[str, Change]]:
    """The original and the rewrite, interleaved: what stayed, what went and what came."""
    text, position, shift = result["generated_text"], 0, 0
    for edit in result["edits"]:
        start = edit["start"] + shift
        yield text[position:start], None
        yield edit["before"], "removed"
        yield edit["after"], "added"
        position = start + len(edit["after"])
        shift = position - edit["end"]
    yield text[position:], None


def diff(result: Result) -> str:
    """The edits in place, marked as by `git diff --word-diff`, which also reads without colour."""
    colour = not os.environ.get("NO_COLOR") and (
        os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
    )
    parts = []
    for text, change in changes(result):
        part = escaped(text)
        if part and change:
            before, after, code = _MARKS[change]
            part = f"{before}{part}{after}"
            part = f"\x1b[{code}m{part}\x1b[0m" if colour else part
        parts.append(part)
    return "".join(parts)


def escaped(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def failures(text: Text, result: Result) -> Iterator[str]:
    """For each failed sentence: where it is, why it failed, and its suggestion."""
    typed, line, position = text.text or "", text.line, 0
    for finding in result["findings"]:
        if line is not None:
            line += len(_LINE_END.findall(typed, position, finding["start"]))
            position = finding["start"]
        if finding["status"] == "failed":
            place = text.place if line is None else f"line {line}"
            sentence = _on_one_line(typed[finding["start"] : finding["end"]])
            offer = (
                finding["suggestion"] and f"\n  suggestion: {_on_one_line(finding['suggestion'])}"
            )
            style = f" towards {finding['target_style']}" if "target_style" in finding else ""
            yield f"{place}: failed{style} ({finding['reason']}): {sentence}{offer or ''}"


def _on_one_line(sentence: str) -> str:
    line = " ".join(sentence.split())
    return escaped(line if len(line) <= MOST_SHOWN else f"{line[:MOST_SHOWN]}…")


def json_line(result: Result | list[Result]) -> bytes:
    line = json.dumps(result, ensure_ascii=False)
    return (_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n").encode()


def versions(result: Result) -> list[Result]:
    """The result, then each of its alternatives that differs from it."""
    others = result.get("alternatives", [])
    return [result, *(one for one in others if one["generated_text"] != result["generated_text"])]


def show(line: str) -> None:
    """Print, in UTF-8 where the locale can't spell the text."""
    try:
        print(line, flush=True)
    except UnicodeEncodeError:
        sys.stdout.buffer.write(f"{line}\n".encode("utf-8", "surrogateescape"))


def report(message: str) -> None:
    print(message, file=sys.stderr)


def summary(statuses: Counter[str | None]) -> str:
    counts = [f"{statuses[status]:,} {status}" for status in ("rewritten", "unchanged", "failed")]
    return ", ".join(counts + [f"{statuses[None]:,} without text"] * (None in statuses))
