"""The decision: apply a sentence's rewrite, or keep the sentence and offer the rewrite."""

from typing import Any, NamedTuple

from ..core.configuration_base import StyleTransferConfig
from ..core.rewrites import Attempt, Case, Reason
from ..text.edits import Edit, apply_edits
from ..text.line_breaks import keeping_line_breaks


class Outcome(NamedTuple):
    """What becomes of one sentence."""

    edits: list[Edit]
    """Those that are applied, at positions in the sentence."""
    score: float
    verdict: dict[str, Any] | None = None
    """Its finding, less the offsets. None if it needs no change."""


def passes(attempt: Attempt, config: StyleTransferConfig, target: int) -> bool:
    return _confidence(attempt) >= config.least_confidence(target)


def unread(reason: Reason) -> Outcome:
    return Outcome([], 0.0, _verdict(0.0, reason, None))


def decide(case: Case, config: StyleTransferConfig, min_confidence: float | None) -> list[Outcome]:
    """The outcome of the best attempt, then those of the others that would be applied whole."""
    (sentence, target), before = case.request, case.assessment
    if not before.needs_change:
        return [Outcome([], before.score)]
    if not case.attempts:
        return [Outcome([], before.score, _verdict(0.0, "style", None))]
    least = config.least_confidence(target) if min_confidence is None else min_confidence
    outcomes = []
    for attempt in case.attempts:
        judgement, confidence = attempt.judgement, _confidence(attempt)
        edits = keeping_line_breaks(sentence.text, list(attempt.candidate.edits))
        suggestion = apply_edits(sentence.text, edits) if edits else None
        is_trusted = passes(attempt, config, target)
        if is_trusted and not edits:
            outcomes.append(Outcome([], judgement.score))
        elif confidence >= least:
            reason = None if is_trusted else judgement.doubt
            outcomes.append(
                Outcome(edits, judgement.score, _verdict(confidence, reason, suggestion))
            )
        elif not outcomes:
            # Whoever asks for more than the model's own bar wants nothing that is less sure.
            is_strict = least > config.least_confidence(target)
            harmless = [] if is_strict else list(judgement.harmless_edits)
            verdict = _verdict(confidence, judgement.doubt, suggestion)
            kept = keeping_line_breaks(sentence.text, harmless)
            outcomes.append(Outcome(kept, before.score, verdict))
    return outcomes


def _confidence(attempt: Attempt) -> float:
    """As a finding gives it, so that a user's own comparison agrees with ours."""
    return round(float(attempt.judgement.confidence), 4)


def _verdict(confidence: float, reason: Reason | None, suggestion: str | None) -> dict[str, Any]:
    status = "failed" if reason else "rewritten"
    return {"status": status, "confidence": confidence, "reason": reason, "suggestion": suggestion}
