"""How a model tells the training loop what to train."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.utils import ModelOutput


class Example(NamedTuple):
    """A training sentence: its word keys, their vocabulary ids and its style's index."""

    words: tuple[str, ...]
    ids: tuple[int, ...]
    style: int


@dataclass
class StageOutput(ModelOutput):
    """The loss to minimise, and the figures to log by name."""

    loss: Tensor | None = None
    terms: dict[str, Tensor] | None = None


@dataclass(frozen=True)
class Stage:
    """One run of the loop. Parameters outside `parameter_groups` stay frozen."""

    name: str
    module: nn.Module
    """Called with a collated batch; returns `loss` and `terms`."""
    collate: Callable[[Sequence[Example], random.Random], dict[str, Tensor]]
    parameter_groups: list[dict[str, Any]]
    """As AdamW takes them, each with its peak learning rate."""
    batch_size: int
    epochs: float
    time_share: float
    """The part of the time still left that this stage may take."""
    min_steps: int = 0
    """A small corpus is repeated until it gives this many steps."""
    select_by: str = "loss"
    """The term whose lowest dev value marks the best checkpoint."""
    rewrites: bool = False
    """Whether the model can rewrite by now, so that it is worth scoring and saving."""
    without_dropout: tuple[nn.Module, ...] = ()
