"""Sharing one model among callers: their sentences go through it together, a turn at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

# After a turn, the model may idle for this share of the turn's time, and these seconds at most.
PAUSE_SHARE, LONGEST_PAUSE = 0.1, 0.05


@dataclass(eq=False)
class Job:
    """One caller's sentences. Only jobs with equal options share a turn."""

    sentences: Sequence[Any]
    options: Any
    abandoned: threading.Event = field(default_factory=threading.Event)
    outcomes: list[Any] = field(default_factory=list)
    future: Future[list[Any]] = field(default_factory=Future)

    @property
    def left(self) -> int:
        return len(self.sentences) - len(self.outcomes)

    def next(self, count: int) -> Sequence[Any]:
        return self.sentences[len(self.outcomes) :][:count]


class Turns:
    """Runs `forward(sentences, options)` on one thread, on at most `size` sentences at once."""

    def __init__(self, forward: Callable[[list[Any], Any], list[Any]], size: int) -> None:
        self.forward, self.size = forward, size
        self.waiting: deque[Job] = deque()
        self._changed = threading.Condition()
        self._thread = ThreadPoolExecutor(1, "restyle-model")
        self._is_working = False
        self._callers, self._pause_ends = 0, 0.0

    def submit(self, job: Job) -> Future[list[Any]]:
        with self._changed:
            self.waiting.append(job)
            self._changed.notify()
            if not self._is_working:
                self._is_working = True
                self._thread.submit(self._work)
        return job.future

    def _work(self) -> None:
        while jobs := self._next_jobs():
            began = time.monotonic()
            self._run(jobs, self._share(jobs))
            ended = time.monotonic()
            with self._changed:
                self._callers = len(self.waiting) + len(jobs)
                self._pause_ends = ended + min(PAUSE_SHARE * (ended - began), LONGEST_PAUSE)
                for job in jobs:
                    if job.future.done():
                        continue
                    if job.left:
                        self.waiting.append(job)
                    else:
                        job.future.set_result(job.outcomes)

    def _next_jobs(self) -> list[Job]:
        """The job that has waited longest, and those that can join it."""
        with self._changed:
            # Callers who were just answered tend to come straight back. Without a pause for them,
            # they would settle into two half batches that take turns. A lone caller never waits.
            self._changed.wait_for(
                lambda: len(self.waiting) >= min(self._callers, self.size),
                self._pause_ends - time.monotonic(),
            )
            jobs: list[Job] = []
            for job in list(self.waiting):
                if job.abandoned.is_set():
                    job.future.set_exception(CancelledError())
                elif not jobs or (len(jobs) < self.size and job.options == jobs[0].options):
                    jobs.append(job)
                else:
                    continue
                self.waiting.remove(job)
            self._is_working = bool(jobs)
            return jobs

    def _share(self, jobs: Sequence[Job]) -> int:
        """Sentences from each job: an equal part, but no more than those that can finish need."""
        part = self.size // len(jobs)
        return max((job.left for job in jobs if job.left <= part), default=part)

    def _run(self, jobs: Sequence[Job], share: int) -> None:
        parts = [job.next(share) for job in jobs]
        try:
            outcomes = self.forward([one for part in parts for one in part], jobs[0].options)
        # A panic in the tokenizers library is no Exception, and would leave every caller waiting.
        except BaseException as error:
            if len(jobs) == 1:
                jobs[0].future.set_exception(error)
            else:
                # Only the caller whose sentence is at fault should fail.
                for job in jobs:
                    self._run([job], share)
            return
        for job, part in zip(jobs, parts, strict=True):
            job.outcomes += outcomes[: len(part)]
            outcomes = outcomes[len(part) :]
