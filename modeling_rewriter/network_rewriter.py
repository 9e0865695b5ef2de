"""The rewriter's weights made ready for inference: reading texts, and writing them again."""

import itertools
import threading
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..text.batches import even_batches
from .beams_rewriter import EncodedSentence, Hypothesis, Output, beam_search, padded_length
from .layers_rewriter import ChangeHead
from .stacks_rewriter import Packing, Stack
from .views_rewriter import Reader

# A sentence is assessed and then rewritten, and both start from the encoder's states.
MOST_TOKENS_KEPT = 16_000
# Bounds the decoder's memory: beams times padded source tokens in one batch.
MOST_BEAM_TOKENS = 3072
# More tokens in one pass of the encoder would spill out of the cache.
MOST_ENCODER_TOKENS = 512

Ids = tuple[int, ...]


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
        rows = [tuple(encoding.ids) for encoding in new.values()]
        found = self._encode(rows)
        for (text, encoding), ids in zip(new.items(), rows, strict=True):
            offsets = [(max(0, start - 1), max(0, end - 1)) for start, end in encoding.offsets]
            known[text] = Reading(ids, offsets, *found[ids])
        return [known[text] for text in texts]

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
        for indices in even_batches(order, sizes, MOST_BEAM_TOKENS, batch_size):
            batch = [sources[index] for index in indices]
            styles = self.styles[[source.target for source in batch]]
            found = beam_search(self.decoder, self.output, batch, styles, width)
            results.update(zip(indices, found, strict=True))
        return [results[index] for index in range(len(sources))]

    def _encode(self, rows: Sequence[Ids]) -> dict[Ids, tuple[Tensor, list[float], Tensor]]:
        """Rows attend in groups of one length. With no padding, none depends on its neighbours."""
        results, encoder = {}, self.encoder
        rows = sorted(rows, key=len)
        for batch in even_batches(rows, list(map(len, rows)), MOST_ENCODER_TOKENS, len(rows)):
            groups = [list(own) for _, own in itertools.groupby(batch, len)]
            ids = [torch.tensor(group, device=self.styles.device) for group in groups]
            packings = [Packing(torch.ones_like(own, dtype=torch.bool)) for own in ids]
            hidden = torch.cat(list(map(encoder.embedded, ids, packings)))
            hidden = encoder.final(encoder.through(encoder.layers, hidden, packings))
            parts = hidden.split([own.numel() for own in ids])
            for group, packing, part in zip(groups, packings, parts, strict=True):
                encoded = packing.unpack(part)
                sentences, tokens = self.head(encoded, packing.present)
                found = zip(encoded, sentences.tolist(), tokens.cpu(), strict=True)
                results.update(zip(group, found, strict=True))
        return results
