"""Batched beam search over the generator. One beam is greedy decoding."""

from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from ..core.vocabulary import BOUNDARY, PAD
from .layers_backinfer import Generator, SoftWords

if TYPE_CHECKING:
    from .modeling_backinfer import BackInferForStyleTransfer

EXTRA_WORDS = 4


class Beam(NamedTuple):
    ids: tuple[int, ...]
    log_prob: float


def beam_search(
    model: "BackInferForStyleTransfer", word_ids: Tensor, style: int, width: int
) -> list[list[Beam]]:
    """The likeliest sentences in one style for each row of (batch, words), best first."""
    batch, device = len(word_ids), word_ids.device
    generator = model.generators[style % len(model.generators)]
    assert isinstance(generator, Generator)
    rows = torch.arange(batch, device=device)
    content = model.encode(SoftWords.of(word_ids)).rows(rows.repeat_interleave(width))
    styles = model.style_embeddings.weight[style].expand(batch * width, -1)
    state = generator.start(content, styles)
    written = torch.full((batch * width, 1), BOUNDARY, device=device)
    scores = torch.full((batch, width), -torch.inf, device=device)
    scores[:, 0] = 0
    ended = torch.zeros(batch * width, dtype=torch.bool, device=device)
    for _ in range(word_ids.shape[1] + EXTRA_WORDS):
        last = written[:, -1:]
        inputs = model.words.embed(last, torch.ones_like(last)).unsqueeze(1)
        features, state = generator(inputs, state, content, styles)
        log_probs = model.words(features[:, 0]).float().log_softmax(1)
        log_probs[:, PAD] = -torch.inf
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
