"""G of eq. 1, up to the output layer, for each way in which the content can reach it."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_backinfer import BackInferConfig
from .layers_backinfer import Content, State, run_lstm


class Generator(nn.Module):
    def __init__(self, config: BackInferConfig, input_size: int, state_size: int) -> None:
        super().__init__()
        self.feeds_style = config.generator == "input-feed"
        input_size += config.style_size * self.feeds_style
        self.lstm = nn.LSTM(input_size, state_size, batch_first=True)
        self.projection = nn.Linear(state_size, config.embedding_size)
        self.dropout = nn.Dropout(config.layer_dropout)

    def start(self, content: Content, style: Tensor) -> State:
        raise NotImplementedError

    def forward(
        self, inputs: Tensor, state: State, content: Content, style: Tensor, step: int = 0
    ) -> tuple[Tensor, State]:
        """From (batch, steps, embedding), which begin at `step`, to features of the same shape,
        and the next state."""
        hidden, state = self._advance(inputs, state, style)
        return self.projection(hidden), state

    def _advance(self, inputs: Tensor, state: State, style: Tensor) -> tuple[Tensor, State]:
        inputs = self.dropout(inputs)
        if self.feeds_style:
            inputs = torch.cat([inputs, style.unsqueeze(1).expand(-1, inputs.shape[1], -1)], 2)
        if inputs.shape[1] > 1:
            hidden, state = run_lstm(self.lstm, inputs, state)
            return self.dropout(hidden), state
        # The same layer for one step, without the fused kernel's cost of repacking weights.
        hidden, cell = torch.lstm_cell(
            inputs[:, 0], (state[0][0], state[1][0]), *self.lstm.all_weights[0]
        )
        return self.dropout(hidden).unsqueeze(1), (hidden.unsqueeze(0), cell.unsqueeze(0))


class FirstStateGenerator(Generator):
    """The paper's: y and c side by side are its first state, and it never sees c again."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__(config, config.embedding_size, config.label_size + config.hidden_size)

    def start(self, content: Content, style: Tensor) -> State:
        first = torch.cat([style, content.vector], 1).unsqueeze(0)
        return first, first


class EveryStepGenerator(Generator):
    """It starts from c and y, and sees c at every step."""

    def __init__(self, config: BackInferConfig) -> None:
        width, hidden = config.embedding_size, config.hidden_size
        super().__init__(config, width, hidden)
        self.initial = nn.Linear(hidden + width, 2 * hidden)
        self.reminder = nn.Linear(hidden, 2 * width)
        self.query = nn.Linear(hidden, hidden) if config.attention else None
        if config.attention:
            self.blend = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.GELU())
            self.shortcut = nn.Linear(hidden, width)

    def start(self, content: Content, style: Tensor) -> State:
        return _as_state(self.initial(torch.cat([content.vector, style], 1)))

    def forward(
        self, inputs: Tensor, state: State, content: Content, style: Tensor, step: int = 0
    ) -> tuple[Tensor, State]:
        before, after = self.reminder(content.vector).unsqueeze(1).chunk(2, 2)
        hidden, state = self._advance(inputs + before, state, style)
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


class SlotGenerator(Generator):
    """It starts from y, and step t reads slot t of c."""

    def __init__(self, config: BackInferConfig) -> None:
        super().__init__(config, config.slot_size + config.embedding_size, config.hidden_size)
        self.initial = nn.Linear(config.style_size, 2 * config.hidden_size)

    def start(self, content: Content, style: Tensor) -> State:
        return _as_state(self.initial(style))

    def forward(
        self, inputs: Tensor, state: State, content: Content, style: Tensor, step: int = 0
    ) -> tuple[Tensor, State]:
        slots = content.states[:, step : step + inputs.shape[1]]
        slots = functional.pad(slots, (0, 0, 0, inputs.shape[1] - slots.shape[1]))
        return super().forward(torch.cat([slots, inputs], 2), state, content, style)


def _as_state(values: Tensor) -> State:
    hidden, cell = values.unsqueeze(0).chunk(2, 2)
    return hidden.tanh(), cell.contiguous()


BY_CONTENT = {
    "first-state": FirstStateGenerator,
    "every-step": EveryStepGenerator,
    "slots": SlotGenerator,
}
