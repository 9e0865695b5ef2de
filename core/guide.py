"""The guide: a small style classifier, and each word's statistics in the training corpus."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batching import pad
from .stages import Example, Stage, StageOutput, balanced
from .vocabulary import PAD, UNKNOWN

# Every word is taken to have been seen this often more, spread evenly over the styles, so that a
# word seen once or twice doesn't count as stylistic.
PSEUDO_COUNT = 4.0
WORD_DROPOUT = 0.1


class Guide(nn.Module):
    """A Text-CNN over word ids. It steers decoding, so it never serves as a judge of results."""

    log_frequency: Tensor  # (words, styles): log P(word | style)

    def __init__(self, num_words: int, num_styles: int, width: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(num_words, width, padding_idx=PAD)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, size, padding=size // 2) for size in (1, 3, 5)
        )
        self.dropout = nn.Dropout(0.3)
        self.classifier = nn.Linear(3 * width, num_styles)
        self.register_buffer("log_frequency", torch.zeros(num_words, num_styles))

    def count_words(self, examples: Sequence[Example]) -> None:
        num_words, num_styles = self.log_frequency.shape
        cells = [word * num_styles + example.style for example in examples for word in example.ids]
        counts = torch.bincount(torch.tensor(cells), minlength=num_words * num_styles)
        counts = counts.view(num_words, num_styles).float()
        totals = counts.sum(0)
        self.log_frequency.copy_((counts / totals + PSEUDO_COUNT / totals.sum()).log())

    def leanings(self) -> Tensor:
        """(styles, words): the log-odds by which each word speaks against each target style."""
        table = self.log_frequency.float().T
        others = ~torch.eye(len(table), dtype=torch.bool, device=table.device)
        result = torch.stack([table[mask].amax(0) for mask in others]) - table
        result[:, UNKNOWN] = 0
        return result

    def logits(self, word_ids: Tensor) -> Tensor:
        present = (word_ids != PAD).unsqueeze(1)
        vectors = self.embeddings(word_ids).transpose(1, 2) * present
        features = [(layer(vectors).relu() * present).amax(2) for layer in self.convolutions]
        return self.classifier(self.dropout(torch.cat(features, 1)))

    def log_odds(self, word_ids: Tensor) -> Tensor:
        """(batch, styles): each style's log-odds against all the others."""
        logits = self.logits(word_ids).float()
        own = torch.eye(logits.shape[1], dtype=torch.bool, device=logits.device)
        return logits - logits.unsqueeze(1).masked_fill(own, -torch.inf).logsumexp(2)

    def forward(self, word_ids: Tensor, labels: Tensor, class_weights: Tensor | None = None) -> StageOutput:
        if self.training:
            hidden = torch.rand_like(word_ids, dtype=torch.float) < WORD_DROPOUT
            word_ids = word_ids.masked_fill(hidden & (word_ids != PAD), UNKNOWN)
        logits = self.logits(word_ids).float()
        loss = functional.cross_entropy(logits, labels, weight=class_weights)
        accuracy = (logits.argmax(1) == labels).float().mean()
        return StageOutput(loss=loss, terms={"loss": loss.detach(), "accuracy": accuracy})


def guide_stage(guide: Guide, examples: Sequence[Example], epochs: float, min_steps: int) -> Stage:
    """Every style counts alike, however few sentences it has."""
    class_weights = 1 / torch.bincount(torch.tensor([example.style for example in balanced(examples)]))

    def collate(batch: Sequence[Example], rng: random.Random) -> dict[str, Tensor]:
        return {
            "word_ids": pad([example.ids for example in batch]),
            "labels": torch.tensor([example.style for example in batch]),
            "class_weights": class_weights,
        }

    return Stage(
        name="guide",
        module=guide,
        collate=collate,
        parameter_groups=[{"params": list(guide.parameters()), "lr": 3e-3}],
        batch_size=128,
        epochs=epochs,
        min_steps=min_steps,
        time_share=0.1,
    )
