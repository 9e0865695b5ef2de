"""The order in which a stage sees its examples."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from .stages import Stage

BATCHES_SORTED_TOGETHER = 50


class BatchOrder:
    """An endless run of batches of similar length. Batch `n` depends only on `n` and the seed."""

    def __init__(self, examples: Sequence[Any], stage: Stage, seed: str) -> None:
        self.examples, self.batch_size, self.seed = examples, stage.batch_size, seed
        self.length, self.group = stage.length, stage.group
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
        if self.group is None:
            batches = self._cut(rng.sample(self.examples, len(self.examples)), self.batch_size)
        else:
            batches = self._drawn_equally(self.group, rng)
        rng.shuffle(batches)
        return batches

    def _drawn_equally(self, group: Callable[[Any], int], rng: random.Random) -> list[list[Any]]:
        """A small group comes round again within an epoch, and a large one isn't used up."""
        groups = defaultdict(list)
        for example in self.examples:
            groups[group(example)].append(example)
        share, parts = max(1, self.batch_size // len(groups)), []
        for own in groups.values():
            pool: list[Any] = []
            while len(pool) < share * self.per_epoch:
                pool += rng.sample(own, len(own))
            parts.append(self._cut(pool[: share * self.per_epoch], share))
        return [list(itertools.chain(*shares)) for shares in zip(*parts, strict=True)]

    def _cut(self, pool: list[Any], size: int) -> list[list[Any]]:
        batches = []
        for start in range(0, len(pool), size * BATCHES_SORTED_TOGETHER):
            chunk = pool[start : start + size * BATCHES_SORTED_TOGETHER]
            chunk.sort(key=self.length)
            batches += [chunk[i : i + size] for i in range(0, len(chunk), size)]
        return batches
