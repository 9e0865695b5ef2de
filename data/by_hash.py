"""Rewrites of other people's sentences, stored as edits under a hash, with none of their text."""

import hashlib
import json
import re
from difflib import SequenceMatcher

Change = tuple[int, int, str]
"""Offsets into the sentence, and the new words."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def changes(text: str, rewrite: str) -> list[Change]:
    old, new = (re.findall(r"\w+|\W", side) for side in (text, rewrite))
    return [
        (len("".join(old[:a])), len("".join(old[:b])), "".join(new[c:d]))
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    ]


def stored_line(text: str, target: str, rewrite: str, *more: str) -> str:
    row = [digest(text), target, changes(text, rewrite), *more]
    return json.dumps(row, ensure_ascii=False, separators=(",", ":"))


def changed(text: str, stored: list[Change]) -> str:
    for start, end, words in reversed(stored):
        text = text[:start] + words + text[end:]
    return text
