"""The encoder, generator and language model of the back-inference auto-encoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..word_level.vocabulary import BOUNDARY, PAD
from .configuration_backinfer import BackInferConfig

State = tuple[Tensor, Tensor]


class SoftWords(NamedTuple):
    """Sentences that end in `BOUNDARY`, each position a mixture of words. Plain text has one."""

    ids: Tensor  # (batch, steps, candidates), the drawn word first
    weights: Tensor  # the same shape
    present: Tensor  # (batch, steps)

    @classmethod
    def of(cls, word_ids: Tensor) -> "SoftWords":
        """From (batch, words), padded and without an end."""
        ends = (word_ids != PAD).sum(1, keepdim=True)
        ids = functional.pad(word_ids, (0, 1), value=PAD).scatter(1, ends, BOUNDARY).unsqueeze(2)
        return cls(ids, torch.ones_like(ids, dtype=torch.float), ids[..., 0] != PAD)

    def rows(self, rows: Tensor) -> "SoftWords":
        return SoftWords(*(part[rows] for part in self))


class Content(NamedTuple):
    vector: Tensor  # (batch, hidden): c
    states: Tensor  # (batch, steps, hidden), which only attention reads
    present: Tensor  # (batch, steps)

    def rows(self, rows: Tensor) -> "Content":
        return Content(*(part[rows] for part in self))


class Words(nn.Linear):
    """A low-rank output layer, whose rows are the input embeddings too."""

    def embed(self, ids: Tensor, weights: Tensor) -> Tensor:
        rows = functional.embedding(ids, self.weight)
        # Output rows are short; a recurrent layer learns faster from inputs nearer unit size.
        return 4 * (rows * weights.unsqueeze(-1).to(rows.dtype)).sum(-2)

    def shifted(self, words: SoftWords) -> Tensor:
        """The input at each step: the word before, or `BOUNDARY`."""
        first = 4 * self.weight[BOUNDARY].expand(len(words.ids), 1, -1)
        return torch.cat([first, self.embed(words.ids[:, :-1], words.weights[:, :-1])], 1)

    def surprisals(self, features: Tensor, words: SoftWords) -> Tensor:
        """(batch, steps): the cross-entropy of each position's mixture; 0 for padding."""
        present = words.present
        log_probs = self(features[present]).float().log_softmax(1)
        losses = -(log_probs.gather(1, words.ids[present]) * words.weights[present]).sum(1)
        return losses.new_zeros(present.shape).masked_scatter(present, losses)


def _run(lstm: nn.LSTM, inputs: Tensor, state: State | None = None) -> tuple[Tensor, State]:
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

    def forward(self, vectors: Tensor, present: Tensor) -> Content:
        # Mirroring each row within its length is several times as fast as a packed sequence.
        rows = torch.arange(len(vectors), device=vectors.device)
        last = present.sum(1) - 1
        steps = torch.arange(present.shape[1], device=vectors.device)
        mirror = rows.unsqueeze(1), (last.unsqueeze(1) - steps) % len(steps)
        right = _run(self.rightwards, vectors)[0]
        left = _run(self.leftwards, vectors[mirror])[0][mirror]
        vector = self.dropout(torch.cat([right[rows, last], left[:, 0]], 1))
        return Content(vector, torch.cat([right, left], 2), present)


class Generator(nn.Module):
    """G of eq. 1, up to the output layer. It starts from c and y, and sees c at every step."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__()
        width, hidden = config.embedding_size, config.hidden_size
        self.feeds_style = config.generator == "input-feed"
        self.initial = nn.Linear(hidden + width, 2 * hidden)
        self.reminder = nn.Linear(hidden, 2 * width)
        self.lstm = nn.LSTM(width * (1 + self.feeds_style), hidden, batch_first=True)
        self.projection = nn.Linear(hidden, width)
        self.query = nn.Linear(hidden, hidden) if config.attention else None
        if config.attention:
            self.blend = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.GELU())
            self.shortcut = nn.Linear(hidden, width)

    def start(self, content: Content, style: Tensor) -> State:
        hidden, cell = self.initial(torch.cat([content.vector, style], 1)).unsqueeze(0).chunk(2, 2)
        return hidden.tanh(), cell.contiguous()

    def forward(
        self, inputs: Tensor, state: State, content: Content, style: Tensor
    ) -> tuple[Tensor, State]:
        """From (batch, steps, embedding) to features of the same shape, and the next state."""
        before, after = self.reminder(content.vector).unsqueeze(1).chunk(2, 2)
        inputs = inputs + before
        if self.feeds_style:
            inputs = torch.cat([inputs, style.unsqueeze(1).expand_as(inputs)], 2)
        hidden, state = (
            _run(self.lstm, inputs, state) if inputs.shape[1] > 1 else self._step(inputs, state)
        )
        if self.query is not None:
            attended = functional.scaled_dot_product_attention(
                self.query(hidden),
                content.states,
                content.states,
                content.present.unsqueeze(1),
                scale=0.2,
            )
            hidden = self.blend(torch.cat([hidden, attended], 2))
            after = after + self.shortcut(attended)
        return self.projection(hidden) + after, state

    def _step(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """The same layer for one step, without the fused kernel's cost of repacking weights."""
        hidden, cell = torch.lstm_cell(
            inputs[:, 0], (state[0][0], state[1][0]), *self.lstm.all_weights[0]
        )
        return hidden.unsqueeze(1), (hidden.unsqueeze(0), cell.unsqueeze(0))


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
        self.words = Words(config.embedding_size, len(config.words))
        self.lstm = nn.LSTM(config.embedding_size, config.language_model_size, batch_first=True)
        self.projection = nn.Linear(config.language_model_size, config.embedding_size)

    def features(self, words: SoftWords) -> Tensor:
        """(batch, steps, embedding): what predicts each position."""
        return self.projection(_run(self.lstm, self.words.shifted(words))[0])

    def forward(self, words: SoftWords) -> Tensor:
        """(batch, steps): the surprisal of each position."""
        return self.words.surprisals(self.features(words), words)
