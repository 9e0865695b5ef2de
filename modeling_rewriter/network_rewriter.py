"""The rewriter's weights made ready for inference: reading texts, and writing them again."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import torch
from tokenizers import Encoding
from torch import Tensor
from torch.nn import functional

from ..core.batching import pad
from .batches_rewriter import Batch, EncodedSentence, Hypothesis, Output, Surprise, padded_length
from .beams_rewriter import beam_search
from .drafts_rewriter import greedy_search
from .layers_rewriter import ChangeHead
from .patches_rewriter import Patch
from .stacks_rewriter import Layer, Packing, Stack
from .views_rewriter import Reader

# Bounds the decoder's memory: beams times padded source tokens in one batch.
MOST_BEAM_TOKENS = 3072
# More tokens in one pass of the encoder would spill out of the cache.
MOST_ENCODER_TOKENS = 512

Ids = tuple[int, ...]
T = TypeVar("T")


class Reading(NamedTuple):
    ids: Ids
    offsets: list[tuple[int, int]]
    """Each token's range in the text."""
    encoded: Tensor
    log_odds: list[float]
    """For each style, that the text needs a change."""
    token_log_odds: Tensor
    """(tokens, styles)."""

    def tokens_in(self, start: int, end: int) -> list[int]:
        return [i for i, (a, b) in enumerate(self.offsets) if max(a, start) < min(b, end)]

    def token_after(self, place: int) -> int:
        """The first that starts there or later, which may be the end token."""
        later = (i for i, (a, b) in enumerate(self.offsets) if place <= a < b)
        return next(later, len(self.ids) - 1)

    def change_log_odds(self, style: int, start: int, end: int) -> float:
        """That the text in this range has to change, by its likeliest token."""
        return max(
            self.token_log_odds[self.tokens_in(start, end), style].tolist(), default=-math.inf
        )


