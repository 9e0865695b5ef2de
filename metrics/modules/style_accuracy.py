from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class StyleAccuracy(StyleMetric):
    """ACC: the share of rewrites in the target style; one unrelated to its source is wrong."""

    inputs = ("predictions", "sources", "target_styles")
    options = ("data", "encoding", "judge", "label_map", "cased", "device")

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "ACC")
