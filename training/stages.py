"""How a recipe tells the training loop what to train."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import nn

Collate = Callable[[Sequence[Any], random.Random], dict[str, Any]]


@dataclass(frozen=True)
class Stage:
    """One run of the loop. Parameters outside `parameter_groups` stay frozen."""

    name: str
    module: nn.Module
    """Called with a collated batch; returns `loss` and `terms`."""
    train: Sequence[Any]
    """One epoch of examples, of any type that `collate` takes."""
    dev: Sequence[Any]
    length: Callable[[Any], int]
    """Of an example, so that a batch can hold similar ones."""
    collate: Collate
    parameter_groups: list[dict[str, Any]]
    """As AdamW takes them, each with its peak learning rate."""
    batch_size: int
    epochs: float
    time_share: float
    """The part of the time still left that this stage may take."""
    group: Callable[[Any], int] | None = None
    """Of an example, if every batch is to draw equally from each group."""
    min_steps: int = 0
    """A small corpus is repeated until it gives this many steps."""
    select_by: str = "loss"
    """The dev term or score whose lowest value marks the best checkpoint."""
    maximise: bool = False
    """Whether its highest value does instead."""
    dev_scores: Callable[[], dict[str, float]] | None = None
    """Scores of the model's rewrites. A stage that has them also saves its best model so far."""
    warning: Callable[[dict[str, float]], str | None] = lambda scores: None
    """What to tell the user about these dev terms and scores."""
    evaluations: int = 5
    schedule: Callable[[float], dict[str, Any]] | None = None
    """More arguments for `module`, given the share of the stage that is over."""
    without_dropout: tuple[nn.Module, ...] = ()
    autocast: bool = True
    """False keeps the stage in float32 under mixed precision."""
    finish: Callable[[], None] = lambda: None
    """Called once the model has the stage's best weights."""
