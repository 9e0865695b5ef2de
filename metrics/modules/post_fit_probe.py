from typing import Any

from restyle.metrics.columns import sign
from restyle.metrics.metric_base import StyleMetric
from restyle.metrics.probe import ContentEncoder, probe_accuracy
from restyle.metrics.resampling import Statistic
from restyle.metrics.style_corpus import StyleCorpus


class PostFitProbe(StyleMetric):
    """PROBE: how well a fresh classifier reads the style from a model's content vectors."""

    inputs = ("sources", "source_styles")
    options = ()

    def __init__(self, model: ContentEncoder, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._model = model

    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]:
        settings = self._panel.settings
        corpus = StyleCorpus(zip(inputs["source_styles"], inputs["sources"], strict=True))
        statistic = probe_accuracy(self._model, corpus, settings.seed)
        return {"PROBE": sign(statistic, settings, text=False)}
