"""Loading the pretrained models that judge style, fluency and meaning."""

import hashlib
import logging
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import cached_file

from ..text.errors import CheckpointError, InputError

logger = logging.getLogger(__name__)


class HubModel:
    """A model in float32, whatever it was saved in, with its tokeniser and a citable identity."""

    def __init__(self, name: str, auto_class: Any, role: str, device: str | None) -> None:
        logger.info("Loading %s", name)
        try:
            self.model, report = auto_class.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True
            )
            self.tokenizer = AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise CheckpointError(
                f"can't load {name!r} as {role}; check the name and the connection, or give a "
                f"local folder (--fast needs no pretrained model). The cause: {cause}"
            ) from error
        # Transformers fills a missing head at random, and the scores would be noise.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"{name} is not {role}: it has no {missing[0]}; name one that is")
        try:
            self.model.to(device or "cpu").eval()
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"can't use the device {device!r}: {error}") from error
        self.signature = _identify(name)
        # RoBERTa's first two positions are reserved, and some tokenisers state no limit.
        positions = getattr(self.model.config, "max_position_embeddings", 0)
        stated = self.tokenizer.model_max_length
        self._limit = min(1024, stated if stated <= positions or positions <= 0 else positions - 2)

    def encode(self, texts: list[str], special_tokens: bool = True) -> list[list[int]]:
        """Token ids, cut to what the model can read."""
        return self.tokenizer(
            texts, add_special_tokens=special_tokens, truncation=True, max_length=self._limit
        )["input_ids"]

    def run(self, ids: list[list[int]]) -> Any:
        """The model's outputs for sequences of one length."""
        batch = torch.tensor(ids, device=self.model.device)
        return self.model(input_ids=batch, attention_mask=torch.ones_like(batch))


def _identify(name: str) -> str:
    """The name with the Hub's commit or, for a folder, a hash of the weights."""
    folder = Path(name)
    if not folder.is_dir():
        config = cached_file(name, "config.json", local_files_only=True)
        return f"{name}@{Path(str(config)).parent.name[:8]}"
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*model*.bin")]):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return f"{folder.resolve().name}@{digest.hexdigest()[:8]}"
