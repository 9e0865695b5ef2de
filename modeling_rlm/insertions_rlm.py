"""Proposing a word that turns a clause round, like "not", without a pass of the encoder."""

import heapq
from collections.abc import Iterator, Sequence

import torch

from ..core.batching import pad
from .drafts_rlm import Fill, OpenClause
from .fluency_rlm import FluencyModel
from .search_settings_rlm import Effort
from .word_costs_rlm import WordCosts

WORDS_FOR_EACH_GAP = 2


def insertions(
    groups: Sequence[Sequence[OpenClause]], fluency: FluencyModel, costs: WordCosts, effort: Effort
) -> Iterator[list[Fill]]:
    """For each clause, the target style's commonest words, where the fluency model expects them."""
    drafts, device = [parts[0].draft for parts in groups], costs.turning.device
    targets = torch.tensor([draft.sentence.target for draft in drafts], device=device)
    features, _ = fluency.features(pad([draft.ids for draft in drafts]).to(device), targets)
    words = costs.turning[targets]
    logits = features @ fluency.decoder.weight[words].mT + fluency.decoder.bias[words].unsqueeze(1)
    writing = costs.writing[targets.unsqueeze(1), words].unsqueeze(1)
    best = (effort.expectation * logits.float().clamp(max=0) + writing).topk(WORDS_FOR_EACH_GAP)
    found = zip(groups, words.tolist(), best.values.tolist(), best.indices.tolist(), strict=True)
    for parts, own, scores, indices in found:
        for part in parts:
            options = [
                (score, gap, own[index])
                for gap in range(*part.span)
                for score, index in zip(scores[gap], indices[gap], strict=True)
            ]
            chosen = heapq.nlargest(effort.insertions, options)
            yield [costs.insertion(gap, (word,), score) for score, gap, word in chosen]
