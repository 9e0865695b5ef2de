"""Greedy decoding, with the input as a draft: one step confirms a run of copied tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from ..core.batching import pad
from .batches_rewriter import Batch, EncodedSentence, Hypothesis, Surprise
from .stacks_rewriter import Packing

# The most tokens of one sentence in a step.
STEP_TOKENS = 6
# How far ahead in the input a written token is looked for.
REACH = 8
# The past's length goes by the step alone, so that no result depends on its batch.
FIRST_LENGTH, LENGTH_PER_STEP = 10, 2


@dataclass
class Draft:
    source: EncodedSentence
    written: list[int]
    """From the start token on."""
    cursor: int = 0
    """The place in the input that the rewrite has reached."""
    log_probability: float = 0.0
    surprise: Surprise = field(default_factory=lambda: Surprise([], []))
    is_over: bool = False

    def inputs(self, length: int) -> list[int]:
        """The last token written, then those of the input that will probably be copied."""
        if self.is_over:
            return []
        source, inputs = self.source, self.written[-1:]
        room = min(STEP_TOKENS - 1, length - len(self.written))
        for place in range(self.cursor, min(self.cursor + room, len(source.ids) - 1)):
            if source.chances[place] > 0.5:
                break
            inputs.append(source.ids[place])
        return inputs

    def add(self, token: int, figures: Sequence[float], end: int) -> None:
        log_probability, surprisal, entropy = figures
        self.log_probability += log_probability
        self.surprise.surprisals.append(surprisal)
        self.surprise.entropies.append(entropy)
        self.is_over = token == end or len(self.written) >= self.source.limit
        self.written.append(token)
        if token in (ahead := self.source.ids[self.cursor : self.cursor + REACH]):
            self.cursor += ahead.index(token) + 1

    def found(self, end: int) -> list[Hypothesis]:
        *ids, last = self.written[1:]
        return [Hypothesis(ids, self.log_probability, self.surprise)] if last == end else []


def greedy_search(batch: Batch, sources: Sequence[EncodedSentence]) -> list[list[Hypothesis]]:
    """Each source's rewrite, unless it has no end. The draft saves steps and changes no choice."""
    device, past = batch.styles.device, batch.past
    active = drafts = [Draft(source, [batch.output.start]) for source in sources]
    past.length = FIRST_LENGTH
    while active:
        inputs = [draft.inputs(past.length) for draft in active]
        ids = pad([*inputs, [0] * STEP_TOKENS], -1)[:-1].to(device)
        starts = torch.tensor([[len(draft.written) - 1] for draft in active], device=device)
        packing = Packing(ids >= 0)
        places, *figures = batch.likeliest(ids, packing, starts, 1)
        tokens = batch.tokens.gather(1, packing.unpack(places[:, 0])).tolist()
        steps = packing.unpack(torch.cat(figures, 1)).tolist()
        for draft, *row in zip(active, inputs, tokens, steps, strict=True):
            for given, token, own in zip(*row, strict=False):
                if draft.is_over or given != draft.written[-1]:
                    break
                draft.add(token, own, batch.output.end)
        going = torch.tensor([not draft.is_over for draft in active], device=device)
        if batch.drop_finished(going):
            active = [draft for draft in active if not draft.is_over]
        past.length += LENGTH_PER_STEP
    return [draft.found(batch.output.end) for draft in drafts]
