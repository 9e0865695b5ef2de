"""Model cards. A user's names and sentences stay text in them: no Markdown, HTML or code."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from huggingface_hub import EvalResult, ModelCardData
from jinja2 import Environment, StrictUndefined

from .metadata import dataset_type

_MODEL_ARGUMENT = re.compile(
    r'(pipeline\("style-transfer", model=)(?:"(?:[^"\\]|\\.)*"|[\w.]+\("[\w-]+"\))'
)


@dataclass(frozen=True)
class TrainingSummary:
    """What a card says about the run that made its model."""

    command: str
    data: str
    sizes: Mapping[str, int]
    pairs: int
    start: str | None
    stages: Sequence[Mapping[str, Any]]
    scores: Mapping[str, float]
    signatures: Mapping[str, str]
    rows: int
    examples: Sequence[tuple[str, str, str]] = field(default_factory=list)
    """A sentence of the corpus, its target style and its rewrite."""


@dataclass(frozen=True)
class CorrectionSummary:
    """What a card says about a run on corrections."""

    command: str
    start: str
    counts: Mapping[str, tuple[int, int, int]]
    """For each style: its corrections, those given exactly, and other results that stayed."""
    compared: int


def as_text(value: str) -> str:
    """Escaped, and with its addresses broken so that no renderer turns them into links."""
    escaped = html.escape(" ".join(str(value).split()), quote=False)
    escaped = re.sub(r"([\\`*_\[\]|~$#])", r"\\\1", escaped)
    return re.sub(r":(?=//)|(?<=www)\.|@", lambda match: f"&#{ord(match[0])};", escaped)


def model_card(
    model: Any,
    name: str,
    summary: TrainingSummary | None = None,
    corrected: CorrectionSummary | None = None,
) -> str:
    """The card of a model that will be known by `name`."""
    config = model.config
    results = summary and [
        EvalResult(
            task_type="text-generation",
            task_name="Text style transfer",
            dataset_type=dataset_type(summary.data),
            dataset_name=summary.data,
            dataset_split="dev",
            metric_type=column.lower(),
            metric_name=column,
            metric_value=round(float(value), 1),
            metric_config=summary.signatures[column],
        )
        for column, value in summary.scores.items()
    ]
    metadata = ModelCardData(
        library_name="transformers",
        base_model=model.backbone_name(),
        license=config.license or "unknown",
        license_name=config.license_name if config.license == "other" else None,
        tags=["restyle", "style-transfer"],
        model_name=name if results else None,
        eval_results=results or None,
    )
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"text": as_text, "literal": _literal}
    template = environment.from_string((files(__package__) / "card.md.jinja").read_text("utf-8"))
    versions = {
        package: version(package).partition("+")[0] for package in ("torch", "transformers")
    }
    return template.render(
        metadata=metadata.to_yaml(),
        name=name,
        config=config,
        run=summary,
        corrected=corrected,
        versions=versions,
    )


def renamed(card: str, name: str) -> str:
    """The card, with a snippet that loads the model by another name."""
    return _MODEL_ARGUMENT.sub(lambda match: match[1] + _literal(name), card)


def _literal(value: str) -> str:
    """A Python string on one line, which can't close the code block around it."""
    return json.dumps(value, ensure_ascii=not value.isprintable()).replace("`", "\\u0060")