class Network:
    def __init__(
        self,
        reader: Reader,
        stacks: tuple[Stack, Stack],
        head: ChangeHead,
        styles: Tensor,
        output: Output,
    ) -> None:
        self.reader, self.head, self.styles, self.output = reader, head, styles, output
        self.encoder, self.decoder = stacks

    def patched(self, patch: Patch) -> "Network":
        """The same weights, with what one style has learnt from corrections."""
        output = self.output._replace(patch=patch)
        return Network(self.reader, (self.encoder, self.decoder), self.head, self.styles, output)

    def approval(self, old: Reading, new: Reading) -> float:
        """The least confidence in a rewrite, by how nearly it is one of the corrections."""
        return self.output.patch.approval(old.encoded, new.encoded) if self.output.patch else 0.0

    def read(self, texts: Sequence[str], known: Mapping[str, Reading] = {}) -> list[Reading]:
        new = {text: self.reader.encode(text) for text in texts if text not in known}
        known = {**known, **self._readings(new, self.encoder.layers)}
        return [known[text] for text in texts]

    def skim(
        self, texts: Sequence[str], head: ChangeHead, depth: int, limit: float
    ) -> list[Reading | float]:
        """`read`, with an early gate: `head` on the first `depth` layers.

        A text whose log-odds there are below `limit` goes no further, and gets only those.
        """
        encodings = {text: self.reader.encode(text) for text in texts}
        states, log_odds = dict[Ids, Tensor](), dict[Ids, float]()
        for group, hidden in self.through(self.encoder.layers[:depth], _ids(encodings)):
            log_odds.update(zip(group, head(hidden)[0][:, 0].tolist(), strict=True))
            states.update(zip(group, hidden, strict=True))
        early = {text: log_odds[tuple(encoding.ids)] for text, encoding in encodings.items()}
        doubtful = {text: encodings[text] for text in early if early[text] >= limit}
        readings = self._readings(doubtful, self.encoder.layers[depth:], states)
        return [readings.get(text, early[text]) for text in texts]

    def write(
        self, sources: Sequence[EncodedSentence], width: int, batch_size: int, reach: float
    ) -> list[list[Hypothesis]]:
        results: dict[int, list[Hypothesis]] = {}
        order = sorted(range(len(sources)), key=lambda index: len(sources[index].ids))
        sizes = [width * padded_length(len(sources[index].ids)) for index in order]
        for indices in _even_batches(order, sizes, MOST_BEAM_TOKENS, batch_size):
            own = [sources[index] for index in indices]
            batch = Batch(self.decoder, self.output, own, self.styles[[s.target for s in own]])
            found = (
                greedy_search(batch, own) if width == 1 else beam_search(batch, own, width, reach)
            )
            results.update(zip(indices, found, strict=True))
        return [results[index] for index in range(len(sources))]

    def surprise(
        self, sources: Sequence[Reading], results: Sequence[Reading], target: int
    ) -> list[Surprise]:
        """The decoder's, at each result as the rewrite of its source."""
        found: dict[int, Surprise] = {}
        lengths = [padded_length(len(result.ids)) for result in results]
        order = sorted(range(len(sources)), key=lambda i: (lengths[i], len(sources[i].ids)))
        for length, group in itertools.groupby(order, lengths.__getitem__):
            rows = list(group)
            for indices in _even_batches(
                rows, [length] * len(rows), MOST_ENCODER_TOKENS, len(rows)
            ):
                pairs = [(sources[index], results[index].ids) for index in indices]
                found.update(zip(indices, self._surprise(pairs, length, target), strict=True))
        return [found[index] for index in range(len(sources))]

    def _surprise(
        self, pairs: Sequence[tuple[Reading, Ids]], length: int, target: int
    ) -> Iterator[Surprise]:
        sources = [
            EncodedSentence(old.ids, old.encoded, (), frozenset(old.ids + new), {}, target, 0)
            for old, new in pairs
        ]
        batch = Batch(self.decoder, self.output, sources, self.styles[[target] * len(pairs)])
        wanted = pad([*(new for _, new in pairs), [0] * length], -1)[:-1].to(self.styles.device)
        given = functional.pad(wanted[:, :-1], (1, 0), value=self.output.start)
        batch.past.length, packing = length, Packing(wanted >= 0)
        found = batch.unbiased(batch.states(given, packing, wanted.new_zeros(1, 1)), packing)
        rows = found.split([len(new) for _, new in pairs])
        for own, tokens, ids in zip(rows, batch.tokens, wanted, strict=True):
            places = (tokens == ids[: len(own), None]).byte().argmax(1, keepdim=True)
            yield Surprise((-own.gather(1, places)[:, 0]).tolist(), batch.entropies(own).tolist())

    def through(
        self,
        layers: Sequence[Layer],
        sentences: Iterable[Ids],
        states: Mapping[Ids, Tensor] | None = None,
    ) -> Iterator[tuple[list[Ids], Tensor]]:
        """Groups of rows of one length, each with its (rows, tokens, width) after these layers.

        They start from `states`, or from their embeddings. With no padding, no row depends on its
        neighbours.
        """
        rows = sorted(dict.fromkeys(sentences), key=len)
        for batch in _even_batches(rows, list(map(len, rows)), MOST_ENCODER_TOKENS, len(rows)):
            groups = [list(own) for _, own in itertools.groupby(batch, len)]
            ids = [torch.tensor(group, device=self.styles.device) for group in groups]
            packings = [Packing(torch.ones_like(own, dtype=torch.bool)) for own in ids]
            if states is None:
                hidden = torch.cat(list(map(self.encoder.embedded, ids, packings)))
            else:
                hidden = torch.cat([states[row] for row in batch])
            parts = self.encoder.through(layers, hidden, packings).split([*map(torch.numel, ids)])
            yield from zip(groups, map(Packing.unpack, packings, parts), strict=True)

    def _readings(
        self,
        encodings: Mapping[str, Encoding],
        layers: Sequence[Layer],
        states: Mapping[Ids, Tensor] | None = None,
    ) -> dict[str, Reading]:
        found: dict[Ids, tuple[Tensor, list[float], Tensor]] = {}
        for group, hidden in self.through(layers, _ids(encodings), states):
            encoded = self.encoder.final(hidden)
            sentences, tokens = self.head(encoded)
            verdicts = zip(encoded, sentences.tolist(), tokens.cpu(), strict=True)
            found.update(zip(group, verdicts, strict=True))
        if patch := self.output.patch:
            found = {ids: (own[0], *patch.checked(*own)) for ids, own in found.items()}
        results = {}
        for text, encoding in encodings.items():
            offsets = [(max(0, start - 1), max(0, end - 1)) for start, end in encoding.offsets]
            ids = tuple(encoding.ids)
            results[text] = Reading(ids, offsets, *found[ids])
        return results


def _ids(encodings: Mapping[str, Encoding]) -> list[Ids]:
    return [tuple(encoding.ids) for encoding in encodings.values()]


def _even_batches(
    items: Sequence[T], sizes: Sequence[int], total_size: int, most_items: int
) -> Iterator[list[T]]:
    """The items in order, in equally full batches of up to about `total_size`."""
    aim = sum(sizes) / max(1, -(-sum(sizes) // total_size))
    batch, filled = list[T](), 0
    for item, size in zip(items, sizes, strict=True):
        batch.append(item)
        filled += size
        if filled >= aim or len(batch) == most_items:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch
