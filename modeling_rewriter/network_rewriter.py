"""The rewriter's weights made ready for inference: reading texts, and writing them again."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..core.batching import each_unpadded
from .beams_rewriter import EncodedSentence, Hypothesis, Output, beam_search, padded_length
from .layers_rewriter import ChangeHead
from .stacks_rewriter import Packing, Stack
from .views_rewriter import Reader

# A sentence is assessed and then rewritten, and both start from the encoder's states.
MOST_TOKENS_KEPT = 16_000
# Bounds the decoder's memory: beams times padded source tokens in one batch.
MOST_BEAM_TOKENS = 3072


class Reading(NamedTuple):
    ids: tuple[int, ...]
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
        found = each_unpadded(self._encode, rows, self.styles.device)
        for (text, encoding), ids, states in zip(new.items(), rows, found, strict=True):
            encoded, sentence, tokens = states
            offsets = [(max(0, start - 1), max(0, end - 1)) for start, end in encoding.offsets]
            known[text] = Reading(ids, offsets, encoded, sentence, tokens)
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
        by_length = defaultdict(list)
        for index in sorted(range(len(sources)), key=lambda index: len(sources[index].ids)):
            by_length[padded_length(len(sources[index].ids))].append(index)
        results: dict[int, list[Hypothesis]] = {}
        for length, indices in by_length.items():
            most = max(1, min(batch_size, MOST_BEAM_TOKENS // (length * width)))
            size = -(-len(indices) // -(-len(indices) // most))
            for start in range(0, len(indices), size):
                batch = [sources[index] for index in indices[start : start + size]]
                styles = self.styles[[source.target for source in batch]]
                found = beam_search(self.decoder, self.output, batch, styles, width)
                results.update(zip(indices[start:], found, strict=False))
        return [results[index] for index in range(len(sources))]

    def _encode(self, ids: Tensor) -> list[tuple[Tensor, list[float], Tensor]]:
        packing = Packing(torch.ones_like(ids, dtype=torch.bool))
        encoded = packing.unpack(self.encoder.encode(ids, packing))
        sentences, tokens = self.head(encoded, packing.present)
        return list(zip(encoded, sentences.tolist(), tokens.cpu(), strict=True))
