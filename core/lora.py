"""The low-rank adapter of Hu et al. (2021), "LoRA"."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Adapter(nn.Module):
    """Adds `up @ down` to a weight."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """A linear layer's (rows, outputs) for these (rows, inputs), with the change added."""
        down, up = self.down.to(inputs.dtype), self.up.to(inputs.dtype)
        return torch.addmm(outputs, functional.linear(inputs, down), up.T)
