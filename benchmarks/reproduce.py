"""Download the data, train and decode every row of docs/papers.md, and print its tables.

    python benchmarks/reproduce.py FOLDER [--mirror URL_OR_FOLDER]

Everything goes to FOLDER, with each step's output under logs/. A stopped run goes on where it was.
"""

import argparse
import os
import shutil
import signal
import sys
from pathlib import Path

from step_runner import Runner, Step

HERE = Path(__file__).resolve().parent
ARMS = ("both-terms", "no-style-term", "no-content-term")
PRINTING = ("tables", "search_ablation", "detox_table")


def downloads(folder: Path, mirror: str | None) -> list[Step]:
    """A corpus is written whole or not at all, so one that is there is done."""
    options = ["--mirror", mirror] if mirror else []
    return [
        Step(name, ["-m", "restyle", "data", name, folder / name, *options])
        for name in ("yelp", "detox")
        if not (folder / name).exists()
    ]


def experiments(folder: Path) -> list[Step]:
    """The long steps come first, so that the short ones fill the gaps at the end."""
    yelp, detox, ablation = folder / "yelp", folder / "detox", folder / "ablation"
    training, decoding = HERE / "ablation_training.py", HERE / "rlm_outputs.py"
    rows = [
        Step("ablation_start", [training, yelp, ablation, "--arms"]),
        Step("rlm_outputs", [decoding, yelp]),
        Step("backinfer_paper", [HERE / "backinfer_paper.py", yelp, folder / "backinfer"]),
        *(Step(a, [training, yelp, ablation, "--arms", a], ["ablation_start"]) for a in ARMS),
        Step("search_ablation", [HERE / "search_ablation.py", yelp, "--rows", "100"]),
        Step("ablation_outputs", [decoding, yelp, "--ablations", ablation], ARMS),
        Step("other_outputs", [HERE / "other_outputs.py", yelp, detox]),
    ]
    names = [step.name for step in rows]
    return [
        *rows,
        Step("tables", [HERE / "tables.py", yelp], names),
        Step("detox_table", [HERE / "tables.py", detox, "--only", "detox"], names),
        Step("strength_plot", [HERE / "strength_plot.py", yelp, folder / "strength.png"], names),
        Step("backinfer_plot", [HERE / "backinfer_plot.py", folder / "back-inference.png"], names),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mirror", help="a copy of the public files")
    args = parser.parse_args()
    results = args.folder.resolve() / "results"
    runner = Runner(args.folder / "logs", {"RESTYLE_RESULTS": str(results)})
    results.mkdir(exist_ok=True)
    shutil.copy(HERE / "results/published.jsonl", results)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    steps = experiments(args.folder)
    if not (runner.run(downloads(args.folder, args.mirror)) and runner.run(steps)):
        sys.exit("Stopped before the end. Give the same command to go on.")
    for name in PRINTING:
        print((runner.logs / f"{name}.out").read_text(), end="")
    processor = sum(runner.minutes(step.name) for step in steps)
    print(f"\nThis took {runner.minutes('clock'):.0f} minutes on {os.cpu_count()} cores,", end=" ")
    print(f"and {processor:.0f} minutes of processor time.")


if __name__ == "__main__":
    main()
