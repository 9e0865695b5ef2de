"""The post-fit probe (back-inference paper, section 5.4): the style left in content vectors."""

import logging
import random
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from ..text.errors import InputError
from .resampling import Array, Statistic, percentage
from .style_corpus import StyleCorpus

logger = logging.getLogger(__name__)

_EXAMPLES = 10_000
_HIDDEN = 128
_MAX_EPOCHS = 50
_PATIENCE = 8


class ContentEncoder(Protocol):
    """What the probe needs of a model; every `StyleTransferModel` has it."""

    def content_vectors(self, texts: list[str]) -> torch.Tensor: ...


def probe_accuracy(model: ContentEncoder, corpus: StyleCorpus, seed: int) -> Statistic:
    """Train on 8,000 texts, choose the epoch on 1,000, and report accuracy on another 1,000."""
    splits = _balanced_splits(corpus, seed)
    logger.info("Probing content vectors")
    vectors = [_encode(model, [text for _, text in split]) for split in splits]
    hits = post_fit_hits(vectors, [np.array([s for s, _ in split]) for split in splits], seed)
    sizes = "/".join(str(len(split)) for split in splits)
    chance = f"{100 / len(corpus.styles):.3g}"
    return percentage(hits, f"probe:mlp{_HIDDEN}@{corpus.digest}|split:{sizes}|chance:{chance}")


def post_fit_hits(vectors: Sequence[Array], labels: Sequence[Array], seed: int) -> Array:
    """Given a training, a dev and a test split, which of the last a fresh classifier gets right."""
    train, dev, test = map(StandardScaler().fit(vectors[0]).transform, vectors)
    train_labels, dev_labels, test_labels = labels
    # An integer seed would give every call of `partial_fit` the same shuffle.
    state = np.random.RandomState(seed)
    batch_size = min(64, len(train) // 16)
    classifier = MLPClassifier((_HIDDEN,), batch_size=batch_size, random_state=state)
    best, best_epoch = (-1.0, 0.0), 0
    for epoch in range(_MAX_EPOCHS):
        classifier.partial_fit(train, train_labels, classes=np.unique(train_labels))
        # Accuracy on a small dev set often ties, and the loss then finds the better epoch.
        loss = log_loss(dev_labels, classifier.predict_proba(dev))
        if (merit := (classifier.score(dev, dev_labels), -loss)) > best:
            best, best_epoch, hits = merit, epoch, classifier.predict(test) == test_labels
        elif epoch - best_epoch >= _PATIENCE:
            break
    return hits


def _balanced_splits(corpus: StyleCorpus, seed: int) -> list[list[tuple[str, str]]]:
    """Distinct texts, equally many of each style; a small corpus keeps the ratio 8:1:1."""
    if len(corpus.styles) < 2:
        raise InputError(f"the probe needs texts of two styles or more, not only {corpus.styles}")
    distinct = list(dict.fromkeys(corpus.pairs))
    groups = [[pair for pair in distinct if pair[0] == style] for style in corpus.styles]
    smallest = min(groups, key=len)
    tenth = min(len(smallest), _EXAMPLES // len(groups)) // 10
    if not tenth:
        raise InputError(
            f"the probe needs at least 10 distinct texts of each style, and {smallest[0][0]!r} "
            f"has {len(smallest)}; add more"
        )
    rng = random.Random(seed)
    samples = [rng.sample(group, 10 * tenth) for group in groups]
    return [
        [pair for sample in samples for pair in sample[start * tenth : end * tenth]]
        for start, end in [(0, 8), (8, 9), (9, 10)]
    ]


@torch.inference_mode()
def _encode(model: ContentEncoder, texts: list[str]) -> Array:
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    chunks = (order[start : start + 128] for start in range(0, len(order), 128))
    vectors = torch.cat([model.content_vectors([texts[i] for i in chunk]) for chunk in chunks])
    return vectors.float().cpu().numpy()[np.argsort(order)]
