"""The parts of the Replacing Language Model that sit on top of its encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class ContentProjection(nn.Module):
    """The fully connected layer from h to c, held as a difference from the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        return hidden + self.change(hidden)


class StyleFusion(nn.Module):
    """Figure 2(b): single-head attention over [c; s], added back to c and normalised."""

    def __init__(self, width: int, attention_size: int, feedforward_size: int) -> None:
        super().__init__()
        self.query = nn.Linear(2 * width, attention_size)
        self.key_value = nn.Linear(2 * width, 2 * attention_size)
        self.output = nn.Linear(attention_size, width)
        self.norm = nn.LayerNorm(width)
        self.feedforward = None
        if feedforward_size:
            self.feedforward = nn.Sequential(
                nn.Linear(2 * width, feedforward_size),
                nn.GELU(),
                nn.Linear(feedforward_size, width),
            )

    def forward(self, content: Tensor, style: Tensor, present: Tensor, slots: Tensor) -> Tensor:
        """(batch, tokens, width) and (batch, width) to (slots, width): only masks need a result."""
        joined = torch.cat([content, style.unsqueeze(1).expand_as(content)], 2)
        rows = slots.nonzero()[:, 0]
        keys, values = self.key_value(joined)[rows].chunk(2, 2)
        queries = self.query(joined[slots]).unsqueeze(1)
        attended = functional.scaled_dot_product_attention(
            queries, keys, values, attn_mask=present[rows].unsqueeze(1)
        )
        fused = content[slots] + self.output(attended.squeeze(1))
        if self.feedforward is not None:
            fused = fused + self.feedforward(torch.cat([fused, style[rows]], 1))
        return self.norm(fused)


class PredictionHead(nn.Module):
    """H_pred: a masked language model's head, over whole words. `[PAD]` means "no word"."""

    def __init__(self, width: int, num_words: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, width)
        self.norm = nn.LayerNorm(width)
        self.decoder = nn.Linear(width, num_words)

    def forward(self, vectors: Tensor) -> Tensor:
        return self.decoder(self.norm(functional.gelu(self.dense(vectors))))


class InsertionHead(nn.Module):
    """H_insert: the log-odds that another word follows the one just written into a slot."""

    def __init__(self, width: int, size: int = 128) -> None:
        super().__init__()
        self.slot = nn.Linear(width, size)
        self.word = nn.Linear(width, size)
        self.output = nn.Linear(size, 1)

    def forward(self, fused: Tensor, word_vectors: Tensor) -> Tensor:
        word_vectors = functional.layer_norm(word_vectors, word_vectors.shape[-1:])
        return self.output(functional.gelu(self.slot(fused) + self.word(word_vectors))).squeeze(-1)
