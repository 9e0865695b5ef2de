"""Finding a rewrite that passes the checks: greedily first, and by beams where that one doesn't."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.rewrites import Assessment, Candidate, DecodingOptions
from ..text.alignment import align
from ..text.checks import changes_negation, keeps_protected
from ..text.edits import Edit, apply_edits
from ..text.sentences import Sentence, as_sentence
from .beams_rewriter import EncodedSentence, Hypothesis
from .configuration_rewriter import RewriterConfig
from .meaning_rewriter import keeps_names, needless_loss
from .network_rewriter import Network, Reading
from .views_rewriter import View

BEAMS = 4
# From strength 0 to 1, the gate's log-odds and the bonus for copied tokens fall by this much.
GATE_RANGE, COPY_RANGE = 8.0, 3.0
STYLE_WEIGHT = 2.0
NEEDLESS_WEIGHT = 0.5
NEGATION_PENALTY = 3.0


class Attempt(NamedTuple):
    """A rewrite that keeps the protected spans, the numbers and the names."""

    text: str
    edits: list[Edit]
    faithfulness: float
    """Its log-probability, less the penalties for a changed meaning."""
    negates: bool
    log_odds: float
    """That it still needs a change."""

    @property
    def score(self) -> float:
        return self.faithfulness - STYLE_WEIGHT * math.log1p(math.exp(min(self.log_odds, 30)))


class Search:
    def __init__(
        self, network: Network, config: RewriterConfig, target: int, options: DecodingOptions
    ) -> None:
        self.network, self.target, self.options = network, target, options
        style = config.styles[target]
        self.as_typed = options.raw or style in config.surface_styles
        self.may_negate = style in config.polar_styles
        self.least = config.least_by_target.get(style, config.least_log_probability)
        threshold = config.gate_by_target.get(style, config.gate_threshold)
        self.threshold = math.log(threshold / (1 - threshold))
        self.restraint = 0.5 - options.strength

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessment]:
        """A protected phrase counts against its sentence. An allowed one doesn't."""
        views = [self.network.reader.view(s, self.as_typed, ["protect"]) for s in sentences]
        texts = [view.text for view in views if view.has_words]
        readings = iter(self.network.read(texts))
        # Text that is left as it is at strength 0 is judged as it is by default.
        shift = GATE_RANGE * self.restraint if self.options.strength else 0
        results = []
        for view in views:
            if not view.has_words:
                results.append(Assessment(False, 1.0))
                continue
            reading = next(readings)
            odds = reading.log_odds[self.target]
            results.append(Assessment(odds > self.threshold + shift, _style_score(odds)))
            if results[-1].needs_change:
                self.network.keep(view.text, reading)
        return results

    def propose(self, sentences: Sequence[Sentence]) -> list[list[Candidate]]:
        options = self.options
        if not options.strength:
            return [[] for _ in sentences]
        views = [self.network.reader.view(sentence, self.as_typed) for sentence in sentences]
        readings = self.network.read([view.text for view in views])
        self.network.forget([view.text for view in views])
        found: list[list[Attempt]] = [[] for _ in views]

        def attempt(indices: list[int], width: int) -> None:
            sources = [self._source(views[i].text, readings[i]) for i in indices]
            bonus = COPY_RANGE * self.restraint
            written = self.network.write(sources, width, bonus, options.batch_size)
            new = [
                (index, made)
                for index, hypotheses in zip(indices, written, strict=True)
                for hypothesis in hypotheses[:width]
                if (made := self._attempt(views[index], readings[index], hypothesis))
                and all(made.edits != other.edits for other in found[index])
            ]
            checks = self.network.read([self._as_checked(views[i], made) for i, made in new])
            for (index, made), check in zip(new, checks, strict=True):
                found[index].append(made._replace(log_odds=check.log_odds[self.target]))

        pending = [index for index, view in enumerate(views) if view.has_words]
        attempt(pending, 1)
        width = options.num_candidates or (BEAMS if options.decoding == "search" else 1)
        if width > 1:
            attempt([i for i in pending if not any(map(self._passes, found[i]))], width)
        for own in found:
            own.sort(key=self._rank)
        if options.num_rewrites > 1:
            # Asking for alternatives doesn't change which result comes first.
            attempt(pending, max(width, 2 * options.num_rewrites))
            for own in found:
                own[1:] = sorted(own[1:], key=self._rank)
        return [[self._candidate(made) for made in own] for own in found]

    def _source(self, text: str, reading: Reading) -> EncodedSentence:
        own = self.network.reader.recased_tokens(text).union(reading.ids)
        return EncodedSentence(reading.ids, reading.encoded, frozenset(own), self.target)

    def _attempt(self, view: View, reading: Reading, hypothesis: Hypothesis) -> Attempt | None:
        text = self.network.reader.decode(hypothesis.ids)
        changes = align(view.text, text)
        edits = view.restore(changes, match_case=not self.as_typed)
        if not edits or not text or "\ufffd" in "".join(edit["after"] for edit in edits):
            return None
        if not self.options.raw and not (
            keeps_protected(view.sentence, apply_edits(view.sentence.text, edits))
            and keeps_names(view.text, text, reading, self.target)
        ):
            return None
        negates = not self.may_negate and changes_negation(view.text, text)
        faithfulness = (
            hypothesis.log_probability
            - NEEDLESS_WEIGHT * needless_loss(text, changes, reading, self.target)
            - NEGATION_PENALTY * negates
        )
        return Attempt(text, edits, faithfulness, negates, math.inf)

    def _as_checked(self, view: View, made: Attempt) -> str:
        """As in `assess`, a protected phrase counts against the result."""
        typed, spans = view.sentence.text, view.sentence.protected
        if all(span.kind != "protect" for span in spans):
            return made.text
        allowed = [typed[span.start : span.end] for span in spans if span.kind == "allow"]
        result = as_sentence(apply_edits(typed, made.edits), allow=allowed)
        return self.network.reader.view(result, self.as_typed).text

    def _passes(self, made: Attempt) -> bool:
        return made.log_odds <= self.threshold and made.score >= self.least and not made.negates

    def _rank(self, made: Attempt) -> tuple[bool, float]:
        return not self._passes(made), -made.score

    def _candidate(self, made: Attempt) -> Candidate:
        assessment = Assessment(not self._passes(made), _style_score(made.log_odds))
        return Candidate(edits=made.edits, assessment=assessment)


def _style_score(log_odds: float) -> float:
    """The probability that no change is needed."""
    return 0.5 - 0.5 * math.tanh(log_odds / 2)
