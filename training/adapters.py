"""Low-rank adapters (LoRA). They exist only while training: a saved model has them merged in."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class LowRankLinear(nn.Module):
    """A linear layer whose weight is `weight + up @ down`."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        down = linear.weight.new_empty(rank, linear.in_features)
        self.down = nn.Parameter(nn.init.normal_(down, std=linear.in_features**-0.5))
        self.up = nn.Parameter(linear.weight.new_zeros(linear.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        change = functional.linear(functional.linear(inputs, self.down), self.up)
        return functional.linear(inputs, self.weight, self.bias) + change


def add_adapters(module: nn.Module, rank: int) -> list[nn.Parameter]:
    """Adapt every linear layer below `module`, and return the new parameters."""
    parameters = []
    for name, child in list(module.named_modules()):
        if isinstance(child, nn.Linear):
            adapter = LowRankLinear(child, rank)
            module.set_submodule(name, adapter)
            parameters += [adapter.down, adapter.up]
    return parameters


@torch.no_grad()
def merged_state_dict(model: nn.Module) -> dict[str, Tensor]:
    """The state of the same model without adapters."""
    state = model.state_dict()
    for name, child in model.named_modules():
        if isinstance(child, LowRankLinear):
            change = state.pop(f"{name}.up") @ state.pop(f"{name}.down")
            state[f"{name}.weight"] = child.weight + change
    return state
