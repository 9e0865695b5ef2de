"""Style classifiers that score outputs. None shares code, words or weights with a guide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from .caching import Arrays, fit_once
from .memo import Memo
from .resampling import Array
from .style_corpus import StyleCorpus


class Judge(ABC):
    """Reads normalised text. A pretrained judge may have `classes` that aren't styles."""

    def __init__(self, classes: list[str], signature: str) -> None:
        self.classes = classes
        self.signature = signature
        self._memo = Memo(lambda texts: list(self._probabilities(texts)))

    @abstractmethod
    def _probabilities(self, texts: list[str]) -> Array:
        """(texts, classes)"""

    def chances(self, texts: Sequence[str], styles: Sequence[str]) -> list[float]:
        """The probability that each text is in its style."""
        rows = zip(self._memo(texts), styles, strict=True)
        return [float(row[self.classes.index(style)]) for row, style in rows]

    def agrees(self, texts: Sequence[str], styles: Sequence[str]) -> Array:
        """Whether each text's likeliest class is its style."""
        rows = zip(self._memo(texts), styles, strict=True)
        return np.array([self.classes[row.argmax()] == style for row, style in rows])

    def accuracy(self, corpus: StyleCorpus) -> float:
        return 100 * float(self.agrees(corpus.texts, [style for style, _ in corpus.pairs]).mean())


class FittedJudge(Judge):
    """A judge fitted on a corpus, or read from the cache if it has been before."""

    # Renumber it when fitting or `normalise` changes: it is part of the cache's key.
    recipe: ClassVar[str]

    def __init__(self, corpus: StyleCorpus) -> None:
        super().__init__(corpus.styles, f"{self.recipe}@{corpus.digest}")
        self._restore(fit_once(f"{self.recipe}-{corpus.digest}", lambda: self._fit(corpus)))

    @abstractmethod
    def _fit(self, corpus: StyleCorpus) -> Arrays: ...

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None: ...
