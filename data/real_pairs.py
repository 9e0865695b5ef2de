"""Pairs whose inputs are sentences that people wrote."""

import hashlib
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from by_hash import changed, digest
from rows import Row, check_only, lines, overlap, pair, rows, unchanged, words

# A rewrite that shares less with its input, or brings in more words, teaches the decoder to invent.
LEAST_OVERLAP = {"formal": 0.5, "informal": 0.5, "civil": 0.55}
MOST_NEW_WORDS = {"formal": 8, "informal": 6, "civil": 3}
MOST_WORDS = 40
FLIPS_BY_PEOPLE, HARMLESS_SENTENCES, MORE_HARMLESS = 500, 1200, 1500
OPPOSITE = {"positive": "negative", "negative": "positive"}


def sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])\s+|\n+", text) if part.strip()]


def is_for_the_judge(message: str) -> bool:
    """A third of the training messages gets no new pairs, so that the judge can be fitted on it."""
    return hashlib.sha256(message.encode()).digest()[0] % 3 == 0


def is_light(text: str, rewrite: str, target: str) -> bool:
    if target in OPPOSITE:
        return True
    new = set(words(rewrite)) - set(words(text))
    is_close = overlap(text, rewrite) >= LEAST_OVERLAP[target]
    # Spelling out "u r" leaves no word as it was, and is as light as an edit can be.
    is_spelt_out = target == "formal" and len(words(rewrite)) <= len(words(text)) + 2
    return bool(rewrite) and len(new) <= MOST_NEW_WORDS[target] and (is_close or is_spelt_out)


def taught(text: str, rewrite: str, target: str) -> list[Row]:
    if len(words(text)) > MOST_WORDS:
        return []
    if text == rewrite or is_light(text, rewrite, target):
        return [pair(text, OPPOSITE.get(target) if text != rewrite else None, rewrite, target)]
    return [check_only(text, rewrite, target)]


def flips_by_people(path: Path) -> Iterator[Row]:
    """People turned one opinion at a time, so only a sentence of one clause is turned whole."""
    for row in rows(path):
        if is_for_the_judge(row["text"]):
            continue
        old, new = sentences(row["text"]), sentences(row["references"][0])
        for text, rewrite in zip(old, new, strict=False) if len(old) == len(new) else ():
            is_one_clause = not re.search(r"[,;:(\"<]|\b(?:and|but|\d+)\b", text + " " + rewrite)
            if is_one_clause and len(words(text)) <= 18 and 0.6 <= overlap(text, rewrite) < 1:
                yield from taught(text, rewrite, row["target_style"])


def _found_again(folder: Path, stored: Path) -> Iterator[tuple[str, str, str]]:
    """Sentences of the training messages, each with our own version of it and the target."""
    paths = [*folder.glob("*/train.jsonl"), folder / "reviews/people.opentable.jsonl"]
    messages = [row["text"] for path in paths for row in rows(path)]
    texts = {digest(text): text for message in messages for text in [message, *sentences(message)]}
    for key, target, edits in map(json.loads, lines(stored)):
        yield texts[key], "" if edits is None else changed(texts[key], edits), target


def rewritten(folder: Path, stored: Path) -> Iterator[Row]:
    for text, ours, target in _found_again(folder, stored):
        if stored.stem == "roughened":
            yield from taught(ours, text, target) + unchanged(text, target)
        else:
            yield from taught(text, ours, target)


def everything(folder: Path, rng: random.Random) -> Iterator[Row]:
    for name in ("formal", "informal", "civil", "reviews"):
        for row in rows(folder / name / "pairs.jsonl"):
            text, (rewrite,) = row["text"], row["references"]
            # Most of civil's sentences need no change, and would take most of its time.
            if name != "civil" or text != rewrite or rng.random() < 0.5:
                yield from taught(text, rewrite, row["target_style"])
    for name in ("opentable", "imdb"):
        flips = {
            row["text"]: row for row in flips_by_people(folder / f"reviews/people.{name}.jsonl")
        }
        yield from rng.sample(list(flips.values()), min(len(flips), FLIPS_BY_PEOPLE))
    yield from _harmless(folder, HARMLESS_SENTENCES, rng)


def to_notice(folder: Path, stored: list[Path], rng: random.Random) -> Iterator[Row]:
    found = [row for row in rows(folder / "civil/pairs.jsonl") if row["source"] != "written"]
    found += [row for path in stored for row in rewritten(folder, path)]
    for row in found:
        if row["target_style"] == "civil" and row["text"] != row["references"][0]:
            yield from taught(row["text"], row["references"][0], "civil")
    yield from _harmless(folder, MORE_HARMLESS, rng)


def _harmless(folder: Path, count: int, rng: random.Random) -> Iterator[Row]:
    harmless = [s for row in rows(folder / "harmless/train.jsonl") for s in sentences(row["text"])]
    for text in rng.sample([s for s in harmless if len(words(s)) <= 25], count):
        yield from unchanged(text, "civil")
