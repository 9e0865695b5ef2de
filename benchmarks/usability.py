"""How many rewrites someone would keep: run the models, write blind sheets, count their labels.

    python benchmarks/usability.py rewrite DATA [--split dev] [--sets NAME...] [--system S]
    python benchmarks/usability.py sheet DATA SHEET.tsv [--split dev]
    python benchmarks/usability.py labels DATA LABELS.tsv [--split dev]
    python benchmarks/usability.py count DATA [--split dev]

The sheet has each rewrite that lacks a label once, shuffled, with an id and no system's name.
A line of LABELS.tsv is an id and a label. docs/results.md has the rubric.
"""

import argparse
import hashlib
import json
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from saved_outputs import FOLDER, RESULTS, dev_rows, save_edits, saved_texts
from sklearn.metrics import roc_auc_score
from tables import print_table

import restyle
from restyle.text.alignment import align
from restyle.text.edits import Edit, apply_edits

EMAILS = Path(__file__).parents[1] / "tests/cases/emails.jsonl"
YELP_SAMPLE = 200
LABELS = ("usable", "missed", "broken", "meaning", "skip")
REAL = ("formal", "informal", "civil", "reviews")
# Single sentences, of which only the best attempts are labelled.
SENTENCES = ("yelp", "typed")
SETS = (*REAL, "emails", *SENTENCES)
# docs/results.md has the command that trains `unpaired`.
SYSTEMS = {"general": SETS, "general-large": SETS, "sentiment": ["yelp"], "unpaired": ["yelp"]}


class Item(NamedTuple):
    system: str
    test_set: str
    target: str
    text: str
    rewrite: str
    status: str
    confidence: float | None = None

    @property
    def id(self) -> str:
        return hashlib.sha256(repr(self[2:5]).encode()).hexdigest()[:7]


def inputs(data: Path, name: str, split: str) -> list[dict[str, Any]]:
    if name == "emails":
        return [row | {"target_style": s} for s in ("formal", "civil") for row in _rows(EMAILS)]
    if name == "yelp":
        rows = dev_rows(data / name) if split == "dev" else _rows(data / "yelp/test.jsonl")
        return random.Random(0).sample(rows, YELP_SAMPLE)
    if name == "typed":
        return _rows(data / "reviews" / f"{split}.jsonl")
    return _rows(data / "real" / name / f"{split}.jsonl")


def _rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def rewrite(args: argparse.Namespace) -> None:
    pipe = restyle.pipeline(args.model or args.system)
    for name in args.sets or SYSTEMS[args.system]:
        rows, stem = inputs(args.data, name, args.split), f"{args.system}-{name}-{args.split}"
        results = pipe(rows, min_confidence=0 if name in SENTENCES else None)
        save_edits(stem, results)
        if name in REAL:
            lines = (
                json.dumps([_as_edits(row["text"], one) for one in result["findings"]]) + "\n"
                for row, result in zip(rows, results, strict=True)
            )
            (FOLDER / f"{stem}-findings.jsonl").write_text("".join(lines))


def _as_edits(text: str, finding: dict[str, Any]) -> list[Any]:
    sentence = text[finding["start"] : finding["end"]]
    edits = align(sentence, finding["suggestion"] or sentence)
    row = [finding[key] for key in ("start", "end", "status", "confidence")]
    return [*row, [[edit["start"], edit["end"], edit["after"]] for edit in edits]]


def items(args: argparse.Namespace) -> Iterator[Item]:
    for system, name in ((system, name) for system, own in SYSTEMS.items() for name in own):
        stem = f"{system}-{name}-{args.split}"
        if not (FOLDER / f"{stem}.jsonl").exists():
            continue
        rows = inputs(args.data, name, args.split)
        found = zip(rows, *saved_texts(rows, stem), strict=True)
        own = [Item(system, name, row["target_style"], row["text"], *rest) for row, *rest in found]
        yield from own
        if name in REAL:
            for item, findings in zip(own, _rows(FOLDER / f"{stem}-findings.jsonl"), strict=True):
                yield from _suggested(item, findings)


