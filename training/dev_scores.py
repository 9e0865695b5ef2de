"""Scores on the dev set while a model trains."""

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence

import sacrebleu
import torch

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import DecodingOptions, Sentence, apply_rewrite
from ..core.stages import Example, Stage
from ..core.words import is_punctuation
from .corpus import BatchOrder

LOSS_BATCHES = 20
REWRITES = 100


@torch.no_grad()
def dev_terms(stage: Stage, dev: Sequence[Example], device: torch.device) -> dict[str, float]:
    """The stage's terms, on the same examples with the same masks every time."""
    batches = BatchOrder(dev[: LOSS_BATCHES * stage.batch_size], stage.batch_size, "dev")
    rng = random.Random(0)
    values = defaultdict(list)
    sizes = [len(batches[number]) for number in range(batches.per_epoch)]
    for number in range(batches.per_epoch):
        batch = stage.collate(batches[number], rng)
        output = stage.module(**{name: tensor.to(device) for name, tensor in batch.items()})
        for name, term in output.terms.items():
            values[name].append(float(term))
    return {name: statistics.fmean(terms, sizes) for name, terms in values.items()}


def dev_transfer(model: StyleTransferModel, dev: Sequence[Example]) -> dict[str, float]:
    """Rewrite dev sentences into the next style. The model's own guide is the judge, so this
    shows progress but flatters: `restyle evaluate` gives independent scores."""
    config = model.config
    sentences = [
        Sentence(
            words,
            tuple(config.lowercase and is_punctuation(word) for word in words),
            (style + 1) % len(config.styles),
        )
        for words, _, style in dev[:REWRITES]
    ]
    found = model.propose(sentences, DecodingOptions(config.decoding, raw=not config.lowercase))
    outputs = [apply_rewrite(s.words, best) for s, (best,) in zip(sentences, found, strict=True)]
    assessments = model.assessor()(outputs, [sentence.target for sentence in sentences])
    bleu = sacrebleu.corpus_bleu(
        [" ".join(words) for words in outputs],
        [[" ".join(sentence.words) for sentence in sentences]],
        tokenize="none",
        force=True,
    )
    accuracy = 100 * statistics.fmean(assessment.log_odds > 0 for assessment in assessments)
    return {"guide_accuracy": accuracy, "self_bleu": bleu.score}
