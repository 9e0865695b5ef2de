"""Proposing edits: what the RLM would write into masked spans, a word at a time."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..core.batching import pad
from ..word_level.vocabulary import PAD
from ..word_level.word_edits import WordEdit, apply_rewrite
from .configuration_rlm import RLMConfig
from .drafts_rlm import Fill, OpenClause, PartialFill
from .prompts_rlm import SLOT
from .search_settings_rlm import Effort
from .slots_rlm import SlotReader
from .word_costs_rlm import WordCosts

# Openers are sought among this many likeliest words, and tried before this many of the best.
LIKELY_WORDS = 8
OPENED_WORDS = 3
LEAST_OPENING = -6.0
# A phrase is read on only if it promises to come within this many nats of the best single word.
CONTINUING_MARGIN = 6.0
# Tables over the whole vocabulary stay in the processor's cache for this many slots.
SLOT_BATCH = 96


class SlotWord(NamedTuple):
    """A candidate for a slot."""

    id: int
    last: float
    """The log-probability that it comes next and ends the fill."""
    opening: float
    """That it comes next, and more follows."""
    writing: float
    nearness: list[float]
    """Its worth as a stand-in for each of the old words."""


class FillProposer:
    def __init__(
        self, reader: SlotReader, costs: WordCosts, config: RLMConfig, effort: Effort
    ) -> None:
        self.reader, self.costs, self.config = reader, costs, config
        self.settings, self.effort = costs.settings, effort

    def __call__(self, groups: Sequence[Sequence[OpenClause]]) -> None:
        """Add to each clause's fills. A group holds the open clauses of one sentence."""
        self._read(groups, [[part.masked for part in parts] for parts in groups])
        for _ in range(self.effort.continuations):
            self._read(groups, [[_next_phrase(part) for part in parts] for parts in groups])

    def _read(
        self, groups: Sequence[Sequence[OpenClause]], asked: list[list[list[PartialFill]]]
    ) -> None:
        """A sentence's k-th pass masks the k-th span of all its clauses, or else their first."""
        names, prompts = self.config.words, self.reader.prompts
        passes, wanted, slots = [], [], []
        for group, own in zip(groups, asked, strict=True):
            draft = group[0].draft
            made = [WordEdit(f.start, f.end, tuple(names[w] for w in f.ids)) for f in draft.fills]
            parts = [(s, lot) for s, lot in zip(group, own, strict=True) if s.masked or lot]
            for k in range(max(map(len, own))):
                shown = [lot[k] if k < len(lot) else (part.masked or lot)[0] for part, lot in parts]
                masks = [WordEdit(*o.span, (*(names[w] for w in o.ids), SLOT)) for o in shown]
                row = prompts(apply_rewrite(draft.sentence.words, sorted(made + masks)))
                passes.append((draft.sentence.target, *row))
                # Masks past the encoder's window have to wait for the next round.
                seen = parts[: row.count(prompts.mask)]
                wanted += [k < len(lot) for _, lot in seen]
                slots += [(part, lot[k]) for part, lot in seen if k < len(lot)]
        if not slots:
            return
        fused = self.reader.fuse(passes)[wanted]
        found = (
            words
            for first in range(0, len(slots), SLOT_BATCH)
            for words in self._words(
                slots[first : first + SLOT_BATCH], fused[first : first + SLOT_BATCH]
            )
        )
        for (part, partial), (words, empty) in zip(slots, found, strict=True):
            if self.config.allow_deletion and not partial.ids and range(*partial.span):
                part.fills.append(
                    Fill(*partial.span, (), partial.score + self.settings.fit_weight * empty)
                )
            self._extend(part, partial, words)

    def _words(
        self, slots: Sequence[tuple[OpenClause, PartialFill]], fused: Tensor
    ) -> Iterator[tuple[list[SlotWord], float]]:
        """For each slot its best words, then its likeliest, and the log-probability of none."""
        settings, device = self.settings, fused.device
        targets = torch.tensor([part.draft.sentence.target for part, _ in slots], device=device)
        log_probs = self.reader.log_probs(fused, targets)
        old = pad([part.draft.ids[slice(*partial.span)] for part, partial in slots]).to(device)
        distinct, places = old.unique(return_inverse=True)
        nearness = self.costs.nearness(distinct.tolist())
        present = old != PAD
        worth = self.costs.meaning_loss[targets.unsqueeze(1), old]
        worth = (
            worth + settings.nearness_weight / present.sum(1, keepdim=True).clamp(min=1)
        ) * present
        writing = self.costs.writing[targets]
        ranking = functional.embedding_bag(places, nearness, per_sample_weights=worth, mode="sum")
        ranking.add_(writing).add_(log_probs, alpha=settings.fit_weight)
        size = log_probs.shape[1]
        best = ranking.topk(min(self.effort.words, size)).indices
        chosen = torch.cat([best, log_probs.topk(min(LIKELY_WORDS, size)).indices], 1)
        odds = self.reader.network.continues(fused.unsqueeze(1), chosen).float()
        picked = log_probs.gather(1, chosen)
        columns = [
            chosen,
            picked + functional.logsigmoid(-odds),
            picked + functional.logsigmoid(odds),
            writing.gather(1, chosen),
            nearness[places.unsqueeze(1), chosen.unsqueeze(2)] * worth.unsqueeze(1),
        ]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for empty, row in zip(log_probs[:, PAD].tolist(), rows, strict=True):
            yield [word for word in map(SlotWord, *row) if word.writing > -torch.inf], empty

    def _extend(self, part: OpenClause, partial: PartialFill, words: list[SlotWord]) -> None:
        """End the fill with each of the best words, and note those with which it might go on."""
        best = words[: self.effort.words]
        ended = [self._after(partial, word, word.last) for word in best]
        if len(partial.ids) + 1 < self.config.max_span_words:
            likely = {word.id: word for word in words if word.opening > LEAST_OPENING}.values()
            phrases = [self._after(partial, word, word.opening, last=False) for word in likely]
            phrases = heapq.nlargest(self.effort.openers, phrases, key=_promise)
            part.phrases += phrases
            if not partial.ids and range(*partial.span):
                part.best_promise = max([part.best_promise, *map(_promise, ended)])
                if not self.effort.continuations:
                    ended += self._guesses(phrases, best)
        old = part.draft.ids[slice(*partial.span)]
        part.fills += [
            Fill(*o.span, o.ids, o.score + sum(o.nearness)) for o in ended if o.ids != old
        ]

    def _guesses(
        self, phrases: Sequence[PartialFill], best: Sequence[SlotWord]
    ) -> list[PartialFill]:
        """With no further pass: a word that can end the slot may follow an opener too."""
        guess = -self.settings.guess_cost
        return [
            self._after(phrase._replace(score=phrase.score + guess), word, word.last)
            for phrase in phrases
            for word in best[:OPENED_WORDS]
        ]

    def _after(
        self, partial: PartialFill, word: SlotWord, log_prob: float, last: bool = True
    ) -> PartialFill:
        """Only a fill's last word is rewarded for its style, or two would be stacked."""
        writing = word.writing if last else min(word.writing, -self.settings.addition_cost)
        score = partial.score + self.settings.fit_weight * log_prob + writing
        nearness = list(map(max, partial.nearness, word.nearness)) if partial.ids else word.nearness
        return PartialFill(partial.span, partial.gain, score, (*partial.ids, word.id), nearness)


def _promise(partial: PartialFill) -> float:
    return partial.gain + partial.score + sum(partial.nearness)


def _next_phrase(part: OpenClause) -> list[PartialFill]:
    """The clause's most promising unfinished fill, if it is worth a pass."""
    best = max(part.phrases, key=_promise, default=None)
    if best is None or _promise(best) < part.best_promise - CONTINUING_MARGIN:
        return []
    part.phrases.remove(best)
    return [best]
