"""`decoding="search"`: edit the span that holds most of the old style, until none is left.

Each round, the guide picks spans by occlusion and the RLM proposes fills for them. Whole sentences
are then compared by style, fluency and what their edits cost, and the best one goes on.
"""

import heapq
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from ..core.rewrites import DecodingOptions, Rewrite, Sentence, WordEdit, apply_rewrite, trimmed
from .search_scores_rlm import Candidate, SearchScorer, SearchSettings
from .slots_rlm import Choice, Slot, SlotReader

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

DEFAULT_CANDIDATES = 12
LATER_WORD_CHOICES = 4


class Opening(NamedTuple):
    """A span of a sentence in the batch that is to be refilled, and the words written so far."""

    number: int
    start: int
    end: int
    slot: Slot
    words: tuple[str, ...] = ()
    log_prob: float = 0.0


class SearchDecoder:
    def __init__(self, model: "RLMForStyleTransfer", options: DecodingOptions) -> None:
        self.model = model
        self.options = options
        self.settings = SearchSettings(**model.config.search).at_strength(options.strength)
        self.reader = SlotReader(model, options.raw)
        self.scorer = SearchScorer(model, self.settings)
        # Joining two clauses would hide one from the guide, and a new one would say something new.
        self.joiners = frozenset(model.config.clause_words)

    def __call__(self, sentences: Sequence[Sentence]) -> list[list[Rewrite]]:
        current = [Candidate(n, s, (), s.words) for n, s in enumerate(sentences)]
        self.scorer.add_style(current)
        self.scorer.add_fluency(current)
        seen = [[candidate] for candidate in current]
        best = {candidate.number: candidate.score for candidate in current}
        while current:
            candidates = self._candidates(current)
            current = []
            for number, found in candidates.items():
                seen[number] += found
                leader = max(found, key=lambda candidate: candidate.score)
                # One edit may not pay until the next is made, so a small loss is borne.
                promising = leader.score > best[number] - self.settings.patience
                best[number] = max(best[number], leader.score)
                if promising and not self.scorer.is_finished(leader):
                    current.append(leader)
        return [self._ranked(found) for found in seen]

    def _ranked(self, candidates: list[Candidate]) -> list[Rewrite]:
        distinct: dict[tuple[str, ...], Rewrite] = {}
        for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
            # Keeping the sentence can be the best result, but it is no alternative to a rewrite.
            if candidate.edits or not distinct:
                distinct.setdefault(candidate.words, candidate.edits)
        return list(distinct.values())

    def _candidates(self, current: list[Candidate]) -> dict[int, list[Candidate]]:
        """For each sentence, the best few ways to add one edit, fully scored."""
        parents = {candidate.number: candidate for candidate in current}
        found: dict[tuple[int, tuple[str, ...]], Candidate] = {}
        for fill in self._fills(self._openings(current), parents):
            parent = parents[fill.number]
            edit = trimmed(parent.sentence.words, WordEdit(fill.start, fill.end, fill.words))
            if parent.sentence.allows(edit) and self._may_write(edit):
                child = self.scorer.extended(parent, edit, fill.log_prob)
                if _repetitions(child.words) > _repetitions(parent.words):
                    continue
                rival = found.get((child.number, child.words))
                if rival is None or child.score > rival.score:
                    found[child.number, child.words] = child
        self.scorer.add_style(list(found.values()))
        count = max(self.settings.finalists, self.options.num_rewrites)
        finalists = _best_of_each(list(found.values()), count)
        self.scorer.add_fluency([child for group in finalists.values() for child in group])
        return finalists

    def _may_write(self, edit: WordEdit) -> bool:
        config = self.model.config
        if self.joiners.intersection(edit.words):
            return False
        if edit.start == edit.end:
            return config.max_span_words > 1
        return bool(edit.words) or config.allow_deletion

    def _openings(self, current: list[Candidate]) -> list[Opening]:
        """The spans whose removal brings each sentence nearest to its style, for their cost."""
        trials = [
            self.scorer.extended(parent, span, None)
            for parent in current
            for span in self._spans(parent)
        ]
        self.scorer.add_style(trials)
        openings = []
        for number, group in _best_of_each(trials, self.settings.spans).items():
            spans = [(trial, *trial.newest[:2]) for trial in group]
            # A word put in front of the most stylistic one can turn it round, as "not" does.
            trial, start, _ = min(spans, key=lambda span: span[2] - span[1])
            if self.model.config.max_span_words > 1:
                spans.append((trial, start, start))
            for trial, start, end in spans:
                others = [edit for edit in trial.edits if edit is not trial.newest]
                before = [edit for edit in others if edit.end <= start]
                left = apply_rewrite(trial.sentence.words[:start], before)
                kept = apply_rewrite(trial.sentence.words, others)
                slot = Slot(left, kept[len(left) + end - start :], trial.sentence.target)
                openings.append(Opening(number, start, end, slot))
        return openings

    def _spans(self, candidate: Candidate) -> list[WordEdit]:
        """Every run of editable, unedited words with one that leans away from the target."""
        sentence = candidate.sentence
        leanings = self.scorer.leanings(sentence)
        config = self.model.config
        longest = self.settings.longest_span if config.allow_deletion else 1
        return [
            WordEdit(start, end, ())
            for start in range(len(leanings))
            for end in range(start + 1, min(start + longest, len(leanings)) + 1)
            if max(leanings[start:end]) > self.settings.least_leaning
            and sentence.allows(WordEdit(start, end, ("",)))
            and self.joiners.isdisjoint(sentence.words[start:end])
            and all(end <= edit.start or start >= edit.end for edit in candidate.edits)
        ]

    def _fills(self, openings: list[Opening], parents: dict[int, Candidate]) -> list[Opening]:
        """Finished fills. For each sentence, the likeliest unfinished ones get another word."""
        fills = []
        count = self.options.num_candidates or DEFAULT_CANDIDATES
        for depth in range(self.model.config.max_span_words):
            if not openings:
                break
            choices = self.reader.choices(
                [opening.slot.after(opening.words) for opening in openings],
                count if depth == 0 else min(count, LATER_WORD_CHOICES),
                self._preference(openings, parents),
                may_be_empty=depth == 0,
            )
            unfinished: dict[int, list[tuple[float, Opening]]] = {}
            for opening, row in zip(openings, choices, strict=True):
                for choice in row:
                    fills.append(_written(opening, choice, choice.log_stop))
                    if choice.words:
                        longer = _written(opening, choice, choice.log_continue)
                        unfinished.setdefault(opening.number, []).append((longer.log_prob, longer))
            openings = [
                opening
                for group in unfinished.values()
                for log_prob, opening in heapq.nlargest(
                    self.settings.continuations // (depth + 1), group, key=lambda item: item[0]
                )
                if log_prob > self.settings.least_continuation
            ]
        return fills

    def _preference(self, openings: list[Opening], parents: dict[int, Candidate]) -> Tensor:
        """(openings, words): a bonus for words of the target style that are near the old ones."""
        sentences = [parents[opening.number].sentence for opening in openings]
        old = [s.words[o.start : o.end] for s, o in zip(sentences, openings, strict=True)]
        targets = torch.tensor([sentence.target for sentence in sentences])
        return self.scorer.word_preference(old, targets)


def _written(opening: Opening, choice: Choice, log_next: float) -> Opening:
    log_prob = opening.log_prob + choice.log_prob + log_next
    return opening._replace(words=opening.words + choice.words, log_prob=log_prob)


def _repetitions(words: Sequence[str]) -> int:
    return sum(a == b for a, b in itertools.pairwise(words))


def _best_of_each(candidates: list[Candidate], count: int) -> dict[int, list[Candidate]]:
    groups: dict[int, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.number, []).append(candidate)
    return {
        number: heapq.nlargest(count, group, key=lambda candidate: candidate.score)
        for number, group in groups.items()
    }
