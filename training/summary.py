"""How a finished model does on dev, by the metrics of `restyle evaluate`."""

from typing import Any, NamedTuple

from ..core.modeling_base import StyleTransferModel
from ..pipelines.registration import TASK
from ..pipelines.style_transfer import TextStyleTransferPipeline
from .corpus import Corpus
from .dev_scores import other_target

ROWS = 200
MOST_FITTED = 50_000


class DevReport(NamedTuple):
    scores: dict[str, float]
    signatures: dict[str, str]
    rewrites: list[tuple[str, str, str]]
    """Each sentence, its target style and its rewrite."""


def report_on_dev(model: StyleTransferModel, corpus: Corpus) -> DevReport:
    # No other command should wait for scikit-learn and datasets to be imported.
    from datasets import Dataset, DatasetDict

    from ..metrics.examples import Example
    from ..metrics.scorer import Scorer

    styles = corpus.styles
    examples = [
        Example(item.text, styles[target], item.style)
        for number, item in enumerate(corpus.dev.sentences)
        if (target := other_target(model.config, styles.index(item.style), number)) is not None
    ]
    examples += dict.fromkeys(
        Example(pair.text, pair.target_style, pair.style)
        for pair in corpus.dev.pairs
        if pair.text != pair.rewrite and pair.target_style in model.config.targets
    )
    del examples[ROWS:]
    pipe: Any = TextStyleTransferPipeline(model, task=TASK, device=model.device)
    results = pipe([{"text": row.text, "target_style": row.target_style} for row in examples])
    outputs = [result["generated_text"] for result in results]
    train = corpus.train.labelled()
    train = train[:: -(-len(train) // MOST_FITTED)]
    columns = {"text": [item.text for item in train], "style": [item.style for item in train]}
    data = DatasetDict(train=Dataset.from_dict(columns))
    scorer = Scorer(data, fast=True, cased=model.config.raw_by_default, resamples=100)
    record = scorer.score(examples, {"model": outputs}).records[0]
    return DevReport(
        {column: record[column] for column in ("ACC", "S-BLEU")},
        record["signatures"],
        [(row.text, row.target_style, text) for row, text in zip(examples, outputs, strict=True)],
    )
