"""The paper's decoder: left to right, top-K candidates rescored by the reconstruction term."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..core.rewrites import DecodingOptions
from ..word_level.assessment import Assessor
from ..word_level.vocabulary import UNKNOWN
from ..word_level.word_edits import (
    Rewrite,
    WordEdit,
    WordSentence,
    apply_rewrite,
    distinct,
    trimmed,
)
from .configuration_rlm import RLMConfig
from .slots_rlm import Slot, SlotReader

DEFAULT_K = 5
# In the guide's log-odds: how far strength moves the goal, and what one more visit has to gain.
GOAL_RANGE, LEAST_GAIN = 6.0, 0.25


class Filling(NamedTuple):
    words: tuple[str, ...]
    score: float


class PaperDecoder:
    def __init__(
        self, reader: SlotReader, assessor: Assessor, config: RLMConfig, options: DecodingOptions
    ) -> None:
        self.reader, self.assessor, self.config, self.options = reader, assessor, config, options
        self.every_word = options.decoding == "paper-every-word"

    def __call__(self, sentences: Sequence[WordSentence]) -> list[list[Rewrite]]:
        visits = [self._visits(sentence) for sentence in sentences]
        # For each sentence and each word visited so far: its candidate edits, best first.
        history: list[list[list[tuple[float, WordEdit]]]] = [[] for _ in sentences]
        for positions in zip_longest(*visits):
            active = [(n, i) for n, i in enumerate(positions) if i is not None]
            slots = []
            for n, i in active:
                words, target = sentences[n].words, sentences[n].target
                written = apply_rewrite(words[:i], [ranked[0][1] for ranked in history[n]])
                slots.append(Slot(written, words[i + 1 :], target))
            found = self._rescored(self._spans(slots), [(sentences[n], i) for n, i in active])
            for (n, i), spans in zip(active, found, strict=True):
                edits = [(span.score, WordEdit(i, i + 1, span.words)) for span in spans]
                if allowed := [item for item in edits if sentences[n].allows(item[1])]:
                    history[n].append(allowed)
        return [_ranked_rewrites(s, steps) for s, steps in zip(sentences, history, strict=True)]

    def _visits(self, sentence: WordSentence) -> list[int]:
        """The positions to replace. More strength lowers the bar for a word to count as marked."""
        strength = self.options.strength
        if self.every_word:
            threshold = -float("inf") if strength >= 0.5 else 4 - 10 * strength
        else:
            threshold = self.config.visit_threshold * 2 ** (3 - 6 * strength)
        log_odds_against = self.assessor.log_odds_against[sentence.target]
        ids = self.assessor.vocabulary.encode(sentence.words)
        marked = [
            index
            for index, word in enumerate(ids)
            if log_odds_against[word] >= threshold and not sentence.locked[index]
        ]
        if self.every_word or self.config.visit_goal is None:
            return marked
        goal = self.config.visit_goal + GOAL_RANGE * (strength - 0.5)
        telling = self._telling(ids, {ids[index] for index in marked}, sentence.target, goal)
        return [index for index in marked if ids[index] in telling]

    def _telling(
        self, ids: tuple[int, ...], marked: set[int], target: int, goal: float
    ) -> set[int]:
        """Hide the marked word that helps the guide most, wherever it stands, until the guide
        reaches the goal: counts alone also mark words such as "asked", which carry content."""
        hidden, log_odds = set[int](), -math.inf
        while log_odds < goal and (rest := sorted(marked - hidden)):
            rows = [tuple(UNKNOWN if own == word else own for own in ids) for word in rest]
            found = self.assessor.log_odds(rows, [target] * len(rows))
            best, word, ids = max(zip(found, rest, rows, strict=True))
            if best < log_odds + LEAST_GAIN:
                break
            log_odds = best
            hidden.add(word)
        return hidden

    def _spans(self, slots: Sequence[Slot]) -> list[list[Filling]]:
        """Eq. 17's first factor: the top K first words, each continued as figure 3(b) shows."""
        first = self.reader.choices(slots, self.options.num_candidates or DEFAULT_K)
        growing = [(n, Filling((), 0.0), choice) for n, row in enumerate(first) for choice in row]
        results: list[list[Filling]] = [[] for _ in slots]
        while growing:
            unfinished = []
            for n, span, choice in growing:
                span = Filling(span.words + choice.words, span.score + choice.log_prob)
                has_room = len(span.words) < self.config.max_span_words
                if has_room and choice.log_continue > choice.log_stop:
                    unfinished.append((n, Filling(span.words, span.score + choice.log_continue)))
                else:
                    results[n].append(Filling(span.words, span.score + choice.log_stop))
            following = self.reader.choices(
                [slots[n].after(span.words) for n, span in unfinished], 1, may_be_empty=False
            )
            growing = [(n, s, row[0]) for (n, s), row in zip(unfinished, following, strict=True)]
        return results

    def _rescored(
        self, candidates: list[list[Filling]], places: Sequence[tuple[WordSentence, int]]
    ) -> list[list[Filling]]:
        """Eq. 13 and 17: weigh each span by how well it brings back the word that it replaces."""
        weight = self.config.reconstruction_weight
        waiting = [sorted(spans, key=lambda span: span.score) for spans in candidates]
        results: list[list[Filling]] = [[] for _ in candidates]
        for spans, done in zip(waiting, results, strict=True):
            if not weight or len(spans) == 1:
                done += spans
                spans.clear()
        while turn := [(n, spans.pop()) for n, spans in enumerate(waiting) if spans]:
            asked = [places[n] for n, _ in turn]
            terms = self.reader.reconstruction(
                [Slot(s.words[:i], s.words[i + 1 :], s.target) for s, i in asked],
                [span.words for _, span in turn],
                [s.words[i] for s, i in asked],
            )
            for (n, span), term in zip(turn, terms, strict=True):
                results[n].append(Filling(span.words, span.score + weight * term))
                if self.options.num_rewrites == 1:
                    # The term only lowers a score, so a span that is already behind can't win.
                    waiting[n] = [s for s in waiting[n] if s.score > results[n][-1].score]
        return [sorted(spans, key=lambda span: -span.score) for spans in results]


def _ranked_rewrites(
    sentence: WordSentence, steps: list[list[tuple[float, WordEdit]]]
) -> list[Rewrite]:
    """The decoded path, then those that take one runner-up, by how little it lost."""
    best = [ranked[0][1] for ranked in steps]
    paths = [(0.0, best)] + [
        (ranked[0][0] - score, [*best[:step], edit, *best[step + 1 :]])
        for step, ranked in enumerate(steps)
        for score, edit in ranked[1:]
    ]
    paths.sort(key=lambda item: item[0])
    edits = ([trimmed(sentence.words, edit) for edit in path] for _, path in paths)
    rewrites = (tuple(e for e in own if e.words or e.start < e.end) for own in edits)
    return distinct(sentence.words, rewrites)
