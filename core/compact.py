"""Compact checkpoints: only what differs from a public backbone, in few bits.

Each tensor is stored as its difference from the backbone's tensor of that name, or from zero:
- not at all, if there is no difference;
- as `name:up` and `name:down` in float16, if the difference is their product (a merged adapter);
- as `name:int8` and `name:scale`, a scale for each row, if it is a large matrix;
- otherwise as `name` in float16.
"""

import hashlib
from collections.abc import Mapping

import torch
from torch import Tensor

WEIGHTS_NAME = "compact.safetensors"
LARGE = 2**16
MAX_RANK = 128


def fingerprint(state: Mapping[str, Tensor]) -> str:
    """SHA-256 over the tensors' names and float32 values."""
    digest = hashlib.sha256()
    for name in sorted(state):
        digest.update(name.encode())
        digest.update(state[name].detach().float().cpu().contiguous().numpy().data)
    return digest.hexdigest()


def _factorise(change: Tensor) -> tuple[Tensor, Tensor] | None:
    """Two thin matrices whose product is `change`, if there are any."""
    limit = min(MAX_RANK, min(change.shape) // 4)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        left, values, right = torch.svd_lowrank(change, q=limit + 1)
    rank = int((values > 1e-4 * values[0]).sum())
    if rank > limit:
        return None
    root = values[:rank].sqrt()
    return left[:, :rank] * root, (right[:, :rank] * root).T


def compress(state: Mapping[str, Tensor], base: Mapping[str, Tensor]) -> dict[str, Tensor]:
    stored = {}
    for name, tensor in state.items():
        change = tensor.detach().float().cpu()
        if name in base:
            change = change - base[name].cpu()
            if not change.any():
                continue
            if change.ndim == 2 and (factors := _factorise(change)):
                stored[f"{name}:up"], stored[f"{name}:down"] = (part.half() for part in factors)
                continue
        if change.ndim == 2 and change.numel() >= LARGE and change.shape[1] >= 32:
            scale = change.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            stored[f"{name}:int8"] = (change / scale).round().to(torch.int8)
            stored[f"{name}:scale"] = scale
        else:
            stored[name] = change.half()
    return {name: tensor.contiguous() for name, tensor in stored.items()}


def expand(stored: Mapping[str, Tensor], base: Mapping[str, Tensor]) -> dict[str, Tensor]:
    state = dict(base)
    for key, tensor in stored.items():
        name, _, part = key.partition(":")
        if part in ("down", "scale"):
            continue
        change = tensor.float()
        if part == "up":
            change = change @ stored[f"{name}:down"].float()
        elif part == "int8":
            change = change * stored[f"{name}:scale"]
        state[name] = base[name] + change if name in base else change
    return state
