"""What the models' losses share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.func import functional_call
from transformers.utils import ModelOutput


@dataclass
class LossOutput(ModelOutput):
    """The loss to minimise, and the figures to log by name."""

    loss: Tensor | None = None
    terms: dict[str, Tensor] | None = None


def frozen(module: nn.Module) -> Callable[[Any], Tensor]:
    """The module's function, with gradients for its input alone."""
    parameters = {name: value.detach() for name, value in module.named_parameters()}
    return lambda inputs: functional_call(module, parameters, (inputs,))
