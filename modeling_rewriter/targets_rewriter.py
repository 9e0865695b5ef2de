"""One target style of a rewriter, as both the search and the judge see it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..core.rewrites import Case
from ..text.sentences import Sentence
from .configuration_rewriter import RewriterConfig
from .known_edits_rewriter import KnownEdits
from .network_rewriter import Network, Reading
from .views_rewriter import View


@dataclass(frozen=True)
class Target:
    index: int
    config: RewriterConfig
    network: Network
    known: KnownEdits
    raw: bool

    @property
    def name(self) -> str:
        return self.config.styles[self.index]

    @property
    def is_surface(self) -> bool:
        return self.name in self.config.surface_styles

    @property
    def is_polar(self) -> bool:
        return self.name in self.config.polar_styles

    @property
    def as_typed(self) -> bool:
        return self.raw or self.is_surface

    def view(self, sentence: Sentence, shown: Collection[str] = ()) -> View:
        return self.network.reader.view(sentence, self.as_typed, shown)

    def read(self, cases: Sequence[Case]) -> list[tuple[View, Reading]]:
        """Each case's sentence. Its assessment has nearly always been through the encoder."""
        views = [self.view(case.request.sentence) for case in cases]
        known = {text: one for case in cases for text, one in (case.assessment.memo or {}).items()}
        readings = self.network.read([view.text for view in views], known)
        return list(zip(views, readings, strict=True))


def sigmoid(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def softplus(value: float) -> float:
    return max(value, 0) + math.log1p(math.exp(-abs(value)))
