"""The corpora behind the documented scores, built from their public files.

named_sets.json pins those files. Where no rule says which lines were dropped or split off, it lists
them by the first eight digits of their SHA-256.
"""

import csv
import hashlib
import io
import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from ..text.errors import InputError
from .downloads import GITHUB, fetch

Files = dict[str, Iterable[str]]
"""The lines of each file, by its name."""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _row(text: str, style: str, target: str, references: list[str]) -> str:
    row = {"text": text, "style": style, "target_style": target, "references": references}
    return json.dumps(row, ensure_ascii=False)


def _yelp(sources: Mapping[str, str], listed: Mapping[str, list[str]]) -> Files:
    """Li et al.'s dev and test sets. For training, the rest of Shen et al.'s dev and test files."""

    def lines(*names: str) -> list[str]:
        return [line.strip() for name in names for line in sources[name].splitlines()]

    def words(line: str) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", line.lower()))

    held_out = set(map(words, lines("dev.0", "dev.1", "test.0", "test.1")))
    built: Files = {}
    test = []
    for number, (style, target) in enumerate([("negative", "positive"), ("positive", "negative")]):
        reserve = set(listed[f"{style} reserve"])
        built[f"train.{style}.txt"] = [
            line
            for line in dict.fromkeys(lines(f"sentiment.dev.{number}", f"sentiment.test.{number}"))
            if words(line) not in held_out and _digest(line) not in reserve
        ]
        built[f"dev.{style}.txt"] = lines(f"dev.{number}")
        pairs = zip(lines(f"test.{number}"), lines(f"reference0.{number}"), strict=True)
        test += [_row(text, style, target, [reference]) for text, reference in pairs]
    return built | {"test.jsonl": test}


def _detox(sources: Mapping[str, str], listed: Mapping[str, list[str]]) -> Files:
    """The unpaired files come from disjoint halves of the pairs."""
    _, *table = csv.reader(io.StringIO(sources["paradetox.tsv"], newline=""), delimiter="\t")
    cleaned = ([" ".join(cell.split()) for cell in cells if cell.strip()] for cells in table)
    rest = {_digest(cells[0]): cells for cells in cleaned}
    parts = {name: [rest.pop(digest) for digest in digests] for name, digests in listed.items()}
    parts["pairs"] = [*parts["toxic half"], *rest.values()]
    return {
        "train.toxic.txt": [cells[0] for cells in parts["toxic half"]],
        "train.neutral.txt": dict.fromkeys(text for cells in rest.values() for text in cells[1:]),
        **{
            f"{name}.jsonl": [
                _row(text, "toxic", "neutral", others) for text, *others in parts[name]
            ]
            for name in ("pairs", "dev", "test")
        },
    }


BUILDERS = {"yelp": _yelp, "detox": _detox}


def describe(name: str) -> dict[str, Any]:
    return json.loads((files(__package__) / "named_sets.json").read_text("utf-8"))[name]


def build(name: str, folder: Path, mirror: str = GITHUB) -> str:
    """Write the corpus, whole or not at all, and return its terms."""
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{folder} isn't an empty folder; name a new one")
    recipe = describe(name)
    sources = {Path(file["path"]).name: fetch(file, mirror) for file in recipe["files"]}
    built = BUILDERS[name](sources, {key: own.split() for key, own in recipe["listed"].items()})
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        draft = Path(scratch, "corpus")
        draft.mkdir()
        for file, lines in built.items():
            (draft / file).write_bytes("".join(f"{line}\n" for line in lines).encode())
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)
    return recipe["terms"]
