"""The guide's reading of sentences: whether there is any style to move, clause by clause."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from .batching import map_unpadded
from .configuration_base import StyleTransferConfig
from .guide import Guide
from .rewrites import Sentence
from .vocabulary import BOUNDARY, UNKNOWN_WORD, Vocabulary

CLAUSE_MARKS = (",", ";", ":", ".", "..", "...", "....", "!", "?", "-", "–", "—", "，", "、", "；")
# Log-odds of the target style under which a single clause is clearly in another style.
CLEARLY_OFF = -2.0


class Assessment(NamedTuple):
    log_odds: float
    """Of the target style, for the whole sentence."""
    clause_log_odds: tuple[float, ...]
    off_style: bool
    """Whether the sentence or one of its clauses is clearly in another style."""

    @property
    def probability(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.log_odds / 2)


class Assessor:
    """Reads sentences with a guide.

    A classifier has to put even a plain statement in some style. So text counts as off style only
    if it also holds a word that the corpus statistics mark as another style's.
    """

    def __init__(self, guide: Guide, vocabulary: Vocabulary, config: StyleTransferConfig) -> None:
        self.guide = guide
        self.vocabulary = vocabulary
        self.breaks = frozenset([*CLAUSE_MARKS, *config.clause_words])
        self.threshold = config.marker_threshold
        self.leanings: list[list[float]] = guide.leanings().tolist()
        # An exclamation mark or a number may go with a style, but it doesn't make one.
        self.may_mark = vocabulary.is_plain if config.lowercase else [True] * len(vocabulary)

    def clauses(self, words: Sequence[str]) -> list[tuple[int, int]]:
        cuts = [-1, *(i for i, word in enumerate(words) if word in self.breaks), len(words)]
        return [(a + 1, b) for a, b in zip(cuts, cuts[1:], strict=False) if b > a + 1]

    @torch.no_grad()
    def log_odds(self, rows: Sequence[tuple[int, ...]], targets: Sequence[int]) -> list[float]:
        if not rows:
            return []
        device = self.guide.log_frequency.device
        table = map_unpadded(self.guide.log_odds, [row or (BOUNDARY,) for row in rows], device)
        return table[range(len(rows)), list(targets)].tolist()

    def __call__(
        self, sentences: Sequence[Sequence[str]], targets: Sequence[int]
    ) -> list[Assessment]:
        parts = []
        for words in sentences:
            ids = self.vocabulary.encode(words)
            clauses = self.clauses(words)
            parts.append([ids, *(ids[a:b] for a, b in clauses if len(clauses) > 1)])
        pairs = list(zip(parts, targets, strict=True))
        rows = [(row, target) for group, target in pairs for row in group]
        scores = iter(self.log_odds([row for row, _ in rows], [target for _, target in rows]))
        results = []
        for group, target in pairs:
            whole, *rest = (next(scores) for _ in group)
            off_style = (whole < 0 and self._is_marked(group[0], target)) or any(
                score < CLEARLY_OFF and self._is_marked(row, target)
                for row, score in zip(group[1:], rest, strict=True)
            )
            results.append(Assessment(whole, tuple(rest), off_style))
        return results

    def _is_marked(self, ids: Sequence[int], target: int) -> bool:
        leanings = self.leanings[target]
        return any(leanings[word] >= self.threshold and self.may_mark[word] for word in ids)

    def without_locked_markers(self, sentence: Sentence) -> Sentence:
        """Hide stylistic words that can't be edited, or a decoder would overwrite the rest of the
        sentence to outvote them."""
        ids = self.vocabulary.encode(sentence.words)
        words = (
            UNKNOWN_WORD if locked and self._is_marked([word_id], sentence.target) else word
            for word, word_id, locked in zip(sentence.words, ids, sentence.locked, strict=True)
        )
        return sentence._replace(words=tuple(words))
