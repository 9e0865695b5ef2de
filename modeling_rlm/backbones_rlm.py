"""The pretrained masked language model under a Replacing Language Model."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, PreTrainedModel

from ..text.errors import CheckpointError, first_line


def load_backbone(loader: Any, name: str, **options: Any) -> Any:
    try:
        return loader.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise CheckpointError(
            f"Could not load the backbone {name}: {first_line(error).rstrip('.')}. Check its name "
            "and connect to the Hugging Face Hub once, or use a model that was saved whole."
        ) from error


def load_masked_lm(name: str, **access: Any) -> PreTrainedModel:
    return load_backbone(AutoModelForMaskedLM, name, dtype=torch.float32, **access)


def mean_rows(table: Tensor, groups: Iterable[Sequence[int]]) -> Tensor:
    """For each group of token ids, the mean of their rows in `table`."""
    groups = list(groups)
    ids = torch.tensor([piece for group in groups for piece in group], device=table.device)
    offsets = torch.tensor([0, *map(len, groups[:-1])], device=table.device).cumsum(0)
    return nn.functional.embedding_bag(ids, table, offsets, mode="mean")
