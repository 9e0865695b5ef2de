"""Download the data, train and decode every row of docs/papers.md, and print its tables.

    python benchmarks/reproduce.py FOLDER [--mirror URL_OR_FOLDER]

Everything goes to FOLDER, with each step's output under logs/. A stopped run goes on where it was.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

HERE = Path(__file__).resolve().parent
SECONDS_BETWEEN_RECORDS = 5


class Step(NamedTuple):
    name: str
    arguments: Sequence[str | Path]
    """Of Python."""


class Spent(NamedTuple):
    """In seconds. Other work on the machine adds to the first, and hardly to the second."""

    clock: float = 0.0
    processor: float = 0.0


class Runner:
    """Runs each step to its end once, and adds up the time of all the attempts."""

    def __init__(self, folder: Path) -> None:
        self.logs, self.failed = folder / "logs", threading.Event()
        self.logs.mkdir(parents=True, exist_ok=True)
        # Two steps run at a time, each on half of the cores.
        threads = str(max(1, (os.cpu_count() or 1) // 2))
        results = str(folder.resolve() / "results")
        self.environment = {"OMP_NUM_THREADS": threads, **os.environ, "RESTYLE_RESULTS": results}

    def spent(self, name: str) -> Spent:
        file = self.logs / f"{name}.seconds"
        return Spent(*json.loads(file.read_text())) if file.exists() else Spent()

    def processor_seconds(self) -> float:
        return sum(self.spent(file.stem).processor for file in self.logs.glob("*.seconds"))

    def _record(self, name: str, spent: Spent) -> None:
        partial = self.logs / f"{name}.partial"
        partial.write_text(json.dumps(spent))
        partial.replace(self.logs / f"{name}.seconds")

    def run(self, step: Step) -> None:
        done, log = self.logs / f"{step.name}.done", self.logs / f"{step.name}.log"
        if done.exists() or self.failed.is_set():
            return
        print(f"Running {step.name}", file=sys.stderr)
        began, before, used = time.monotonic(), self.spent(step.name), 0.0
        with (self.logs / f"{step.name}.out").open("w") as out, log.open("a") as errors:
            command = [sys.executable, *step.arguments]
            process = subprocess.Popen(command, stdout=out, stderr=errors, env=self.environment)
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_BETWEEN_RECORDS)
                if process.returncode is None:
                    used = sum(psutil.Process(process.pid).cpu_times()[:4])
                clock = before.clock + time.monotonic() - began
                self._record(step.name, Spent(clock, before.processor + used))
        if process.returncode:
            self.failed.set()
            print(f"{step.name} failed: see {log}. Run this again to go on.", file=sys.stderr)
        else:
            done.touch()

    def side_by_side(self, *lanes: Sequence[Step]) -> float:
        """Each lane's steps in turn. Returns the seconds of the longest lane."""
        with ThreadPoolExecutor(len(lanes)) as pool:
            list(pool.map(lambda lane: list(map(self.run, lane)), lanes))
        if self.failed.is_set():
            sys.exit(1)
        return max(sum(self.spent(step.name).clock for step in lane) for lane in lanes)


def script(name: str, *arguments: str | Path) -> Step:
    return Step(name, [HERE / f"{name}.py", *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mirror", help="a copy of the public files")
    args = parser.parse_args()
    folder, runner = args.folder, Runner(args.folder)
    yelp, detox, ablation = folder / "yelp", folder / "detox", folder / "ablation"
    mirror = ["--mirror", args.mirror] if args.mirror else []
    downloads = [
        Step(place.name, ["-m", "restyle", "data", place.name, place, *mirror])
        for place in (yelp, detox)
        if not place.exists()  # it is written whole or not at all
    ]
    (folder / "results").mkdir(exist_ok=True)
    shutil.copy(HERE / "results/published.jsonl", folder / "results")
    seconds = runner.side_by_side(downloads)
    seconds += runner.side_by_side(
        [
            script("ablation_training", yelp, ablation),
            script("rlm_outputs", yelp, "--ablations", ablation)._replace(name="ablation_outputs"),
        ],
        [
            script("backinfer_paper", yelp, folder / "backinfer"),
            script("backinfer_plot", folder / "back-inference.png"),
            script("rlm_outputs", yelp),
            script("other_outputs", yelp, detox),
            script("search_ablation", yelp, "--rows", "100"),
        ],
    )
    seconds += runner.side_by_side(
        [script("tables", yelp)],
        [script("tables", detox, "--only", "detox")._replace(name="detox_table")],
    )
    for name in ("tables", "search_ablation", "detox_table"):
        print((runner.logs / f"{name}.out").read_text(), end="")
    print(f"\nThis took {seconds / 60:.0f} minutes on {os.cpu_count()} cores,", end=" ")
    print(f"and {runner.processor_seconds() / 60:.0f} minutes of processor time.")


if __name__ == "__main__":
    main()
