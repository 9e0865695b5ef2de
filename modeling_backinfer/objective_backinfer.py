"""Gumbel-softmax sampling and the adversarial terms of back inference."""

import torch
from torch import Tensor
from torch.nn import functional

from ..word_level.vocabulary import BOUNDARY
from .words_backinfer import SoftWords, Words


def gumbel_sample(
    words: Words, features: Tensor, candidates: int, temperature: float, banned: list[int]
) -> tuple[Tensor, Tensor]:
    """A relaxed draw of each row's next word: (batch, candidates) ids, drawn first, and weights.

    The words outside the likeliest few would get almost no weight, and leaving them out spares
    the backward pass the whole output layer.
    """
    with torch.no_grad():
        scores = words(features).float()
        scores[:, banned] = -torch.inf
        best = scores.topk(min(candidates, words.out_features - len(banned)))
        noise = -torch.empty_like(best.values).exponential_().clamp(min=1e-12).log()
        order = (best.values + noise).argsort(1, descending=True)
        ids, noise = best.indices.gather(1, order), noise.gather(1, order)
    rows = functional.embedding(ids, words.weight)
    logits = (rows * features.unsqueeze(1)).sum(2).float() + words.bias[ids]
    return ids, ((logits + noise) / temperature).softmax(1)


def cut_to(sample: SoftWords, present: Tensor) -> SoftWords:
    """The sample with the lengths of other sentences: `BOUNDARY` where each of those ends."""
    is_word = functional.pad(present[:, 1:], (0, 1)).unsqueeze(2)
    return SoftWords(sample.ids.where(is_word, BOUNDARY), sample.weights, present)


def until_the_end(drawn: Tensor) -> Tensor:
    """(batch, steps): True up to and including each row's first `BOUNDARY`."""
    ends = drawn == BOUNDARY
    return ends.cumsum(1) - ends.long() == 0


def discriminator_loss(reconstructed: Tensor, transferred: Tensor) -> Tensor:
    """Eq. 8, first line, from D's log-odds that each sample is in its sentence's own style.

    The labels say how a sample was made, and not which style it has.
    """
    hits = functional.logsigmoid(reconstructed.float()), functional.logsigmoid(-transferred.float())
    return -hits[0].mean() - hits[1].mean()


def entropy(log_odds: Tensor) -> Tensor:
    """Eq. 8, second line: the mean entropy of the discriminator's verdicts."""
    log_probs = functional.logsigmoid(torch.stack([log_odds, -log_odds]).float())
    return -(log_probs.exp() * log_probs).sum(0).mean()
