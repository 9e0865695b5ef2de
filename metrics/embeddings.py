"""Meaning kept, by sentence embeddings."""

from collections.abc import Sequence

import torch
from transformers import AutoModel

from ..text.batches import map_batches
from .hub_models import HubModel
from .memo import Memo
from .normalising import as_prose


class SentenceEncoder:
    """Mean-pooled hidden states, which is how most sentence-transformers models embed a text."""

    def __init__(self, name: str, device: str | None) -> None:
        self._hub = HubModel(name, AutoModel, "a sentence encoder", device)
        self.signature = self._hub.signature
        self._vectors = Memo(self._embed)

    def similarities(self, outputs: Sequence[str], sources: Sequence[str]) -> list[float]:
        """The cosine of each pair of normalised texts, and 0 for an empty output."""
        written, given = (torch.stack(self._vectors(texts)) for texts in (outputs, sources))
        cosines = torch.cosine_similarity(written, given).clamp(max=1).tolist()
        return [cosine if text else 0.0 for cosine, text in zip(cosines, outputs, strict=True)]

    @torch.inference_mode()
    def _embed(self, texts: list[str]) -> list[torch.Tensor]:
        return map_batches(
            lambda ids: list(self._hub.run(ids).last_hidden_state.mean(1).cpu()),
            self._hub.encode([as_prose(text) for text in texts]),
        )
