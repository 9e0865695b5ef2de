"""Which sentences need a change, and candidates for them: greedily first, and then by beams."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..core.rewrites import Assessment, Candidate, Case, DecodingOptions, Effort
from ..text.alignment import align
from ..text.edits import Edit
from ..text.sentences import Sentence
from .batches_rewriter import EncodedSentence, Hypothesis
from .evidence_rewriter import Written
from .layers_rewriter import ChangeHead
from .names_rewriter import keeps_names
from .network_rewriter import Reading
from .targets_rewriter import Target, sigmoid
from .views_rewriter import STAND_IN, View

BEAMS, SECOND_PASS_BEAMS = 4, 2
# From strength 0 to 1, the gate's log-odds and the bonus for copied tokens fall by this much.
GATE_RANGE, COPY_RANGE = 8.0, 3.0
# Added to the logit of a token that the check would keep, and taken from one that it would change.
KEEPING, CHANGING = 0.7, 2.0
# A result that suits its style less than this may be half done, and is rewritten once more.
HALF_DONE = 0.8
# Beams are given up below this log-probability, where the judge trusts next to nothing.
UNLIKELY = -8.0
# Nor does it often prefer a beam that is NEAR nats behind the best. A caller who asks for more
# candidates gets those up to FAR.
NEAR, FAR = 2.0, 5.0

_CLOSING_MARKS = ".!?… "
_STAND_INS = re.compile(rf"\b{STAND_IN}\b").findall
# A verb can't be contracted where its clause ends: "If you can't, she'll."
_STRANDED = re.compile(
    r"(?i)(?:\w'(?:ll|re|ve|m|d)|\b(?:it|he|she|that|there)'s)(?=\s*(?:[.,;!?)]|$))"
).findall


def beams(options: DecodingOptions) -> int:
    return options.num_candidates or (BEAMS if options.decoding == "search" else 1)


class Start(NamedTuple):
    """A sentence that is ready for the decoder."""

    search: "Search"
    view: View
    reading: Reading
    source: EncodedSentence | None
    """None if nothing is to be tried."""


def propose(
    starts: Sequence[Start], options: DecodingOptions, effort: Effort
) -> list[list[Candidate]]:
    """Styles with one network share its batches, since a step costs much however few it serves."""
    width = {
        Effort.FIRST: 1,
        Effort.WIDER: beams(options),
        Effort.AGAIN: SECOND_PASS_BEAMS,
        Effort.ALTERNATIVES: max(beams(options), 2 * options.num_rewrites),
    }[effort]
    is_asked_for = effort is Effort.ALTERNATIVES or options.num_candidates
    reach = FAR if is_asked_for else NEAR
    written: dict[int, list[Hypothesis]] = {}
    for network in {start.search.network for start in starts}:
        own = {
            i: s.source for i, s in enumerate(starts) if s.source and s.search.network is network
        }
        found = network.write(list(own.values()), width, options.batch_size, reach)
        written.update(zip(own, found, strict=True))
    return [
        search.candidates(view, reading, written.get(i, [])[:width], effort)
        for i, (search, view, reading, _) in enumerate(starts)
    ]


class Search:
    def __init__(
        self, target: Target, options: DecodingOptions, early_head: ChangeHead | None
    ) -> None:
        self.target, self.options, self.early_head = target, options, early_head
        self.network, self.config = target.network, target.config
        self.restraint = 0.5 - options.strength

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessment]:
        """A protected phrase counts against its sentence. An allowed one doesn't."""
        target, config = self.target, self.config
        views = [target.view(sentence, ["protect"]) for sentence in sentences]
        # A style of which case and punctuation are a part would make a heading into a sentence.
        asked = [v.has_words and not (v.sentence.fragment and target.is_surface) for v in views]
        texts = [view.text for view, is_asked in zip(views, asked, strict=True) if is_asked]
        # Text that is left as it is at strength 0 is judged as it is by default.
        threshold = config.gate_log_odds(target.index)
        threshold += GATE_RANGE * self.restraint if self.options.strength else 0
        limit = threshold - config.early_margins.get(target.name, math.inf)
        readings = iter(
            self.network.skim(texts, self.early_head, config.early_layers, limit)
            if self.early_head
            else self.network.read(texts)
        )
        results = []
        for view, is_asked in zip(views, asked, strict=True):
            reading = next(readings) if is_asked else -math.inf
            odds = reading.log_odds[target.index] if isinstance(reading, Reading) else reading
            if isinstance(reading, Reading) and odds > threshold:
                # A copy, since the states are a slice of their whole batch's.
                memo = {view.text: reading._replace(encoded=reading.encoded.clone())}
                results.append(Assessment(True, sigmoid(-odds), memo))
            else:
                results.append(Assessment(False, sigmoid(-odds)))
        return results

    def starts(self, cases: Sequence[Case], effort: Effort) -> list[Start]:
        originals = self.target.read(cases)
        given = {i: (v.text, reading) for i, (v, reading) in enumerate(originals) if v.has_words}
        if effort is Effort.AGAIN:
            texts = {i: text for i in given if (text := _half_done(cases[i]))}
            readings = self.network.read(list(texts.values()))
            given = dict(zip(texts, zip(texts.values(), readings, strict=True), strict=True))
        sources = {
            i: self._source(*own, effort is not Effort.ALTERNATIVES and bool(cases[i].attempts))
            for i, own in given.items()
        }
        return [Start(self, *original, sources.get(i)) for i, original in enumerate(originals)]

    def _source(self, text: str, reading: Reading, only_likely: bool) -> EncodedSentence:
        own = frozenset(self.network.reader.recased_tokens(text).union(reading.ids))
        chances = reading.token_log_odds[:, self.target.index].sigmoid().tolist()
        copy_bonus = self.config.copy_bonus + COPY_RANGE * self.restraint
        bias: dict[int, float] = {}
        for token, chance in zip(reading.ids[:-1], chances, strict=False):
            bonus = copy_bonus + KEEPING * (1 - chance) - CHANGING * chance
            bias[token] = max(bonus, bias.get(token, bonus))
        floor = UNLIKELY if only_likely else -math.inf
        return EncodedSentence(
            reading.ids, reading.encoded, chances, own, bias, self.target.index, floor
        )

    def candidates(
        self, view: View, reading: Reading, written: Sequence[Hypothesis], effort: Effort
    ) -> list[Candidate]:
        candidates = []
        for ids, _, surprise in written:
            text = self.network.reader.decode(ids)
            if self.target.is_polar and not self.target.as_typed:
                text = _closed_like(text, view.text)
            if edits := self._edits(view, reading, text):
                # In a second pass, the decoder read another text than the sentence.
                known = (
                    {} if effort is Effort.AGAIN else {(*ids, self.network.output.end): surprise}
                )
                candidates.append(Candidate(edits, Written(text, known)))
        return candidates

    def _edits(self, view: View, reading: Reading, text: str) -> list[Edit] | None:
        """Of the sentence as typed. None if the rewrite can't stand, whatever its style."""
        edits = view.restore(align(view.text, text), match_case=not self.target.as_typed)
        if not edits or not text or "\ufffd" in "".join(edit["after"] for edit in edits):
            return None
        if any(len(find(text)) > len(find(view.text)) for find in (_STAND_INS, _STRANDED)):
            return None
        is_faithful = self.options.raw or keeps_names(view.text, text, reading, self.target)
        return edits if is_faithful else None


def _half_done(case: Case) -> str | None:
    """The best attempt as the decoder wrote it, if the check finds that it stopped short."""
    best = case.attempts[0] if case.attempts else None
    return best.candidate.memo.text if best and best.judgement.score < HALF_DONE else None


def _closed_like(rewrite: str, sentence: str) -> str:
    """With the sentence's closing marks. One that opens anew may have stopped being a question."""
    if rewrite.split()[:1] != sentence.split()[:1]:
        return rewrite
    return rewrite.rstrip(_CLOSING_MARKS) + sentence[len(sentence.rstrip(_CLOSING_MARKS)) :]
