"""The pretrained masked language model under a Replacing Language Model."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForMaskedLM, PreTrainedModel

from ..core.backbones import load_tokenizer, load_weights
from ..text.errors import InputError

_ROLES = ("cls_token", "sep_token", "mask_token", "pad_token", "unk_token")


def load_masked_lm(name: str, **options: Any) -> PreTrainedModel:
    return load_weights(AutoModelForMaskedLM, name, **options)


def load_masking_tokenizer(name: str, revision: str | None) -> Any:
    tokenizer = load_tokenizer(name, revision)
    if absent := [role for role in _ROLES if getattr(tokenizer, role) is None]:
        raise InputError(
            f"The tokenizer of {name} has no {' or '.join(absent)}. Choose a backbone of the BERT, "
            "DistilBERT, RoBERTa or ModernBERT kind."
        )
    return tokenizer


def mean_rows(table: Tensor, groups: Iterable[Sequence[int]]) -> Tensor:
    """For each group of token ids, the mean of their rows in `table`."""
    groups = list(groups)
    ids = torch.tensor([piece for group in groups for piece in group], device=table.device)
    offsets = torch.tensor([0, *map(len, groups[:-1])], device=table.device).cumsum(0)
    return nn.functional.embedding_bag(ids, table, offsets, mode="mean")
