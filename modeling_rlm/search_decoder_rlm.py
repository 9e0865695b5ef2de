"""`search` and `fast`: edit the clauses that are in another style, until none is.

In each round, the guide picks spans in every such clause, and the RLM proposes fills for them all
at once. Whole sentences are then compared, and the best one goes on. `fast` only looks less far.
"""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..core.rewrites import DecodingOptions
from ..core.vocabulary import PAD
from ..core.word_edits import Rewrite, WordEdit, WordSentence, distinct, trimmed
from ..text.words import is_punctuation
from .drafts_rlm import Draft, Fill, Fills, Opening, Site, Span
from .fills_rlm import FillProposer
from .insertions_rlm import insertions
from .recasing_rlm import recasings
from .search_scores_rlm import SearchScorer
from .search_settings_rlm import FAST, SEARCH, SearchSettings
from .slots_rlm import SlotReader
from .word_costs_rlm import WordCosts

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer

UNREAD_DELETIONS = 3
COMBINATIONS = 4
LONGEST_CLAUSE = 24


class SearchDecoder:
    def __init__(self, model: "RLMForStyleTransfer", options: DecodingOptions) -> None:
        self.model, self.options = model, options
        self.settings = SearchSettings(**model.config.search).for_call(options)
        effort = FAST if options.decoding == "fast" else SEARCH
        self.effort = dataclasses.replace(
            effort,
            words=options.num_candidates or max(effort.words, options.num_rewrites),
            finalists=max(effort.finalists, options.num_rewrites),
        )
        reader = SlotReader(model, options.raw)
        # Joining two clauses would hide one from the guide, and a new one would say something new.
        joiners = [word for word in model.config.clause_words if word in model.vocabulary]
        allowed = ~reader.forbidden
        allowed[[PAD, *model.vocabulary.encode(joiners)]] = False
        self.costs = costs = WordCosts(model, self.settings, allowed)
        self.proposer = FillProposer(model, reader, costs, self.settings, self.effort)
        self.scorer = SearchScorer(model, self.settings, costs)
        self.assessor = self.scorer.assessor

    def __call__(self, sentences: Sequence[WordSentence]) -> list[list[Rewrite]]:
        drafts = self._drafts(sentences)
        active = drafts
        for _ in range(self.effort.rounds):
            if not (groups := self._sites(active)):
                break
            self._propose(groups)
            self._combine(groups)
            edited, active = [sites[0].draft for sites in groups], []
            self.scorer.confirm(
                edited, max(self.effort.confirmed, 2 * self.options.num_rewrites - 2)
            )
            for draft in edited:
                best = max(draft.confirmed, key=draft.confirmed.__getitem__)
                if best != draft.fills:
                    draft.fills = best
                    active.append(draft)
        return [self._rewrites(draft) for draft in drafts]

    def _drafts(self, sentences: Sequence[WordSentence]) -> list[Draft]:
        rows = [self.model.vocabulary.encode(sentence.words) for sentence in sentences]
        likeliest = self.model.guide.log_odds(rows).topk(2).indices.tolist()
        return [
            Draft(
                sentence,
                ids,
                self._clauses(sentence),
                second if first == sentence.target else first,
            )
            for sentence, ids, (first, second) in zip(sentences, rows, likeliest, strict=True)
        ]

    def _clauses(self, sentence: WordSentence) -> list[Span]:
        words = sentence.words
        clauses = self.assessor.clauses(words) or [(0, len(words))]
        if self.options.raw:
            # Punctuation may be edited too, so it goes with the clause that it ends.
            ends = [start for start, _ in clauses[1:]] + [len(words)]
            clauses = [
                (start, end if all(map(is_punctuation, words[last:end])) else last)
                for (start, last), end in zip(clauses, ends, strict=True)
            ]
        return [part for clause in clauses for part in self._parts(sentence, *clause)]

    def _parts(self, sentence: WordSentence, first: int, last: int) -> Iterator[Span]:
        """A run-on clause ends after each stylistic word, or one edit would pass for them all."""
        cuts = [first]
        if last - first > LONGEST_CLAUSE:
            leanings = self.assessor.leanings[sentence.target]
            ids = self.model.vocabulary.encode(sentence.words)
            for end in range(first + 1, last - 1):
                if (
                    leanings[ids[end - 1]] >= self.model.config.marker_threshold
                    and end > cuts[-1] + 1
                ):
                    cuts.append(end)
        return itertools.pairwise([*cuts, last])

    def _sites(self, drafts: Sequence[Draft]) -> list[list[Site]]:
        """For each unfinished sentence, the clauses that hold it back."""
        settings = self.settings
        rows = [(d, within) for d in drafts for within in (None, *d.clauses)]
        texts = [draft.text(draft.fills, within) for draft, within in rows]
        odds = iter(self.assessor.log_odds(texts, [draft.sentence.target for draft, _ in rows]))
        groups = []
        for draft in drafts:
            whole = next(odds)
            own = {clause: next(odds) for clause in draft.clauses}
            slack = self.effort.leniency * bool(draft.fills)
            clauses = [
                clause
                for clause, value in own.items()
                if value < settings.open_below + settings.clause_goal - slack
                or self._has_marker(draft, clause, slack)
            ]
            if not clauses and (not draft.fills or whole < settings.sentence_goal - 1 - slack):
                clauses = [min(own, key=own.__getitem__)]
            if clauses:
                groups.append([Site(draft, clause) for clause in clauses])
        return groups

    def _has_marker(self, draft: Draft, clause: Span, slack: float) -> bool:
        leanings = self.assessor.leanings[draft.sentence.target]
        least = self.model.config.marker_threshold + (1 + slack) / 2
        return any(
            leanings[draft.ids[i]] > least
            and not draft.sentence.locked[i]
            and draft.is_free(i, i + 1)
            for i in range(*clause)
        )

    def _spans(self, site: Site) -> Iterator[Span]:
        """Every short run of editable, unedited words with one that leans away from the target."""
        draft, (first, last) = site.draft, site.clause
        table = self.assessor.leanings[draft.sentence.target]
        leans = [table[word] > self.settings.least_leaning for word in draft.ids]
        config = self.model.config
        # Where every word can carry the style, deleting several at once would always pay.
        longest = self.settings.longest_span if config.allow_deletion and config.lowercase else 1
        for start in range(first, last):
            for end in range(start + 1, min(start + longest, last) + 1):
                if any(leans[start:end]) and self._may_make(site, Fill(start, end, (PAD,))):
                    yield start, end

    def _may_make(self, site: Site, fill: Fill) -> bool:
        draft = site.draft
        edit = WordEdit(fill.start, fill.end, ("",) * len(fill.ids))
        return (
            fill.score > -math.inf
            and draft.sentence.allows(edit)
            and (not draft.fills or draft.is_free(fill.start, fill.end))
        )

    def _propose(self, groups: Sequence[Sequence[Site]]) -> None:
        """Mask the spans whose removal brings each clause nearest to its style, for their cost."""
        sites = [site for group in groups for site in group]
        removals = [[self.costs.removal(s.draft, span) for span in self._spans(s)] for s in sites]
        count = max(self.effort.spans, UNREAD_DELETIONS)
        unread = self.settings.fit_weight * self.settings.unread_fit
        for site, best in zip(sites, self.scorer.best_fills(sites, removals, count), strict=True):
            for gain, fill in best:
                if len(site.openings) < self.effort.spans:
                    site.openings.append(Opening(fill[:2], gain - fill.score, fill.score))
                elif self.model.config.allow_deletion:
                    site.fills.append(fill._replace(score=fill.score + unread))
            if not self.model.config.lowercase:
                site.fills += recasings(site, self.model.config.words, self.costs)
        if self.model.config.max_span_words > 1:
            self._propose_insertions(groups)
        self.proposer(groups)

    def _propose_insertions(self, groups: Sequence[Sequence[Site]]) -> None:
        """With passes to spare, the best insertion only picks a gap, which the RLM then fills."""
        sites = [site for group in groups for site in group]
        found = insertions(groups, self.model.fluency, self.costs, self.effort)
        options = [
            [f for f in own if self._may_make(s, f)] for s, own in zip(sites, found, strict=True)
        ]
        if not self.effort.continuations:
            for site, own in zip(sites, options, strict=True):
                site.fills += own
            return
        for site, best in zip(sites, self.scorer.best_fills(sites, options, 1), strict=True):
            for gain, fill in best:
                cost = self.costs.insertion(fill.start).score
                site.phrases.append(Opening(fill[:2], gain - cost - self.settings.gap_doubt, cost))

    def _usable(self, site: Site) -> list[Fill]:
        """The site's edits that may be made, with the best score for each result."""
        draft, (first, last) = site.draft, site.clause
        again = any(first <= fill.start <= last for fill in draft.fills)
        found: dict[tuple[int, ...], Fill] = {}
        for fill in sorted(site.fills, key=lambda fill: fill.score):
            if self._may_make(site, fill):
                result = draft.ids[first : fill.start] + fill.ids + draft.ids[fill.end : last]
                found[result] = (
                    fill._replace(score=fill.score - self.settings.second_edit_cost)
                    if again
                    else fill
                )
        return list(found.values())

    def _combine(self, groups: Sequence[Sequence[Site]]) -> None:
        """Score each site's finalists beside the others' favourites, then the best together."""
        sites = [site for group in groups for site in group]
        ranked = iter(
            self.scorer.best_fills(sites, list(map(self._usable, sites)), self.effort.finalists)
        )
        trials: list[list[dict[Fills, Fills]]] = []
        for group in groups:
            finalists = [next(ranked) for _ in group]
            favourites = [(own[0][1],) if own and own[0][0] > 0 else () for own in finalists]
            trials.append([])
            for number, own in enumerate(finalists):
                others = sum(favourites[:number] + favourites[number + 1 :], group[0].draft.fills)
                choices: list[Fills] = [(), *((fill,) for _, fill in own)]
                trials[-1].append({choice: tuple(sorted(others + choice)) for choice in choices})
        pairs = [(group[0].draft, own) for group, own in zip(groups, trials, strict=True)]
        self.scorer.score(
            [(d, version) for d, own in pairs for site in own for version in site.values()]
        )
        self.scorer.score([(d, version) for d, own in pairs for version in _best_together(d, own)])

    def _rewrites(self, draft: Draft) -> list[Rewrite]:
        names, words = self.model.config.words, draft.sentence.words
        best = sorted(draft.confirmed, key=draft.confirmed.__getitem__, reverse=True)
        edits = (
            [
                trimmed(words, WordEdit(f.start, f.end, tuple(names[w] for w in f.ids)))
                for f in fills
            ]
            for fills in best
        )
        return distinct(words, map(tuple, edits))


def _best_together(draft: Draft, trials: Sequence[dict[Fills, Fills]]) -> list[Fills]:
    """The best ways to take one choice of each site, if their scores simply added up."""
    beams: list[tuple[float, Fills]] = [(0.0, draft.fills)]
    for site in trials:
        longer = [
            (score + draft.scores[version], fills + choice)
            for score, fills in beams
            for choice, version in site.items()
        ]
        beams = heapq.nlargest(COMBINATIONS, longer)
    return [tuple(sorted(fills)) for _, fills in beams]
