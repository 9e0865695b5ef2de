"""Add labelled rewrites of unseen sentences to judged.jsonl, for general_judge.py to fit.

    python data/general_labels.py sheet DATA SHEET.tsv --model MODEL
    python data/general_labels.py add SHEET.tsv LABELS.tsv

The sheet has the model's best attempts that have no label yet: an id, the target, the sentence and
its rewrite. A line of LABELS.tsv is an id and one of the labels in docs/results.md.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from by_hash import changed, digest, stored_line
from rows import Row, lines
from unseen import real_messages, tidy_messages

from restyle.core.rewrites import DecodingOptions, Request
from restyle.pipelines.loading import load_model
from restyle.pipelines.rewriting import tried
from restyle.text.edits import apply_edits
from restyle.text.sentences import Sentence, read_sentences

JUDGED = Path(__file__).parent / "judged.jsonl"
LABELS = ("usable", "missed", "broken", "meaning", "skip")
# The judge also has to know a runner-up when it sees one.
RUNNER_UP_SHARE = 0.3


class Judged(NamedTuple):
    sentence: Sentence
    target: str
    rewrite: str
    label: str


def readable(message: Row) -> list[Sentence]:
    return [s._replace(start=0) for s in read_sentences(message["text"]) if not s.unreadable]


def judged(messages: list[Row]) -> Iterator[Judged]:
    known = {digest(sentence.text): sentence for row in messages for sentence in readable(row)}
    for key, target, edits, label in map(json.loads, lines(JUDGED)):
        if sentence := known.get(key):
            yield Judged(sentence, target, changed(sentence.text, edits), label)


def sheet(args: argparse.Namespace) -> None:
    model: Any = load_model(args.model)
    messages, rng = [*real_messages(args.data), *tidy_messages(args.data)], random.Random(0)
    done = {(one.target, one.sentence.text, one.rewrite) for one in judged(messages)}
    requests = dict.fromkeys(
        Request(sentence, model.config.style_index(row["target_style"]))
        for row in rng.sample(messages, round(args.share * len(messages)))
        for sentence in readable(row)
    )
    new = []
    for case in tried(model, list(requests), DecodingOptions("search")):
        text, target = case.request.sentence.text, model.config.styles[case.request.target]
        for attempt in case.attempts[: 1 + (rng.random() < RUNNER_UP_SHARE)]:
            new.append((target, text, apply_edits(text, attempt.candidate.edits)))
    new = [row for row in dict.fromkeys(new) if row not in done]
    table = [[number, *row] for number, row in enumerate(rng.sample(new, len(new)))]
    cells = ([str(row[0]), row[1], *map(_quoted, row[2:])] for row in table)
    args.sheet.write_text("".join("\t".join(row) + "\n" for row in cells), "utf-8")


def _quoted(text: str) -> str:
    """A sentence may hold a tab or a line break."""
    return json.dumps(text, ensure_ascii=False)


def add(args: argparse.Namespace) -> None:
    labels = dict(line.split()[:2] for line in lines(args.labels) if line.strip())
    if strange := set(labels.values()) - set(LABELS):
        raise SystemExit(f"{min(strange)!r} is no label. They are {', '.join(LABELS)}.")
    stored = set(lines(JUDGED))
    for number, target, *both in (line.split("\t") for line in lines(args.sheet)):
        text, rewrite = map(json.loads, both)
        stored.add(stored_line(text, target, rewrite, labels[number]))
    JUDGED.write_text("".join(f"{line}\n" for line in sorted(stored)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("sheet"), commands.add_parser("add")
    first.add_argument("data", type=Path)
    first.add_argument("sheet", type=Path)
    first.add_argument("--model", default="general")
    first.add_argument("--share", type=float, default=1.0, help="of the messages")
    first.set_defaults(run=sheet)
    second.add_argument("sheet", type=Path)
    second.add_argument("labels", type=Path)
    second.set_defaults(run=add)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
