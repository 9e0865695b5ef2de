"""Asking the model about masked slots, in batches: what the decoders are built from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..core.batching import map_unpadded
from ..word_level.assessment import Assessor
from ..word_level.vocabulary import PAD
from .prompts_rlm import SLOT, PromptEncoder


class Slot(NamedTuple):
    """A gap between two runs of words, to be filled in a style."""

    left: tuple[str, ...]
    right: tuple[str, ...]
    style: int

    def after(self, words: Sequence[str]) -> "Slot":
        """The slot that the insertion head opens behind words just written."""
        return self._replace(left=(*self.left, *words))

    @property
    def words(self) -> tuple[str, ...]:
        return (*self.left, SLOT, *self.right)


class Choice(NamedTuple):
    """A slot's next word, or none; its log-probability; and those of what happens after it."""

    words: tuple[str, ...]
    log_prob: float
    log_stop: float
    log_continue: float


class SlotNetwork(NamedTuple):
    """The RLM's functions of these names, ready for decoding."""

    encode: Callable[[Tensor], Tensor]
    fuse: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
    predict: Callable[[Tensor, Tensor], Tensor]
    continues: Callable[[Tensor, Tensor], Tensor]
    head: Callable[[Tensor], Tensor]


class SlotReader:
    def __init__(
        self,
        network: SlotNetwork,
        prompts: PromptEncoder,
        assessor: Assessor,
        forbidden: Tensor,
        style_prior: float,
    ) -> None:
        """`forbidden` marks the words that are never written."""
        self.network, self.prompts, self.forbidden = network, prompts, forbidden
        self.vocabulary, self.device = assessor.vocabulary, forbidden.device
        self.prior = (
            -style_prior * assessor.guide.log_odds_against().clamp(-3, 3) if style_prior else None
        )

    def fuse(self, rows: Sequence[tuple[int, ...]]) -> Tensor:
        """Eq. 9: the fused embedding of every mask, in order. A row is a style, then token ids."""
        network, mask = self.network, self.prompts.mask

        def fuse(batch: Tensor) -> Sequence[Tensor]:
            ids = batch[:, 1:]
            slots = ids == mask
            fused = network.fuse(network.encode(ids), batch[:, 0], torch.ones_like(slots), slots)
            return fused.split(slots.sum(1).tolist())

        return torch.cat(map_unpadded(fuse, rows, self.device))

    def log_probs(self, fused: Tensor, styles: Tensor) -> Tensor:
        """Eq. 10: (slots, words)."""
        logits = self.network.predict(fused, styles).float()
        return (logits if self.prior is None else logits + self.prior[styles]).log_softmax(1)

    def choices(
        self, slots: Sequence[Slot], count: int, may_be_empty: bool = True
    ) -> list[list[Choice]]:
        """Each slot's `count` likeliest next words."""
        if not slots:
            return []
        fused = self.fuse([(slot.style, *self.prompts(slot.words)) for slot in slots])
        log_probs = self.log_probs(
            fused, torch.tensor([s.style for s in slots], device=fused.device)
        )
        ranking = log_probs.masked_fill(self.forbidden, -torch.inf)
        if not may_be_empty:
            ranking[:, PAD] = -torch.inf
        best = ranking.topk(min(count, ranking.shape[1]))
        odds = self.network.continues(fused.unsqueeze(1), best.indices).float()
        odds = odds.masked_fill(best.indices == PAD, -torch.inf)
        figures = torch.stack(
            [best.values, functional.logsigmoid(-odds), functional.logsigmoid(odds)], 2
        )
        names = self.vocabulary.words
        return [
            [
                Choice(() if word == PAD else (names[word],), *values)
                for word, values in zip(words, row, strict=True)
                if values[0] > -torch.inf
            ]
            for words, row in zip(best.indices.tolist(), figures.tolist(), strict=True)
        ]

    def reconstruction(
        self, slots: Sequence[Slot], prompts: Sequence[Sequence[str]], originals: Sequence[str]
    ) -> list[float]:
        """Eq. 11 and 12: log P of each slot's original word, given a candidate as the prompt."""
        if not slots:
            return []
        network = self.network
        rows = [self.prompts(s.words, prompt) for s, prompt in zip(slots, prompts, strict=True)]
        content = map_unpadded(
            lambda ids: network.encode(ids)[ids == self.prompts.mask], rows, self.device
        )
        log_probs = network.head(torch.stack(content)).float().log_softmax(1)
        return log_probs[range(len(rows)), list(self.vocabulary.encode(originals))].tolist()
