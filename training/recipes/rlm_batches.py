"""Training examples: sentences with masked slots (eq. 14), and with a prompt (eq. 15)."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from ...core.batching import pad
from ...modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ...modeling_rlm.prompts_rlm import SLOT
from ...text.alignment import differences
from ...text.words import is_punctuation
from ...word_level.vocabulary import PAD
from ...word_level.word_edits import WordEdit, apply_rewrite
from .rlm_settings import RLMSettings
from .word_level_examples import WordExample

IGNORED = -100
# How often a slot stands for 0, 1, 2 and 3 words. An empty one teaches deletion.
SPAN_WEIGHTS = (10, 62, 20, 8)
MARKED = 1.0
NUM_COUNTERPARTS = 12
# How often a pair shows its own edits, and the longest that it can: the words out, and those in.
PAIRED_SHARE = 0.85
LONGEST_EDIT = (4, 3)
WIDENED_SHARE = 0.3


class SlotCollator:
    """Masks words in proportion to how stylistic they are, which needs no list of stop words."""

    def __init__(self, model: RLMForStyleTransfer, settings: "RLMSettings") -> None:
        self.settings = settings
        self.prompts = model.prompt_encoder()
        self.words, self.encode = model.config.words, model.vocabulary.encode
        self.ignores_marks = model.config.lowercase
        log_odds_against = model.guide.log_odds_against().cpu()
        self.log_odds_against = log_odds_against.tolist()
        salience = log_odds_against.amax(0)
        self.marked = (salience >= MARKED).tolist()
        weights = 0.15 + salience.clamp(max=3)
        if model.config.lowercase:
            weights[torch.tensor(model.vocabulary.is_punctuation)] = 0.03
        self.weights = weights.tolist()

        # For each style: the words of the other styles, and those nearest in meaning to each word.
        vectors = model.word_vectors().cpu()
        frequency = model.guide.log_frequency.float().logsumexp(1).cpu()
        self.foreign, self.foreign_weights, self.counterparts = [], [], []
        for against in log_odds_against:
            count = max(NUM_COUNTERPARTS, int((against >= MARKED).sum()))
            foreign = against.topk(min(count, len(against))).indices
            closeness = vectors @ vectors[foreign].T + 0.03 * frequency[foreign]
            nearest = closeness.topk(min(NUM_COUNTERPARTS, len(foreign))).indices
            self.foreign.append(foreign.tolist())
            self.foreign_weights.append(frequency[foreign].exp().cumsum(0).tolist())
            self.counterparts.append(foreign[nearest].tolist())

    def __call__(self, examples: Sequence[WordExample], rng: random.Random) -> dict[str, Tensor]:
        rows, labels, insertions = zip(*(self._masked(e, rng) for e in examples), strict=True)
        chosen = examples[: max(2, round(self.settings.prompted_share * len(examples)))]
        prompted, originals = zip(*(self._prompted(e, rng) for e in chosen), strict=True)
        return {
            "input_ids": pad(rows, self.prompts.padding),
            "attention_mask": pad([[1] * len(row) for row in rows]),
            "style_ids": torch.tensor([example.style for example in examples]),
            "labels": pad(labels, IGNORED),
            "insertion_labels": pad(insertions, IGNORED),
            "prompted_input_ids": pad(prompted, self.prompts.padding),
            "prompted_attention_mask": pad([[1] * len(row) for row in prompted]),
            "prompted_labels": torch.tensor(originals),
        }

    def _anchor(self, example: WordExample, rng: random.Random) -> int:
        weights = [self.weights[word] for word in example.ids]
        return rng.choices(range(len(weights)), weights)[0]

    def _counterpart(self, example: WordExample, index: int, rng: random.Random) -> str:
        nearest = self.counterparts[example.style][example.ids[index]]
        return self.words[nearest[int(len(nearest) * rng.random() ** 2)]]

    def _slots(self, example: WordExample, rng: random.Random) -> list[WordEdit]:
        """Spans to mask, each with its words, and with at least one word between any two."""
        slots: list[WordEdit] = []
        size = len(example.words)
        for _ in range(min(self.settings.max_slots, 1 + size // 4)):
            anchor = self._anchor(example, rng)
            length = min(size, rng.choices(range(len(SPAN_WEIGHTS)), SPAN_WEIGHTS)[0])
            start = anchor - rng.randrange(length) if length else anchor + rng.randrange(2)
            start = max(0, min(start, size - length))
            if all(start > slot.end or start + length < slot.start for slot in slots):
                slots.append(WordEdit(start, start + length, example.words[start : start + length]))
        return sorted(slots)

    def _paired_slots(self, example: WordExample) -> list[WordEdit]:
        """The edits to a pair's source that a decoder could make too: short, at stylistic words."""
        source, against = example.source or (), self.log_odds_against[example.style]
        places = [i for i, word in enumerate(source) if self._counts(word)]
        old, new = [source[i] for i in places], list(filter(self._counts, example.words))
        slots = []
        for a, b, c, d in differences(old, new):
            marked = any(against[word] >= MARKED for word in self.encode(old[a:b]))
            if marked and b - a <= LONGEST_EDIT[0] and d - c <= LONGEST_EDIT[1]:
                slots.append(WordEdit(places[a], places[b - 1] + 1, tuple(new[c:d])))
        return slots

    def _counts(self, word: str) -> bool:
        return not (self.ignores_marks and is_punctuation(word))

    def _masked(
        self, example: WordExample, rng: random.Random
    ) -> tuple[Sequence[int], list[int], list[int]]:
        paired = example.source and rng.random() < PAIRED_SHARE
        if paired and (slots := self._paired_slots(example)):
            source = example.source or ()
            return self._labelled(source, _widened(source, slots, rng))
        slots = self._slots(example, rng)
        words = list(example.words)
        # While decoding, the rest of the sentence is still in the old style. The model has to
        # learn to follow the style embedding even so.
        if rng.random() < self.settings.mixed_context_share:
            for index, word in enumerate(example.ids):
                apart = all(index < slot.start - 1 or index > slot.end for slot in slots)
                if self.marked[word] and apart and rng.random() < 0.7:
                    words[index] = self._counterpart(example, index, rng)
        return self._labelled(words, slots)

    def _labelled(
        self, words: Sequence[str], slots: Sequence[WordEdit]
    ) -> tuple[Sequence[int], list[int], list[int]]:
        """Token ids with the slots masked, each slot's first word, and whether it has more."""
        row = self.prompts(apply_rewrite(words, [slot._replace(words=(SLOT,)) for slot in slots]))
        labels, insertions = [IGNORED] * len(row), [IGNORED] * len(row)
        positions = [index for index, token in enumerate(row) if token == self.prompts.mask]
        for position, slot in zip(positions, slots, strict=False):
            labels[position] = self.encode(slot.words)[0] if slot.words else PAD
            insertions[position] = int(len(slot.words) > 1)
        return row, labels, insertions

    def _prompted(self, example: WordExample, rng: random.Random) -> tuple[Sequence[int], int]:
        """Eq. 15, but not only with y = x, which would teach the term to veto every edit."""
        index = self._anchor(example, rng)
        words, style = example.words, example.style
        kind = rng.random()
        if kind < 0.1:
            prompt = []
        elif kind < 0.25:
            stranger = rng.choices(self.foreign[style], cum_weights=self.foreign_weights[style])
            prompt = [self.words[stranger[0]]]
        elif kind < 0.9 and self.marked[example.ids[index]]:
            prompt = [self._counterpart(example, index, rng)]
        else:
            prompt = [words[index]]
        masked = [*words[:index], SLOT, *words[index + 1 :]]
        return self.prompts(masked, prompt), example.ids[index]


def _widened(words: Sequence[str], slots: list[WordEdit], rng: random.Random) -> list[WordEdit]:
    """Now and then a slot takes in a word beside it, which its fill has to bring back.

    Decoders try such slots too, and a model that never saw one would leave any of them empty.
    """
    if rng.random() >= WIDENED_SHARE:
        return slots
    number, leftwards = rng.randrange(len(slots)), rng.random() < 0.5
    start, end, new = slots[number]
    index = start - 1 if leftwards else end
    taken = any(slot.start <= index < slot.end for slot in slots)
    if taken or not 0 <= index < len(words) or is_punctuation(words[index]):
        return slots
    new = (words[index], *new) if leftwards else (*new, words[index])
    wider = WordEdit(min(start, index), max(end, index + 1), new)
    return [*slots[:number], wider, *slots[number + 1 :]]
