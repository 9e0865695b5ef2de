"""A small left-to-right language model of each style, with which `search` compares rewrites.

The masked model says what fits a slot, but not whether the sentence around it is worth keeping.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.stages import StageOutput
from ..core.vocabulary import BOUNDARY, PAD


class FluencyModel(nn.Module):
    def __init__(self, num_words: int, num_styles: int, width: int) -> None:
        super().__init__()
        self.decoder = nn.Linear(width, num_words)  # its rows are the input embeddings too
        self.styles = nn.Embedding(num_styles, width)
        self.lstm = nn.LSTM(width, 2 * width, batch_first=True)
        self.projection = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(0.1)

    def surprisals(self, word_ids: Tensor, style_ids: Tensor) -> Tensor:
        """(batch, words + 1): -log P of each word and of the sentence's end; 0 for padding."""
        inputs = functional.pad(word_ids, (1, 0), value=BOUNDARY)
        targets = functional.pad(word_ids, (0, 1), value=PAD)
        targets = targets.scatter(1, (word_ids != PAD).sum(1, keepdim=True), BOUNDARY)
        # Output rows are short; the recurrent layer learns faster from inputs nearer unit size.
        vectors = 4 * functional.embedding(inputs, self.decoder.weight)
        # Not every CPU has an LSTM kernel for autocast's precision.
        with torch.autocast(word_ids.device.type, enabled=False):
            hidden, _ = self.lstm(self.dropout(vectors + self.styles(style_ids).unsqueeze(1)))
        present = targets != PAD
        logits = self.decoder(self.projection(self.dropout(hidden[present]))).float()
        losses = functional.cross_entropy(logits, targets[present], reduction="none")
        return torch.zeros_like(targets, dtype=losses.dtype).masked_scatter(present, losses)

    def forward(self, word_ids: Tensor, style_ids: Tensor) -> StageOutput:
        count = (word_ids != PAD).sum() + len(word_ids)
        loss = self.surprisals(word_ids, style_ids).sum() / count
        return StageOutput(loss=loss, terms={"loss": loss.detach()})
