"""Batched beam search over the generator. One beam is greedy decoding."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..word_level.vocabulary import BOUNDARY, PAD
from .layers_backinfer import Content
from .words_backinfer import SoftWords, Words

EXTRA_WORDS = 4


class Beam(NamedTuple):
    ids: tuple[int, ...]
    log_prob: float


class AutoEncoder(NamedTuple):
    """The parts of the auto-encoder that decoding needs."""

    encode: Callable[[SoftWords], Content]
    generators: Sequence[Any]
    styles: Tensor
    words: Words
    keeps_length: bool = False
    """Whether a sentence is written with exactly as many words as it has."""


def beam_search(network: AutoEncoder, word_ids: Tensor, style: int, width: int) -> list[list[Beam]]:
    """The likeliest sentences in one style for each row of (batch, words), best first."""
    batch, device = len(word_ids), word_ids.device
    generator = network.generators[style % len(network.generators)]
    rows = torch.arange(batch, device=device)
    content = network.encode(SoftWords.of(word_ids)).rows(rows.repeat_interleave(width))
    styles = network.styles[style].expand(batch * width, -1)
    state = generator.start(content, styles)
    written = torch.full((batch * width, 1), BOUNDARY, device=device)
    scores = torch.full((batch, width), -torch.inf, device=device)
    scores[:, 0] = 0
    ended = torch.zeros(batch * width, dtype=torch.bool, device=device)
    for step in range(word_ids.shape[1] + EXTRA_WORDS):
        last = written[:, -1:]
        inputs = network.words.embed(last, torch.ones_like(last)).unsqueeze(1)
        features, state = generator(inputs, state, content, styles, step)
        log_probs = network.words(features[:, 0]).float().log_softmax(1)
        log_probs[:, PAD] = -torch.inf
        if network.keeps_length:
            log_probs[:, BOUNDARY] = -torch.inf
            ended |= step == word_ids.shape[1]
        log_probs[ended] = -torch.inf
        log_probs[ended, BOUNDARY] = 0
        scores, cells = (scores.view(-1, 1) + log_probs).view(batch, -1).topk(width)
        parents = (rows.unsqueeze(1) * width + cells // log_probs.shape[1]).flatten()
        written = torch.cat([written[parents], cells.view(-1, 1) % log_probs.shape[1]], 1)
        state = state[0][:, parents], state[1][:, parents]
        ended = written[:, -1] == BOUNDARY
        if ended.all():
            break
    return [
        [
            Beam(tuple(word for word in ids if word != BOUNDARY), score)
            for ids, score in zip(beams, row, strict=True)
            if score > -torch.inf
        ]
        for beams, row in zip(written.view(batch, width, -1).tolist(), scores.tolist(), strict=True)
    ]
