"""The guide: a small style classifier, and each word's statistics in the training corpus."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .losses import LossOutput
from .vocabulary import PAD, UNKNOWN

KERNELS = (1, 3, 5)
WORD_DROPOUT = 0.1
FEATURE_DROPOUT = 0.3


class Guide(nn.Module):
    """A Text-CNN over word ids. It steers decoding, so it never serves as a judge of results."""

    log_frequency: Tensor  # (words, styles): log P(word | style)

    def __init__(self, num_words: int, num_styles: int, width: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(num_words, width, padding_idx=PAD)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, size, padding=size // 2) for size in KERNELS
        )
        self.classifier = nn.Linear(3 * width, num_styles)
        self.register_buffer("log_frequency", torch.zeros(num_words, num_styles))

    def log_odds_against(self) -> Tensor:
        """(styles, words): the log-odds by which each word speaks against each target style."""
        table = self.log_frequency.float().T
        others = ~torch.eye(len(table), dtype=torch.bool, device=table.device)
        result = torch.stack([table[mask].amax(0) for mask in others]) - table
        result[:, UNKNOWN] = 0
        return result

    def log_odds(self, rows: Sequence[Sequence[int]]) -> Tensor:
        """(rows, styles): each style's log-odds against all the others.

        Decoders ask about many sentences with few distinct words, so each filter is applied to each
        word once, and the results are looked up.
        """
        device, reach = self.log_frequency.device, max(KERNELS) // 2
        gap = (PAD,) * reach
        flat = itertools.chain(gap, *(part for row in rows for part in (row, gap)))
        ids = torch.from_numpy(np.fromiter(flat, np.int64)).to(device)
        words, places = ids.unique(return_inverse=True)
        windows = places.unfold(0, 2 * reach + 1, 1)[ids[reach:-reach] != PAD]
        lengths = torch.tensor([len(row) for row in rows], device=device)
        positions, starts = torch.arange(len(windows), device=device), lengths.cumsum(0) - lengths
        vectors = self.embeddings(words).float() * (words != PAD).unsqueeze(1)
        features = []
        for size, layer in zip(KERNELS, self.convolutions, strict=True):
            table = (vectors @ layer.get_parameter("weight").float().permute(2, 1, 0)).flatten(0, 1)
            taps = windows[:, reach - size // 2 : reach + size // 2 + 1]
            taps = taps + len(words) * torch.arange(size, device=device)
            sums = functional.embedding_bag(taps, table, mode="sum")
            most = functional.embedding_bag(positions, sums, starts, mode="max")
            features.append((most + layer.get_parameter("bias")).relu())
        logits = self.classifier(torch.cat(features, 1).to(self.classifier.weight.dtype)).float()
        own = torch.eye(logits.shape[1], dtype=torch.bool, device=device)
        return logits - logits.unsqueeze(1).masked_fill(own, -torch.inf).logsumexp(2)

    def logits(self, word_ids: Tensor) -> Tensor:
        """For a padded batch, as training needs them: with dropout and gradients."""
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
