"""What the backbone's embeddings say about words that the corpus has seldom or never.

Words of one style lie together there, so a few hundred sentences tell the style of thousands.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ...modeling_rlm.backbones_rlm import mean_rows
from ...modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ...word_level.vocabulary import Vocabulary
from .word_level_examples import WordExample, word_counts

PENALTY = 0.3
# The cosine from which one word may be read as another.
LEAST_LIKENESS = 0.3
MOST_BACKBONE_WORDS = 50_000


class Lexicon:
    """A logistic regression from a word's embedding to the styles that use it."""

    def __init__(self, model: RLMForStyleTransfer, examples: Sequence[WordExample]) -> None:
        self.model, self.prompts = model, model.prompt_encoder()
        self.table = model.encoder.get_input_embeddings().weight.detach().float().cpu()
        self.centre = self._rows(model.config.words).mean(0)
        self.vectors = self._features(model.config.words)
        self.weights = _fit(self.vectors, word_counts(model.guide, examples))

    def _rows(self, words: Sequence[str]) -> Tensor:
        return mean_rows(self.table, map(self.prompts.pieces, words))

    def _features(self, words: Sequence[str]) -> Tensor:
        """A word's direction and, where that may be the style, its case."""
        vectors = functional.normalize(self._rows(words) - self.centre)
        if self.model.config.lowercase:
            return vectors
        cases = torch.tensor([[word.islower(), word.istitle(), word.isupper()] for word in words])
        return functional.normalize(torch.cat([vectors, cases], 1))

    def prior(self) -> Tensor:
        """(words, styles): the share of each word's uses that each style is expected to have."""
        return (self.vectors @ self.weights).softmax(1)

    def aliases(self) -> dict[str, str]:
        """For each stylistic word that only the backbone knows, the nearest known one like it."""
        model, least = self.model, self.model.config.marker_threshold
        strangers = self._strangers()
        if not strangers:
            return {}
        vectors = self._features(strangers)
        logits = vectors @ self.weights
        marked = (logits.amax(1) - logits.amin(1) >= least).nonzero()[:, 0]
        table = model.guide.log_frequency.float().cpu()
        plain = torch.tensor(model.vocabulary.is_plain)
        aliases = {}
        for chunk in marked.split(1024):
            likeness, nearest = (vectors[chunk] @ self.vectors.T).masked_fill(~plain, -1).max(1)
            own, other = logits[chunk].argmax(1), logits[chunk].argmin(1)
            agrees = table[nearest, own] - table[nearest, other] >= least / 2
            chosen = agrees & (likeness >= LEAST_LIKENESS)
            for word, known in zip(chunk[chosen].tolist(), nearest[chosen].tolist(), strict=True):
                aliases[strangers[word]] = model.config.words[known]
        return aliases

    def _strangers(self) -> list[str]:
        """The backbone's whole words that aren't in the vocabulary."""
        backend, config = self.prompts.tokenizer, self.model.config
        size = min(MOST_BACKBONE_WORDS, backend.get_vocab_size())
        texts = backend.decode_batch([[token] for token in range(size)])
        found = Vocabulary(
            sorted({t.strip().lower() if config.lowercase else t.strip() for t in texts})
        )
        return [
            word
            for word, plain in zip(found.words, found.is_plain, strict=True)
            if plain
            and len(word) > 3
            and word not in self.model.vocabulary
            and len(self.prompts.pieces(word)) == 1
        ]


@torch.enable_grad()
def _fit(vectors: Tensor, counts: Tensor) -> Tensor:
    """(width, styles). A frequent word counts for more, but doesn't drown the rest."""
    shares = (
        functional.normalize(counts / counts.sum(0).clamp(min=1), p=1)
        * counts.sum(1, keepdim=True).sqrt()
    )
    weights = torch.zeros(vectors.shape[1], counts.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=40, line_search_fn="strong_wolfe")

    def closure() -> Tensor:
        optimizer.zero_grad()
        loss = (
            PENALTY * weights.square().sum() - (shares * (vectors @ weights).log_softmax(1)).sum()
        )
        loss.backward()
        return loss

    optimizer.step(closure)
    return weights.detach()
