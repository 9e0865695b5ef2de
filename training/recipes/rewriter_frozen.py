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


def _working_dtype(model: RewriterForStyleTransfer) -> torch.dtype:
    device = model.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else model.dtype


def in_fewest_bits(
    model: RewriterForStyleTransfer, linear: nn.Linear, passes_gradients: bool = True
) -> Function:
    # Rounded as in decoding, so that the adapters learn to make up for it.
    layer = with_int8_layers(linear, keep_weights=False) if model.config.int8 else linear
    if not isinstance(layer, Int8Linear):
        return linear.to(_working_dtype(model))
    if not passes_gradients:
        return lambda inputs: layer(inputs.float()).to(inputs.dtype)
    transposed = Int8Linear(frozen_linear(linear.weight.T.contiguous()), keep_weights=False)
    return lambda inputs: _Int8Product.apply(inputs, layer, transposed)


class AdapterTrainer(nn.Module):
    """The model's `forward`, given that of its linear layers only `adapters` learn."""

    def __init__(self, model: RewriterForStyleTransfer, adapters: Any) -> None:
        super().__init__()
        self.model, self.adapters = model, adapters
        self._stacks: tuple[Stack, Stack] | None = None

    def forward(self, **batch: Tensor) -> Any:
        return self.model(**batch, stacks=self.stacks())

    def stacks(self) -> tuple[Stack, Stack]:
        self._stacks = self._stacks or self.model.stacks(self._linear)
        return self._stacks

    def _linear(self, name: str, layers: Sequence[Any]) -> Function:
        model, dtype = self.model, _working_dtype(self.model)
        shared: Any = [] if self.adapters is model.adapters else [model.adapters[name]]
        frozen = in_fewest_bits(model, merged(layers, shared))
        layer = adapted(frozen, [self.adapters[name]])
        return lambda inputs: layer(inputs.to(dtype))
