"""The guide as training runs it: on padded batches, with dropout and gradients."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .guide import KERNELS, Guide
from .losses import LossOutput
from .vocabulary import PAD, UNKNOWN

WORD_DROPOUT = 0.1
FEATURE_DROPOUT = 0.3


class TrainableGuide(Guide):
    def logits(self, word_ids: Tensor) -> Tensor:
        return self._classify(
            self.embeddings(word_ids), word_ids != PAD, self.training, lambda w: w
        )

    def mixture_logits(self, word_ids: Tensor, weights: Tensor, present: Tensor) -> Tensor:
        """For (batch, words, candidates) mixtures of words, with gradients for `weights` alone."""
        rows = functional.embedding(word_ids, self.embeddings.weight.detach())
        return self._classify((rows * weights.unsqueeze(3)).sum(2), present, False, Tensor.detach)

    def _classify(
        self, vectors: Tensor, present: Tensor, dropout: bool, use: Callable[[Any], Tensor]
    ) -> Tensor:
        present = present.unsqueeze(1)
        vectors = vectors.transpose(1, 2) * present
        maps = (
            functional.conv1d(vectors, use(layer.weight), use(layer.bias), padding=size // 2)
            for size, layer in zip(KERNELS, self.convolutions, strict=True)
        )
        features = torch.cat([(found.relu() * present).amax(2) for found in maps], 1)
        features = functional.dropout(features, FEATURE_DROPOUT, dropout)
        return functional.linear(features, use(self.classifier.weight), use(self.classifier.bias))

    def forward(
        self, word_ids: Tensor, labels: Tensor, class_weights: Tensor | None = None
    ) -> LossOutput:
        if self.training:
            hidden = torch.rand_like(word_ids, dtype=torch.float) < WORD_DROPOUT
            word_ids = word_ids.masked_fill(hidden & (word_ids != PAD), UNKNOWN)
        logits = self.logits(word_ids).float()
        loss = functional.cross_entropy(logits, labels, weight=class_weights)
        accuracy = (logits.argmax(1) == labels).float().mean()
        return LossOutput(loss=loss, terms={"loss": loss.detach(), "accuracy": accuracy})
