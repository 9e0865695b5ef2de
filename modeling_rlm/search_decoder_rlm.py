"""`search` and `fast`: edit the clauses that are in another style, until none is.

In each round, the guide picks spans in every such clause, and the RLM proposes fills for them all
at once. Whole sentences are then compared, and the best one goes on. `fast` only looks less far.
"""

import dataclasses
import heapq
import itertools
import math
from collections.abc import Iterator, Sequence

from ..core.rewrites import DecodingOptions
from ..text.words import is_punctuation
from ..word_level.vocabulary import PAD
from ..word_level.word_edits import Rewrite, WordEdit, WordSentence, distinct, trimmed
from .configuration_rlm import RLMConfig
from .drafts_rlm import Draft, Fill, Fills, OpenClause, PartialFill, Range
from .fills_rlm import FillProposer
from .insertions_rlm import insertions
from .recasing_rlm import recasings
from .search_scores_rlm import SearchScorer
from .search_settings_rlm import FAST, SEARCH
from .slots_rlm import SlotReader

UNREAD_DELETIONS = 3
COMBINATIONS = 4
LONGEST_CLAUSE = 24


class SearchDecoder:
    def __init__(
        self, reader: SlotReader, scorer: SearchScorer, config: RLMConfig, options: DecodingOptions
    ) -> None:
        self.scorer, self.config, self.options = scorer, config, options
        self.assessor, self.costs, self.settings = scorer.assessor, scorer.costs, scorer.settings
        effort = FAST if options.decoding == "fast" else SEARCH
        self.effort = dataclasses.replace(
            effort,
            words=options.num_candidates or max(effort.words, options.num_rewrites),
            finalists=max(effort.finalists, options.num_rewrites),
        )
        self.proposer = FillProposer(reader, self.costs, config, self.effort)

    def __call__(self, sentences: Sequence[WordSentence]) -> list[list[Rewrite]]:
        drafts = self._drafts(sentences)
        active = drafts
        for _ in range(self.effort.rounds):
            if not (groups := self._open_clauses(active)):
                break
            self._propose(groups)
            self._combine(groups)
            edited, active = [parts[0].draft for parts in groups], []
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
        rows = [self.assessor.vocabulary.encode(sentence.words) for sentence in sentences]
        likeliest = self.assessor.guide.log_odds(rows).topk(2).indices.tolist()
        return [
            Draft(
                sentence,
                ids,
                self._clauses(sentence),
                second if first == sentence.target else first,
            )
            for sentence, ids, (first, second) in zip(sentences, rows, likeliest, strict=True)
        ]

    def _clauses(self, sentence: WordSentence) -> list[Range]:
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

    def _parts(self, sentence: WordSentence, first: int, last: int) -> Iterator[Range]:
        """A run-on clause ends after each stylistic word, or one edit would pass for them all."""
        cuts = [first]
        if last - first > LONGEST_CLAUSE:
            log_odds_against = self.assessor.log_odds_against[sentence.target]
            ids = self.assessor.vocabulary.encode(sentence.words)
            for end in range(first + 1, last - 1):
                if (
                    log_odds_against[ids[end - 1]] >= self.config.marker_threshold
                    and end > cuts[-1] + 1
                ):
                    cuts.append(end)
        return itertools.pairwise([*cuts, last])

    def _open_clauses(self, drafts: Sequence[Draft]) -> list[list[OpenClause]]:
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
                groups.append([OpenClause(draft, clause) for clause in clauses])
        return groups

    def _has_marker(self, draft: Draft, clause: Range, slack: float) -> bool:
        log_odds_against = self.assessor.log_odds_against[draft.sentence.target]
        least = self.config.marker_threshold + (1 + slack) / 2
        return any(
            log_odds_against[draft.ids[i]] > least
            and not draft.sentence.locked[i]
            and draft.is_free(i, i + 1)
            for i in range(*clause)
        )

    def _spans(self, part: OpenClause) -> Iterator[Range]:
        """Every short run of editable, unedited words with one that marks another style."""
        draft, (first, last) = part.draft, part.span
        table = self.assessor.log_odds_against[draft.sentence.target]
        is_marked = [table[word] > self.settings.least_log_odds for word in draft.ids]
        config = self.config
        # Where every word can carry the style, deleting several at once would always pay.
        longest = self.settings.longest_span if config.allow_deletion and config.lowercase else 1
        for start in range(first, last):
            for end in range(start + 1, min(start + longest, last) + 1):
                if any(is_marked[start:end]) and self._may_make(part, Fill(start, end, (PAD,))):
                    yield start, end

    def _may_make(self, part: OpenClause, fill: Fill) -> bool:
        draft = part.draft
        edit = WordEdit(fill.start, fill.end, ("",) * len(fill.ids))
        return (
            fill.score > -math.inf
            and draft.sentence.allows(edit)
            and (not draft.fills or draft.is_free(fill.start, fill.end))
        )

    def _propose(self, groups: Sequence[Sequence[OpenClause]]) -> None:
        """Mask the spans whose removal brings each clause nearest to its style, for their cost."""
        parts = [part for group in groups for part in group]
        removals = [[self.costs.removal(s.draft, span) for span in self._spans(s)] for s in parts]
        count = max(self.effort.spans, UNREAD_DELETIONS)
        unread = self.settings.fit_weight * self.settings.unread_fit
        for part, best in zip(parts, self.scorer.best_fills(parts, removals, count), strict=True):
            for gain, fill in best:
                if len(part.masked) < self.effort.spans:
                    part.masked.append(PartialFill(fill[:2], gain - fill.score, fill.score))
                elif self.config.allow_deletion:
                    part.fills.append(fill._replace(score=fill.score + unread))
            if not self.config.lowercase:
                part.fills += recasings(part, self.config.words, self.costs)
        if self.config.max_span_words > 1:
            self._propose_insertions(groups)
        self.proposer(groups)

    def _propose_insertions(self, groups: Sequence[Sequence[OpenClause]]) -> None:
        """With passes to spare, the best insertion only picks a gap, which the RLM then fills."""
        parts = [part for group in groups for part in group]
        found = insertions(groups, self.scorer.fluency, self.costs, self.effort)
        options = [
            [f for f in own if self._may_make(s, f)] for s, own in zip(parts, found, strict=True)
        ]
        if not self.effort.continuations:
            for part, own in zip(parts, options, strict=True):
                part.fills += own
            return
        for part, best in zip(parts, self.scorer.best_fills(parts, options, 1), strict=True):
            for gain, fill in best:
                cost = self.costs.insertion(fill.start).score
                part.phrases.append(
                    PartialFill(fill[:2], gain - cost - self.settings.gap_doubt, cost)
                )

    def _usable(self, part: OpenClause) -> list[Fill]:
        """The clause's edits that may be made, with the best score for each result."""
        draft, (first, last) = part.draft, part.span
        again = any(first <= fill.start <= last for fill in draft.fills)
        found: dict[tuple[int, ...], Fill] = {}
        for fill in sorted(part.fills, key=lambda fill: fill.score):
            if self._may_make(part, fill):
                result = draft.ids[first : fill.start] + fill.ids + draft.ids[fill.end : last]
                found[result] = (
                    fill._replace(score=fill.score - self.settings.second_edit_cost)
                    if again
                    else fill
                )
        return list(found.values())

    def _combine(self, groups: Sequence[Sequence[OpenClause]]) -> None:
        """Score each clause's finalists beside the others' favourites, then the best together."""
        parts = [part for group in groups for part in group]
        ranked = iter(
            self.scorer.best_fills(parts, list(map(self._usable, parts)), self.effort.finalists)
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
            [(d, version) for d, own in pairs for part in own for version in part.values()]
        )
        self.scorer.score([(d, version) for d, own in pairs for version in _best_together(d, own)])

    def _rewrites(self, draft: Draft) -> list[Rewrite]:
        names, words = self.config.words, draft.sentence.words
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
    """The best ways to take one choice of each clause, if their scores simply added up."""
    beams: list[tuple[float, Fills]] = [(0.0, draft.fills)]
    for part in trials:
        longer = [
            (score + draft.scores[version], fills + choice)
            for score, fills in beams
            for choice, version in part.items()
        ]
        beams = heapq.nlargest(COMBINATIONS, longer)
    return [tuple(sorted(fills)) for _, fills in beams]
