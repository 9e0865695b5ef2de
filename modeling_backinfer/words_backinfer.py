"""Sentences as mixtures of words, and the layer that reads and writes them."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..word_level.vocabulary import BOUNDARY, PAD
from .configuration_backinfer import BackInferConfig


class SoftWords(NamedTuple):
    """Sentences that end in `BOUNDARY`, each position a mixture of words. Plain text has one."""

    ids: Tensor  # (batch, steps, candidates), the drawn word first
    weights: Tensor  # the same shape
    present: Tensor  # (batch, steps)

    @classmethod
    def of(cls, word_ids: Tensor) -> "SoftWords":
        """From (batch, words), padded and without an end."""
        ends = (word_ids != PAD).sum(1, keepdim=True)
        ids = functional.pad(word_ids, (0, 1), value=PAD).scatter(1, ends, BOUNDARY).unsqueeze(2)
        return cls(ids, torch.ones_like(ids, dtype=torch.float), ids[..., 0] != PAD)

    def rows(self, rows: Tensor) -> "SoftWords":
        return SoftWords(*(part[rows] for part in self))


class Words(nn.Linear):
    """A low-rank output layer, whose rows are the input embeddings too."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__(config.embedding_size, len(config.words))
        self.sampled = config.sampled_words

    def mixed(self, ids: Tensor, weights: Tensor) -> Tensor:
        """From (..., candidates) to (..., embedding): the weighted sum of the words' rows."""
        bags, shares = ids.flatten(0, -2), weights.flatten(0, -2).to(self.weight.dtype)
        rows = functional.embedding_bag(bags, self.weight, mode="sum", per_sample_weights=shares)
        return rows.unflatten(0, ids.shape[:-1])

    def embed(self, ids: Tensor, weights: Tensor) -> Tensor:
        # Output rows are short; a recurrent layer learns faster from inputs nearer unit size.
        return 4 * self.mixed(ids, weights)

    def shifted(self, words: SoftWords) -> Tensor:
        """The input at each step: the word before, or `BOUNDARY`."""
        ids = functional.pad(words.ids[:, :-1], (0, 0, 1, 0), value=BOUNDARY)
        share = 1 / ids.shape[2]
        return self.embed(ids, functional.pad(words.weights[:, :-1], (0, 0, 1, 0), value=share))

    def surprisals(self, features: Tensor, words: SoftWords) -> Tensor:
        """(batch, steps): the cross-entropy of each position's mixture; 0 for padding."""
        present = words.present
        features, ids, weights = features[present], words.ids[present], words.weights[present]
        if self.training and 0 < self.sampled < self.out_features:
            log_probs = self._estimated_log_probs(features, ids, weights)
        else:
            log_probs = (self(features).float().log_softmax(1).gather(1, ids) * weights).sum(1)
        return log_probs.new_zeros(present.shape).masked_scatter(present, -log_probs)

    def _estimated_log_probs(self, features: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
        """A sampled softmax. Its sum has the batch's words and the commonest ones in full, and a
        uniform draw of the others, each of which stands for its share of those left out."""
        is_kept = torch.arange(self.out_features, device=ids.device) < self.sampled // 2
        is_kept[ids[:, 0]] = True
        kept, rest = is_kept.nonzero()[:, 0], (~is_kept).nonzero()[:, 0]
        count = max(self.sampled - len(kept), self.sampled // 4, 1)
        drawn = rest[torch.randperm(len(rest), device=ids.device)[:count]]
        columns = torch.cat([kept, drawn])
        bias = self.bias[columns]
        bias[len(kept) :] += math.log(max(1, len(rest) / count))
        logits = functional.linear(features, self.weight.index_select(0, columns), bias).float()
        if ids.shape[1] == 1:
            return logits.log_softmax(1).gather(1, torch.searchsorted(kept, ids))[:, 0]
        own = (features * self.mixed(ids, weights)).sum(1) + (self.bias[ids] * weights).sum(1)
        # The logarithm of the sum, by a kernel several times as fast as `logsumexp`.
        return own.float() - (logits[:, 0] - logits.log_softmax(1)[:, 0])
