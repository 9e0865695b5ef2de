"""Using a module in a loss that mustn't train it."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch.func import functional_call


def frozen(module: nn.Module) -> Callable[[Any], Tensor]:
    """The module's function, with gradients for its input alone."""
    parameters = {name: value.detach() for name, value in module.named_parameters()}
    return lambda inputs: functional_call(module, parameters, (inputs,))
