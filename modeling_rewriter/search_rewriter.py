"""Finding a rewrite that passes the checks: greedily first, and by beams where that one doesn't."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.rewrites import Assessment, Candidate, DecodingOptions
from ..text.alignment import align
from ..text.checks import changes_negation, keeps_protected
from ..text.edits import Edit, apply_edits
from ..text.sentences import Sentence, as_sentence
from .batches_rewriter import EncodedSentence
from .configuration_rewriter import RewriterConfig
from .layers_rewriter import ChangeHead
from .meaning_rewriter import keeps_names, meaning_penalty, repetitions, softplus
from .network_rewriter import Network, Reading
from .views_rewriter import STAND_IN, View

BEAMS, SECOND_PASS_BEAMS = 4, 2
# From strength 0 to 1, the gate's log-odds and the bonus for copied tokens fall by this much.
GATE_RANGE, COPY_RANGE = 8.0, 3.0
# Added to the logit of a token that the check would keep, and taken from one that it would change.
KEEPING, CHANGING = 0.7, 2.0
# A result loses this much for each log-odds of needing a change, from about this far below 0.
STYLE_WEIGHT, STYLE_MARGIN = 2.0, 3.0
# A result above these log-odds may be half done, and is rewritten once more.
HALF_DONE = -1.5

_CLOSING_MARKS = ".!?… "
_STAND_INS = re.compile(rf"\b{STAND_IN}\b").findall


class Attempt(NamedTuple):
    """A rewrite that keeps the protected spans, the numbers and the names."""

    text: str
    edits: list[Edit]
    log_probability: float
    reading: Reading
    log_odds: float
    """That it still needs a change."""
    score: float
    passes: bool


@dataclass
class Task:
    view: View
    reading: Reading
    attempts: list[Attempt] = field(default_factory=list)
    """Best first."""

    @property
    def is_done(self) -> bool:
        return any(attempt.passes for attempt in self.attempts)


class Search:
    def __init__(
        self,
        network: Network,
        config: RewriterConfig,
        target: int,
        options: DecodingOptions,
        early_head: ChangeHead | None,
    ) -> None:
        self.network, self.target, self.options = network, target, options
        style = config.styles[target]
        self.as_typed = options.raw or style in config.surface_styles
        self.is_polar = style in config.polar_styles
        self.polar_styles = list(map(config.style_index, config.polar_styles))
        self.least = config.least_by_target.get(style, config.least_score)
        threshold = config.gate_by_target.get(style, config.gate_threshold)
        self.threshold = math.log(threshold / (1 - threshold))
        self.early_head, self.early_layers = early_head, config.early_layers
        self.early_margin = config.early_margins.get(style, math.inf)
        self.repetition_cost = config.repetition_cost
        self.restraint = 0.5 - options.strength
        self.copy_bonus = config.copy_bonus + COPY_RANGE * self.restraint

    def assess(self, sentences: Sequence[Sentence]) -> list[Assessment]:
        """A protected phrase counts against its sentence. An allowed one doesn't."""
        views = [self.network.reader.view(s, self.as_typed, ["protect"]) for s in sentences]
        texts = [view.text for view in views if view.has_words]
        # Text that is left as it is at strength 0 is judged as it is by default.
        threshold = self.threshold + (GATE_RANGE * self.restraint if self.options.strength else 0)
        limit = threshold - self.early_margin
        readings = iter(
            self.network.skim(texts, self.early_head, self.early_layers, limit)
            if self.early_head
            else self.network.read(texts)
        )
        results = []
        for view in views:
            reading = next(readings) if view.has_words else -math.inf
            if not isinstance(reading, Reading):
                results.append(Assessment(False, _style_score(reading)))
                continue
            odds = reading.log_odds[self.target]
            results.append(Assessment(odds > threshold, _style_score(odds)))
            if results[-1].needs_change:
                self.network.keep(view.text, reading)
        return results

    def propose(self, sentences: Sequence[Sentence]) -> list[list[Candidate]]:
        options = self.options
        if not options.strength:
            return [[] for _ in sentences]
        views = [self.network.reader.view(sentence, self.as_typed) for sentence in sentences]
        tasks = list(map(Task, views, self.network.read([view.text for view in views])))
        self.network.forget([view.text for view in views])
        pending = [task for task in tasks if task.view.has_words]
        self._attempt(pending, 1)
        width = options.num_candidates or (BEAMS if options.decoding == "search" else 1)
        if width > 1:
            failed = [task for task in pending if not task.is_done]
            self._attempt(failed, width)
            failed = [task for task in failed if task.attempts and not task.is_done]
            half_done = [task for task in failed if task.attempts[0].log_odds > HALF_DONE]
            self._attempt(half_done, SECOND_PASS_BEAMS, again=True)
        if options.num_rewrites > 1:
            # Asking for alternatives doesn't change the result, so one with none gets none.
            firsts = [(task, task.attempts[0]) for task in pending if task.attempts]
            width = max(width, 2 * options.num_rewrites)
            self._attempt([task for task, _ in firsts], width, only_better=False)
            for task, first in firsts:
                task.attempts.remove(first)
                task.attempts.insert(0, first)
        return [list(map(_candidate, task.attempts)) for task in tasks]

    def _attempt(
        self, tasks: Sequence[Task], width: int, again: bool = False, only_better: bool = True
    ) -> None:
        """Add rewrites of each sentence or, `again`, of its best rewrite so far."""
        network = self.network
        texts = [task.attempts[0].text if again else task.view.text for task in tasks]
        readings = [task.attempts[0].reading if again else task.reading for task in tasks]
        starts = [task.attempts[0].log_probability if again else 0.0 for task in tasks]
        # No score exceeds its log-probability, so below its floor a rewrite can't pass or lead.
        floors = [
            min(task.attempts[0].score, self.least) - start
            if task.attempts and only_better
            else -math.inf
            for task, start in zip(tasks, starts, strict=True)
        ]
        sources = list(map(self._source, texts, readings, floors))
        written = network.write(sources, width, self.options.batch_size)
        new: list[tuple[Task, str, list[Edit], float]] = []
        for task, hypotheses, start in zip(tasks, written, starts, strict=True):
            seen = {attempt.text for attempt in task.attempts}
            for ids, log_probability in hypotheses[:width]:
                text = network.reader.decode(ids)
                if self.is_polar and not self.as_typed:
                    text = _closed_like(text, task.view.text)
                if text not in seen and (edits := self._edits(task, text)):
                    new.append((task, text, edits, start + log_probability))
                seen.add(text)
        results = network.read([text for _, text, _, _ in new])
        for rewrite, result in zip(new, results, strict=True):
            rewrite[0].attempts.append(self._judged(*rewrite, result))
        for task in tasks:
            task.attempts.sort(key=lambda attempt: (not attempt.passes, -attempt.score))

    def _source(self, text: str, reading: Reading, floor: float) -> EncodedSentence:
        own = self.network.reader.recased_tokens(text).union(reading.ids)
        chances = reading.token_log_odds[:, self.target].sigmoid().tolist()
        bias: dict[int, float] = {}
        for token, chance in zip(reading.ids[:-1], chances, strict=False):
            bonus = self.copy_bonus + KEEPING * (1 - chance) - CHANGING * chance
            bias[token] = max(bonus, bias.get(token, bonus))
        return EncodedSentence(
            reading.ids, reading.encoded, chances, frozenset(own), bias, self.target, floor
        )

    def _edits(self, task: Task, text: str) -> list[Edit] | None:
        """Of the sentence as typed. None if the rewrite can't stand, whatever its style."""
        view = task.view
        edits = view.restore(align(view.text, text), match_case=not self.as_typed)
        if not edits or not text or "\ufffd" in "".join(edit["after"] for edit in edits):
            return None
        if len(_STAND_INS(text)) > len(_STAND_INS(view.text)):
            return None
        is_faithful = self.options.raw or (
            keeps_protected(view.sentence, apply_edits(view.sentence.text, edits))
            and keeps_names(view.text, text, task.reading, self.target)
        )
        return edits if is_faithful else None

    def _judged(
        self, task: Task, text: str, edits: list[Edit], log_probability: float, result: Reading
    ) -> Attempt:
        before, sentence = task.view.text, task.view.sentence
        log_odds = result.log_odds[self.target]
        if any(span.kind == "protect" for span in sentence.protected):
            # As in `assess`, a protected phrase counts against the result.
            allowed = [
                sentence.text[s.start : s.end] for s in sentence.protected if s.kind == "allow"
            ]
            typed = as_sentence(apply_edits(sentence.text, edits), allow=allowed)
            shown = self.network.reader.view(typed, self.as_typed).text
            log_odds = self.network.read([shown])[0].log_odds[self.target]
        score = log_probability - STYLE_WEIGHT * softplus(log_odds + STYLE_MARGIN)
        score -= self.repetition_cost * repetitions(before, text)
        # Turning an opinion round changes the meaning by design.
        if not self.is_polar:
            readings = task.reading, result
            score -= meaning_penalty(before, text, readings, self.target, self.polar_styles)
        negates = not self.is_polar and changes_negation(before, text)
        passes = log_odds <= self.threshold and score >= self.least and not negates
        return Attempt(text, edits, log_probability, result, log_odds, score, passes)


def _closed_like(rewrite: str, sentence: str) -> str:
    """With the sentence's closing marks. One that opens anew may have stopped being a question."""
    if rewrite.split()[:1] != sentence.split()[:1]:
        return rewrite
    return rewrite.rstrip(_CLOSING_MARKS) + sentence[len(sentence.rstrip(_CLOSING_MARKS)) :]


def _candidate(attempt: Attempt) -> Candidate:
    assessment = Assessment(not attempt.passes, _style_score(attempt.log_odds))
    return Candidate(edits=attempt.edits, assessment=assessment)


def _style_score(log_odds: float) -> float:
    """The probability that no change is needed."""
    return 0.5 - 0.5 * math.tanh(log_odds / 2)
