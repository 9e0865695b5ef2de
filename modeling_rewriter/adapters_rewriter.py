"""Low-rank adapters (LoRA) that stay apart from the backbone's weights.

Because they stay apart, a style that is taught later can have a set of its own, and the earlier
styles never read it.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from ..core.lora import Adapter
from .stacks_rewriter import Function


def adapter_set(shapes: Mapping[str, tuple[int, int]], rank: int) -> nn.ModuleDict:
    return nn.ModuleDict({name: Adapter(*shape, rank) for name, shape in shapes.items()})


def adapted(linear: Function, adapters: Sequence[nn.Module]) -> Function:
    def apply(inputs: Tensor) -> Tensor:
        outputs = linear(inputs)
        for adapter in adapters:
            outputs = adapter(inputs, outputs)
        return outputs

    return apply


@torch.no_grad()
def merged(layers: Sequence[nn.Linear], adapters: Sequence[Adapter]) -> nn.Linear:
    """One frozen layer with the outputs of all these, and with the adapters in its weight."""
    weight = torch.cat([layer.weight for layer in layers])
    for adapter in adapters:
        weight.addmm_(adapter.up.to(weight.dtype), adapter.down.to(weight.dtype))
    biases: list[Tensor] = [layer.bias for layer in layers if layer.bias is not None]
    return frozen_linear(weight, torch.cat(biases) if biases else None)


def frozen_linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], len(weight), bias=False, device="meta")
    linear.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        linear.bias = nn.Parameter(bias, requires_grad=False)
    return linear
