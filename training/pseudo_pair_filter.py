"""Which of an RLM's pairs are worth learning from, and in which direction."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..core.batching import pad
from ..modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ..text.alignment import differences
from ..text.words import split_words
from .corpus import Pair

# A rewrite is kept if the guide is this sure of its style, and it has no more edits than this.
LEAST_PROBABILITY, MOST_EDITS = 0.9, 3
STYLE_WEIGHT = 0.5
REVERSIBLE_SHARE = 0.35


class Rated(NamedTuple):
    pair: Pair
    """From a real sentence to a model's rewrite of it."""
    fluency: float


@torch.no_grad()
def rated(pairs: Sequence[Pair], rlm: RLMForStyleTransfer) -> list[Rated]:
    """The pairs that pass the RLM's guide. A bad edit shows in an unlikely word at or after it."""
    if not pairs:
        return []
    lowercase, targets = (
        rlm.config.lowercase,
        [rlm.config.style_index(p.target_style) for p in pairs],
    )
    rewrites = [split_words(pair.rewrite, lowercase) for pair in pairs]
    ids = pad([rlm.vocabulary.encode(words) for words in rewrites]).to(rlm.device)
    log_probs = rlm.fluency.log_probs(ids, ids.new_tensor(targets))[0].tolist()
    verdicts, results = rlm.assessor()(rewrites, targets), []
    for pair, words, own, verdict in zip(pairs, rewrites, log_probs, verdicts, strict=True):
        edits = list(differences(split_words(pair.text, lowercase), words))
        in_style = verdict.probability >= LEAST_PROBABILITY and not verdict.off_style
        if in_style and 0 < len(edits) <= MOST_EDITS:
            worst = min(min(own[start : end + 1]) for _, _, start, end in edits)
            results.append(Rated(pair, worst + STYLE_WEIGHT * verdict.log_odds))
    return results


def backwards(pairs: Sequence[Rated]) -> list[Pair]:
    """Each pair from the rewrite to the real sentence, which has no faults to learn.

    A model that saw only those would know no real input, so the most fluent are reversible.
    """
    results = []
    for style in dict.fromkeys(pair.style for pair, _ in pairs):
        own = sorted((item for item in pairs if item.pair.style == style), key=lambda r: -r.fluency)
        results += [
            Pair(p.rewrite, p.target_style, p.text, str(style), rank < REVERSIBLE_SHARE * len(own))
            for rank, (p, _) in enumerate(own)
        ]
    return results
