"""Proposing edits: what the RLM would write into masked spans, and what could go between words."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ..core.batching import pad
from ..core.rewrites import WordEdit, apply_rewrite
from ..core.vocabulary import PAD
from .drafts_rlm import Fill, Site, Span
from .prompts_rlm import SLOT
from .search_settings_rlm import Effort, SearchSettings
from .slots_rlm import SlotReader
from .word_costs_rlm import WordCosts

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

# Openers are sought among this many likeliest words, and put before this many of the best.
LIKELY_WORDS = 10
OPENED_WORDS = 3
LEAST_OPENING = -6.0


class Word(NamedTuple):
    """A candidate for a slot."""

    id: int
    alone: float
    """The log-probability that it is all of the fill."""
    opening: float
    """That it is the first word of several."""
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
        self.may_insert = model.config.max_span_words > 1

    def removal(self, site: Site, span: Span, log_prob: float = 0.0) -> Fill:
        table = self.costs.removal[site.draft.sentence.target]
        score = sum(table[word] for word in site.draft.ids[span[0] : span[1]])
        return Fill(*span, (), score - self.settings.edit_cost + self.settings.fit_weight * log_prob)

    def add_replacements(self, groups: Sequence[Sequence[Site]]) -> None:
        """Each group holds one sentence's sites. Its pass k masks the k-th span of them all."""
        passes, slots = [], []
        for sites in groups:
            draft, names = sites[0].draft, self.model.config.words
            made = [WordEdit(f.start, f.end, tuple(names[w] for w in f.ids)) for f in draft.fills]
            sites = [site for site in sites if site.spans]
            for k in range(max((len(site.spans) for site in sites), default=0)):
                spans = [site.spans[k if k < len(site.spans) else 0] for site in sites]
                edits = sorted([*made, *(WordEdit(*span, (SLOT,)) for span in spans)])
                row = self.reader.prompts(apply_rewrite(draft.sentence.words, edits))
                passes.append((draft.sentence.target, *row))
                # Masks past the encoder's window have to wait for the next round.
                seen = sites[: row.count(self.reader.prompts.mask)]
                slots += [(site, site.spans[k] if k < len(site.spans) else None) for site in seen]
        if not passes:
            return
        wanted = [span is not None for _, span in slots]
        asked = [(site, span) for site, span in slots if span]
        fused = self.reader.fuse(passes)[wanted]
        for (site, span), (words, empty) in zip(asked, self._words(asked, fused), strict=True):
            if self.model.config.allow_deletion:
                site.fills.append(self.removal(site, span, empty))
            site.fills += self._replacements(site, span, words)

    def _words(self, asked: Sequence[tuple[Site, Span]], fused: Tensor) -> Iterator[tuple[list[Word], float]]:
        """For each slot its best words, then its likeliest, and the log-probability of none."""
        settings, device = self.settings, fused.device
        targets = torch.tensor([site.draft.sentence.target for site, _ in asked], device=device)
        log_probs = self.reader.log_probs(fused, targets)
        old = pad([site.draft.ids[a:b] for site, (a, b) in asked]).to(device)
        distinct, places = old.unique(return_inverse=True)
        nearness = self.costs.nearness(distinct.tolist())
        present = old != PAD
        worth = self.costs.stakes[targets.unsqueeze(1), old]
        worth = (worth + settings.nearness_weight / present.sum(1, keepdim=True)) * present
        writing = self.costs.writing[targets]
        likely = writing.add(log_probs, alpha=settings.fit_weight)
        ranking = likely + functional.embedding_bag(places, nearness, per_sample_weights=worth, mode="sum")
        size = log_probs.shape[1]
        best = ranking.topk(min(self.effort.words, size)).indices
        chosen = torch.cat([best, likely.topk(min(LIKELY_WORDS, size)).indices], 1)
        odds = self.model.continues(fused.unsqueeze(1), chosen).float()
        picked = log_probs.gather(1, chosen)
        columns = [
            chosen,
            picked + functional.logsigmoid(-odds),
            picked + functional.logsigmoid(odds),
            writing.gather(1, chosen),
            nearness[places.unsqueeze(1), chosen.unsqueeze(2)] * worth.unsqueeze(1),
        ]
        for empty, *row in zip(log_probs[:, PAD].tolist(), *(c.tolist() for c in columns), strict=True):
            yield list(map(Word, *row)), empty

    def _replacements(self, site: Site, span: Span, words: list[Word]) -> Iterator[Fill]:
        """Single words, and an opener in front of the old words or of a new one."""
        (start, end), fit = span, self.settings.fit_weight
        old, base = site.draft.ids[start:end], self.removal(site, span).score
        best = words[: self.effort.words]
        for word in best:
            if (word.id,) != old:
                yield Fill(start, end, (word.id,), base + fit * word.alone + word.writing + sum(word.nearness))
        if not self.may_insert:
            return
        openers = {word.id: word for word in words if word.opening > LEAST_OPENING}.values()
        for first in sorted(openers, key=lambda w: -fit * w.opening - w.writing - sum(w.nearness))[: self.effort.openers]:
            score = fit * first.opening + first.writing
            if first.id != old[0]:
                yield self._insertion(start, first.id, score)
            for second in best[:OPENED_WORDS]:
                if first.id != second.id and (first.id, second.id) != old:
                    near = sum(map(max, first.nearness, second.nearness))
                    rest = fit * second.alone + second.writing + near
                    yield Fill(start, end, (first.id, second.id), base + score + rest)

    def _insertion(self, gap: int, word: int, score: float) -> Fill:
        return Fill(gap, gap, (word,), score - self.settings.edit_cost - self.settings.insertion_cost)

    def add_insertions(self, groups: Sequence[Sequence[Site]]) -> None:
        """A turning word, at the gaps where the fluency model most expects one."""
        drafts = [sites[0].draft for sites in groups]
        if not self.may_insert or not drafts:
            return
        fluency, device = self.model.fluency, self.model.device
        targets = torch.tensor([draft.sentence.target for draft in drafts], device=device)
        features, _ = fluency.features(pad([draft.ids for draft in drafts]).to(device), targets)
        words = self.costs.turning[targets]
        logits = features @ fluency.decoder.weight[words].mT + fluency.decoder.bias[words].unsqueeze(1)
        writing = self.costs.writing[targets.unsqueeze(1), words].unsqueeze(1)
        best = (self.settings.fit_weight * logits.float().clamp(max=0) + writing).topk(2)
        found = zip(groups, words.tolist(), best.values.tolist(), best.indices.tolist(), strict=True)
        for sites, own, scores, indices in found:
            for site in sites:
                options = [
                    self._insertion(gap, own[index], score)
                    for gap in range(*site.clause)
                    for score, index in zip(scores[gap], indices[gap], strict=True)
                ]
                site.fills += sorted(options, key=lambda fill: -fill.score)[: self.effort.insertions]
