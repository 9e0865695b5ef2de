"""The check: what in a sentence has to change for each style."""

import torch
from torch import Tensor, nn

# One word in the wrong style is enough, and a mean over a long sentence would drown it.
STRONGEST_TOKEN_WEIGHT = 0.5


class ChangeHead(nn.Module):
    """The encoder isn't told the target, so one pass answers for every style."""

    def __init__(self, width: int, num_styles: int) -> None:
        super().__init__()
        self.tokens = nn.Linear(width, num_styles)
        self.sentence = nn.Linear(width, num_styles)

    def forward(self, encoded: Tensor, present: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From (batch, tokens, width), the log-odds that each sentence needs a change, (batch,
        styles), and that each token does, (batch, tokens, styles)."""
        if present is None:
            present = torch.ones_like(encoded[..., 0], dtype=torch.bool)
        encoded, present = encoded.float(), present.unsqueeze(2)
        encoded = encoded * encoded.square().mean(2, keepdim=True).add(1e-6).rsqrt()
        tokens = _row_by_row(self.tokens, encoded)
        strongest = tokens.masked_fill(~present, -torch.inf).amax(1)
        mean = (encoded * present).sum(1) / present.sum(1)
        return _row_by_row(self.sentence, mean) + STRONGEST_TOKEN_WEIGHT * strongest, tokens


def _row_by_row(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """A matrix product rounds differently from one batch size to the next. This doesn't."""
    return torch.stack([(inputs * row).sum(-1) for row in layer.weight], -1) + layer.bias
