"""Scores on the dev set while a model trains."""

import random
import statistics
from collections import defaultdict

import torch
from accelerate.utils import send_to_device

from ..core.configuration_base import StyleTransferConfig
from .batches import BatchOrder
from .stages import Stage

LOSS_BATCHES = 8
MOST_REWRITES = 500


def rewrites_to_score(wanted: int) -> int:
    return min(wanted, MOST_REWRITES)


@torch.no_grad()
def dev_terms(stage: Stage, device: torch.device) -> dict[str, float]:
    """The stage's terms, on the same examples with the same masks every time."""
    batches = BatchOrder(stage.dev[: LOSS_BATCHES * stage.batch_size], stage, "dev")
    rng = random.Random(0)
    values = defaultdict(list)
    sizes = [len(batches[number]) for number in range(batches.per_epoch)]
    for number in range(batches.per_epoch):
        batch = stage.collate(batches[number], rng)
        batch |= stage.schedule(1.0) if stage.schedule else {}
        torch.manual_seed(number)
        output = stage.module(**send_to_device(batch, device))
        for name, term in output.terms.items():
            values[name].append(float(term))
    return {name: statistics.fmean(terms, sizes) for name, terms in values.items()}


def other_target(config: StyleTransferConfig, style: int, turn: int) -> int | None:
    """Each style in turn, of those into which a sentence of this one may be rewritten."""
    targets = [index for index in map(config.style_index, config.targets) if index != style]
    return targets[turn % len(targets)] if targets else None