def _suggested(message: Item, findings: list[Any]) -> Iterator[Item]:
    """Each sentence with its suggestion, and then the message with all of them."""
    everything = []
    for start, end, status, confidence, changes in findings:
        text = message.text[start:end]
        new = apply_edits(text, (Edit(start=a, end=b, before="", after=c) for a, b, c in changes))
        everything.append(Edit(start=start, end=end, before=text, after=new))
        yield Item(f"{message.system}, sentences", *message[1:3], text, new, status, confidence)
    yield message._replace(
        system=f"{message.system}, best attempts", rewrite=apply_edits(message.text, everything)
    )


def known_labels(args: argparse.Namespace) -> dict[str, str]:
    path = RESULTS / f"labels-{args.split}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def sheet(args: argparse.Namespace) -> None:
    """The versions of one input stand together, since whether it is skipped goes by it alone."""
    known, groups = known_labels(args), defaultdict(dict)
    for item in items(args):
        if item.id not in known:
            groups[item.target, item.text][item.id] = item
    shuffled = random.Random(0).sample(list(groups.values()), len(groups))
    lines = (
        "\t".join([item.id, item.target, *(json.dumps(t, ensure_ascii=False) for t in item[3:5])])
        for group in shuffled
        for _, item in sorted(group.items())
    )
    args.file.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def labels(args: argparse.Namespace) -> None:
    given = dict(line.split()[:2] for line in args.file.read_text("utf-8").splitlines())
    given |= known_labels(args)
    kept = {item.id: given[item.id] for item in items(args)}
    if strange := set(kept.values()) - set(LABELS):
        raise SystemExit(f"{min(strange)!r} is no label. They are {', '.join(LABELS)}.")
    (RESULTS / f"labels-{args.split}.json").write_text(json.dumps(kept, sort_keys=True) + "\n")


def count(args: argparse.Namespace) -> None:
    known, groups = known_labels(args), defaultdict(list)
    for item in items(args):
        groups[item.system, item.test_set].append((item, known[item.id]))
        if item.test_set in REAL:
            groups[item.system, "all real"].append((item, known[item.id]))
    table = [[*names, *_shares(own)] for names, own in sorted(groups.items())]
    header = ["System", "Set", "Inputs", "Usable", "Missed", "Harmed", "rewritten"]
    print_table("Of 100", [*header, "Usable of those", "unchanged", "Skipped, edited"], table)
    for (system, name), own in sorted(groups.items()):
        if system.endswith("sentences") and name == "all real":
            _calibration(system, [(item, label) for item, label in own if label != "skip"])


def _calibration(system: str, findings: list[tuple[Item, str]]) -> None:
    suggested = [(item, label) for item, label in findings if item.rewrite != item.text]
    for name, own in [("all findings", findings), ("those with a suggestion", suggested)]:
        scored = np.array(sorted((item.confidence, label == "usable") for item, label in own))
        thirds = [[len(part), *(100 * part.mean(0)).round()] for part in np.array_split(scored, 3)]
        title = f"{system}, {name}: AUC {roc_auc_score(scored[:, 1], scored[:, 0]):.3f}"
        print_table(title, ["Third, by confidence", "Mean confidence", "Usable"], thirds)


def _shares(labelled: list[tuple[Item, str]]) -> list[str]:
    counted = [(item, label) for item, label in labelled if label != "skip"]
    labels = Counter(label for _, label in counted)
    statuses = Counter(item.status for item, _ in counted)
    trusted = [label == "usable" for item, label in counted if item.status == "rewritten"]
    edited = [item.text != item.rewrite for item, label in labelled if label == "skip"]
    counts = labels["usable"], labels["missed"], labels["broken"] + labels["meaning"], len(trusted)
    shares = [*(number / len(counted) for number in counts), statistics.fmean(trusted or [np.nan])]
    shares += [statuses["unchanged"] / len(counted), statistics.fmean(edited or [np.nan])]
    return [str(len(counted)), *(f"{100 * share:.0f}" for share in shares)]


def main() -> None:
    commands = {command.__name__: command for command in (rewrite, sheet, labels, count)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("data", type=Path)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--system", default="general", choices=SYSTEMS)
    parser.add_argument("--model", help="a folder, in place of the system's bundled model")
    parser.add_argument("--sets", nargs="+", choices=SETS)
    args = parser.parse_args()
    commands[args.command](args)


if __name__ == "__main__":
    main()
