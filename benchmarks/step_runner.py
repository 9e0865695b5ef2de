"""Run a long job's steps two at a time, so that it can be stopped and goes on where it was."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from saved_outputs import write_whole

SIDE_BY_SIDE = 2
SECONDS_BETWEEN_RECORDS = 5


class Step(NamedTuple):
    name: str
    arguments: Sequence[str | Path]
    """Of Python."""
    after: Sequence[str] = ()
    """The names of the earlier steps that it needs."""


class Seconds:
    """A count that is kept in a file, and adds up over all the attempts."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.before: float = json.loads(file.read_text()) if file.exists() else 0.0

    def record(self, seconds: float) -> None:
        write_whole(self.file, json.dumps(self.before + seconds))


class Runner:
    """Runs each step to its end once. Its output goes to NAME.out, and its messages to NAME.log."""

    def __init__(self, logs: Path, environment: Mapping[str, str]) -> None:
        self.logs, self.failed, self.stopped = logs, threading.Event(), threading.Event()
        logs.mkdir(parents=True, exist_ok=True)
        threads = str(max(1, (os.cpu_count() or 1) // SIDE_BY_SIDE))
        self.environment = {"OMP_NUM_THREADS": threads, **os.environ, **environment}

    def minutes(self, name: str) -> float:
        """A step's processor time, or the whole job's time under the name `clock`."""
        return Seconds(self.logs / f"{name}.seconds").before / 60

    def run(self, steps: Sequence[Step]) -> bool:
        """Start the steps in their order. After a failure, no more are started."""
        futures: dict[str, Future[None]] = {}
        began, clock = time.monotonic(), Seconds(self.logs / "clock.seconds")
        with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
            try:
                for step in steps:
                    needed = [futures[name] for name in step.after]
                    futures[step.name] = pool.submit(self._run, step, needed)
                while wait(futures.values(), SECONDS_BETWEEN_RECORDS).not_done:
                    clock.record(time.monotonic() - began)
            except KeyboardInterrupt:
                self.failed.set()
                self.stopped.set()
        for future in futures.values():
            future.result()
        return not self.failed.is_set()

    def _run(self, step: Step, needed: Sequence[Future[None]]) -> None:
        for future in needed:
            future.result()
        done, log = self.logs / f"{step.name}.done", self.logs / f"{step.name}.log"
        if done.exists() or self.failed.is_set():
            return
        sys.stderr.write(f"Running {step.name}\n")
        used = Seconds(self.logs / f"{step.name}.seconds")
        with (self.logs / f"{step.name}.out").open("w") as out, log.open("a") as errors:
            command = [sys.executable, *step.arguments]
            process = subprocess.Popen(command, stdout=out, stderr=errors, env=self.environment)
            while process.returncode is None:
                if self.stopped.is_set():  # or the next attempt would run beside it
                    process.kill()
                used.record(sum(psutil.Process(process.pid).cpu_times()[:4]))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_BETWEEN_RECORDS)
        if not process.returncode:
            done.touch()
        elif not self.stopped.is_set():
            self.failed.set()
            sys.stderr.write(f"{step.name} failed: see {log}\n")
