"""Proposing edits: what the RLM would write into masked spans, a word at a time."""

import heapq
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..core.batching import pad
from ..core.vocabulary import PAD
from ..core.word_edits import WordEdit, apply_rewrite
from .drafts_rlm import Fill, Opening, Site
from .prompts_rlm import SLOT
from .search_settings_rlm import Effort, SearchSettings
from .slots_rlm import SlotReader
from .word_costs_rlm import WordCosts

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

# Openers are sought among this many likeliest words, and tried before this many of the best.
LIKELY_WORDS = 8
OPENED_WORDS = 3
LEAST_OPENING = -6.0
# A phrase is read on only if it promises to come within this many nats of the best single word.
CONTINUING_MARGIN = 6.0
# Tables over the whole vocabulary stay in the processor's cache for this many slots.
SLOT_BATCH = 96


class Word(NamedTuple):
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
        self,
        model: "RLMForStyleTransfer",
        reader: SlotReader,
        costs: WordCosts,
        settings: SearchSettings,
        effort: Effort,
    ) -> None:
        self.model, self.reader, self.costs = model, reader, costs
        self.settings, self.effort = settings, effort

    def __call__(self, groups: Sequence[Sequence[Site]]) -> None:
        """Add to each site's fills. A group holds the sites of one sentence."""
        self._read(groups, [[site.openings for site in sites] for sites in groups])
        for _ in range(self.effort.continuations):
            self._read(groups, [[_next_phrase(site) for site in sites] for sites in groups])

    def _read(self, groups: Sequence[Sequence[Site]], asked: list[list[list[Opening]]]) -> None:
        """A sentence's k-th pass masks the k-th opening of all its sites, or else their first."""
        names, prompts = self.model.config.words, self.reader.prompts
        passes, wanted, slots = [], [], []
        for group, own in zip(groups, asked, strict=True):
            draft = group[0].draft
            made = [WordEdit(f.start, f.end, tuple(names[w] for w in f.ids)) for f in draft.fills]
            sites = [(s, lot) for s, lot in zip(group, own, strict=True) if s.openings or lot]
            for k in range(max(map(len, own))):
                shown = [
                    lot[k] if k < len(lot) else (site.openings or lot)[0] for site, lot in sites
                ]
                masks = [WordEdit(*o.span, (*(names[w] for w in o.ids), SLOT)) for o in shown]
                row = prompts(apply_rewrite(draft.sentence.words, sorted(made + masks)))
                passes.append((draft.sentence.target, *row))
                # Masks past the encoder's window have to wait for the next round.
                seen = sites[: row.count(prompts.mask)]
                wanted += [k < len(lot) for _, lot in seen]
                slots += [(site, lot[k]) for site, lot in seen if k < len(lot)]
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
        for (site, opening), (words, empty) in zip(slots, found, strict=True):
            if self.model.config.allow_deletion and not opening.ids and range(*opening.span):
                site.fills.append(
                    Fill(*opening.span, (), opening.score + self.settings.fit_weight * empty)
                )
            self._extend(site, opening, words)

    def _words(
        self, slots: Sequence[tuple[Site, Opening]], fused: Tensor
    ) -> Iterator[tuple[list[Word], float]]:
        """For each slot its best words, then its likeliest, and the log-probability of none."""
        settings, device = self.settings, fused.device
        targets = torch.tensor([site.draft.sentence.target for site, _ in slots], device=device)
        log_probs = self.reader.log_probs(fused, targets)
        old = pad([site.draft.ids[slice(*opening.span)] for site, opening in slots]).to(device)
        distinct, places = old.unique(return_inverse=True)
        nearness = self.costs.nearness(distinct.tolist())
        present = old != PAD
        worth = self.costs.stakes[targets.unsqueeze(1), old]
        worth = (
            worth + settings.nearness_weight / present.sum(1, keepdim=True).clamp(min=1)
        ) * present
        writing = self.costs.writing[targets]
        ranking = functional.embedding_bag(places, nearness, per_sample_weights=worth, mode="sum")
        ranking.add_(writing).add_(log_probs, alpha=settings.fit_weight)
        size = log_probs.shape[1]
        best = ranking.topk(min(self.effort.words, size)).indices
        chosen = torch.cat([best, log_probs.topk(min(LIKELY_WORDS, size)).indices], 1)
        odds = self.model.continues(fused.unsqueeze(1), chosen).float()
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
            yield [word for word in map(Word, *row) if word.writing > -torch.inf], empty

    def _extend(self, site: Site, opening: Opening, words: list[Word]) -> None:
        """End the fill with each of the best words, and note those with which it might go on."""
        best = words[: self.effort.words]
        ended = [self._after(opening, word, word.last) for word in best]
        if len(opening.ids) + 1 < self.model.config.max_span_words:
            likely = {word.id: word for word in words if word.opening > LEAST_OPENING}.values()
            phrases = [self._after(opening, word, word.opening, last=False) for word in likely]
            phrases = heapq.nlargest(self.effort.openers, phrases, key=_promise)
            site.phrases += phrases
            if not opening.ids and range(*opening.span):
                site.best_promise = max([site.best_promise, *map(_promise, ended)])
                if not self.effort.continuations:
                    ended += self._guesses(phrases, best)
        old = site.draft.ids[slice(*opening.span)]
        site.fills += [
            Fill(*o.span, o.ids, o.score + sum(o.nearness)) for o in ended if o.ids != old
        ]

    def _guesses(self, phrases: Sequence[Opening], best: Sequence[Word]) -> list[Opening]:
        """With no further pass: a word that can end the slot may follow an opener too."""
        guess = -self.settings.guess_cost
        return [
            self._after(phrase._replace(score=phrase.score + guess), word, word.last)
            for phrase in phrases
            for word in best[:OPENED_WORDS]
        ]

    def _after(self, opening: Opening, word: Word, log_prob: float, last: bool = True) -> Opening:
        """Only a fill's last word is rewarded for its style, or two would be stacked."""
        writing = word.writing if last else min(word.writing, -self.settings.addition_cost)
        score = opening.score + self.settings.fit_weight * log_prob + writing
        nearness = list(map(max, opening.nearness, word.nearness)) if opening.ids else word.nearness
        return Opening(opening.span, opening.gain, score, (*opening.ids, word.id), nearness)


def _promise(opening: Opening) -> float:
    return opening.gain + opening.score + sum(opening.nearness)


def _next_phrase(site: Site) -> list[Opening]:
    """The site's most promising unfinished fill, if it is worth a pass."""
    best = max(site.phrases, key=_promise, default=None)
    if best is None or _promise(best) < site.best_promise - CONTINUING_MARGIN:
        return []
    site.phrases.remove(best)
    return [best]
