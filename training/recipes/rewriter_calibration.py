"""Calibrating the judge for the styles that a run teaches, on the pairs that it held out."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from ...core.rewrites import DecodingOptions, Request
from ...modeling_rewriter.evidence_rewriter import compare, evidence
from ...modeling_rewriter.known_edits_rewriter import KnownEdits, edited_words
from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ...pipelines.rewriting import tried
from ...text.alignment import align
from ...text.edits import Edit
from ...text.sentences import as_sentence
from ..corpus import Pair
from ..judge_fitting import Sample, fit_judge

MOST_SENTENCES = 100
SPREAD = 0.5
# Runners-up show what a bad rewrite looks like, but it is the best ones that get applied.
RUNNER_UP_WEIGHT = 0.3


def calibrate(model: RewriterForStyleTransfer, pairs: Sequence[Pair]) -> None:
    """`pairs` are of single sentences, and weren't trained on."""
    references: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for pair in pairs:
        if pair.text != pair.rewrite:
            references[pair.target_style][pair.text].append(pair.rewrite)
    config = model.config
    for style, own in references.items():
        index = config.style_index(style)
        if samples := _samples(model, index, dict(list(own.items())[:MOST_SENTENCES])):
            config.judges[style] = fit_judge(samples, config.judge_weights(index), SPREAD)


@torch.inference_mode()
def _samples(
    model: RewriterForStyleTransfer, index: int, references: dict[str, list[str]]
) -> list[Sample]:
    target = model.target(index, raw=False)
    requests = [Request(as_sentence(text), index) for text in references]
    cases = list(tried(model, requests, DecodingOptions("fast", num_rewrites=2)))
    ranked = [(case, *attempt) for case in cases for attempt in enumerate(case.attempts)]
    comparisons = compare(target, [(case, attempt.candidate) for case, _, attempt in ranked])
    samples = []
    for (case, rank, _), found in zip(ranked, comparisons, strict=True):
        wanted = [target.view(as_sentence(r)).text for r in references[case.request.sentence.text]]
        labels = max(by_reference(found.view.text, found.rewrite, r, target.known) for r in wanted)
        samples.append(Sample(evidence(target, found), *labels, RUNNER_UP_WEIGHT if rank else 1.0))
    return samples


def by_reference(text: str, rewrite: str, reference: str, known: KnownEdits) -> tuple[bool, bool]:
    """Whether a rewrite is harmless, and whether it is usable, going by one right answer.

    An edit is right if the reference makes it, or if the reference edits the same words and the
    training pairs made it. A usable rewrite also edits all the words that the reference does.
    """
    made, wanted = (align(text, other, case_apart=True) for other in (rewrite, reference))

    def is_right(edit: Edit) -> bool:
        old, new = edited_words(edit)
        is_in_place = any(_meets(edit, other) for other in wanted)
        return edit in wanted or (is_in_place and (old == new or known.made(edit) > 0))

    harmless = all(map(is_right, made))
    return harmless, harmless and all(any(_meets(edit, own) for own in made) for edit in wanted)


def _meets(first: Edit, second: Edit) -> bool:
    return first["start"] <= second["end"] and second["start"] <= first["end"]
