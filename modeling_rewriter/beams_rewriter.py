"""Beam search over the common tokens and each sentence's own. One beam is greedy decoding."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.batching import pad
from .stacks_rewriter import Function, Memory, Packing, Stack

# A beam that is this much less likely than a finished one isn't worth finishing.
HOPELESS = 5.0
# Nor is one that is this far behind the leader.
OUTRUN = 7.0


class EncodedSentence(NamedTuple):
    ids: tuple[int, ...]
    encoded: Tensor
    """(tokens, width)."""
    own_tokens: frozenset[int]
    """What it may be rewritten with, beside the common tokens."""
    bias: Mapping[int, float]
    """What is added to the logits of its tokens."""
    target: int
    floor: float
    """A hypothesis whose log-probability is below this is of no use."""


class Hypothesis(NamedTuple):
    ids: list[int]
    log_probability: float


class Output(NamedTuple):
    """The output layer. Most of a backbone's vocabulary is never written, and is left out."""

    common: Tensor
    common_logits: Function
    embeddings: Tensor
    start: int
    end: int


def padded_length(tokens: int) -> int:
    """Sources are padded by their own length alone, so that no result depends on its batch."""
    return -(-tokens // 16) * 16


def beam_search(
    decoder: Stack,
    output: Output,
    sources: Sequence[EncodedSentence],
    styles: Tensor,
    width: int,
) -> list[list[Hypothesis]]:
    """Each source's finished hypotheses, best first. The sources are sorted by length.

    `styles` has a row for each source.
    """
    device = styles.device
    lengths = torch.tensor([len(source.ids) for source in sources], device=device)
    memories = _memories(decoder, sources, device)
    tokens, own, bias = _choices(output, sources)
    limits = lengths * 3 // 2 + 10
    finished: list[list[Hypothesis]] = [[] for _ in sources]
    active = torch.arange(len(sources), device=device)
    floors = torch.tensor([source.floor for source in sources], device=device)
    scores = torch.zeros(len(sources), 1, device=device)
    written = torch.full((len(sources), 1), output.start, device=device)
    past = None
    while len(active):
        count, beams = scores.shape
        live = Packing(scores.isfinite().view(-1, 1))
        hidden, past = decoder.decode(
            written[:, -1:], live, styles.repeat_interleave(beams, 0), memories, past
        )
        common = live.unpack(output.common_logits(hidden)).view(count, beams, -1)
        logits = torch.cat([common, live.unpack(hidden).view(count, beams, -1) @ own.mT], 2).float()
        totals = (logits + bias[:, None]).log_softmax(2) + scores[:, :, None]
        scores, chosen = totals.flatten(1).topk(min(width, totals[0].numel()))
        rows = chosen // totals.shape[2] + beams * torch.arange(count, device=device)[:, None]
        following = tokens.gather(1, chosen % totals.shape[2])
        ends = (following == output.end) & (scores > floors[:, None])
        for row, beam in ends.nonzero().tolist():
            found = Hypothesis(written[rows[row, beam], 1:].tolist(), float(scores[row, beam]))
            finished[int(active[row])].append(found)
        floors = floors.maximum(scores.masked_fill(~ends, -torch.inf).amax(1) - HOPELESS)
        over = ends | (scores <= floors[:, None]) | (limits[:, None] <= written.shape[1])
        over |= scores < scores[:, :1] - OUTRUN
        scores = scores.masked_fill(over, -torch.inf)
        going = scores.isfinite().any(1)
        # Dropping rows copies the memory, so it waits until a few have finished.
        drops = 8 * int(going.sum()) <= 7 * count
        if drops:
            parts = active, floors, scores, rows, following, tokens, own, bias, limits, styles
            active, floors, scores, rows, following, tokens, own, bias, limits, styles = (
                part[going] for part in parts
            )
            kept = zip(memories, going.split([len(m.mask) for m in memories]), strict=True)
            memories = [memory.select(stays) for memory, stays in kept if stays.any()]
        rows = rows.flatten()
        written = torch.cat([written[rows], following.view(-1, 1)], 1)
        if drops or width > 1:
            past = [(keys[rows], values[rows]) for keys, values in past]
    return [sorted(own, key=lambda found: -found.log_probability) for own in finished]


def _memories(
    decoder: Stack, sources: Sequence[EncodedSentence], device: torch.device
) -> list[Memory]:
    memories = []
    for length, group in itertools.groupby(sources, lambda source: padded_length(len(source.ids))):
        encoded = [source.encoded for source in group]
        lengths = torch.tensor(list(map(len, encoded)), device=device)
        present = torch.arange(length, device=device) < lengths[:, None]
        memories.append(decoder.remember(torch.cat(encoded), Packing(present)))
    return memories


def _choices(output: Output, sources: Sequence[EncodedSentence]) -> tuple[Tensor, Tensor, Tensor]:
    """For each source: the tokens that it may write, the embeddings of the uncommon ones among
    them, and what to add to each token's logit."""
    common, device = (
        {token: n for n, token in enumerate(output.common.tolist())},
        output.common.device,
    )
    uncommon = [
        sorted(token for token in source.own_tokens if token not in common) for source in sources
    ]
    own = pad(uncommon, -1).to(device)
    tokens = torch.cat([output.common.expand(len(sources), -1), own], 1)
    bias = torch.zeros(tokens.shape, device=device).masked_fill_(tokens < 0, -torch.inf)
    for row, source, others in zip(bias, sources, uncommon, strict=True):
        places = [common[t] if t in common else len(common) + others.index(t) for t in source.bias]
        row[places] = row.new_tensor(list(source.bias.values()))
    return tokens, output.embeddings[own], bias
