"""Scores of a word-level model's rewrites of dev sentences, while it trains."""

import statistics
from collections.abc import Sequence

import sacrebleu
import torch

from ...core.batching import pad
from ...core.rewrites import DecodingOptions
from ...text.words import is_punctuation
from ...word_level.modeling_word_level import WordLevelModel
from ...word_level.word_edits import WordSentence, apply_rewrite
from ..dev_scores import other_target, rewrites_to_score
from .word_level_examples import WordExample

BALANCE = "balance"
"""Guide accuracy and self-BLEU in one dev score, of which the highest is best."""


def dev_transfer(
    model: WordLevelModel, dev: Sequence[WordExample], decoding: str, count: int
) -> dict[str, float]:
    """Rewrite dev sentences into another style. The model's own guide is the judge, so this
    shows progress but flatters: `restyle evaluate` gives independent scores."""
    config = model.config
    sentences = [
        WordSentence(
            e.words, tuple(config.lowercase and is_punctuation(w) for w in e.words), target
        )
        for number, e in enumerate(dev)
        if (target := other_target(config, e.style, number)) is not None
    ][: rewrites_to_score(count)]
    options = DecodingOptions(decoding, raw=not config.lowercase)
    found = model.rewrite_words(sentences, options)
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


def collapse_warning(scores: dict[str, float]) -> str | None:
    if scores["guide_accuracy"] <= 70 or scores["self_bleu"] >= 10:
        return None
    return (
        "Warning: the model has collapsed. Its rewrites have the style, but next to nothing of "
        "their inputs. Pre-train for longer, or lower the weight of the loss that pushes towards "
        "the style."
    )
