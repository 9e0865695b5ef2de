"""How `search` and `fast` compare versions of a sentence: by style, fluency and their edits."""

import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch

from ..core.batching import pad
from ..word_level.assessment import Assessor, shortfall
from ..word_level.vocabulary import BOUNDARY, PAD
from .drafts_rlm import Draft, Fill, Fills, OpenClause
from .fluency_rlm import FluencyModel
from .word_costs_rlm import WordCosts

FLUENCY_BATCH = 768
# The most frequent words may well come twice in a sentence.
FUNCTION_WORDS = 12


class Fluency(NamedTuple):
    log_prob: float
    excess: float
    """How much likelier the sentence is than is usual for so many words."""


class SearchScorer:
    def __init__(self, assessor: Assessor, fluency: FluencyModel, costs: WordCosts) -> None:
        self.assessor, self.fluency = assessor, fluency
        self.costs, self.settings = costs, costs.settings

    def best_fills(
        self, parts: Sequence[OpenClause], options: Sequence[Sequence[Fill]], count: int
    ) -> list[list[tuple[float, Fill]]]:
        """Each clause's most promising edits and what they gain, judged by their clause alone."""
        rows, targets = [], []
        for part, fills in zip(parts, options, strict=True):
            draft = part.draft
            rows.append(draft.text(draft.fills, part.span))
            rows += [draft.text((*draft.fills, fill), part.span) for fill in fills]
            targets += [draft.sentence.target] * (1 + len(fills))
        odds = iter(self.assessor.log_odds(rows, targets))
        settings, results = self.settings, []
        for part, fills in zip(parts, options, strict=True):
            # Other clauses share the work of making the sentence's style plain.
            alone = len(part.draft.clauses) == 1
            goal = (
                settings.sentence_goal + (settings.sentence_goal if alone else settings.clause_goal)
            ) / 2
            before = shortfall(next(odds), goal)
            gains = [
                (
                    fill.score + settings.sentence_weight * (before - shortfall(next(odds), goal)),
                    fill,
                )
                for fill in fills
            ]
            results.append(heapq.nlargest(count, gains))
        return results

    def score(self, versions: Sequence[tuple[Draft, Fills]]) -> None:
        """Add these versions to their drafts' `scores`."""
        # The sentence as it stands is always in the running.
        wanted = [(draft, own) for draft, fills in versions for own in ((), fills)]
        versions = list({(id(d), f): (d, f) for d, f in wanted if f not in d.scores}.values())
        texts = [draft.text(fills) for draft, fills in versions]
        targets = [draft.sentence.target for draft, _ in versions]
        clauses = [
            [draft.text(fills, clause) for clause in draft.clauses if len(draft.clauses) > 1]
            for draft, fills in versions
        ]
        owners = [target for target, own in zip(targets, clauses, strict=True) for _ in own]
        odds = self.assessor.log_odds([*texts, *itertools.chain(*clauses)], targets + owners)
        clause_odds, settings = iter(odds[len(texts) :]), self.settings
        fluency = self._fluency(texts, targets)
        for number, (draft, fills) in enumerate(versions):
            missing = sum(
                shortfall(next(clause_odds), settings.clause_goal) for _ in clauses[number]
            )
            draft.log_probs[fills] = fluency[number].log_prob
            draft.scores[fills] = (
                sum(fill.score for fill in fills)
                - settings.sentence_weight * shortfall(odds[number], settings.sentence_goal)
                - settings.clause_weight * missing
                + settings.fluency_weight * fluency[number].excess
                - settings.repetition_cost * _repetitions(draft, fills, texts[number])
            )

    def confirm(self, drafts: Sequence[Draft], count: int) -> None:
        """Give each draft's best versions a second opinion on their style, and rank them by it.

        One strong word can win the guide over. The fluency model, asked how much likelier the
        sentence is in the target style than in its old one, weighs every word.
        """
        settings, config = self.settings, self.assessor.config
        best = [
            (d, f)
            for d in drafts
            for f in dict.fromkeys([(), *heapq.nlargest(count, d.scores, key=d.scores.__getitem__)])
        ]
        versions = [(draft, fills) for draft, fills in best if fills not in draft.confirmed]
        # It has never read a style that the model doesn't write.
        asked = [(d, f) for d, f in versions if config.styles[d.source] in config.targets]
        for draft, fills in versions:
            draft.confirmed[fills] = draft.scores[fills]
        found = self._fluency([d.text(f) for d, f in asked], [draft.source for draft, _ in asked])
        for (draft, fills), old_style in zip(asked, found, strict=True):
            odds = draft.log_probs[fills] - old_style.log_prob
            draft.confirmed[fills] -= settings.contrast_weight * shortfall(
                odds, settings.sentence_goal
            )

    def _fluency(self, texts: Sequence[tuple[int, ...]], styles: Sequence[int]) -> list[Fluency]:
        results: list[Fluency] = []
        device = self.costs.vectors.device
        for start in range(0, len(texts), FLUENCY_BATCH):
            chunk = range(start, min(start + FLUENCY_BATCH, len(texts)))
            rows = pad([(styles[i], *(texts[i] or [BOUNDARY])) for i in chunk]).to(device)
            log_probs, ids = self.fluency.log_probs(rows[:, 1:], rows[:, 0])
            # A word that is rarer here than anywhere else is the mark of broken grammar.
            disfluency = (log_probs + self.costs.surprisal[ids]).clamp(max=0)
            excess = (
                log_probs + self.costs.expected[ids] + self.settings.disfluency_weight * disfluency
            )
            sums = (torch.stack([log_probs, excess], 2) * (ids != PAD).unsqueeze(2)).sum(1)
            results += map(Fluency._make, sums.tolist())
        return results


def _repetitions(draft: Draft, fills: Fills, text: tuple[int, ...]) -> int:
    """How many of the written words the sentence has elsewhere too, as in "rude and rude"."""
    written = {word for fill in fills for word in fill.ids if word > FUNCTION_WORDS}
    doubled = sum(map(int.__eq__, text, text[1:]))
    return 3 * doubled + sum(
        text.count(word) - max(1, draft.ids.count(word)) > 0 for word in written
    )
