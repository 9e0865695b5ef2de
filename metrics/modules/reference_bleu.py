from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class ReferenceBleu(StyleMetric):
    """R-BLEU: corpus BLEU-4 against human rewrites; and R-BLEU2, the RLM authors' variant."""

    inputs = ("predictions", "references")
    options = ("cased",)

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "R-BLEU", "R-BLEU2")
