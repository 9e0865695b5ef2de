"""Training batches: sentences, the styles to transfer them to, and noise for denoising."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from ...core.batching import pad
from ...modeling_backinfer.modeling_backinfer import BackInferForStyleTransfer
from ...word_level.vocabulary import UNKNOWN
from .word_level_examples import WordExample

LEAST_LOG_ODDS, FULL_LOG_ODDS = 0.4, 1.6
HIDDEN_SHARE = 0.01


class SentenceCollator:
    """With `noise`, an input looks as if it came from another style: its stylistic words are
    swapped for that style's or dropped, and some of that style's are put in. With
    `word_dropout`, that share of its words are hidden, whatever their style."""

    def __init__(self, model: BackInferForStyleTransfer, noise: float, word_dropout: float) -> None:
        self.noise, self.encode = noise, model.vocabulary.encode
        self.word_dropout = word_dropout
        self.num_styles = len(model.config.styles)
        log_odds_against = model.guide.log_odds_against().cpu()
        if model.config.lowercase:
            log_odds_against *= torch.tensor(model.vocabulary.is_plain)
        marked = ((log_odds_against - LEAST_LOG_ODDS) / (FULL_LOG_ODDS - LEAST_LOG_ODDS)).clamp(
            0, 1
        )
        self.marked = marked.tolist()
        frequency = model.guide.log_frequency.float().exp().sum(1).cpu()
        self.foreign_weights = (marked * frequency + 1e-12).cumsum(1).tolist()

    def __call__(self, examples: Sequence[WordExample], rng: random.Random) -> dict[str, Tensor]:
        styles = [example.style for example in examples]
        targets = [(s + rng.randrange(1, self.num_styles)) % self.num_styles for s in styles]
        inputs = [self._input(e, t, rng) for e, t in zip(examples, targets, strict=True)]
        if share := self.word_dropout:
            inputs = [[UNKNOWN if rng.random() < share else word for word in ids] for ids in inputs]
        return {
            "input_ids": pad(inputs),
            "labels": pad([example.ids for example in examples]),
            "style_ids": torch.tensor(styles),
            "target_style_ids": torch.tensor(targets),
        }

    def _input(self, example: WordExample, other: int, rng: random.Random) -> Sequence[int]:
        if example.source:
            return self.encode(example.source)
        if rng.random() >= self.noise:
            return example.ids
        weights = self.foreign_weights[example.style]
        spares = rng.choices(range(len(weights)), cum_weights=weights, k=len(example.ids) + 1)
        ids = []
        for word in example.ids:
            chance = rng.random()
            if chance < 0.85 * self.marked[other][word]:
                ids += [spares.pop()] if rng.random() < 0.75 else []
            else:
                ids.append(UNKNOWN if chance > 1 - HIDDEN_SHARE else word)
        if rng.random() < 0.3:
            ids.insert(rng.randrange(max(1, len(ids))), spares.pop())
        return ids or [UNKNOWN]
