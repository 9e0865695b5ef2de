"""How `search` compares rewrites: style, fluency, fit and the cost of what is lost, in nats."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..core.assessment import Assessment
from ..core.batching import map_unpadded
from ..core.rewrites import Rewrite, Sentence, WordEdit, apply_rewrite
from ..core.vocabulary import BOUNDARY, PAD, UNKNOWN

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

# Words with a higher cosine than this are no better stand-ins for each other.
NEAREST = 0.6


@dataclass(frozen=True)
class SearchSettings:
    """Tuned on the Yelp dev set, for a strength of 0.5."""

    # How far to look, for each sentence and round.
    spans: int = 4
    longest_span: int = 3
    least_leaning: float = 0.4
    continuations: int = 3
    least_continuation: float = -6.0
    finalists: int = 12
    max_edits: int = 6  # or one for every two words, if that is more
    patience: float = 2.0

    # The log-odds of the target style beyond which little more is gained.
    sentence_goal: float = 3.0
    clause_goal: float = 0.0
    sentence_weight: float = 2.5
    clause_weight: float = 2.0
    residue_weight: float = 1.5

    fluency_weight: float = 0.9
    word_bonus: float = 3.4
    fit_weight: float = 0.6
    nearness_weight: float = 9.0
    style_preference: float = 0.5

    edit_cost: float = 1.0
    removal_cost: float = 1.0
    content_cost: float = 0.9
    addition_cost: float = 0.8
    invention_cost: float = 0.15
    insertion_cost: float = 1.0

    def at_strength(self, strength: float) -> "SearchSettings":
        """Strength scales what style is worth against everything else."""
        factor = (2 * strength) ** 2 if strength < 0.5 else 4 ** (2 * strength - 1)
        shift = 4 * (strength - 0.5)
        return dataclasses.replace(
            self,
            sentence_goal=self.sentence_goal + shift,
            clause_goal=self.clause_goal + shift / 2,
            sentence_weight=self.sentence_weight * factor,
            clause_weight=self.clause_weight * factor,
            residue_weight=self.residue_weight * factor,
        )


@dataclass
class Candidate:
    """A rewrite of sentence `number` of the batch. Its score grows as the terms are added."""

    number: int
    sentence: Sentence
    edits: Rewrite
    words: tuple[str, ...]
    newest: WordEdit = WordEdit(0, 0, ())  # noqa: RUF009
    edit_score: float = 0.0
    score: float = 0.0
    assessment: Assessment | None = None


def _shortfall(log_odds: float, goal: float) -> float:
    """-log sigmoid: the distance below the goal, fading to nothing above it."""
    gap = goal - log_odds
    return max(gap, 0) + math.log1p(math.exp(-abs(gap)))


def _is_affixed(one: str, other: str) -> bool:
    """Whether one word is the other with a prefix or suffix, like "unhappy" or "didn't"."""
    short, long = sorted((one, other), key=len)
    return 5 * len(short) >= 2 * len(long) > 4 and short in (
        long[: len(short)],
        long[-len(short) :],
    )


class SearchScorer:
    def __init__(self, model: "RLMForStyleTransfer", settings: SearchSettings) -> None:
        self.model, self.settings = model, settings
        self.encode = model.vocabulary.encode
        self.assessor = model.assessor()
        self.vectors = model.word_vectors()
        self.host_vectors = self.vectors.cpu().numpy()
        self.leaning_table = model.guide.leanings()
        surprisal = -model.guide.log_frequency.float().exp().mean(1).log()
        surprisal[UNKNOWN] = surprisal.max()
        # What a word says apart from its style: much if it is rare, little if it is stylistic.
        plainness = (1 - self.leaning_table / 2.5).clamp(0, 1)
        self.content = (surprisal * plainness).tolist()
        own_plainness = (1 + self.leaning_table / 2.5).clamp(0, 1)
        self.invention = (surprisal * own_plainness).tolist()
        self.residue = (self.leaning_table - model.config.marker_threshold).clamp(min=0).tolist()

    def leanings(self, sentence: Sentence) -> list[float]:
        table = self.assessor.leanings[sentence.target]
        return [table[word] for word in self.encode(sentence.words)]

    def extended(self, parent: Candidate, edit: WordEdit, log_prob: float | None) -> Candidate:
        """`parent` with one more edit. With no `log_prob`, only the removal is counted."""
        settings, sentence = self.settings, parent.sentence
        old, new = self.encode(sentence.words[edit.start : edit.end]), self.encode(edit.words)
        content = self.content[sentence.target]
        score = parent.edit_score - settings.edit_cost - settings.removal_cost * len(old)
        score -= settings.content_cost * sum(content[word] for word in old if word not in new)
        if log_prob is not None:
            invention = self.invention[sentence.target]
            score -= settings.invention_cost * sum(invention[w] for w in new if w not in old)
            score -= 0 if old else settings.insertion_cost
            score += settings.fit_weight * log_prob - settings.addition_cost * len(new)
            score += settings.nearness_weight * self._nearness(old, new)
        edits = tuple(sorted([*parent.edits, edit], key=lambda edit: edit[:2]))
        words = apply_rewrite(sentence.words, edits)
        return Candidate(parent.number, sentence, edits, words, edit, score, score)

    def _nearness(self, old: Sequence[int], new: Sequence[int]) -> float:
        """How well the new words stand in for the old: the mean of each old word's best cosine."""
        if not old or not new:
            return 0.0
        cosines = self.host_vectors[list(old)] @ self.host_vectors[list(new)].T
        words = self.model.config.words
        best = [
            NEAREST if any(_is_affixed(words[word], words[other]) for other in new) else cosine
            for word, cosine in zip(old, cosines.max(1).clip(0, NEAREST).tolist(), strict=True)
        ]
        return sum(best) / len(best)

    def word_preference(self, old: Sequence[Sequence[str]], targets: Tensor) -> Tensor:
        """(spans, words): the part of a fill's score that is known before it is chosen."""
        ids = [list(self.encode(words)) or [PAD] for words in old]
        distinct = sorted({word for row in ids for word in row})
        cosines = dict(zip(distinct, (self.vectors[distinct] @ self.vectors.T), strict=True))
        nearness = torch.stack(
            [torch.stack([cosines[word] for word in row]).mean(0) for row in ids]
        )
        nearness[[not words for words in old]] = 0
        style = -self.leaning_table[targets].clamp(-2, 4)
        settings = self.settings
        return (
            settings.nearness_weight * nearness.clamp(0, NEAREST)
            + settings.style_preference * style
        )

    def add_style(self, candidates: Sequence[Candidate]) -> None:
        settings = self.settings
        targets = [candidate.sentence.target for candidate in candidates]
        assessments = self.assessor([candidate.words for candidate in candidates], targets)
        for candidate, target, found in zip(candidates, targets, assessments, strict=True):
            clauses = sum(_shortfall(odds, settings.clause_goal) for odds in found.clause_log_odds)
            residue = self.residue[target]
            candidate.assessment = found
            candidate.score -= (
                settings.sentence_weight * _shortfall(found.log_odds, settings.sentence_goal)
                + settings.clause_weight * clauses
                + settings.residue_weight * sum(residue[w] for w in self.encode(candidate.words))
            )

    def add_fluency(self, candidates: Sequence[Candidate]) -> None:
        """The bonus for each word offsets a language model's taste for short sentences."""
        if not candidates:
            return
        rows = [(c.sentence.target, *(self.encode(c.words) or [BOUNDARY])) for c in candidates]
        surprisals = map_unpadded(
            lambda ids: self.model.fluency.surprisals(ids[:, 1:], ids[:, 0]).sum(1),
            rows,
            self.model.device,
        )
        for candidate, surprisal in zip(candidates, surprisals.tolist(), strict=True):
            bonus = self.settings.word_bonus * len(candidate.words)
            candidate.score += self.settings.fluency_weight * (bonus - surprisal)

    def is_finished(self, candidate: Candidate) -> bool:
        settings, found = self.settings, candidate.assessment
        assert found is not None
        residue = self.residue[candidate.sentence.target]
        limit = max(settings.max_edits, len(candidate.sentence.words) // 2)
        return len(candidate.edits) >= limit or (
            found.log_odds > settings.sentence_goal - 1
            and all(odds > settings.clause_goal - 1 for odds in found.clause_log_odds)
            and all(residue[word] < 1 for word in self.encode(candidate.words))
        )
