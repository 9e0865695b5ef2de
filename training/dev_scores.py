"""Scores on the dev set while a model trains."""

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence

import sacrebleu
import torch
from accelerate.utils import send_to_device

from ..core.batching import pad
from ..core.configuration_base import StyleTransferConfig
from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import DecodingOptions, Sentence, apply_rewrite
from ..core.stages import BALANCE, Example, Stage
from ..text.words import is_punctuation
from .batches import BatchOrder

LOSS_BATCHES = 8
MOST_REWRITES = 500


@torch.no_grad()
def dev_terms(stage: Stage, dev: Sequence[Example], device: torch.device) -> dict[str, float]:
    """The stage's terms, on the same examples with the same masks every time."""
    dev = stage.own(dev)
    batches = BatchOrder(dev[: LOSS_BATCHES * stage.batch_size], stage.batch_size, "dev")
    rng = random.Random(0)
    values = defaultdict(list)
    sizes = [len(batches[number]) for number in range(batches.per_epoch)]
    for number in range(batches.per_epoch):
        batch = stage.collate(batches[number], rng)
        batch |= stage.schedule(1.0) if stage.schedule else {}
        torch.manual_seed(number)
        output = stage.module(**send_to_device(batch, device))
        for name, term in output.terms.items():
            values[name].append(float(term))
    return {name: statistics.fmean(terms, sizes) for name, terms in values.items()}


def other_target(config: StyleTransferConfig, style: int, turn: int) -> int | None:
    """Each style in turn, of those into which a sentence of this one may be rewritten."""
    targets = [index for index in map(config.style_index, config.targets) if index != style]
    return targets[turn % len(targets)] if targets else None


def dev_transfer(
    model: StyleTransferModel, stage: Stage, dev: Sequence[Example]
) -> dict[str, float]:
    """Rewrite dev sentences into another style. The model's own guide is the judge, so this
    shows progress but flatters: `restyle evaluate` gives independent scores."""
    config = model.config
    sentences = [
        Sentence(e.words, tuple(config.lowercase and is_punctuation(w) for w in e.words), target)
        for number, e in enumerate(dev)
        if (target := other_target(config, e.style, number)) is not None
    ][: min(stage.dev_rewrites, MOST_REWRITES)]
    options = DecodingOptions(stage.decoding or config.decoding, raw=not config.lowercase)
    found = model.propose(sentences, options)
    outputs = [apply_rewrite(s.words, best) for s, (best,) in zip(sentences, found, strict=True)]
    assessments = model.assessor()(outputs, [sentence.target for sentence in sentences])
    bleu = sacrebleu.corpus_bleu(
        [" ".join(words) for words in outputs],
        [[" ".join(sentence.words) for sentence in sentences]],
        tokenize="none",
        force=True,
    )
    accuracy = 100 * statistics.fmean(assessment.log_odds > 0 for assessment in assessments)
    word_ids = pad([model.vocabulary.encode(words) for words in outputs]).to(model.device)
    targets = torch.tensor([sentence.target for sentence in sentences], device=model.device)
    return {
        "guide_accuracy": accuracy,
        "self_bleu": bleu.score,
        "perplexity": model.perplexity(word_ids, targets),
        BALANCE: balance(accuracy, bleu.score),
    }


def balance(accuracy: float, self_bleu: float) -> float:
    """A plain geometric mean would favour a model that copies half of its inputs."""
    return (accuracy**2 * self_bleu) ** (1 / 3)


def has_collapsed(scores: dict[str, float]) -> bool:
    """Whether the rewrites have their style but next to nothing of their inputs."""
    return scores["guide_accuracy"] > 70 and scores["self_bleu"] < 10
