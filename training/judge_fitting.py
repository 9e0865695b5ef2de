"""Fitting a rewriter's judge to labelled rewrites."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ..modeling_rewriter.evidence_rewriter import Evidence, Features
from ..modeling_rewriter.judge_rewriter import Weights

# A bias may move this many times as far from its start as another weight.
BIAS_FREEDOM = 4.0


class Sample(NamedTuple):
    evidence: Evidence
    harmless: bool
    usable: bool
    weight: float = 1.0


@torch.inference_mode(False)
@torch.enable_grad()
def fit_judge(
    samples: Sequence[Sample], start: Weights, spread: float
) -> dict[str, dict[str, float]]:
    """The likeliest weights, given that each is within about `spread` of its value in `start`.

    A label says whether a whole rewrite did harm. The fit works out which edit is to blame.
    """
    wholes = [sample.evidence.whole for sample in samples]
    edits = [features for sample in samples for features in sample.evidence.edits]
    parts = {
        name: _Part(rows, start.get(name, {}), spread)
        for name, rows in [("edit", edits), ("whole", wholes), ("complete", wholes)]
    }
    owners = torch.tensor([i for i, s in enumerate(samples) for _ in s.evidence.edits]).long()
    harmless, usable, weights = (
        torch.tensor([sample[field] for sample in samples]) for field in (1, 2, 3)
    )
    optimizer = torch.optim.LBFGS(
        [part.shift for part in parts.values()], max_iter=200, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimizer.zero_grad()
        no_harm = logsigmoid(parts["whole"].logits())
        no_harm = no_harm.index_add(0, owners, logsigmoid(parts["edit"].logits()))
        harm = torch.log(-torch.expm1(no_harm.clamp(max=-1e-9)))
        complete = parts["complete"].logits()
        likelihood = no_harm + logsigmoid(torch.where(usable, complete, -complete))
        total = -(weights * torch.where(harmless, likelihood, harm)).sum()
        total = total + sum(part.shift.square().sum() / 2 for part in parts.values())
        total.backward()
        return total

    optimizer.step(loss)
    return {name: part.weights() for name, part in parts.items()}


class _Part:
    """One logistic function. `shift` is its distance from its start, in units of the spread."""

    def __init__(self, rows: Sequence[Features], known: Mapping[str, float], spread: float) -> None:
        self.names = sorted({name for row in rows for name in row}.union(known))
        table = [[float(row.get(name, 0)) for name in self.names] for row in rows]
        self.table = torch.tensor(table, dtype=torch.float64).view(len(rows), len(self.names))
        self.start = self.table.new_tensor([known.get(name, 0) for name in self.names])
        freedom = [BIAS_FREEDOM if name == "bias" else 1 for name in self.names]
        self.spread = spread * self.table.new_tensor(freedom)
        self.shift = torch.zeros_like(self.start, requires_grad=True)

    def logits(self) -> Tensor:
        return self.table @ (self.start + self.spread * self.shift)

    def weights(self) -> dict[str, float]:
        values = (self.start + self.spread * self.shift).tolist()
        return {name: round(value, 3) for name, value in zip(self.names, values, strict=True)}
