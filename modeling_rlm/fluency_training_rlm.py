"""The fluency model's loss, which also teaches it to normalise itself."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..word_level.losses import LossOutput
from ..word_level.vocabulary import PAD
from .fluency_rlm import FluencyModel

NORMALISING_WEIGHT = 0.3
# A training step sees the batch's words, this many of the most frequent, and as many of the rest.
SAMPLED_WORDS = 400


class TrainableFluency(FluencyModel):
    def _log_normalisers(self, features: Tensor, targets: Tensor) -> Tensor:
        """Exact, except while training with a large vocabulary."""
        size, device = self.decoder.out_features, targets.device
        if not self.training or size < 4 * SAMPLED_WORDS:
            return self.decoder(features).float().logsumexp(1)
        certain = torch.cat([torch.arange(SAMPLED_WORDS, device=device), targets]).unique()
        rest = torch.ones(size, device=device).index_fill(0, certain, 0).nonzero()[:, 0]
        drawn = rest[torch.randperm(len(rest), device=device)[:SAMPLED_WORDS]]
        chosen = torch.cat([certain, drawn])
        log_weight = math.log(max(1, len(rest)) / max(1, len(drawn)))
        bias = self.decoder.bias[chosen] + log_weight * (
            torch.arange(len(chosen), device=device) >= len(certain)
        )
        rows = functional.embedding(chosen, self.decoder.weight)
        return functional.linear(features, rows, bias).float().logsumexp(1)

    def forward(self, word_ids: Tensor, style_ids: Tensor) -> LossOutput:
        features, targets = self.features(word_ids, style_ids)
        features, targets = features[targets != PAD], targets[targets != PAD]
        normalisers = self._log_normalisers(features, targets)
        surprisal = (normalisers - self.logits(features, targets)).mean()
        drift = normalisers.square().mean()
        loss = surprisal + NORMALISING_WEIGHT * drift
        terms = {"loss": loss, "surprisal": surprisal, "drift": drift}
        return LossOutput(loss=loss, terms={name: term.detach() for name, term in terms.items()})
