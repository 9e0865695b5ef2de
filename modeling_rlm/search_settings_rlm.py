"""How far `search` and `fast` look, and how they weigh what they find."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core.rewrites import DecodingOptions
from ..text.errors import InputError

FORMER_NAMES = {"least_leaning": "least_log_odds", "jolt_weight": "disfluency_weight"}


@dataclass(frozen=True)
class Effort:
    """For each clause and round."""

    rounds: int
    leniency: float
    """By how many log-odds an edited clause may miss its goal and get no further round."""
    spans: int
    continuations: int
    """Each span and each continuation costs an encoder pass, which a sentence's clauses share."""
    words: int
    openers: int
    """Words such as "not" and "very" that are tried in front of others."""
    insertions: int
    expectation: float
    """The weight of the fluency model's log-probability of an inserted word."""
    finalists: int
    confirmed: int
    """For each sentence: the versions that get a second opinion on their style."""


SEARCH = Effort(
    rounds=12,
    leniency=1.0,
    spans=3,
    continuations=2,
    words=12,
    openers=3,
    insertions=6,
    expectation=1.6,
    finalists=9,
    confirmed=6,
)
FAST = Effort(
    rounds=2,
    leniency=1.5,
    spans=1,
    continuations=0,
    words=8,
    openers=2,
    insertions=3,
    expectation=0.9,
    finalists=6,
    confirmed=4,
)


@dataclass(frozen=True)
class SearchSettings:
    """In nats, for a strength of 0.5. Tuned on the Yelp dev set."""

    # Where to look: at words with these log-odds of another style, in clauses under `open_below`.
    longest_span: int = 3
    least_log_odds: float = 0.4
    open_below: float = -0.5

    # The log-odds of the target style beyond which little more is gained, and what each one short
    # of that costs: by the guide on the sentence and on a clause, and by the fluency model.
    sentence_goal: float = 4.0
    clause_goal: float = 0.0
    sentence_weight: float = 3.3
    clause_weight: float = 3.0
    contrast_weight: float = 3.3
    # For stylistic words: those of another style that are left, and those that are written.
    residue_weight: float = 2.0
    style_preference: float = 0.5

    fluency_weight: float = 1.1
    word_bonus: float = 6.5
    """Offsets a language model's taste for short sentences."""
    rarity: float = 0.0
    """How far that bonus follows a word's rarity."""
    disfluency_weight: float = 0.7
    fit_weight: float = 1.6
    """Of the RLM's log-probability."""
    nearness_weight: float = 2.0

    # What edits cost.
    edit_cost: float = 0.5
    second_edit_cost: float = 2.0
    """For another in the same clause, where two turns can cancel out."""
    removal_cost: float = 1.0
    meaning_cost: float = 1.8
    style_discount: float = 0.3
    addition_cost: float = 0.8
    invention_cost: float = 0.4
    insertion_cost: float = 2.0
    repetition_cost: float = 4.0

    # For what the encoder wasn't asked about: a deletion, a phrase's second word, and a gap.
    unread_fit: float = -3.0
    guess_cost: float = 0.0
    gap_doubt: float = 6.0

    @classmethod
    def of(cls, changes: Mapping[str, Any]) -> "SearchSettings":
        changes = {FORMER_NAMES.get(name, name): value for name, value in changes.items()}
        known = [setting.name for setting in dataclasses.fields(cls)]
        if unknown := sorted(set(changes) - set(known)):
            raise InputError(f"search has no setting {unknown[0]!r}. It has {', '.join(known)}.")
        return cls(**changes)

    def for_call(self, options: DecodingOptions) -> "SearchSettings":
        """Strength scales what style is worth against everything else."""
        factor, shift = options.style_factor, 4 * (options.strength - 0.5)
        return dataclasses.replace(
            self,
            sentence_goal=self.sentence_goal + shift,
            clause_goal=self.clause_goal + shift / 2,
            sentence_weight=self.sentence_weight * factor,
            clause_weight=self.clause_weight * factor,
            contrast_weight=self.contrast_weight * factor,
            residue_weight=self.residue_weight * factor,
        )
