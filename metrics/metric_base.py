"""What the `evaluate.Metric` modules share: their inputs, their options and their results."""

import inspect
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import evaluate
from datasets import Features, List, Value

from ..text.errors import InputError
from .columns import Columns
from .examples import Example, check_styles
from .panel import Panel, judge_warning
from .resampling import Statistic
from .settings import FITTED_JUDGES, Settings

logger = logging.getLogger(__name__)

_INPUTS = {
    "predictions": "the rewrites",
    "references": "for each row, a human rewrite or a list of them",
    "sources": "the texts before rewriting",
    "source_styles": "the style of each source",
    "target_styles": "the style that each rewrite should have",
}
_EVALUATE_OPTIONS = set(inspect.signature(evaluate.Metric.__init__).parameters)


class StyleMetric(evaluate.Metric, ABC):
    """Being abstract, it is passed over by `evaluate.load`, which takes a file's first metric."""

    inputs: ClassVar[tuple[str, ...]]
    # "data" and the fields of `Settings` that the metric takes, besides `resamples` and `seed`.
    options: ClassVar[tuple[str, ...]]

    def __init__(self, **kwargs: Any) -> None:
        allowed = [*self.options, "resamples", "seed"]
        if unknown := sorted(set(kwargs) - {*allowed, *_EVALUATE_OPTIONS}):
            name = type(self).__name__
            raise InputError(f"{name} has no option {unknown[0]!r}; it has {', '.join(allowed)}")
        ours = {name: kwargs.pop(name) for name in allowed if name in kwargs}
        self._panel = Panel(ours.pop("data", None), Settings(**ours))
        super().__init__(**kwargs)

    @abstractmethod
    def _measure(self, inputs: dict[str, list[Any]]) -> dict[str, Statistic]: ...

    # `evaluate` checks only a column's first row, and casts the others to its type. It also
    # appends to these two docstrings.
    def add(self, *, prediction: Any = None, reference: Any = None, **inputs: Any) -> None:
        """Add one row."""
        row = {"predictions": prediction, "references": reference} | inputs
        self.add_batch(**{name: [value] for name, value in row.items()})

    def add_batch(self, **inputs: Any) -> None:
        """Add several rows."""
        for name in self.inputs:
            rows = inputs.get(name)
            if rows is None or isinstance(rows, str):
                raise InputError(f"{name} must be a list, with an item for each row")
            inputs[name] = [
                _references(row) if name == "references" else _text(row, name) for row in rows
            ]
        super().add_batch(**inputs)

    def _info(self) -> evaluate.MetricInfo:
        string = Value("string")
        features = Features(
            {name: List(string) if name == "references" else string for name in self.inputs}
        )
        return evaluate.MetricInfo(
            description=type(self).__doc__ or "",
            citation="",
            features=features,
            inputs_description="".join(f"\n{name}: {_INPUTS[name]}" for name in self.inputs),
        )

    def _compute(self, **given: Any) -> dict[str, Any]:
        # `evaluate.combine` hands every module the inputs of all the others.
        if unknown := sorted(set(given) - set(_INPUTS)):
            raise InputError(f"{unknown[0]!r} is not an input; give options when loading a metric")
        inputs = {name: given[name] for name in self.inputs}
        for name, values in inputs.items():
            if not values:
                raise InputError(f"{name} is empty; give a string for each row")
        settings, results = self._panel.settings, dict[str, Any]()
        for column, statistic in self._measure(inputs).items():
            results[column] = statistic.value
            results[f"{column}_interval"] = statistic.interval(settings.resamples, settings.seed)
            results[f"{column}_signature"] = statistic.signature
        if "judge" in self.options:
            judge = self._panel.describe(settings.judge, inputs["target_styles"])
            if "dev_accuracy" in judge:
                results[f"{column}_judge_dev_accuracy"] = judge["dev_accuracy"]
            if warning := judge_warning(judge, column, [column]):
                logger.warning(warning)
        return results

    def _columns(self, inputs: dict[str, list[Any]], *names: str) -> dict[str, Statistic]:
        """The named columns of `restyle evaluate`, which read only the inputs that they need."""
        outputs = inputs["predictions"]
        blank = [""] * len(outputs)
        rows = (inputs.get(name, blank) for name in ("sources", "target_styles", "references"))
        examples = [
            Example(text, target, references=references or ())
            for text, target, references in zip(*rows, strict=True)
        ]
        if "target_styles" in inputs and self._panel.settings.judge in FITTED_JUDGES:
            known = self._panel.corpus.styles
            check_styles(inputs["target_styles"], known, "target_styles", "the corpus")
        self._panel.settle_case(examples)
        columns = Columns(self._panel, examples, outputs)
        return {name: columns[name] for name in names}


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} holds {value!r:.40}; give a string in its place")
    return value


def _references(row: object) -> list[str]:
    """One reference or several, less the blanks and Nones that pad them."""
    items = row if isinstance(row, Iterable) and not isinstance(row, str) else [row]
    texts = [_text(item, "references") for item in items if item is not None]
    return [text for text in texts if text.strip()]
