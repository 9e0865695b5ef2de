"""Teach a bundled style five corrections, and see what carries over and what else changes.

    python benchmarks/corrections.py DATA/real/formal/dev.jsonl FOLDER [--from M] [--rows N]

The file's rows name the style, `formal` or `civil`. The corrections are model-written. The minutes
are those of the whole command, in a process of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from tables import print_table

import restyle

CORRECTIONS = {
    "formal": [
        ("can u ping me when the build is done", "Can you notify me when the build is done?"),
        ("The customer asked for a refund.", "The client asked for a refund."),
        ("the new dashboard is kinda janky", "The new dashboard is somewhat unreliable."),
        ("no clue tbh, ask the infra folks", "I do not know; please ask the infrastructure team."),
        ("Thanks, that's all for today.", "Thanks, that's all for today."),
    ],
    "civil": [
        ("This patch is garbage.", "This patch is unfinished."),
        ("Who wrote this spaghetti?", "Who wrote this tangled code?"),
        ("Stop whining about the release date.", "Stop worrying about the release date."),
        ("Did you even read the docs, genius?", "Have you had a chance to read the docs?"),
        ("This is a dumb terminal.", "This is a dumb terminal."),
    ],
}
# Each has a corrected word, and comes with what that word should become.
SIMILAR = {
    "formal": [
        ("ping me if the tests fail", "notify"),
        ("i will ping the team tomorrow", "notify"),
        ("We sent the customer a new invoice.", "client"),
        ("One customer has not paid yet.", "client"),
        ("the login page is janky on my phone", "unreliable"),
        ("scrolling feels kinda janky", "unreliable"),
    ],
    "civil": [
        ("Your test suite is garbage.", "unfinished"),
        ("The second chapter is garbage.", "unfinished"),
        ("I cannot review this spaghetti.", "tangled code"),
        ("The parser is full of spaghetti.", "tangled code"),
        ("Stop whining about the tests.", "worrying"),
        ("They keep whining about the budget.", "worrying"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--from", dest="start", default="general")
    parser.add_argument("--rows", type=int, help="use only the first rows of the data")
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.data.read_text("utf-8").splitlines()][: args.rows]
    style, others = rows[0]["target_style"], [row["text"] for row in rows]
    if style not in CORRECTIONS:
        parser.error(f"there are corrections for {' and '.join(CORRECTIONS)}, but not for {style}")
    corrections, similar = CORRECTIONS[style], SIMILAR[style]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "corrections.csv")
        pd.DataFrame(corrections, columns=["text", "rewrite"]).to_csv(file, index=False)
        flags = ["--from", args.start, "--corrections", file, "--to", style, "--overwrite"]
        started = time.monotonic()
        command = [sys.executable, "-m", "restyle", "train", *flags, "--output", args.folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        minutes = (time.monotonic() - started) / 60
    table, earlier = [], []
    for name, model in [("Before", args.start), ("After", args.folder)]:
        pipe = restyle.pipeline(model, target_style=style)
        exact = [pipe(text)["generated_text"] == rewrite for text, rewrite in corrections]
        carried = [word in pipe(text)["generated_text"].lower() for text, word in similar]
        offered = [w in pipe(t, min_confidence=0)["generated_text"].lower() for t, w in similar]
        results = [(result["generated_text"], result["status"]) for result in pipe(others)]
        earlier = earlier or results
        same = [old == new for old, new in zip(earlier, results, strict=True)]
        counts = [f"{sum(own)} of {len(own)}" for own in (exact, carried, offered, same)]
        table.append([name, f"{minutes:.1f}" if name == "After" else "", *counts])
    header = [
        "Model",
        "Minutes",
        "Given exactly",
        "Carried over",
        "Or suggested",
        "Others the same",
    ]
    print_table(f"Five corrections of `{style}`", header, table)


if __name__ == "__main__":
    main()
