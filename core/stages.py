"""How a model tells the training loop what to train."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.utils import ModelOutput

BALANCE = "balance"
"""Guide accuracy and self-BLEU in one dev score, of which the highest is best."""


class Example(NamedTuple):
    """A training sentence: its word keys, their vocabulary ids and its style's index."""

    words: tuple[str, ...]
    ids: tuple[int, ...]
    style: int
    source: tuple[str, ...] | None = None
    """In a pair, the sentence in another style of which this one is a rewrite."""


Collator = Callable[[Sequence[Example], random.Random], dict[str, Any]]


def balanced(examples: Sequence[Example]) -> list[Example]:
    """The examples, with a small style's repeated up to a third of the largest, at most 8 times."""
    sizes = Counter(example.style for example in examples)
    largest = max(sizes.values())
    repeats = {style: min(8, math.ceil(largest / (3 * size))) for style, size in sizes.items()}
    return [example for example in examples for _ in range(repeats[example.style])]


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
    collate: Collator
    parameter_groups: list[dict[str, Any]]
    """As AdamW takes them, each with its peak learning rate."""
    batch_size: int
    epochs: float
    time_share: float
    """The part of the time still left that this stage may take."""
    min_steps: int = 0
    """A small corpus is repeated until it gives this many steps."""
    select_by: str = "loss"
    """The term whose lowest dev value marks the best checkpoint, or `BALANCE`."""
    decoding: str | None = None
    """The decoder with which dev sentences are rewritten, once the model is worth saving."""
    dev_rewrites: int = 100
    evaluations: int = 5
    schedule: Callable[[float], dict[str, Any]] | None = None
    """More arguments for `module`, given the share of the stage that is over."""
    styles: frozenset[int] | None = None
    """The styles whose sentences it trains on, if not all."""
    without_dropout: tuple[nn.Module, ...] = ()

    def own(self, examples: Sequence[Example]) -> list[Example]:
        return [e for e in examples if self.styles is None or e.style in self.styles]
