from typing import Any

from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.resampling import Statistic
from restyle.text.errors import InputError


class StylePerplexity(StyleMetric):
    """PPL-NGRAM or PPL-NEURAL: perplexity under a model fitted on the target style's texts."""

    inputs = ("predictions", "target_styles")
    options = ("data", "encoding", "cased")

    def __init__(self, kind: str = "ngram", **kwargs: Any) -> None:
        if kind not in ("ngram", "neural"):
            raise InputError(f"unknown kind of language model {kind!r}; choose ngram or neural")
        super().__init__(**kwargs)
        self._column = f"PPL-{kind.upper()}"

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        return self._columns(inputs, self._column)
