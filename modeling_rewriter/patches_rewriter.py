"""What a style has learnt from corrections: a few more neurons on top of a frozen network.

A neuron is silent unless the network's state is like those at which it was taught, so everything
else is computed as before. training/recipes/rewriter_corrections.py fits them.
"""

import base64
from typing import NamedTuple

import torch
from safetensors.torch import load, save
from torch import Tensor
from torch.nn import functional


class Neurons(NamedTuple):
    keys: Tensor
    """(neurons, width), in int8."""
    ranges: Tensor
    """(neurons, 2): the scores at which each begins to fire, and at which it fires in full."""
    amounts: Tensor
    """What each adds when it fires in full."""
    tokens: Tensor
    """For the decoder's neurons, the token to whose logit each adds."""

    def outputs(self, states: Tensor) -> Tensor:
        """(states, neurons). In float64, so that none depends on the other states."""
        scores = functional.normalize(states.detach().cpu().double()) @ self.keys.double().T
        low, high = self.ranges.T
        return ((scores - low) / (high - low)).clamp(0, 1).float() * self.amounts


def mean_state(encoded: Tensor) -> Tensor:
    return functional.normalize(encoded.float().mean(0), dim=0)


def edit_state(old: Tensor, new: Tensor) -> Tensor:
    """A sentence, and the direction in which a rewrite moves it."""
    start = mean_state(old)
    return torch.cat([start, functional.normalize(mean_state(new) - start, dim=0)])


class Patch:
    """One style's neurons, by kind.

    | Kind | Reads | Adds to |
    |---|---|---|
    | tokens | An encoded token | The check of that token |
    | triggers | An encoded token | The check of its sentence |
    | sentences | `mean_state` | The check of the sentence |
    | choices | The decoder's state | The logit of one token |
    | approvals | `edit_state` | The least confidence that the judge gives |
    """

    def __init__(self, target: int, stored: str = "") -> None:
        self.target = target
        tensors = load(base64.b64decode(stored)) if stored else {}
        self.neurons = {
            kind: Neurons(*(tensors[f"{kind}.{part}"] for part in Neurons._fields))
            for kind in sorted({name.partition(".")[0] for name in tensors})
        }

    def __len__(self) -> int:
        return sum(len(neurons.keys) for neurons in self.neurons.values())

    def add(self, kind: str, new: Neurons) -> None:
        if kind in self.neurons:
            new = Neurons(*map(torch.cat, zip(self.neurons[kind], new, strict=True)))
        # In the order of their teaching, the tokens could spell out a part of a correction.
        order = new.tokens.argsort(stable=True)
        self.neurons[kind] = Neurons(*(part[order] for part in new))

    def stored(self) -> str:
        """As text, for the config. There, a compact checkpoint or a narrow dtype can't round it."""
        tensors = {
            f"{kind}.{part}": tensor
            for kind, neurons in self.neurons.items()
            for part, tensor in neurons._asdict().items()
        }
        return base64.b64encode(save(tensors)).decode()

    @property
    def vocabulary(self) -> frozenset[int]:
        """The tokens that the corrections taught the decoder to write."""
        own = self.neurons.get("choices")
        return frozenset(own.tokens[own.amounts > 0].tolist() if own else ())

    def checked(
        self, encoded: Tensor, log_odds: list[float], token_log_odds: Tensor
    ) -> tuple[list[float], Tensor]:
        """The check's verdicts on one sentence and on its tokens, corrected."""
        log_odds, token_log_odds = list(log_odds), token_log_odds.clone()
        token_log_odds[:, self.target] += self._added("tokens", encoded)
        log_odds[self.target] += float(self._added("triggers", encoded).max())
        log_odds[self.target] += float(self._added("sentences", mean_state(encoded)[None]))
        return log_odds, token_log_odds

    def steer(self, logits: Tensor, states: Tensor, choices: Tensor, owners: Tensor) -> None:
        """Correct `logits` in place. Each row is over the tokens of its owner in `choices`."""
        if own := self.neurons.get("choices"):
            outputs = own.outputs(states).to(logits.device)
            rows, firing = outputs.nonzero().T
            is_meant = choices[owners[rows]] == own.tokens.to(logits.device)[firing, None]
            logits.index_add_(0, rows, is_meant * outputs[rows, firing, None])

    def approval(self, old: Tensor, new: Tensor) -> float:
        """From 0 to 1: how nearly this rewrite of this sentence is one that a user gave."""
        return min(1.0, float(self._added("approvals", edit_state(old, new)[None])))

    def _added(self, kind: str, states: Tensor) -> Tensor:
        own = self.neurons.get(kind)
        return own.outputs(states).sum(1) if own else torch.zeros(len(states))
