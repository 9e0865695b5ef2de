from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class SelfBleu(StyleMetric):
    """S-BLEU: corpus BLEU-4 of the rewrites against their sources."""

    inputs = ("predictions", "sources")
    options = ("cased",)

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "S-BLEU")
