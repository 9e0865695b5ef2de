"""Language models of one style each, fitted on the corpus (back-inference paper, section 4.2).

All styles and both kinds share one vocabulary, and predict each word and the end of the text.
"""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import torch
from torch import nn

from ..text.batches import map_batches
from .caching import fit_once
from .causal_lm import Loss
from .memo import Memo
from .style_corpus import StyleCorpus
from .word_networks import BOUNDARY, WordIds, fit_network, restore_network

LossFunction = Callable[[list[str]], list[Loss]]


class StyleLMs(ABC):
    """A model for each style, fitted when a text is first scored in that style."""

    # Renumber it when fitting or `normalise` changes: it is part of the cache's key.
    recipe: ClassVar[str]

    def __init__(self, corpus: StyleCorpus) -> None:
        self.signature = f"{self.recipe}@{corpus.digest}"
        self._corpus = corpus
        self._models: dict[str, Memo[Loss]] = {}

    def losses(self, texts: Sequence[str], styles: Sequence[str]) -> list[Loss]:
        """Each normalised text's loss under the model of its style."""
        losses: dict[int, Loss] = {}
        for style in dict.fromkeys(styles):
            if style not in self._models:
                self._models[style] = Memo(self._fit(self._corpus.styles.index(style)))
            rows = [row for row, each in enumerate(styles) if each == style]
            losses.update(zip(rows, self._models[style]([texts[r] for r in rows]), strict=True))
        return [losses[row] for row in range(len(texts))]

    @abstractmethod
    def _fit(self, label: int) -> LossFunction: ...

    @cached_property
    def _vocabulary(self) -> WordIds:
        return WordIds.count(self._corpus.texts)

    def _sequences(self, label: int) -> list[list[int]]:
        rows = zip(self._corpus.texts, self._corpus.labels, strict=True)
        return [self._vocabulary.encode(text) for text, each in rows if each == label]


class KneserNey:
    """An interpolated Kneser-Ney trigram model, with a uniform floor under the unigrams."""

    discount = 0.75

    def __init__(self, sequences: list[list[int]], words: int) -> None:
        self._floor = 1 / words
        trigrams = Counter(gram for ids in sequences for gram in _trigrams(ids))
        # Lower orders count the contexts that a gram follows, not its occurrences.
        bigrams = Counter(gram[1:] for gram in trigrams)
        self._counts = trigrams + bigrams + Counter(gram[1:] for gram in bigrams)
        self._continuations = Counter(gram[:-1] for gram in self._counts)
        self._totals: Counter[tuple[int, ...]] = Counter()
        for gram, count in self._counts.items():
            self._totals[gram[:-1]] += count

    def probability(self, gram: tuple[int, ...]) -> float:
        """Of the last id, after the ones before it."""
        if not gram:
            return self._floor
        lower, context = self.probability(gram[1:]), gram[:-1]
        if context not in self._totals:
            return lower
        kept = max(0, self._counts[gram] - self.discount)
        return (kept + self.discount * self._continuations[context] * lower) / self._totals[context]

    def loss(self, ids: list[int]) -> Loss:
        return -sum(math.log(self.probability(gram)) for gram in _trigrams(ids)), len(ids) - 1


def _trigrams(ids: list[int]) -> list[tuple[int, ...]]:
    return list(zip([BOUNDARY, *ids], ids, ids[1:], strict=False))


class NgramLMs(StyleLMs):
    recipe = "kn-trigram1"

    def _fit(self, label: int) -> LossFunction:
        model = KneserNey(self._sequences(label), len(self._vocabulary))
        return lambda texts: [model.loss(self._vocabulary.encode(text)) for text in texts]


class _Lstm(nn.Module):
    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, 96)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.lstm = nn.LSTM(96, 160, batch_first=True)
        self.dropout = nn.Dropout(0.2)
        # Most tokens are frequent words, so an adaptive softmax skips most of the vocabulary.
        cutoffs = [cutoff for cutoff in (400, 2000) if cutoff < words] or [words - 1]
        self.head = nn.AdaptiveLogSoftmaxWithLoss(160, words, cutoffs, 2.0, head_bias=True)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Each sequence's negative log-likelihood: (batch, length) -> (batch,)."""
        states, _ = self.lstm(self.dropout(self.embedding(ids[:, :-1])))
        log_probs = self.head(self.dropout(states).flatten(0, 1), ids[:, 1:].flatten()).output
        return -log_probs.view(len(ids), -1).sum(1)


class NeuralLMs(StyleLMs):
    recipe = "lstm1"

    def _fit(self, label: int) -> LossFunction:
        arrays = fit_once(
            f"{self.recipe}-{self._corpus.digest}-{label}",
            lambda: fit_network(
                lambda: _Lstm(len(self._vocabulary)),
                self._vocabulary,
                self._sequences(label),
                lambda network, ids, _: network(ids).sum(),
                learning_rate=6e-3,
                steps=2000,
            ),
        )
        vocabulary, network = restore_network(_Lstm, arrays)

        @torch.inference_mode()
        def score(batch: list[list[int]]) -> list[Loss]:
            return [(loss, len(batch[0]) - 1) for loss in network(torch.tensor(batch)).tolist()]

        return lambda texts: map_batches(score, [vocabulary.encode(text) for text in texts])
