from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class Joint(StyleMetric):
    """JOINT: the share of rewrites that are wholly in style, fluent and close to their source."""

    inputs = ("predictions", "sources", "target_styles")
    options = ("data", "encoding", "judge", "label_map", "cased", "device", "sentiment_judge", "lm")

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "JOINT")
