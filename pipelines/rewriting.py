"""From sentences to checked edits: the only place where the pipeline asks a model anything."""

from collections.abc import Sequence

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import Assessment, Candidate, Request
from ..text.alignment import align
from ..text.checks import keeps_protected
from ..text.edits import apply_edits
from ..text.sentences import as_sentence
from .call_options import CallOptions
from .results import Outcome


def rewrite(
    model: StyleTransferModel, requests: Sequence[Request], options: CallOptions
) -> list[list[Outcome]]:
    """Each request's outcomes, best first, and at least one. Repeats are computed once."""
    decoding = options.for_model(model)
    keys = [Request(sentence._replace(start=0), target) for sentence, target in requests]

    def assess(asked: Sequence[Request]) -> dict[Request, Assessment]:
        distinct = list(dict.fromkeys(asked))
        shown = [Request(sentence.without_allowed(), target) for sentence, target in distinct]
        return dict(zip(distinct, model.assess(shown, decoding) if shown else [], strict=True))

    def result(request: Request, text: str) -> Request:
        sentence = as_sentence(text, options.protect, options.allow, options.raw)
        return Request(sentence._replace(opens=request.sentence.opens), request.target)

    before: dict[Request, Assessment] = {}
    proposals: dict[Request, list[Candidate]] = {}
    waiting, distinct, step = list[Request](), list(dict.fromkeys(keys)), 2 * options.batch_size
    for start in range(0, len(distinct), step):
        before |= assess(chunk := distinct[start : start + step])
        waiting += [request for request in chunk if before[request].needs_change]
        # Where few sentences need a change, they wait for each other, to fill a batch.
        if waiting and (len(waiting) >= options.batch_size or len(before) == len(distinct)):
            proposals |= zip(waiting, model.propose(waiting, decoding), strict=True)
            waiting = []
    kept = {
        request: _acceptable(request, candidates, options.raw, decoding.num_rewrites)
        for request, candidates in proposals.items()
    }
    unassessed = {
        (request, text): request if text == request.sentence.text else result(request, text)
        for request, own in kept.items()
        for text, candidate in own.items()
        if candidate.assessment is None
    }
    after = before | assess([asked for asked in unassessed.values() if asked not in before])
    outcomes = {
        request: [
            Outcome(
                list(candidate.edits) or align(request.sentence.text, text),
                candidate.assessment or after[unassessed[request, text]],
            )
            for text, candidate in own.items()
        ]
        for request, own in kept.items()
    }
    return [outcomes.get(key) or [Outcome([], before[key])] for key in keys]


def _acceptable(
    request: Request, candidates: Sequence[Candidate], raw: bool, count: int
) -> dict[str, Candidate]:
    """The first distinct results that keep what is protected, whatever the model promised."""
    sentence, kept = request.sentence, dict[str, Candidate]()
    for candidate in candidates:
        text = candidate.text
        if text is None:
            text = apply_edits(sentence.text, candidate.edits)
        else:
            candidate = candidate._replace(edits=())
        if len(kept) < count and (raw or keeps_protected(sentence, text)):
            kept.setdefault(text, candidate)
    return kept
