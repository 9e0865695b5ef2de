from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic


class GeometricMean(StyleMetric):
    """GM: the geometric mean of ACC, S-BLEU and R-BLEU."""

    inputs = ("predictions", "references", "sources", "target_styles")
    options = ("data", "encoding", "judge", "label_map", "cased", "device")

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, "GM")
