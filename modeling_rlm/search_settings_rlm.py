"""How far `search` and `fast` look, and how they weigh what they find."""

import dataclasses
from dataclasses import dataclass

from ..core.rewrites import DecodingOptions


@dataclass(frozen=True)
class Effort:
    """For each clause and round."""

    rounds: int
    spans: int
    continuations: int
    """Each span and each continuation costs an encoder pass, which a sentence's clauses share."""
    words: int
    openers: int
    """Words such as "not" and "very" that are tried in front of others."""
    insertions: int
    finalists: int


SEARCH = Effort(rounds=12, spans=3, continuations=2, words=12, openers=3, insertions=4, finalists=12)
FAST = Effort(rounds=2, spans=1, continuations=0, words=8, openers=2, insertions=2, finalists=5)


@dataclass(frozen=True)
class SearchSettings:
    """In nats, for a strength of 0.5. Tuned on the Yelp dev set."""

    # Where to look: at words that lean this far from the target, in clauses under these log-odds.
    longest_span: int = 3
    least_leaning: float = 0.4
    open_below: float = -0.5

    # The log-odds of the target style beyond which little more is gained.
    sentence_goal: float = 3.0
    clause_goal: float = 0.0
    sentence_weight: float = 2.5
    clause_weight: float = 2.0
    residue_weight: float = 1.0
    style_preference: float = 0.5

    fluency_weight: float = 1.0
    rarity: float = 0.7
    """How much of a word's rarity the fluency model's verdict is excused."""
    jolt_weight: float = 1.5
    word_cost: float = 0.5
    fit_weight: float = 0.6
    unread_fit: float = -3.0
    """The log-probability taken for a deletion that the encoder wasn't asked about."""
    nearness_weight: float = 3.0

    edit_cost: float = 2.0
    second_edit_cost: float = 2.0
    """For another in the same clause, where two turns can cancel out."""
    removal_cost: float = 1.0
    meaning_cost: float = 1.2
    style_discount: float = 0.3
    addition_cost: float = 0.8
    guess_cost: float = 1.0
    invention_cost: float = 0.4
    insertion_cost: float = 1.0
    repetition_cost: float = 4.0

    def for_call(self, options: DecodingOptions) -> "SearchSettings":
        """Strength scales what style is worth against everything else."""
        factor, shift = options.style_factor, 4 * (options.strength - 0.5)
        return dataclasses.replace(
            self,
            sentence_goal=self.sentence_goal + shift,
            clause_goal=self.clause_goal + shift / 2,
            sentence_weight=self.sentence_weight * factor,
            clause_weight=self.clause_weight * factor,
            residue_weight=self.residue_weight * factor,
        )
