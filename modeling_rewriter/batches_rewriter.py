"""Sentences on their way through the decoder: what each attends to, and what it may write."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.batching import pad
from .patches_rewriter import Patch
from .stacks_rewriter import Function, Memory, Packing, Past, Stack

ENTROPY_TOKENS = 16


class EncodedSentence(NamedTuple):
    ids: tuple[int, ...]
    encoded: Tensor
    """(tokens, width)."""
    chances: Sequence[float]
    """That each token has to change."""
    own_tokens: frozenset[int]
    """What it may be rewritten with, beside the common tokens."""
    bias: Mapping[int, float]
    """What is added to the logits of its tokens."""
    target: int
    floor: float
    """A hypothesis whose log-probability is below this is of no use."""

    @property
    def limit(self) -> int:
        """The most tokens of a rewrite, with its end."""
        return len(self.ids) * 3 // 2 + 10


class Surprise(NamedTuple):
    """In nats, for each token of a rewrite and for its end. No source's `bias` is in them."""

    surprisals: list[float]
    entropies: list[float]


class Hypothesis(NamedTuple):
    ids: list[int]
    log_probability: float
    surprise: Surprise


class Likeliest(NamedTuple):
    """What may follow each token. Each is (packed tokens, choices), best first."""

    places: Tensor
    """Among its sentence's `tokens`."""
    log_probabilities: Tensor
    surprisals: Tensor
    entropies: Tensor


class Output(NamedTuple):
    """The output layer. Most of a backbone's vocabulary is never written, and is left out."""

    common: Tensor
    places: Mapping[int, int]
    """Of each token in `common`."""
    common_logits: Function
    embeddings: Tensor
    start: int
    end: int
    patch: Patch | None = None


def padded_length(tokens: int) -> int:
    """Sources are padded by their own length alone, so that no result depends on its batch."""
    return -(-tokens // 16) * 16


class Batch:
    def __init__(
        self, decoder: Stack, output: Output, sources: Sequence[EncodedSentence], styles: Tensor
    ) -> None:
        """The sources are sorted by length, and `styles` has a row for each."""
        self.decoder, self.output, self.styles = decoder, output, styles
        self.memories = _memories(decoder, sources, styles.device)
        is_patched = output.patch and all(s.target == output.patch.target for s in sources)
        self.patch = output.patch if is_patched else None
        taught = self.patch.vocabulary if self.patch else frozenset()
        self.tokens, self.own, self.bias = _choices(output, sources, taught)
        self.past = Past()

    def likeliest(self, ids: Tensor, packing: Packing, starts: Tensor, count: int) -> Likeliest:
        """Every sentence has equally many rows of `ids`."""
        plain = self.unbiased(self.states(ids, packing, starts), packing)
        found, places = self._biased(plain, packing).topk(min(count, plain.shape[1]))
        entropies = self.entropies(plain)[:, None].expand_as(found)
        return Likeliest(places, found, -plain.gather(1, places), entropies)

    def entropies(self, log_probabilities: Tensor) -> Tensor:
        # The likeliest tokens alone, whose sum doesn't depend on how the batch is padded.
        likeliest = log_probabilities.topk(min(ENTROPY_TOKENS, len(self.output.common))).values
        return torch.special.entr(likeliest.exp()).sum(1)

    def states(self, ids: Tensor, packing: Packing, starts: Tensor) -> Tensor:
        styles = self.styles.repeat_interleave(len(ids) // len(self.styles), 0)
        return self.decoder.decode(ids, packing, styles, self.memories, self.past, starts)

    def following(self, hidden: Tensor, packing: Packing) -> Tensor:
        """(packed tokens, choices): the log-probability of each of its sentence's `tokens`."""
        return self._biased(self.unbiased(hidden, packing), packing)

    def unbiased(self, hidden: Tensor, packing: Packing) -> Tensor:
        """The same, without the sources' `bias`."""
        count, shape = len(self.styles), packing.present.shape
        own = packing.unpack(hidden).view(count, -1, hidden.shape[1]) @ self.own.mT
        own.masked_fill_(self.tokens[:, None, len(self.output.common) :] < 0, -torch.inf)
        own = packing.pack(own.view(*shape, -1))
        logits = torch.cat([self.output.common_logits(hidden), own], 1).float()
        if self.patch:
            self.patch.steer(logits, hidden, self.tokens, self._owners(packing))
        return logits.log_softmax(1)

    def _biased(self, plain: Tensor, packing: Packing) -> Tensor:
        return self.bias[self._owners(packing)].add_(plain).log_softmax(1)

    def _owners(self, packing: Packing) -> Tensor:
        """The sentence of each packed token."""
        return packing.present.nonzero()[:, 0] // (len(packing.present) // len(self.styles))

    def drop_finished(self, going: Tensor) -> bool:
        """Whether it did. Dropping sentences copies the memory, so it waits for a few."""
        if 8 * int(going.sum()) > 7 * len(going):
            return False
        parts = self.styles, self.tokens, self.own, self.bias
        self.styles, self.tokens, self.own, self.bias = (part[going] for part in parts)
        kept = zip(self.memories, going.split([len(m.mask) for m in self.memories]), strict=True)
        self.memories = [memory.select(stays) for memory, stays in kept if stays.any()]
        self.past.keep(going)
        return True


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


def _choices(
    output: Output, sources: Sequence[EncodedSentence], taught: frozenset[int]
) -> tuple[Tensor, Tensor, Tensor]:
    """For each source: the tokens that it may write, the embeddings of the uncommon ones among
    them, and what to add to each token's logit."""
    common, device = output.places, output.common.device
    uncommon = [
        sorted(token for token in source.own_tokens | taught if token not in common)
        for source in sources
    ]
    own = pad(uncommon, -1).to(device)
    tokens = torch.cat([output.common.expand(len(sources), -1), own], 1)
    bias = torch.zeros(tokens.shape, device=device)
    for row, source, others in zip(bias, sources, uncommon, strict=True):
        places = [common[t] if t in common else len(common) + others.index(t) for t in source.bias]
        row[places] = row.new_tensor(list(source.bias.values()))
    return tokens, output.embeddings[own], bias
