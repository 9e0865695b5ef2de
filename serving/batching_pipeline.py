"""A pipeline whose calls, made from several threads, share their batches."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..core.rewrites import Request
from ..pipelines.call_options import CallOptions
from ..pipelines.deciding import Outcome
from ..pipelines.style_transfer import TextStyleTransferPipeline
from .turns import Job, Turns


class BatchingPipeline(TextStyleTransferPipeline):
    """Each caller reads its own text and builds its own result. Only the model's step is shared."""

    def __init__(self, pipe: TextStyleTransferPipeline, batch_size: int, **defaults: Any) -> None:
        super().__init__(
            pipe.model, task=pipe.task, device=pipe.device, batch_size=batch_size, **defaults
        )
        self.turns = Turns(super()._forward, batch_size)
        self._caller = threading.local()

    def __call__(  # type: ignore[override]
        self, inputs: Any, abandoned: threading.Event | None = None, **options: Any
    ) -> Any:
        """Once `abandoned` is set, the call gets no further turn, and raises CancelledError."""
        self._caller.abandoned = abandoned or threading.Event()
        return super().__call__(inputs, **options)

    def _forward(  # type: ignore[override]
        self, requests: Sequence[Request], options: CallOptions
    ) -> list[list[Outcome]]:
        if not requests:
            return []
        # Each sentence carries its own target and protected spans, so these needn't part a batch.
        shared = replace(options, target_style=None, protect=(), allow=())
        return self.turns.submit(Job(requests, shared, self._caller.abandoned)).result()
