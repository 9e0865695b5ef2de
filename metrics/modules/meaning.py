from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class Meaning(StyleMetric):
    """MEANING: 100 times the mean cosine of each rewrite's and its source's embeddings."""

    inputs = ("predictions", "sources")
    options = ("meaning_model", "cased", "device")

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "MEANING")
