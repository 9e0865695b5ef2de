"""`restyle.train`: from a corpus to a saved model, stage by stage."""

import dataclasses
import itertools
import os
import sys
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import is_initialized
from accelerate.tracking import get_available_trackers

from ..core.modeling_base import StyleTransferModel
from ..pipelines.loading import load_model
from ..publishing.cards import TrainingSummary, model_card
from ..text.errors import InputError
from .arguments import TrainArguments, shareable
from .corpus import Corpus
from .corrections import correct
from .job import Job
from .loop import Run, StageLoop
from .outputs import OutputFolder
from .preparation import choose_recipe, prepare
from .reading import read_data
from .recipes.recipe_base import Recipe
from .recipes.registry import RECIPES
from .summary import report_on_dev


def train(data: Any, output_dir: str | os.PathLike[str], **arguments: Any) -> StyleTransferModel:
    """Train a model on pairs, or on texts of two or more styles, save it, and return it as saved.

    `data` is a folder of text files, a table, a Hub dataset's id, or a `Dataset`, `DatasetDict` or
    `DataFrame`. The keyword arguments are the flags of `restyle train` (docs/training.md), with
    underscores; --set is `settings`, a dict, and --from is `start_from`. With `corrections`,
    `data` is None and --to is `target_style`.
    """
    args = TrainArguments.checked(arguments)
    if args.arch is not None and args.arch not in RECIPES:
        raise InputError(f"Unknown arch {args.arch!r}. Choose from {', '.join(RECIPES)}.")
    if args.corrections is not None and data is not None:
        raise InputError("--corrections is a run of its own. Train on --data first, then correct.")
    accelerator = _accelerator(args, Path(output_dir))
    if args.corrections is not None and accelerator.num_processes > 1:
        raise InputError("Corrections are learnt in one process. Leave out the launcher.")
    output = OutputFolder(Path(output_dir), args, accelerator)
    with output.claimed():
        if args.corrections is None:
            _train(data, args, output, accelerator)
        else:
            correct(args, output)
    return load_model(output_dir)


def _train(
    source: Any, args: TrainArguments, output: OutputFolder, accelerator: Accelerator
) -> None:
    notes: list[str] = []
    data = read_data(source, args, notes.append)
    recipe, start = choose_recipe(data, args)
    output.follow(start)
    name = shareable(source) if isinstance(source, str | os.PathLike) else "DATASET"
    command = args.command(None if source is None else name, output.name)
    name = ", ".join(map(shareable, args.pairs)) if source is None else name
    has_references = bool(data.pairs)
    data, minutes = recipe.completed(data, Job(output, command, train))
    args = dataclasses.replace(args, max_minutes=minutes)
    model, corpus = prepare(data, recipe, start, notes.append)
    origin = shareable(recipe.args.start_from) if start else None
    del start  # The model is a copy, and a large one's weights take 1.6 GB.
    batches = accelerator.num_processes, accelerator.gradient_accumulation_steps
    state = output.open({"arguments": command, "data": corpus.fingerprint(), "processes": batches})
    sizes = ", ".join(f"{count:,} {style}" for style, count in corpus.sizes().items())
    _say(accelerator, *notes, f"Training on {sizes}; {len(corpus.dev.labelled()):,} dev sentences.")
    accelerator.init_trackers("restyle", {"command": command})

    records = _train_stages(Run(model, args, output, accelerator), recipe, corpus, state)
    if accelerator.is_main_process:
        report = report_on_dev(model, corpus, with_pairs=has_references)
        summary = TrainingSummary(
            command=command,
            data="a dataset given in Python" if name == "DATASET" else name,
            sizes=corpus.sizes(),
            pairs=len(corpus.train.pairs),
            start=origin,
            stages=records,
            scores=report.scores,
            signatures=report.signatures,
            rows=len(report.rewrites),
            examples=report.rewrites[: args.card_examples],
        )
        model.card = model_card(model, output.name, summary)
        output.close(model)
        _say(accelerator, *report.lines)
    accelerator.wait_for_everyone()
    for tracker in accelerator.trackers:
        tracker.finish()


def _say(accelerator: Accelerator, *lines: str) -> None:
    if accelerator.is_main_process:
        print(*lines, sep="\n", file=sys.stderr)


def _accelerator(args: TrainArguments, folder: Path) -> Accelerator:
    installed = [str(tracker) for tracker in get_available_trackers()]
    for name in args.report_to:
        if isinstance(name, str) and name not in installed:
            raise InputError(
                f"No tracker {name!r} is installed. Install it, or choose from: "
                f"{', '.join(installed) or 'none'}."
            )
    accelerator = Accelerator(
        # Accelerate would pick MPS, which is untried.
        cpu=torch.backends.mps.is_available() and not is_initialized(),
        mixed_precision=_mixed_precision(),
        log_with=list(args.report_to) or None,
        project_dir=folder / "trackers",
        # A batch may lack a style, whose own layers then get no gradient.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    # The whole process shares this flag, and no optimiser steps while it is off. A `Trainer` that
    # was stopped between two updates leaves it so.
    accelerator.sync_gradients = True
    if args.gradient_accumulation_steps:
        accelerator.gradient_accumulation_steps = args.gradient_accumulation_steps
    if int(os.environ.get("WORLD_SIZE", 1)) != accelerator.num_processes:
        raise InputError(
            "Several processes were started, but Accelerate hasn't joined them. On CPUs, set "
            "ACCELERATE_USE_CPU=true and use `accelerate launch --multi_gpu`."
        )
    return accelerator


def _mixed_precision() -> str | None:
    """bf16 on a CPU that has instructions for it, unless a launcher or a `Trainer` has chosen."""
    if (
        is_initialized()
        or "ACCELERATE_MIXED_PRECISION" in os.environ
        or torch.accelerator.is_available()
    ):
        return None
    capabilities = torch.cpu.get_capabilities()
    return "bf16" if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else None


def _train_stages(
    run: Run, recipe: Recipe, corpus: Corpus, state: dict[str, Any] | None
) -> list[dict[str, Any]]:
    """Train each stage that `state` hasn't finished; return the best dev record of each."""
    model = run.model
    first, records = (state["stage"], state["records"]) if state else (0, [])
    run.started -= state["elapsed"] if state else 0
    stages = recipe.stages(model, corpus)
    model.to(run.accelerator.device)
    for index in itertools.count():
        if state and index == first:
            model.load_state_dict(state["before_stage"], strict=index > 0)
            model.config.update(state["config"])
        # The model before the first stage follows from the arguments, and may be large.
        weights = model.state_dict() if index else {}
        before = {name: tensor.cpu().clone() for name, tensor in weights.items()}
        torch.manual_seed(run.args.seed + index)
        stage = next(stages, None)
        if stage is None:
            break
        if index < first or not stage.epochs:
            continue
        context = {
            "stage": index,
            "records": records,
            "before_stage": before,
            "config": {name: getattr(model.config, name) for name in recipe.learnt_config},
        }
        loop = StageLoop(run, stage, context)
        if state and index == first:
            loop.restore(state)
        records = [*records, loop.train()]
        stage.finish()
        if run.args.keep_stages:
            run.output.save_model(model, f"stages/{stage.name}")
    return records
