"""What it costs to take each word out and to put it in, whatever the sentence."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..core.vocabulary import BOUNDARY, UNKNOWN
from .drafts_rlm import Draft, Fill, Span
from .search_settings_rlm import SearchSettings

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

# Words with a higher cosine than this are no better stand-ins for each other.
NEAREST = 0.6
# The log-odds from which a word is all style.
FULL_LEANING = 2.5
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
        self, model: "RLMForStyleTransfer", settings: SearchSettings, allowed: Tensor
    ) -> None:
        self.settings = settings
        self.vectors = model.word_vectors()
        self.relatives = model.derived("relatives", lambda: relatives(model.config.words))
        leanings, log_frequency = model.guide.leanings(), model.guide.log_frequency.float()
        self.surprisal = surprisal = -log_frequency.exp().mean(1).log()
        surprisal[BOUNDARY] = surprisal.min()
        # In a tiny vocabulary, every word is frequent.
        meaning = (surprisal - min(EMPTY_WORD, 0.45 * math.log(len(surprisal)))).clamp(min=0)
        meaning[UNKNOWN] = meaning.max()
        against, towards = ((sign * leanings / FULL_LEANING).clamp(0, 1) for sign in (1, -1))
        residue = settings.residue_weight * (leanings - model.config.marker_threshold).clamp(min=0)

        self.stakes = settings.meaning_cost * meaning * (1 - settings.style_discount * against)
        """What is lost with a word, and won back as far as a near one takes its place."""
        self.removing: list[list[float]] = (residue - settings.removal_cost - self.stakes).tolist()
        invention = settings.invention_cost * meaning * (1 - towards)
        preference = settings.style_preference * FULL_LEANING * (towards - against)
        writing = preference - residue - invention - settings.addition_cost
        self.writing = writing.masked_fill(~allowed, -torch.inf)
        self.expected = settings.word_bonus + settings.rarity * (surprisal - EMPTY_WORD)
        """(words,): the surprisal at which a word neither helps nor harms a sentence's fluency."""
        usefulness = (log_frequency.T.exp() * towards).masked_fill(~allowed, -1)
        self.turning = usefulness.topk(min(TURNING_WORDS, len(allowed))).indices
        """The words that most often carry each style, like "not"."""

    def removal(self, draft: Draft, span: Span) -> Fill:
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
