"""Fitting one neuron of a patch: it fires at some states, and is silent at the others."""

import torch
from torch import Tensor
from torch.nn import functional

from ...modeling_rewriter.patches_rewriter import Neurons

# Added to the states' variance in every direction, as a share of its mean.
SHRINKAGE = 1.0
HARDEST, RIDGE = 24, 0.1
LEAST_GAP = 1e-3

Reach = tuple[float, float]
"""Where a neuron begins to fire and where it fires in full, on a scale from the most alike of the
states that it spares, at 0, to those that it was taught, at 1."""


class StateSpace:
    """The states that one kind of neuron may meet, as rows."""

    def __init__(self, states: Tensor) -> None:
        self.states = functional.normalize(states.float().cpu())
        self.mean = self.states.mean(0)
        covariance = self.states.T.cov()
        added = SHRINKAGE * covariance.diagonal().mean() * torch.eye(len(covariance))
        self.precision = torch.linalg.inv(covariance + added)

    def neuron(
        self, rows: list[int], spared: Tensor, reach: Reach, amount: float, token: int = -1
    ) -> Neurons | None:
        """One that fires at `rows`, and nowhere in the mask `spared`. None if they are alike."""
        spared = spared.clone()
        spared[rows] = False
        for direction in (self._discriminant(rows, spared), self.states[rows].mean(0)):
            key = (127 * direction / direction.abs().max()).round()
            scores = (self.states @ key).double()
            nearest, taught = scores[spared].max(), scores[rows].median()
            if taught - nearest > LEAST_GAP * key.norm():
                limits = nearest + (taught - nearest) * scores.new_tensor([reach])
                amounts, tokens = torch.tensor([float(amount)]), torch.tensor([token])
                return Neurons(key[None].to(torch.int8), limits, amounts, tokens)
        return None

    def _discriminant(self, rows: list[int], spared: Tensor) -> Tensor:
        """Ridge regression in whitened space: 1 at `rows`, 0 at the most alike of the spared."""
        first = self.precision @ (self.states[rows].mean(0) - self.mean)
        scores = (self.states @ first).masked_fill(~spared, -torch.inf)
        hardest = scores.topk(min(HARDEST, int(spared.sum()))).indices.tolist()
        points = self.states[rows + hardest] - self.mean
        whitened = points @ self.precision
        kernel = whitened @ points.T
        kernel += RIDGE * kernel.diagonal().mean() * torch.eye(len(kernel))
        wanted = (torch.arange(len(kernel)) < len(rows)).float()
        return torch.linalg.solve(kernel, wanted) @ whitened
