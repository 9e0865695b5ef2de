"""Carrying a model's weights over to one with other styles, more words or another variant."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ..text.errors import InputError
from .per_style import PerStyle

RARE_WORDS = 100


@torch.no_grad()
def carry_over(
    old: Any, new: Any, style_axes: Mapping[str, int], num_words: tuple[int, int] | None = None
) -> None:
    """Fill `new` from the state of `old`, so that it starts out doing much the same.

    A style keeps its namesake's weights, and a new one gets the mean of the old ones. New words
    start as a rare word does, and new inputs to a layer start at zero. `num_words` holds
    the old and the new size of the vocabulary.
    """
    styles, state = old.config.styles, old.state_dict()
    origins = [[styles.index(s)] if s in styles else range(len(styles)) for s in new.config.styles]
    banks = "|".join(name for name, part in new.named_modules() if isinstance(part, PerStyle))
    unused = {re.sub(r"\.\d+\.", ".0.", name, count=1) for name in state}
    for name, target in new.state_dict().items():
        sources = [name]
        if banks and (bank := re.fullmatch(rf"({banks})\.(\d+)\.(.+)", name)):
            # Unrelated networks can't be averaged, so a new style copies the first.
            sources = [f"{bank[1]}.{index}.{bank[3]}" for index in (origins[int(bank[2])][0], 0)]
        tensor = next((state[source] for source in sources if source in state), None)
        if tensor is None:
            raise _fixed(name)
        unused.discard(re.sub(r"\.\d+\.", ".0.", name, count=1))
        if name in style_axes:
            tensor = _restyled(tensor, style_axes[name], origins)
        for axis, (have, want) in enumerate(zip(tensor.shape, target.shape, strict=True)):
            if have > want:
                raise _fixed(name)
            if have < want:
                is_words = (have, want) == num_words
                tensor = _grown(tensor, axis, want, like_rare_words=is_words)
        target.copy_(tensor)
    if unused:
        raise _fixed(min(unused))


def _restyled(tensor: Tensor, axis: int, origins: Sequence[Sequence[int]]) -> Tensor:
    slices = tensor.unbind(axis)
    return torch.stack([torch.stack([slices[i] for i in own]).mean(0) for own in origins], axis)


def _grown(tensor: Tensor, axis: int, size: int, like_rare_words: bool) -> Tensor:
    rows = tensor.movedim(axis, 0)
    filler = rows[-RARE_WORDS:].mean(0) if like_rare_words else torch.zeros_like(rows[0])
    return torch.cat([rows, filler.expand(size - len(rows), *filler.shape)]).movedim(0, axis)


def _fixed(name: str) -> InputError:
    return InputError(
        f"These settings would change the layer {name} of a trained model. Leave them out, or "
        "train a new model."
    )
