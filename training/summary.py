"""How a finished model does on dev, by the metrics of `restyle evaluate`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..core.modeling_base import StyleTransferModel
from ..metrics.examples import Example
from ..pipelines.registration import TASK
from ..pipelines.style_transfer import TextStyleTransferPipeline
from .corpus import Corpus, Labelled

ROWS, ROWS_SHOWN = 200, 5
MOST_FITTED = 50_000
# Points of BLEU or ACC by which a model has to beat copying its input.
LEAST_GAIN = 3


class DevReport(NamedTuple):
    scores: dict[str, float]
    signatures: dict[str, str]
    rewrites: list[tuple[str, str, str]]
    """Each sentence, its target style and its rewrite."""
    lines: list[str]
    """What to tell the user."""


def report_on_dev(model: StyleTransferModel, corpus: Corpus, with_pairs: bool) -> DevReport:
    # No other command should wait for scikit-learn and datasets to be imported.
    from ..corpora.labelled import as_datasets
    from ..metrics.scorer import Scorer

    targets = [style for style in corpus.styles if style in model.config.targets]
    examples = _paired(corpus, targets) if with_pairs else []
    examples = (examples or _unpaired(corpus, targets))[:ROWS]
    if not examples:
        return DevReport({}, {}, [], ["No held-out text needs a change, so there are no scores."])
    pipe: Any = TextStyleTransferPipeline(model, task=TASK, device=model.device)
    results = pipe(
        [{"text": row.text, "target_style": row.target_style} for row in examples], min_confidence=0
    )
    outputs = [result["generated_text"] for result in results]
    train: Any = _for_the_judge(corpus)
    data = as_datasets({"train": train[:: -(-len(train) // MOST_FITTED)]})
    scorer = Scorer(data, fast=True, cased=model.config.raw_by_default, resamples=100)
    own, copied = scorer.score(examples, {"model": outputs}).records
    columns: list[str] = [column for column in ("ACC", "S-BLEU", "R-BLEU") if column in own]
    shown = [{column: record[column] for column in columns} for record in (own, copied)]
    if "R-BLEU" in own:
        exact = sum(text in row.references for row, text in zip(examples, outputs, strict=True))
        shown[0]["exact matches"], shown[1]["exact matches"] = 100 * exact / len(outputs), 0.0
    return DevReport(
        {column: own[column] for column in columns},
        own["signatures"],
        [(row.text, row.target_style, text) for row, text in zip(examples, outputs, strict=True)],
        _lines(examples, outputs, *shown),
    )


def _for_the_judge(corpus: Corpus) -> list[Labelled]:
    """Where pairs name only their target, it is told apart from the texts that they change."""
    labelled = corpus.train.labelled()
    if len(styles := {item.style for item in labelled}) > 1:
        return labelled
    changed = dict.fromkeys(pair.text for pair in corpus.train.pairs if pair.text != pair.rewrite)
    return labelled + [Labelled(text, f"not {style}") for style in styles for text in changed]


def _paired(corpus: Corpus, targets: Sequence[str]) -> list[Example]:
    references: dict[tuple[str, str, str | None], list[str]] = {}
    for text, style, rewrite, target, reversible, check_only in corpus.dev.pairs:
        if target not in targets and reversible and style:
            text, style, rewrite, target = rewrite, target, text, style
        if text != rewrite and target in targets and not check_only:
            references.setdefault((text, target, style), []).append(rewrite)
    return [Example(*row, own) for row, own in references.items()]


def _unpaired(corpus: Corpus, targets: Sequence[str]) -> list[Example]:
    return [
        Example(text, others[number % len(others)], style)
        for number, (text, style) in enumerate(corpus.dev.sentences)
        if (others := [target for target in targets if target != style])
    ]


def _lines(
    examples: Sequence[Example],
    outputs: Sequence[str],
    own: dict[str, float],
    copied: dict[str, float],
) -> list[str]:
    lines = []
    for row, text in zip(examples[:ROWS_SHOWN], outputs, strict=False):
        lines += [f"  {row.text!r}", f"    {row.target_style}: {text!r}"]
        lines += [f"    reference: {reference!r}" for reference in row.references[:1]]
    titles = f"On {len(examples)} dev sentences", "Copying the input"
    for title, scores in zip(titles, (own, copied), strict=True):
        lines.append(f"{title}: {', '.join(f'{k} {v:.1f}' for k, v in scores.items())}")
    # With references, reaching the style by another way than theirs is no gain.
    gains: list[str] = [name for name in ("R-BLEU", "exact matches") if name in own] or ["ACC"]
    if all(own[name] < copied[name] + LEAST_GAIN for name in gains):
        lines.append(
            "Warning: the model has learnt nothing that copying its input doesn't do as well. "
            "Give it more examples, more regular ones, or more time."
        )
    return lines
