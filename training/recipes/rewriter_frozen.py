"""The rewriter as its own loop trains it: what is frozen runs in the fewest bits that will do."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...core.int8 import Int8Linear, with_int8_layers
from ...modeling_rewriter.adapters_rewriter import adapted, frozen_linear, merged
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ...modeling_rewriter.stacks_rewriter import Function, Stack


class _Int8Product(torch.autograd.Function):
    """A frozen weight needs no gradient, so both passes are one product in 8-bit integers."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, layer: Function, transposed: Function) -> Tensor:
        ctx.transposed = transposed
        return layer(inputs.float()).to(inputs.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        return ctx.transposed(gradient.float()).to(gradient.dtype), None, None


def _frozen(linear: nn.Linear, dtype: torch.dtype, int8: bool) -> Function:
    # Rounded as in decoding, so that the adapters learn to make up for it.
    layer = with_int8_layers(linear, keep_weights=False) if int8 else linear
    if not isinstance(layer, Int8Linear):
        return linear.to(dtype)
    transposed = Int8Linear(frozen_linear(linear.weight.T.contiguous()), keep_weights=False)
    return lambda inputs: _Int8Product.apply(inputs, layer, transposed)


class AdapterTrainer(nn.Module):
    """The model's `forward`, given that of its linear layers only `adapters` learn."""

    def __init__(self, model: RewriterForStyleTransfer, adapters: Any) -> None:
        super().__init__()
        self.model, self.adapters = model, adapters
        self._stacks: tuple[Stack, Stack] | None = None

    def forward(self, **batch: Tensor) -> Any:
        self._stacks = self._stacks or self.model.stacks(self._linear)
        return self.model(**batch, stacks=self._stacks)

    def _linear(self, name: str, layers: Sequence[Any]) -> Function:
        model, device = self.model, self.model.device.type
        is_mixed = torch.is_autocast_enabled(device)
        dtype = torch.get_autocast_dtype(device) if is_mixed else model.dtype
        shared: Any = [] if self.adapters is model.adapters else [model.adapters[name]]
        frozen = _frozen(merged(layers, shared), dtype, model.config.int8)
        layer = adapted(frozen, [self.adapters[name]])
        return lambda inputs: layer(inputs.to(dtype))
