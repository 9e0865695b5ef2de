"""Assessing, proposing and judging: the only place where the pipeline asks a model anything."""

from collections.abc import Iterator, Sequence

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import Assessment, Attempt, Candidate, Case, DecodingOptions, Effort, Request
from ..text.checks import keeps_protected
from ..text.edits import apply_edits
from .call_options import CallOptions
from .deciding import Outcome, decide, passes, unread


def rewrite(
    model: StyleTransferModel, requests: Sequence[Request], options: CallOptions
) -> list[list[Outcome]]:
    """Each request's outcomes, best first, and at least one. Repeats are computed once."""
    config = model.config
    keys = [Request(sentence._replace(start=0), target) for sentence, target in requests]
    outcomes: dict[Request, list[Outcome]] = {}
    for key in keys:
        reason = key.sentence.unreadable
        if reason == "length" or (reason and config.reads_only_english(key.target)):
            outcomes[key] = [unread(reason)]
    readable = [key for key in dict.fromkeys(keys) if key not in outcomes]
    for case in tried(model, readable, options.for_model(model)):
        outcomes[case.request] = decide(case, config, options.min_confidence)
    return [outcomes[key] for key in keys]


def tried(
    model: StyleTransferModel, requests: Sequence[Request], options: DecodingOptions
) -> Iterator[Case]:
    """Every sentence, in any order. Those that need a change come with their attempts."""
    waiting, step = list[Case](), 2 * options.batch_size
    for start in range(0, len(requests), step):
        chunk = requests[start : start + step]
        for request, assessment in zip(chunk, _assessed(model, chunk, options), strict=True):
            if assessment.needs_change:
                waiting.append(Case(request, assessment, []))
            else:
                yield Case(request, assessment, [])
        # Where few sentences need a change, they wait for each other, to fill a batch.
        if len(waiting) >= options.batch_size or start + step >= len(requests):
            for effort in model.efforts(options):
                _attempt(model, waiting, options, effort)
            yield from waiting
            waiting = []


def _assessed(
    model: StyleTransferModel, requests: Sequence[Request], options: DecodingOptions
) -> list[Assessment]:
    shown = [Request(sentence.without_allowed(), target) for sentence, target in requests]
    return model.assess(shown, options)


def _attempt(
    model: StyleTransferModel, cases: Sequence[Case], options: DecodingOptions, effort: Effort
) -> None:
    """Add one round of judged candidates to the cases that call for it."""
    config, keeps_best = model.config, effort is Effort.ALTERNATIVES
    if keeps_best:
        cases = [case for case in cases if case.attempts]
    else:
        cases = [
            case
            for case in cases
            if not any(passes(one, config, case.request.target) for one in case.attempts)
        ]
    proposals = model.propose(cases, options, effort) if cases else []
    new = [
        (case, candidate)
        for case, own in zip(cases, proposals, strict=True)
        for candidate in _acceptable(model, case, own, options.raw)
    ]
    judgements = model.judge(new, options) if new else []
    for (case, candidate), judgement in zip(new, judgements, strict=True):
        case.attempts.append(Attempt(candidate, judgement))
    for case in cases if model.ranks_by_confidence else ():
        movable = case.attempts[keeps_best:]
        case.attempts[keeps_best:] = sorted(movable, key=lambda one: -one.judgement.confidence)


def _acceptable(
    model: StyleTransferModel, case: Case, candidates: Sequence[Candidate], raw: bool
) -> Iterator[Candidate]:
    """Those that are new and keep what is protected, whatever the model promised."""
    sentence, target = case.request
    seen = {apply_edits(sentence.text, attempt.candidate.edits) for attempt in case.attempts}
    may_change_units = model.config.turns_opinions(target)
    for candidate in candidates:
        text = apply_edits(sentence.text, candidate.edits)
        if text not in seen and (raw or keeps_protected(sentence, text, may_change_units)):
            yield candidate
        seen.add(text)
