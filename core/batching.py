"""Turning lists of ids into tensors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

MAX_TOKENS = 1024

T = TypeVar("T")


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    width = max(1, *map(len, rows))
    return torch.from_numpy(
        np.array([[*row, *[value] * (width - len(row))] for row in rows], np.int64)
    )


def each_unpadded(
    function: Callable[[Tensor], Iterable[T]],
    rows: Sequence[tuple[int, ...]],
    device: torch.device,
) -> list[T]:
    """Apply `function` to batches of equally long rows, and return each row's result in order.

    With no padding, no work is wasted and a row's result doesn't depend on its neighbours, even
    in low precision. Repeated rows are computed once.
    """
    by_length = defaultdict(list)
    for row in dict.fromkeys(rows):
        by_length[len(row)].append(row)
    results: dict[tuple[int, ...], T] = {}
    for length, group in by_length.items():
        step = max(1, MAX_TOKENS // length)
        for start in range(0, len(group), step):
            batch = group[start : start + step]
            results.update(zip(batch, function(torch.tensor(batch, device=device)), strict=True))
    return [results[row] for row in rows]


def map_unpadded(
    function: Callable[[Tensor], Tensor], rows: Sequence[tuple[int, ...]], device: torch.device
) -> Tensor:
    """The same, for results of one shape."""
    return torch.stack(each_unpadded(function, rows, device))
