"""Character edits: the only way in which a user's text ever changes."""

from collections.abc import Iterable
from typing import TypedDict


class Edit(TypedDict):
    """Replace `text[start:end]`, which reads `before`, with `after`."""

    start: int
    end: int
    before: str
    after: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and don't overlap."""
    parts: list[str] = []
    position = 0
    for edit in edits:
        parts += [text[position : edit["start"]], edit["after"]]
        position = edit["end"]
    return "".join([*parts, text[position:]])
