"""Score models and output files on a test set, beside a row that copies the input."""

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..corpora.destinations import refuse_read_only
from ..metrics.examples import check_styles, read_examples, read_parallel
from ..metrics.settings import EXTRAS, Settings
from ..metrics.systems import generate, name_systems, save_results, saved_paths
from ..text.errors import InputError
from .options import add_call_options, add_layout_options, as_mapping, call_options


def _label_pair(text: str) -> tuple[str, str]:
    label, _, style = text.rpartition("=")
    if not label or not style:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form LABEL=STYLE")
    return label, style


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = parser.add_argument
    add("--data", metavar="SOURCE", help="the corpus on which judges are fitted; BLEU needs none")
    add("--test", required=True, metavar="FILE", help="rows of text, target_style and references")
    add("--model", **many, metavar="M", help="bundled names, folders or Hub ids")
    add("--outputs", **many, metavar="FILE", help="text files with a line for each test row")
    add("--references", **many, metavar="FILE", help="the same, holding human rewrites")
    add("--encoding", help="of all the files, if it isn't UTF-8")

    add_layout_options(parser, "the test file")

    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print one JSON object for each system")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained page")
    add("--save", type=Path, metavar="DIR", help="keep what each model generated")

    add = parser.add_argument_group("scoring").add_argument
    add("--fast", action="store_true", help="leave out the scores that need a pretrained model")
    add("--extra", **many, choices=EXTRAS, metavar="NAME", help=f"any of {', '.join(EXTRAS)}")
    add(
        "--cased",
        action=argparse.BooleanOptionalAction,
        help="keep letter case (default: where it is the style)",
    )
    add("--judge", help="ngram (default), cnn, or a text classifier's folder or Hub id")
    add("--label-map", **many, type=_label_pair, metavar="LABEL=STYLE", help="for that classifier")
    add("--sentiment-judge", metavar="M", help="ACC-SST2's classifier (default: DistilBERT's)")
    add("--lm", metavar="M", help=f"PPL's language model (default {Settings.lm})")
    add("--meaning-model", metavar="M", help=f"default {Settings.meaning_model}")
    add("--baseline", metavar="NAME", help="test the others against it (default: the first)")
    add("--resamples", type=int, metavar="N", help=f"default {Settings.resamples}")
    add("--seed", type=int, metavar="N", help="of intervals, tests and the probe (default 0)")
    add_call_options(parser)


def run(args: argparse.Namespace) -> None:
    _refuse_idle_flags(args)
    names = name_systems(args.model, args.outputs)
    models = dict(zip(names, args.model, strict=False))
    layout = {name: getattr(args, name) for name in ("delimiter", "sheet", "header_row")}
    examples = read_examples(args.test, args.references, args.encoding, **layout)
    files = {
        name: read_parallel(path, len(examples), args.test, args.encoding)
        for name, path in zip(names[len(models) :], args.outputs, strict=True)
    }
    _check_destinations(args, list(models))

    # No other command should wait for scikit-learn and sacreBLEU to be imported.
    from ..metrics.report import render_report
    from ..metrics.scorer import Scorer, check_names
    from ..metrics.tables import format_tables
    from ..pipelines.loading import load_pipeline

    check_names(names, args.baseline)
    with _progress_on_stderr():
        scorer = Scorer(args.data, **_settings(args))
        scorer.check(examples, args.test)
        outputs, probed = {}, {}
        for name, model in models.items():
            pipe = load_pipeline(model, device=args.device, dtype=args.dtype)
            targets = [example.target_style for example in examples]
            check_styles(targets, pipe.model.config.targets, args.test, f"the model {name}")
            results = generate(pipe, examples, call_options(args))
            outputs[name] = [result["generated_text"] for result in results]
            if args.save:
                save_results(results, args.save, name)
            if "probe" in args.extra:
                probed[name] = pipe.model
        evaluation = scorer.score(examples, outputs | files, baseline=args.baseline, models=probed)

    if args.report:
        args.report.write_text(render_report(evaluation), encoding="utf-8", errors="replace")
    if args.json:
        for note in evaluation.records[0]["warnings"] + evaluation.records[0]["notes"]:
            print(note, file=sys.stderr)
        print(*map(json.dumps, evaluation.records), sep="\n")
    else:
        print(format_tables(evaluation))


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    names = "judge sentiment_judge lm meaning_model fast cased resamples seed device encoding"
    chosen = {name: value for name in names.split() if (value := getattr(args, name)) is not None}
    return chosen | {"extras": args.extra, "label_map": as_mapping(args.label_map, "--label-map")}


def _refuse_idle_flags(args: argparse.Namespace) -> None:
    """A flag that could change nothing is a mistake."""
    for name in [*call_options(args), *(n for n in ("dtype", "save") if getattr(args, n))]:
        if not args.model:
            raise InputError(f"--{name.replace('_', '-')} applies to a model; add --model")
    if "probe" in args.extra and not args.model:
        raise InputError("the probe reads a model's content vectors; add --model")
    if args.num_alternatives and not args.save:
        raise InputError("alternatives are saved, not scored; add --save DIR")
    if args.fast and (args.lm or args.sentiment_judge):
        raise InputError("--fast leaves out the scores of --lm and --sentiment-judge; drop it")
    if args.meaning_model and "meaning" not in args.extra:
        raise InputError("--meaning-model applies to MEANING; add --extra meaning")


def _check_destinations(args: argparse.Namespace, models: list[str]) -> None:
    """Fail before the slow work, and never write over an input."""
    paths = [args.report] if args.report else []
    if args.save:
        paths += [path for name in models for path in saved_paths(args.save, name)]
    inputs = [Path(path) for path in (args.test, *args.outputs, *args.references)]
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file to write")
        refuse_read_only(path)
        if path.exists() and any(map(path.samefile, inputs)):
            raise InputError(f"{path} is also an input; write to another place")
        path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def _progress_on_stderr() -> Iterator[None]:
    """Name the slow steps on a terminal."""
    logger, handler = logging.getLogger("restyle.metrics"), logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
