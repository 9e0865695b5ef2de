"""`restyle train --corrections`: from a model and a few corrected results to a saved model."""

import os
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import torch

from ..modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ..pipelines.loading import load_model
from ..pipelines.registration import TASK
from ..pipelines.style_transfer import TextStyleTransferPipeline
from ..pretrained import DEFAULT_MODEL
from ..publishing.cards import CorrectionSummary, model_card
from ..text.errors import InputError
from .arguments import TrainArguments, shareable
from .correction_rows import (
    Correction,
    for_model,
    obstacle,
    read_corrections,
    sentence_pairs,
    why_not,
)
from .outputs import OutputFolder
from .preparation import inherited_terms, set_terms
from .recipes.rewriter_corrections import Teacher
from .recipes.rewriter_variations import shipped

# Other sentences that a run doesn't rehearse, and compares before and after.
COMPARED, CHANGES_SHOWN = 80, 10
PLAIN_SHARE, LEAST_KEPT = 0.4, 0.9

Result = tuple[str, str]
"""A text's `generated_text` and its `status`."""


def correct(args: TrainArguments, output: OutputFolder) -> None:
    deadline = time.monotonic() + 60 * (args.max_minutes or float("inf"))
    rows = read_corrections(args)
    model = _start_model(args, output)
    rows = for_model(rows, model.config)
    command, rng = args.command(None, output.name), random.Random(args.seed)
    output.open({"arguments": command})
    pipe = TextStyleTransferPipeline(model, task=TASK, device=model.device)
    others = _other_sentences(rows, rng)
    compared, rehearsed = others[:COMPARED], others[COMPARED:]
    lines, counts = [], {}
    for style in dict.fromkeys(row.style for row in rows):
        own = [row for row in rows if row.style == style]
        _say(f"Teaching {style} {len(own):,} correction{'s' * (len(own) > 1)}.")
        before = _results(pipe, compared, style)
        pairs = [pair for row in own for pair in sentence_pairs(row)]
        possible = dict(pair for pair in pairs if not obstacle(*pair, model.config, style))
        with torch.inference_mode():
            rounds = Teacher(model, style, possible, rehearsed, rng).rounds() if possible else ()
            for record in rounds:
                output.log({"stage": "corrections", "style": style, **record, "dev": {}})
                if time.monotonic() > deadline:
                    break
        given = _results(pipe, [row.text for row in own], style)
        missed = [
            (row, result)
            for row, result in zip(own, given, strict=True)
            if result[0] != row.rewrite or result[1] == "failed"
        ]
        after = _results(pipe, compared, style)
        changed = [one for one in zip(compared, before, after, strict=True) if one[1] != one[2]]
        counts[style] = len(own), len(own) - len(missed), len(compared) - len(changed)
        lines += _missed_lines(style, len(own), missed, model) + _changed_lines(
            changed, len(compared)
        )
    start = shareable(args.start_from or DEFAULT_MODEL)
    summary = CorrectionSummary(command, start, counts, len(compared))
    model.card = model_card(model, output.name, corrected=summary)
    output.close(model)
    _say(*lines)


def _start_model(args: TrainArguments, output: OutputFolder) -> RewriterForStyleTransfer:
    model = load_model(args.start_from or DEFAULT_MODEL, "float32")
    if not isinstance(model, RewriterForStyleTransfer):
        raise InputError(
            f"{os.fspath(args.start_from or '')} is a word-level model, and only a rewriter learns "
            f"corrections. Correct {DEFAULT_MODEL} or a model taught from pairs, or train this one "
            "again with --data and --pairs."
        )
    if args.target_style is not None:
        for_model([Correction("--to", "", "", args.target_style)], model.config)
    output.follow(model)
    if output.compact and not model.was_compact:
        # The corrections have to hold for the weights as they will be saved, which is rounded.
        with tempfile.TemporaryDirectory() as folder:
            model.save_pretrained(folder, compact=True)
            model = RewriterForStyleTransfer.from_pretrained(folder)
    model.config.terms = inherited_terms(model, args)
    set_terms(model.config, args)
    return model.eval()


def _other_sentences(rows: Sequence[Correction], rng: random.Random) -> list[str]:
    """Those that come with the package, shuffled so that any first part has its share of each."""
    shares = {"plain": PLAIN_SHARE, "styled": 1 - PLAIN_SHARE}
    places = {
        line: (number + 1) / share
        for kind, share in shares.items()
        for number, line in enumerate(rng.sample(shipped(kind), len(shipped(kind))))
    }
    return sorted(places.keys() - {row.text for row in rows}, key=lambda t: (places[t], t))


def _results(pipe: Any, texts: list[str], style: str) -> list[Result]:
    return [(one["generated_text"], one["status"]) for one in pipe(texts, target_style=style)]


def _missed_lines(
    style: str,
    count: int,
    missed: Sequence[tuple[Correction, Result]],
    model: RewriterForStyleTransfer,
) -> list[str]:
    lines = [f"Towards {style}, it gives {count - len(missed):,} of {count:,} corrections exactly."]
    for row, (text, status) in missed:
        reason = why_not(row, model.config)
        lines += [
            f"Warning: {row.place} isn't learnt{f', since {reason}' if reason else ''}.",
            f"  {row.text!r}",
            f"    wanted: {row.rewrite!r}",
            f"    gives: {text!r} ({status})",
        ]
    return lines


def _changed_lines(changed: Sequence[tuple[str, Result, Result]], count: int) -> list[str]:
    lines = [f"Of {count} other sentences, {count - len(changed)} have the same result as before."]
    for text, *results in changed[:CHANGES_SHOWN]:
        lines.append(f"  {text!r}")
        for when, (result, status) in zip(("before", "now"), results, strict=True):
            lines.append(f"    {when}: {result!r} ({status})")
    if len(changed) > CHANGES_SHOWN:
        lines.append(f"  And {len(changed) - CHANGES_SHOWN} more.")
    if count - len(changed) < LEAST_KEPT * count:
        lines.append("Warning: that is fewer than nine in ten. Try the model on your own texts.")
    return lines


def _say(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
