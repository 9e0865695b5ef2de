"""The RLM paper's judge (section 5.2): a Text-CNN trained on the corpus."""

import numpy as np
import torch
from torch import nn

from ..text.batches import map_batches
from .caching import Arrays
from .judges import FittedJudge
from .resampling import Array
from .style_corpus import StyleCorpus
from .word_networks import WordIds, fit_network, restore_network

# Boundaries on each side of a text: with two, even one word fills the widest filter.
_MARGIN = 2


class _TextCNN(nn.Module):
    """Filters 3, 4 and 5 words wide, max-pooled over time, on embeddings learnt from scratch."""

    def __init__(self, words: int, styles: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, 96)
        nn.init.uniform_(self.embedding.weight, -0.25, 0.25)
        self.filters = nn.ModuleList(nn.Conv1d(96, 100, width) for width in (3, 4, 5))
        self.head = nn.Sequential(nn.ReLU(), nn.Dropout(0.5), nn.Linear(300, styles))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        embedded = self.embedding(ids).transpose(1, 2)  # (batch, width, length)
        return self.head(torch.cat([conv(embedded).amax(2) for conv in self.filters], dim=1))


class CnnJudge(FittedJudge):
    recipe = "cnn1"

    def _fit(self, corpus: StyleCorpus) -> Arrays:
        vocabulary = WordIds.count(corpus.texts)
        labels = torch.tensor(corpus.labels)
        balance = len(labels) / (len(corpus.styles) * labels.bincount())
        criterion = nn.CrossEntropyLoss(balance, reduction="sum")
        return fit_network(
            lambda: _TextCNN(len(vocabulary), len(corpus.styles)),
            vocabulary,
            [vocabulary.encode(text or ".", _MARGIN) for text in corpus.texts],
            lambda network, ids, rows: criterion(network(ids), labels[rows]),
            learning_rate=2e-3,
            steps=min(6000, max(300, len(labels) // 8)),
        )

    def _restore(self, arrays: Arrays) -> None:
        self._vocabulary, self._network = restore_network(
            lambda words: _TextCNN(words, len(self.classes)), arrays
        )

    @torch.inference_mode()
    def _probabilities(self, texts: list[str]) -> Array:
        sequences = [self._vocabulary.encode(text or ".", _MARGIN) for text in texts]
        return np.array(
            map_batches(lambda ids: self._network(torch.tensor(ids)).softmax(1).tolist(), sequences)
        )
