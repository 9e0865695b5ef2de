"""Sharing a file's texts among the processes of `accelerate launch`.

The main process alone reads and writes. It deals out a window of texts at a time.
"""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object

from ..corpora.sources import Result
from ..pipelines.loading import load_pipeline

TEXTS_FOR_EACH = 512


def is_shared() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


class SharedPipeline:
    """Stands in for a pipeline in the main process, and keeps the texts' order."""

    def __init__(self, model: str, device: str | None, dtype: str | None) -> None:
        self._state = PartialState(cpu=device == "cpu")
        self._pipe = load_pipeline(model, str(self._state.device), dtype)
        self.model = self._pipe.model
        self.is_main = self._state.is_main_process

    def __call__(self, items: Iterable[Any], **options: Any) -> Iterator[Result]:
        self._pipe([], **options)  # a bad option fails here, and not in every process
        return self._stream(iter(items), options)

    def _stream(self, items: Iterator[Any], options: dict[str, Any]) -> Iterator[Result]:
        count = self._state.num_processes
        while window := list(itertools.islice(items, TEXTS_FOR_EACH * count)):
            shares = self._work(*broadcast_object_list([window, options]))
            yield from (shares[index % count][index // count] for index in range(len(window)))

    def _work(self, window: list[Any], options: dict[str, Any]) -> list[list[Result]]:
        share = window[self._state.process_index :: self._state.num_processes]
        return gather_object([self._pipe(share, **options)])

    def serve(self) -> None:
        """Work for the main process until it has no more texts."""
        while (job := broadcast_object_list([None, None]))[0] is not None:
            self._work(*job)

    @contextmanager
    def leading(self) -> Iterator[None]:
        try:
            yield
        finally:
            broadcast_object_list([None, None])
