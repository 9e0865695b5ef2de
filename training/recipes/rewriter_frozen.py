"""The rewriter as its own loop trains it: what is frozen runs in the fewest bits that will do."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...core.int8 import LEAST_WIDTH, WEIGHT_LEVELS
from ...modeling_rewriter.adapters_rewriter import adapted, merged
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ...modeling_rewriter.stacks_rewriter import Function, Stack


def _has_vnni() -> bool:
    """Without these instructions, `torch._int_mm` is slower than float32."""
    return bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def _quantised(rows: Tensor, levels: int = 127) -> tuple[Tensor, Tensor]:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    steps = largest.float().clamp_(min=1e-30) / levels
    return (rows / steps).round_().to(torch.int8), steps


def _product(rows: Tensor, weight: tuple[Tensor, Tensor]) -> Tensor:
    levels, steps = _quantised(rows)
    return torch._int_mm(levels, weight[0].T).float().mul_(steps).mul_(weight[1].T)


class _Int8Product(torch.autograd.Function):
    """A frozen weight needs no gradient, so both passes are one product in 8-bit integers."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Any, transposed: Any, bias: Any) -> Tensor:
        ctx.transposed = transposed
        sums = _product(inputs, weight)
        return (sums if bias is None else sums.add_(bias)).to(inputs.dtype)

    @staticmethod
    def backward(ctx: Any, gradient: Any) -> Any:
        return _product(gradient, ctx.transposed).to(gradient.dtype), None, None, None


def _frozen(linear: nn.Linear, dtype: torch.dtype, int8: bool) -> Function:
    if not (int8 and linear.weight.is_cpu and linear.in_features >= LEAST_WIDTH and _has_vnni()):
        return linear.to(dtype)
    # Rounded as in decoding, so that the adapters learn to make up for it.
    weight = _quantised(linear.weight, WEIGHT_LEVELS)
    transposed, bias = _quantised(linear.weight.T.contiguous()), linear.bias
    return lambda inputs: _Int8Product.apply(inputs, weight, transposed, bias)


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
