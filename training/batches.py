"""The order in which a stage sees its examples."""

import random
from collections.abc import Sequence
from typing import Any

from .stages import Stage

BATCHES_SORTED_TOGETHER = 50


class BatchOrder:
    """An endless run of batches of similar length. Batch `n` depends only on `n` and the seed."""

    def __init__(self, examples: Sequence[Any], stage: Stage, seed: str) -> None:
        self.examples, self.batch_size, self.seed = examples, stage.batch_size, seed
        self.length = stage.length
        self.per_epoch = -(-len(examples) // self.batch_size)
        self._epoch = -1
        self._batches: list[list[Any]] = []

    def __getitem__(self, number: int) -> list[Any]:
        epoch, index = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return self._batches[index]

    def _shuffled(self, epoch: int) -> list[list[Any]]:
        rng = random.Random(f"{self.seed}/{epoch}")
        pool = rng.sample(self.examples, len(self.examples))
        size, batches = self.batch_size, []
        for start in range(0, len(pool), size * BATCHES_SORTED_TOGETHER):
            chunk = pool[start : start + size * BATCHES_SORTED_TOGETHER]
            chunk.sort(key=self.length)
            batches += [chunk[i : i + size] for i in range(0, len(chunk), size)]
        rng.shuffle(batches)
        return batches
