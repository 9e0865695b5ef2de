"""The rewriter's weights made ready for inference: reading texts, and writing them again."""

import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import torch
from tokenizers import Encoding
from torch import Tensor

from .batches_rewriter import Batch, EncodedSentence, Hypothesis, Output, padded_length
from .beams_rewriter import beam_search
from .drafts_rewriter import greedy_search
from .layers_rewriter import ChangeHead
from .stacks_rewriter import Layer, Packing, Stack
from .views_rewriter import Reader

# A sentence is assessed and then rewritten, and both start from the encoder's states.
MOST_TOKENS_KEPT = 16_000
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
        self._kept: dict[str, Reading] = {}
        self._tokens_kept = 0
        self._lock = threading.Lock()

    def read(self, texts: Sequence[str]) -> list[Reading]:
        with self._lock:
            known = {text: self._kept[text] for text in texts if text in self._kept}
        new = {text: self.reader.encode(text) for text in texts if text not in known}
        known |= self._readings(new, self.encoder.layers)
        return [known[text] for text in texts]

    def skim(
        self, texts: Sequence[str], head: ChangeHead, depth: int, limit: float
    ) -> list[Reading | float]:
        """`read`, with an early gate: `head` on the first `depth` layers.

        A text whose log-odds there are below `limit` goes no further, and gets only those.
        """
        encodings = {text: self.reader.encode(text) for text in texts}
        states, log_odds = dict[Ids, Tensor](), dict[Ids, float]()
        for group, hidden in self.through(self.encoder.layers[:depth], encodings.values()):
            log_odds.update(zip(group, head(hidden)[0][:, 0].tolist(), strict=True))
            states.update(zip(group, hidden, strict=True))
        early = {text: log_odds[tuple(encoding.ids)] for text, encoding in encodings.items()}
        doubtful = {text: encodings[text] for text in early if early[text] >= limit}
        readings = self._readings(doubtful, self.encoder.layers[depth:], states)
        return [readings.get(text, early[text]) for text in texts]

    def keep(self, text: str, reading: Reading) -> None:
        """Remember a reading for a while, since the text is about to be rewritten."""
        with self._lock:
            if text not in self._kept:
                self._kept[text] = reading._replace(encoded=reading.encoded.clone())
                self._tokens_kept += len(reading.ids)
            while self._tokens_kept > MOST_TOKENS_KEPT:
                self._tokens_kept -= len(self._kept.pop(next(iter(self._kept))).ids)

    def forget(self, texts: Sequence[str]) -> None:
        with self._lock:
            for text in self._kept.keys() & set(texts):
                self._tokens_kept -= len(self._kept.pop(text).ids)

    def write(
        self, sources: Sequence[EncodedSentence], width: int, batch_size: int
    ) -> list[list[Hypothesis]]:
        results: dict[int, list[Hypothesis]] = {}
        order = sorted(range(len(sources)), key=lambda index: len(sources[index].ids))
        sizes = [width * padded_length(len(sources[index].ids)) for index in order]
        for indices in _even_batches(order, sizes, MOST_BEAM_TOKENS, batch_size):
            own = [sources[index] for index in indices]
            batch = Batch(self.decoder, self.output, own, self.styles[[s.target for s in own]])
            found = greedy_search(batch, own) if width == 1 else beam_search(batch, own, width)
            results.update(zip(indices, found, strict=True))
        return [results[index] for index in range(len(sources))]

    def through(
        self,
        layers: Sequence[Layer],
        encodings: Iterable[Encoding],
        states: Mapping[Ids, Tensor] | None = None,
    ) -> Iterator[tuple[list[Ids], Tensor]]:
        """Groups of rows of one length, each with its (rows, tokens, width) after these layers.

        They start from `states`, or from their embeddings. With no padding, no row depends on its
        neighbours.
        """
        rows = sorted(dict.fromkeys(tuple(encoding.ids) for encoding in encodings), key=len)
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
        for group, hidden in self.through(layers, encodings.values(), states):
            encoded = self.encoder.final(hidden)
            sentences, tokens = self.head(encoded)
            verdicts = zip(encoded, sentences.tolist(), tokens.cpu(), strict=True)
            found.update(zip(group, verdicts, strict=True))
        results = {}
        for text, encoding in encodings.items():
            offsets = [(max(0, start - 1), max(0, end - 1)) for start, end in encoding.offsets]
            ids = tuple(encoding.ids)
            results[text] = Reading(ids, offsets, *found[ids])
        return results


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
