"""The encoder, discriminator and language model of the back-inference auto-encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_backinfer import SLOTS, BackInferConfig
from .words_backinfer import SoftWords, Words

State = tuple[Tensor, Tensor]


class Content(NamedTuple):
    vector: Tensor  # (batch, width): c
    states: Tensor  # (batch, steps, width): the slots, or what attention reads
    present: Tensor  # (batch, steps)

    def rows(self, rows: Tensor) -> "Content":
        return Content(*(part[rows] for part in self))


def run_lstm(lstm: nn.LSTM, inputs: Tensor, state: State | None = None) -> tuple[Tensor, State]:
    # Not every CPU has an LSTM kernel for autocast's precision.
    dtype = next(lstm.parameters()).dtype
    with torch.autocast(inputs.device.type, enabled=False):
        return lstm(inputs.to(dtype), state and (state[0].to(dtype), state[1].to(dtype)))


class Encoder(nn.Module):
    """E of eq. 1: an LSTM in each direction, whose last states together are the content."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__()
        sizes = config.embedding_size, config.hidden_size // 2
        self.rightwards = nn.LSTM(*sizes, batch_first=True)
        self.leftwards = nn.LSTM(*sizes, batch_first=True)
        self.dropout = nn.Dropout(config.dropout)
        self.input_dropout = nn.Dropout(config.layer_dropout)

    def forward(self, vectors: Tensor, present: Tensor) -> Content:
        vectors = self.input_dropout(vectors)
        # Mirroring each row within its length is several times as fast as a packed sequence.
        rows = torch.arange(len(vectors), device=vectors.device)
        last = present.sum(1) - 1
        steps = torch.arange(present.shape[1], device=vectors.device)
        mirror = rows.unsqueeze(1), (last.unsqueeze(1) - steps) % len(steps)
        right = run_lstm(self.rightwards, vectors)[0]
        left = run_lstm(self.leftwards, vectors[mirror])[0][mirror]
        vector = self.dropout(torch.cat([right[rows, last], left[:, 0]], 1))
        return Content(vector, torch.cat([right, left], 2), present)


class SlotEncoder(Encoder):
    """E with a few values for each word. Noise bounds what they can hold, so that it pays to leave
    to y whatever y can tell."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__(config)
        self.slots = nn.Linear(config.hidden_size, config.slot_size)
        self.noise = config.slot_noise

    def forward(self, vectors: Tensor, present: Tensor) -> Content:
        slots = self.slots(super().forward(vectors, present).states)
        slots = functional.rms_norm(slots, slots.shape[2:])
        if self.training:
            slots = slots + self.noise * torch.randn_like(slots)
        slots = self.dropout(slots) * present.unsqueeze(2)
        vector = functional.pad(slots, (0, 0, 0, SLOTS - slots.shape[1])).flatten(1)
        return Content(vector, slots, present)


class Verdict(nn.Linear):
    """The discriminator's output. It starts at zero, which is chance."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class Discriminator(nn.Sequential):
    """D of eq. 8: (batch, 1) log-odds that a content vector is of a reconstructed sample."""

    def __init__(self, size: int) -> None:
        super().__init__(nn.Linear(size, size // 2), nn.LeakyReLU())
        self.verdict = Verdict(size // 2, 1)


class LanguageModel(nn.Module):
    """P_LM of eq. 2 to 4, for one style."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__()
        self.words = Words(config)
        self.lstm = nn.LSTM(config.embedding_size, config.language_model_size, batch_first=True)
        self.projection = nn.Linear(config.language_model_size, config.embedding_size)

    def features(self, words: SoftWords) -> Tensor:
        """(batch, steps, embedding): what predicts each position."""
        return self.projection(run_lstm(self.lstm, self.words.shifted(words))[0])

    def forward(self, words: SoftWords) -> Tensor:
        """(batch, steps): the surprisal of each position."""
        return self.words.surprisals(self.features(words), words)
