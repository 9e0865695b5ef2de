"""Loading a pipeline for a command, whose messages shouldn't follow a library's chatter."""

from typing import Any


def load_quietly(model: str, device: str | None = None, dtype: str | None = None) -> Any:
    """Hide the bar for reading weights, which takes a moment. A download keeps its own."""
    from transformers.utils.logging import set_tqdm_hook

    from ..pipelines.loading import load_pipeline

    previous = set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        return load_pipeline(model, device=device, dtype=dtype)
    finally:
        set_tqdm_hook(previous)
