"""Linear layers in 8-bit integers, for inference on x86 CPUs.

Each row of the input has a scale of its own and the sums are exact, so a sentence's result doesn't
depend on its batch.
"""

import copy
import functools

import torch
from torch import Tensor, nn

# Narrower layers gain nothing.
LEAST_WIDTH = 256
# Without VNNI instructions, two products of full 8-bit weights could overflow their 16-bit sum.
WEIGHT_LEVELS = 63
INPUT_LEVELS, INPUT_ZERO = 127, 128
# Without VNNI, a 1 × 1 convolution gives the same sums as a product, on few rows in half the time.
# A saved model's code also runs on releases of torch that can't list the CPU's instructions.
_CAPABILITIES: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
CONVOLVES = not (_CAPABILITIES.get("avx_vnni") or _CAPABILITIES.get("avx512_f"))
_POINTWISE = [1, 1], [0, 0], [1, 1], 1
_UNSCALED: tuple = 1.0, 0, torch.float32, "none", [], ""


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, keep_weights: bool = True) -> None:
        super().__init__()
        if keep_weights:  # some of Transformers' layers look at them
            self.weight, self.bias = linear.weight, linear.bias
        weight = linear.weight.detach()
        self.scales = _largest(weight)[:, 0] / WEIGHT_LEVELS
        self.offsets = torch.zeros(()) if linear.bias is None else linear.bias.detach()
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        # A few rows at a time stay in the cache, and take no fresh memory.
        levels = torch.empty_like(weight, dtype=torch.int8)
        for rows in (slice(start, start + 64) for start in range(0, len(weight), 64)):
            levels[rows] = (weight[rows] / self.scales[rows, None]).round_().to(torch.int16)
        if CONVOLVES:
            given = self.scales, 1.0, INPUT_ZERO, *_POINTWISE, [1, weight.shape[1], 1, 16]
            self.levels = torch.ops.onednn.qconv_prepack(levels[..., None, None], *given)
        else:
            self.levels = torch.ops.onednn.qlinear_prepack(levels, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.detach().reshape(-1, inputs.shape[-1])
        steps = _largest(rows).div_(INPUT_LEVELS)
        # oneDNN compiles and keeps a kernel for each number of rows, so few numbers are used.
        count = len(rows)
        grain = 1 if count == 1 else max(4, 2 ** (count.bit_length() - 4))
        levels = torch.empty(-(-count // grain) * grain, rows.shape[1], dtype=torch.uint8)
        # The conversion rounds down, hence the half. By way of int16 it is vectorised.
        levels[:count] = (rows / steps).add_(INPUT_ZERO + 0.5).to(torch.int16)
        sums = self._sums(levels)[:count]
        sums = torch.addcmul(self.offsets, sums, steps, out=sums)
        return sums.view(*inputs.shape[:-1], len(self.scales))

    def _sums(self, levels: Tensor) -> Tensor:
        given = 1.0, INPUT_ZERO, self.levels, self.scales, self.zeros, None
        if not CONVOLVES:
            return torch.ops.onednn.qlinear_pointwise(levels, *given, *_UNSCALED)
        image = levels[None, None].permute(0, 3, 1, 2)
        return torch.ops.onednn.qconv_pointwise(image, *given, *_POINTWISE, *_UNSCALED)[0, :, 0].T


def _largest(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)


@functools.cache
def int8_works() -> bool:
    """Whether this CPU has fast kernels, and they get the sums right at their extremes."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    linear = nn.utils.skip_init(nn.Linear, LEAST_WIDTH, 16, bias=False).requires_grad_(False)
    linear.weight.fill_(1)
    try:
        sums = Int8Linear(linear)(torch.ones(2, LEAST_WIDTH))
    except (AttributeError, RuntimeError):
        return False
    return torch.allclose(sums, torch.tensor(float(LEAST_WIDTH)))


def with_int8_layers(module: nn.Module, keep_weights: bool = True) -> nn.Module:
    """A copy that shares the module's weights. Layers that wouldn't gain stay as they are."""
    if type(module) is nn.Linear:
        is_plain = module.weight.device.type == "cpu" and module.weight.dtype == torch.float32
        gains = is_plain and module.in_features >= LEAST_WIDTH and int8_works()
        return Int8Linear(module, keep_weights) if gains else module
    twin = copy.copy(module)
    twin._modules = {name: with_int8_layers(child) for name, child in module.named_children()}
    return twin
