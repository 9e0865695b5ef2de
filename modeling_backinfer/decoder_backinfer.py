"""The auto-encoder's decoders: the generator's own best sentence, or its beams reranked."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import torch

from ..core.rewrites import DecodingOptions
from ..word_level.assessment import Assessor, shortfall
from ..word_level.word_edits import Rewrite, WordSentence, apply_rewrite, distinct
from .alignment_backinfer import allowed_edits
from .beams_backinfer import AutoEncoder, Beam, beam_search

SEARCH_BEAMS, PRUNED_BEAMS = 8, 3
# How `search` weighs a beam's style and the words that it changes, in nats.
STYLE_WEIGHT = 1.5
STYLE_GOAL = 2.0
CHANGE_COST = 0.7


class SentenceDecoder:
    def __init__(
        self, network: AutoEncoder, assessor: Assessor, max_words: int, options: DecodingOptions
    ) -> None:
        self.network, self.assessor, self.options = network, assessor, options
        self.vocabulary, self.max_words = assessor.vocabulary, max_words
        self.reranks = options.decoding == "search"
        default = SEARCH_BEAMS if self.reranks else 1
        self.width = options.num_candidates or max(default, options.num_rewrites)

    def __call__(self, sentences: Sequence[WordSentence]) -> list[list[Rewrite]]:
        results = []
        for sentence, beams in zip(sentences, self._beams(sentences), strict=True):
            found: dict[Rewrite, float] = {}
            for beam in beams:
                rewrite = allowed_edits(sentence, beam.ids, self.vocabulary, self.options.raw)
                found.setdefault(rewrite, beam.log_prob)
            if self.reranks:
                # The generator also changes words by mistake, so each edit has to earn its place.
                for rewrite, log_prob in list(found.items())[:PRUNED_BEAMS]:
                    for index in range(len(rewrite)):
                        shorter = rewrite[:index] + rewrite[index + 1 :]
                        found[shorter] = max(log_prob, found.get(shorter, log_prob))
            results.append(found)
        if self.reranks:
            self._rerank(sentences, results)
        return [
            distinct(sentence.words, sorted(found, key=found.__getitem__, reverse=True))
            for sentence, found in zip(sentences, results, strict=True)
        ]

    def _parts(self, sentence: WordSentence) -> list[tuple[int, ...]]:
        """Runs of words no longer than the generator learnt to write, parted between clauses."""
        ids, limit = self.vocabulary.encode(sentence.words), self.max_words
        starts = [start for start, _ in self.assessor.clauses(sentence.words)]
        cuts = [0]
        while len(ids) - cuts[-1] > limit:
            within = [start for start in starts if cuts[-1] + 2 < start <= cuts[-1] + limit]
            cuts.append(max(within, default=cuts[-1] + min(limit, (len(ids) - cuts[-1]) // 2)))
        return [ids[start:end] for start, end in itertools.pairwise([*cuts, len(ids)])]

    def _beams(self, sentences: Sequence[WordSentence]) -> list[list[Beam]]:
        """Batches hold equally long parts, so that no result depends on its neighbours."""
        parts = [self._parts(sentence) for sentence in sentences]
        groups: dict[tuple[int, int], dict[tuple[int, ...], None]] = defaultdict(dict)
        for sentence, own in zip(sentences, parts, strict=True):
            for ids in own:
                groups[sentence.target, len(ids)][ids] = None
        found: dict[tuple[int, tuple[int, ...]], list[Beam]] = {}
        for (target, _), rows in groups.items():
            word_ids = torch.tensor(list(rows), device=self.network.styles.device)
            beams = beam_search(self.network, word_ids, target, self.width)
            found |= {(target, ids): own for ids, own in zip(rows, beams, strict=True)}
        return [
            _joined([found[sentence.target, ids] for ids in own], self.width)
            for sentence, own in zip(sentences, parts, strict=True)
        ]

    def _rerank(
        self, sentences: Sequence[WordSentence], results: list[dict[Rewrite, float]]
    ) -> None:
        pairs = [(s, found, r) for s, found in zip(sentences, results, strict=True) for r in found]
        assessments = self.assessor(
            [apply_rewrite(sentence.words, rewrite) for sentence, _, rewrite in pairs],
            [sentence.target for sentence, _, _ in pairs],
        )
        weight = STYLE_WEIGHT * self.options.style_factor
        for (_, found, rewrite), assessment in zip(pairs, assessments, strict=True):
            changed = sum(max(edit.end - edit.start, len(edit.words)) for edit in rewrite)
            in_clauses = sum(shortfall(odds, 0.0) for odds in assessment.clause_log_odds)
            missing = shortfall(assessment.log_odds, STYLE_GOAL) + in_clauses
            found[rewrite] -= weight * missing + CHANGE_COST * changed


def _joined(parts: Sequence[Sequence[Beam]], width: int) -> list[Beam]:
    """The likeliest ways to take one beam of each part."""
    beams = [Beam((), 0.0)]
    for part in parts:
        longer = [Beam(a.ids + b.ids, a.log_prob + b.log_prob) for a in beams for b in part]
        beams = sorted(longer, key=lambda beam: -beam.log_prob)[:width]
    return beams
