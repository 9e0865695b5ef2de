"""Putting adapters into an RLM's encoder while it trains. A saved model has them merged in."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.lora import Adapter


class _Adapted(nn.Module):
    """Takes a linear layer's place, and keeps the names of its weights."""

    def __init__(self, linear: nn.Linear, adapter: Adapter) -> None:
        super().__init__()
        self.weight, self.bias, self.adapter = linear.weight, linear.bias, adapter

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs = self.adapter(rows, functional.linear(rows, self.weight, self.bias))
        return outputs.unflatten(0, inputs.shape[:-1])


def add_adapters(module: nn.Module, rank: int) -> list[nn.Parameter]:
    """Adapt every linear layer below `module`, and return the new parameters."""
    parameters = []
    for name, child in list(module.named_modules()):
        if isinstance(child, nn.Linear):
            adapter = Adapter(child.in_features, child.out_features, rank).to(child.weight)
            module.set_submodule(name, _Adapted(child, adapter))
            parameters += [adapter.down, adapter.up]
    return parameters


@torch.no_grad()
def merged_state_dict(model: nn.Module) -> dict[str, Tensor]:
    """The state of the same model without adapters."""
    state = model.state_dict()
    for name, child in model.named_modules():
        if isinstance(child, _Adapted):
            change = state.pop(f"{name}.adapter.up") @ state.pop(f"{name}.adapter.down")
            state[f"{name}.weight"] = child.weight + change
    return state
