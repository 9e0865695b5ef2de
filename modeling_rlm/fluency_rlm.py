"""A small left-to-right language model of each style, with which decoders compare rewrites.

The masked model says what fits a slot, but not whether the sentence around it is worth keeping.
This one is trained to normalise itself: a word's logit is near its log-probability, so scoring a
sentence needs no logits of other words.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..word_level.losses import LossOutput
from ..word_level.vocabulary import BOUNDARY, PAD

NORMALISING_WEIGHT = 0.3
# A training step sees the batch's words, this many of the most frequent, and as many of the rest.
SAMPLED_WORDS = 400


class FluencyModel(nn.Module):
    def __init__(self, num_words: int, num_styles: int, width: int) -> None:
        super().__init__()
        self.decoder = nn.Linear(width, num_words)  # its rows are the input embeddings too
        self.styles = nn.Embedding(num_styles, width)
        self.lstm = nn.LSTM(width, 2 * width, batch_first=True)
        self.projection = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(0.1)

    def features(self, word_ids: Tensor, style_ids: Tensor) -> tuple[Tensor, Tensor]:
        """What predicts each word and the end, and their ids: (batch, words + 1, ...)."""
        inputs, targets = _shifted(word_ids)
        # Output rows are short; the recurrent layer learns faster from inputs nearer unit size.
        vectors = 4 * functional.embedding(inputs, self.decoder.weight)
        # Not every CPU has an LSTM kernel for autocast's precision.
        with torch.autocast(word_ids.device.type, enabled=False):
            hidden, _ = self.lstm(self.dropout(vectors + self.styles(style_ids).unsqueeze(1)))
        return self.projection(self.dropout(hidden)), targets

    def logits(self, features: Tensor, word_ids: Tensor) -> Tensor:
        """The logit of one word for each feature vector."""
        rows = functional.embedding(word_ids, self.decoder.weight)
        return (features * rows).float().sum(-1) + self.decoder.bias[word_ids]

    def log_probs(self, word_ids: Tensor, style_ids: Tensor) -> tuple[Tensor, Tensor]:
        """About log P of each word and of the sentence's end, and their ids: (batch, words + 1).

        Versions of a sentence begin alike, so each distinct beginning is read once.
        """
        inputs, targets = _shifted(word_ids)
        size, lstm = self.decoder.out_features, self.lstm.get_parameter
        kinds, tokens = (style_ids.unsqueeze(1) * size + inputs).unique(return_inverse=True)
        vectors = 4 * self.decoder.weight[kinds % size] + self.styles(kinds // size)
        entering = functional.linear(
            vectors, lstm("weight_ih_l0"), lstm("bias_ih_l0") + lstm("bias_hh_l0")
        )
        hidden = cell = vectors.new_zeros(1, self.lstm.hidden_size)
        nodes = torch.zeros_like(style_ids)
        results = torch.zeros_like(targets, dtype=torch.float)
        for step in range(targets.shape[1]):
            rows = (targets[:, step] != PAD).nonzero()[:, 0]
            paths, own = (nodes[rows] * len(kinds) + tokens[rows, step]).unique(return_inverse=True)
            parents, places = (paths // len(kinds)).unique_consecutive(return_inverse=True)
            gates = functional.linear(hidden[parents], lstm("weight_hh_l0"))[places]
            write, keep, new, show = gates.add_(entering[paths % len(kinds)]).chunk(4, 1)
            cell = keep.sigmoid() * cell[parents[places]] + write.sigmoid() * new.tanh()
            hidden, nodes[rows] = show.sigmoid() * cell.tanh(), own
            results[rows, step] = self.logits(
                self.projection(hidden)[own], targets[rows, step]
            ).float()
        return results.clamp(max=0), targets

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


def _shifted(word_ids: Tensor) -> tuple[Tensor, Tensor]:
    """Each step's input and target, with a boundary before and after each sentence."""
    ends = (word_ids != PAD).sum(1, keepdim=True)
    targets = functional.pad(word_ids, (0, 1), value=PAD).scatter(1, ends, BOUNDARY)
    return functional.pad(word_ids, (1, 0), value=BOUNDARY), targets
