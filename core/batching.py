"""Turning lists of ids into tensors."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    width = max(1, *map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


def map_unpadded(
    function: Callable[[Tensor], Tensor],
    rows: Sequence[tuple[int, ...]],
    device: torch.device,
    max_tokens: int = 2048,
) -> Tensor:
    """Apply `function` to batches of equally long rows, and return its results in order.

    With no padding, no work is wasted and a row's result doesn't depend on its neighbours, even
    in low precision. Repeated rows are computed once.
    """
    by_length = defaultdict(list)
    for row in dict.fromkeys(rows):
        by_length[len(row)].append(row)
    results: list[Tensor] = []
    position: dict[tuple[int, ...], int] = {}
    for length, group in by_length.items():
        step = max(1, max_tokens // length)
        for start in range(0, len(group), step):
            results.append(function(torch.tensor(group[start : start + step], device=device)))
        for row in group:
            position[row] = len(position)
    return torch.cat(results)[[position[row] for row in rows]]
