"""The rows that `restyle train --pairs` reads, and what the corpus's parts share."""

import json
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower().replace("'", ""))


def overlap(text: str, rewrite: str) -> float:
    return SequenceMatcher(None, words(text), words(rewrite)).ratio()


def pair(text: str, style: str | None, rewrite: str, target: str, reversible: bool = False) -> Row:
    row = {"text": text, "style": style, "target_style": target, "references": [rewrite]}
    return row | {"reversible": reversible}


def unchanged(text: str, *targets: str) -> list[Row]:
    return [pair(text, None, text, target) for target in targets]


def lines(path: Path) -> list[str]:
    return path.read_text("utf-8").splitlines()


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in lines(path)]


def check_only(text: str, rewrite: str, target: str) -> Row:
    return pair(text, None, rewrite, target) | {"check_only": True}
