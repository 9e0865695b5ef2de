"""The guide's reading of sentences: whether there is any style to move, clause by clause."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..text.words import CLAUSE_MARKS
from .configuration_word_level import WordLevelConfig
from .guide import Guide
from .vocabulary import BOUNDARY, UNKNOWN_WORD, Vocabulary
from .word_edits import WordSentence

# Log-odds of the target style under which a single clause is clearly in another style.
CLEARLY_OFF = -2.0
# What the guide's log-odds are worth beside a single word's: it is far too sure of plain text.
GUIDE_EVIDENCE = 0.25
GUIDE_BATCH = 2048


class Verdict(NamedTuple):
    log_odds: float
    """Of the target style, for the whole sentence."""
    clause_log_odds: tuple[float, ...]
    evidence: float
    """That the sentence or one of its clauses is in another style; -inf if the guide sees none."""
    off_style: bool
    """Whether the sentence or one of its clauses is clearly in another style."""

    @property
    def probability(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.log_odds / 2)

    @property
    def weakest_probability(self) -> float:
        """Of the target style, for the sentence or the clause that has the least of it."""
        return 0.5 + 0.5 * math.tanh(min([self.log_odds, *self.clause_log_odds]) / 2)


def shortfall(log_odds: float, goal: float) -> float:
    """-log sigmoid: the distance below the goal, fading to nothing above it."""
    gap = goal - log_odds
    return max(gap, 0) + math.log1p(math.exp(-abs(gap)))


class Assessor:
    """Reads sentences with a guide.

    A classifier has to put even a plain statement in some style. So text counts as off style only
    if the guide's certainty and the text's most stylistic word add up to enough evidence.
    """

    def __init__(self, guide: Guide, vocabulary: Vocabulary, config: WordLevelConfig) -> None:
        self.guide = guide
        self.vocabulary = vocabulary
        self.config = config
        log_odds_against = guide.log_odds_against()
        self.log_odds_against: list[list[float]] = log_odds_against.tolist()
        self.salience: list[float] = log_odds_against.amax(0).tolist()
        # An exclamation mark or a number may go with a style, but it doesn't make one.
        self.may_mark = vocabulary.is_plain if config.lowercase else [True] * len(vocabulary)

    def clauses(self, words: Sequence[str]) -> list[tuple[int, int]]:
        breaks = {*CLAUSE_MARKS, *self.config.clause_words}
        cuts = [-1, *(i for i, word in enumerate(words) if word in breaks), len(words)]
        return [(a + 1, b) for a, b in itertools.pairwise(cuts) if b > a + 1]

    @torch.no_grad()
    def log_odds(self, rows: Sequence[tuple[int, ...]], targets: Sequence[int]) -> list[float]:
        if not rows:
            return []
        distinct = list(dict.fromkeys(rows))
        found: dict[tuple[int, ...], list[float]] = {}
        for start in range(0, len(distinct), GUIDE_BATCH):
            batch = distinct[start : start + GUIDE_BATCH]
            table = self.guide.log_odds([row or (BOUNDARY,) for row in batch])
            found.update(zip(batch, table.tolist(), strict=True))
        return [found[row][target] for row, target in zip(rows, targets, strict=True)]

    def __call__(self, sentences: Sequence[Sequence[str]], targets: Sequence[int]) -> list[Verdict]:
        parts = []
        for words in sentences:
            ids = self.vocabulary.encode(words)
            clauses = self.clauses(words)
            parts.append([ids, *(ids[a:b] for a, b in clauses if len(clauses) > 1)])
        pairs = list(zip(parts, targets, strict=True))
        rows = [(row, target) for group, target in pairs for row in group]
        scores = iter(self.log_odds([row for row, _ in rows], [target for _, target in rows]))
        own, usual = self.config.evidence_by_target, self.config.evidence_threshold
        thresholds = [own.get(style, usual) for style in self.config.styles]
        results = []
        for group, target in pairs:
            whole, *rest = (next(scores) for _ in group)
            doubted = [(group[0], whole)] * (whole < 0)
            doubted += [pair for pair in zip(group[1:], rest, strict=True) if pair[1] < CLEARLY_OFF]
            evidence = max(
                (
                    self._strongest_marker(row, target) - GUIDE_EVIDENCE * odds
                    for row, odds in doubted
                ),
                default=-math.inf,
            )
            off_style = evidence >= thresholds[target]
            results.append(Verdict(whole, tuple(rest), evidence, off_style))
        return results

    def _strongest_marker(self, ids: Sequence[int], target: int) -> float:
        log_odds_against = self.log_odds_against[target]
        return max((log_odds_against[word] for word in ids if self.may_mark[word]), default=0.0)

    def without_locked_markers(self, sentence: WordSentence) -> WordSentence:
        """Hide stylistic words that can't be edited, or a decoder would overwrite the rest of the
        sentence to outvote them."""
        ids = self.vocabulary.encode(sentence.words)
        target, least = sentence.target, self.config.marker_threshold
        words = (
            UNKNOWN_WORD if locked and self._strongest_marker([word_id], target) >= least else word
            for word, word_id, locked in zip(sentence.words, ids, sentence.locked, strict=True)
        )
        return sentence._replace(words=tuple(words))
