from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class Perplexity(StyleMetric):
    """PPL: perplexity under a pretrained causal language model."""

    inputs = ("predictions",)
    options = ("lm", "cased", "device")

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "PPL")
