"""What it costs to take each word out and to put it in, whatever the sentence."""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from ..word_level.assessment import Assessor
from ..word_level.vocabulary import BOUNDARY, PAD, UNKNOWN
from .drafts_rlm import Draft, Fill, Range
from .search_settings_rlm import SearchSettings

# Words with a higher cosine than this are no better stand-ins for each other.
NEAREST = 0.6
# The log-odds from which a word is all style.
FULL_LOG_ODDS = 2.5
# The surprisal of a function word, which says next to nothing by itself.
EMPTY_WORD = 3.5
TURNING_WORDS = 12


def relatives(words: Sequence[str]) -> dict[int, list[int]]:
    """For each word, those that differ by case or an affix, like "unhappy" or "didn't"."""
    by_form = defaultdict(list)
    for index, word in enumerate(words):
        by_form[word.casefold()].append(index)
    found = defaultdict(list)
    for form, own in by_form.items():
        sizes = range(max(2, -(-2 * len(form) // 5)), len(form))
        for stem in {form, *(part for size in sizes for part in (form[:size], form[-size:]))}:
            for one in by_form.get(stem, ()):
                for other in own:
                    found[one].append(other)
                    found[other].append(one)
    return found


class WordCosts:
    """Tables of (target styles, words)."""

    def __init__(
        self, assessor: Assessor, vectors: Tensor, settings: SearchSettings, forbidden: Tensor
    ) -> None:
        """`vectors` has a row of unit length for each word."""
        self.settings, self.vectors = settings, vectors
        config, guide, vocabulary = assessor.config, assessor.guide, assessor.vocabulary
        self.relatives = relatives(config.words)
        # Joining two clauses would hide one from the guide, and a new one would say something new.
        allowed = ~forbidden
        allowed[[PAD, *vocabulary.encode(w for w in config.clause_words if w in vocabulary)]] = (
            False
        )
        log_odds_against, log_frequency = guide.log_odds_against(), guide.log_frequency.float()
        self.surprisal = surprisal = -log_frequency.exp().mean(1).log()
        surprisal[BOUNDARY] = surprisal.min()
        # In a tiny vocabulary, every word is frequent.
        meaning = (surprisal - min(EMPTY_WORD, 0.45 * math.log(len(surprisal)))).clamp(min=0)
        meaning[UNKNOWN] = meaning.max()
        against, towards = (
            (sign * log_odds_against / FULL_LOG_ODDS).clamp(0, 1) for sign in (1, -1)
        )
        residue = settings.residue_weight * (log_odds_against - config.marker_threshold).clamp(
            min=0
        )

        self.meaning_loss = (
            settings.meaning_cost * meaning * (1 - settings.style_discount * against)
        )
        """What is lost with a word, and won back as far as a near one takes its place."""
        self.removing: list[list[float]] = (
            residue - settings.removal_cost - self.meaning_loss
        ).tolist()
        invention = settings.invention_cost * meaning * (1 - towards)
        preference = settings.style_preference * FULL_LOG_ODDS * (towards - against)
        writing = preference - residue - invention - settings.addition_cost
        self.writing = writing.masked_fill(~allowed, -torch.inf)
        self.expected = settings.word_bonus + settings.rarity * (surprisal - EMPTY_WORD)
        """(words,): the surprisal at which a word neither helps nor harms a sentence's fluency."""
        usefulness = (log_frequency.T.exp() * towards).masked_fill(~allowed, -1)
        self.turning = usefulness.topk(min(TURNING_WORDS, len(allowed))).indices
        """The words that most often carry each style, like "not"."""

    def removal(self, draft: Draft, span: Range) -> Fill:
        table = self.removing[draft.sentence.target]
        score = sum(table[word] for word in draft.ids[slice(*span)])
        return Fill(*span, (), score - self.settings.edit_cost)

    def insertion(self, gap: int, ids: tuple[int, ...] = (), score: float = 0.0) -> Fill:
        return Fill(gap, gap, ids, score - self.settings.edit_cost - self.settings.insertion_cost)

    def nearness(self, words: Sequence[int]) -> Tensor:
        """(words, vocabulary), from 0 to 1: how well each word stands in for each of these."""
        table = (self.vectors[list(words)] @ self.vectors.T).div_(NEAREST).clamp_(0, 1)
        cells = [
            (row, other) for row, word in enumerate(words) for other in self.relatives.get(word, ())
        ]
        if cells:
            table[tuple(torch.tensor(cells).T)] = 1
        table[[word == UNKNOWN for word in words]] = 0
        return table
