"""How many rewrites someone would keep: run the models, write a blind sheet, count its labels.

    python benchmarks/usability.py rewrite DATA [--split dev] [--model M] [--systems NAME...]
    python benchmarks/usability.py sheet DATA SHEET.tsv [--split dev]
    python benchmarks/usability.py labels DATA LABELS.tsv [--split dev]
    python benchmarks/usability.py count DATA [--split dev]

The sheet has each distinct rewrite once, shuffled, with an id and no system's name. A line of
LABELS.tsv is an id and a label. docs/results.md has the rubric. With --unpaired, each command is
for that rewriter's own sheet.
"""

import argparse
import hashlib
import json
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from saved_outputs import FOLDER, RESULTS, dev_rows, save_edits, saved_texts
from tables import print_table

import restyle

SAMPLE = 200
LABELS = ("usable", "missed", "broken", "meaning", "skip")
SETS = ("reviews", "yelp", "civility", "formality", "informality")
# For each system: its model, its decoding, and its test sets.
SYSTEMS = {
    "general": ("general", "search", SETS),
    "general-fast": ("general", "fast", SETS),
    "sentiment": ("sentiment", "search", ("reviews", "yelp")),
    "detox": ("detox", "search", ("civility",)),
    "unpaired": ("unpaired", "search", ("yelp",)),  # a folder: docs/results.md has its command
}


class Item(NamedTuple):
    system: str
    test_set: str
    target: str
    text: str
    rewrite: str
    status: str

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(self[2:5]).encode()).hexdigest()[:7]


def inputs(data: Path, name: str, split: str) -> list[dict[str, Any]]:
    if (name, split) == ("yelp", "dev"):
        rows = dev_rows(data / name)
    else:
        path = data / name.replace("informality", "formality") / f"{split}.jsonl"
        rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    if name == "informality":
        rows = [{"text": row["references"][0], "target_style": "informal"} for row in rows]
    return random.Random(0).sample(rows, SAMPLE) if name == "yelp" else rows


def rewrite(args: argparse.Namespace) -> None:
    for system in args.systems:
        model, decoding, sets = SYSTEMS[system]
        pipe = restyle.pipeline(args.model if model == "general" else model)
        for name in sets:
            rows = inputs(args.data, name, args.split)
            if model == "detox":
                rows = [row | {"target_style": "neutral"} for row in rows]
            save_edits(f"{system}-{name}-{args.split}", pipe(rows, decoding=decoding))


def labels_file(args: argparse.Namespace) -> Path:
    return RESULTS / f"labels-{args.split}{'-unpaired' * args.unpaired}.json"


def items(args: argparse.Namespace) -> Iterator[Item]:
    data, split = args.data, args.split
    for system in args.systems:
        for name in ("yelp",) if args.unpaired else SYSTEMS[system][2]:
            if (FOLDER / f"{system}-{name}-{split}.jsonl").exists():
                rows = inputs(data, name, split)
                found = saved_texts(rows, f"{system}-{name}-{split}")
                for row, text, status in zip(rows, *found, strict=True):
                    yield Item(system, name, row["target_style"], row["text"], text, status)


def sheet(args: argparse.Namespace) -> None:
    distinct = list({item.id: item for item in items(args)}.values())
    random.Random(0).shuffle(distinct)
    lines = (f"{item.id}\t{item.target}\t{item.text}\t{item.rewrite}\n" for item in distinct)
    args.file.write_text("".join(lines), "utf-8")


def labels(args: argparse.Namespace) -> None:
    given = dict(line.split()[:2] for line in args.file.read_text("utf-8").splitlines())
    kept = {item.id: given[item.id] for item in items(args)}
    if strange := set(kept.values()) - set(LABELS):
        raise SystemExit(f"{min(strange)!r} is no label. They are {', '.join(LABELS)}.")
    labels_file(args).write_text(json.dumps(kept, sort_keys=True) + "\n")


def count(args: argparse.Namespace) -> None:
    known = json.loads(labels_file(args).read_text())
    groups: dict[tuple[str, str], list[Item]] = {}
    for item in items(args):
        if known[item.id] != "skip":
            groups.setdefault((item.test_set, item.system), []).append(item)
    table = []
    for names, own in sorted(groups.items(), key=lambda group: SETS.index(group[0][0])):
        passed = [item for item in own if item.status == "rewritten"]
        counts = Counter(known[item.id] for item in own)
        trusted = sum(known[item.id] == "usable" for item in passed) / len(passed)
        shares = [
            *(counts[label] / len(own) for label in LABELS[:4]),
            len(passed) / len(own),
            trusted,
        ]
        table.append([*names, str(len(own)), *(f"{100 * share:.0f}" for share in shares)])
    header = ["Test set", "System", "Inputs", *LABELS[:4], "rewritten", "usable of those"]
    print_table("Of 100", header, table)


def main() -> None:
    commands = {command.__name__: command for command in (rewrite, sheet, labels, count)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("data", type=Path)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--model", default="general", help="in place of the bundled general")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS)
    parser.add_argument("--unpaired", action="store_true", help="that rewriter beside sentiment")
    args = parser.parse_args()
    usual = ["sentiment", "unpaired"] if args.unpaired else [s for s in SYSTEMS if s != "unpaired"]
    args.systems = args.systems or usual
    commands[args.command](args)


if __name__ == "__main__":
    main()
