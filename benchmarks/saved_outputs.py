"""The benchmarks' inputs, and their outputs stored as edits, so that no Yelp text is kept here."""

import json
import os
import random
import re
from pathlib import Path
from typing import Any

from restyle.corpora.text_files import read_lines
from restyle.text.edits import Edit, apply_edits

RESULTS = Path(os.environ.get("RESTYLE_RESULTS") or Path(__file__).parent / "results")
FOLDER = RESULTS / "edits"
FINISHED = "finished"
"""The file that marks a training run's folder as complete."""


def dev_rows(data: Path) -> list[dict[str, Any]]:
    """The whole dev set, with the styles taking turns."""
    negative, positive = (read_lines(data / f"dev.{s}.txt") for s in ("negative", "positive"))
    return [
        {"text": text, "style": style, "target_style": target}
        for pair in zip(negative, positive, strict=True)
        for text, style, target in [
            (pair[0], "negative", "positive"),
            (pair[1], "positive", "negative"),
        ]
    ]


def real_messages(folder: Path, count: int) -> list[dict[str, Any]]:
    """A sample of a test set. Harmless messages name no target, and go towards `civil`."""
    rows = [json.loads(line) for line in read_lines(folder / "test.jsonl")]
    return [
        {"text": row["text"], "target_style": row.get("target_style", "civil")}
        for row in random.Random(0).sample(rows, count)
    ]


def as_typed(text: str) -> str:
    """A tokenised sentence as a person would have typed it."""
    text = re.sub(r" (?=n't\b|'(?:s|m|d|re|ve|ll)\b|[.,!?;:%)])|(?<=[($]) ", "", text)
    text = re.sub(r"\bi\b", "I", text)
    return text[:1].upper() + text[1:]


def read_rows(data: Path, name: str) -> list[dict[str, Any]]:
    """The inputs of the setting with this name."""
    rows = [json.loads(line) for line in read_lines(data / "test.jsonl")]
    if name.endswith("-cased"):
        return [row | {"text": as_typed(row["text"])} for row in rows]
    return rows


def write_whole(file: Path, text: str) -> None:
    """A file that exists marks its step as done, so a kill must leave none in part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f"{file.name}.partial")
    partial.write_text(text)
    partial.replace(file)


def save_edits(name: str, results: list[dict[str, Any]]) -> None:
    lines = (
        [result["status"], *([e["start"], e["end"], e["after"]] for e in result["edits"])]
        for result in results
    )
    text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    write_whole(FOLDER / f"{name}.jsonl", text)


def load_outputs(data: Path, name: str) -> tuple[list[str], list[str]]:
    """A setting's rewrites and their statuses."""
    return saved_texts(read_rows(data, name), name)


def saved_texts(rows: list[dict[str, Any]], name: str) -> tuple[list[str], list[str]]:
    texts, statuses = [], []
    for row, line in zip(rows, read_lines(FOLDER / f"{name}.jsonl"), strict=True):
        status, *edits = json.loads(line)
        changes = (Edit(start=a, end=b, before="", after=after) for a, b, after in edits)
        texts.append(apply_edits(row["text"], changes))
        statuses.append(status)
    return texts, statuses
