"""Parts of a model that exist once for each style."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


class PerStyle(nn.ModuleList):
    """A module for each style, in the order of `config.styles`, or one that they all share."""

    def map_rows(self, style_ids: Tensor, function: Callable[[Any, Tensor], Tensor]) -> Tensor:
        """Call `function(module, rows)` with each module's rows of a batch; restore their order."""
        if len(self) == 1:
            return function(self[0], torch.arange(len(style_ids), device=style_ids.device))
        groups = {style: (style_ids == style).nonzero()[:, 0] for style in set(style_ids.tolist())}
        results = torch.cat([function(self[style], rows) for style, rows in groups.items()])
        return results[torch.cat(list(groups.values())).argsort()]
