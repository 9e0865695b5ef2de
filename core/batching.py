"""Turning lists of ids into tensors."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ..text.batches import map_batches

T = TypeVar("T")


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    width = max(1, *map(len, rows))
    return torch.from_numpy(
        np.array([[*row, *[value] * (width - len(row))] for row in rows], np.int64)
    )


def map_unpadded(
    function: Callable[[Tensor], Iterable[T]],
    rows: Sequence[tuple[int, ...]],
    device: torch.device,
) -> list[T]:
    """`map_batches`, for a function of tensors."""
    return map_batches(lambda batch: function(torch.tensor(batch, device=device)), rows)
