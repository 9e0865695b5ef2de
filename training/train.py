"""`restyle.train`: from a corpus to a saved model, stage by stage."""

import itertools
import os
import sys
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from ..core.errors import InputError
from ..core.modeling_base import StyleTransferModel
from ..corpora.folders import load_corpus
from ..pipelines.loading import load_model
from ..pipelines.registration import ARCHITECTURES
from ..publishing.cards import model_card
from .arguments import TrainingArguments
from .corpus import Corpus, encode
from .loop import Run, StageLoop
from .outputs import OutputFolder


def train(
    data: str | os.PathLike[str], output_dir: str | os.PathLike[str], **arguments: Any
) -> StyleTransferModel:
    """Train a model on a folder of `train.<style>.txt` files, save it, and return it as saved.

    The keyword arguments are the flags of `restyle train`: `arch`, `preset`, `settings` (--set, as
    a dict), `start_from` (--from), `seed`, `max_minutes`, `max_steps`, `compact`, `keep_stages`,
    `resume`, `overwrite` and `encoding`.
    """
    args = TrainingArguments(**arguments)
    accelerator = Accelerator(mixed_precision=_mixed_precision())
    output = OutputFolder(Path(output_dir), args, writes=accelerator.is_main_process)
    model, recipe, corpus = _prepare(data, args)
    command = args.command(os.fspath(data), os.fspath(output_dir))
    accelerator.wait_for_everyone()
    state = output.open({"arguments": command, "data": corpus.fingerprint()})
    if accelerator.is_main_process:
        sizes = ", ".join(f"{count:,} {style}" for style, count in corpus.sizes().items())
        print(f"Training on {sizes}; {len(corpus.dev):,} dev sentences.", file=sys.stderr)

    examples, dev = (encode(split, model.vocabulary) for split in (corpus.train, corpus.dev))
    records = _train_stages(Run(model, examples, dev, args, output, accelerator), recipe, state)
    output.save_model(model)
    output.close(model_card(model, command, corpus.sizes(), records))
    accelerator.wait_for_everyone()
    return load_model(output_dir)


def _mixed_precision() -> str | None:
    """bf16 on a CPU that has instructions for it, unless `accelerate launch` has chosen."""
    if "ACCELERATE_MIXED_PRECISION" in os.environ or torch.accelerator.is_available():
        return None
    capabilities = torch.cpu.get_capabilities()
    return "bf16" if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else None


def _prepare(
    data: str | os.PathLike[str], args: TrainingArguments
) -> tuple[StyleTransferModel, Any, Corpus]:
    if args.arch not in ARCHITECTURES:
        raise InputError(f"Unknown arch {args.arch!r}. Choose from {', '.join(ARCHITECTURES)}.")
    start = load_model(args.start_from, "float32") if args.start_from else None
    architecture: Any = type(start) if start else ARCHITECTURES[args.arch]
    recipe = args.recipe(architecture.presets, architecture.config_class)
    splits = load_corpus(data, args.encoding)
    styles = sorted(splits["train"].unique("style"))
    set_seed(args.seed)
    if start is None:
        corpus = Corpus.read(splits, styles, recipe.config.get("lowercase", True), args.seed)
        sentences = [words for words, _ in corpus.train]
        model = architecture.for_corpus(sentences, styles, recipe)
    else:
        _continue_from(start, styles, args, recipe)
        model = start
        corpus = Corpus.read(splits, model.config.styles, model.config.lowercase, args.seed)
    model.check_decoding(model.config.decoding)
    return model.eval(), recipe, corpus


def _continue_from(
    model: StyleTransferModel, styles: list[str], args: TrainingArguments, recipe: Any
) -> None:
    if sorted(model.config.styles) != styles:
        raise InputError(
            f"{args.start_from} has the styles {model.config.styles}, but the data has {styles}. "
            "Rename the files, or train without --from."
        )
    for name, value in args.settings.items():
        if (name.endswith("_size") and name != "batch_size") or name in ("backbone", "lowercase"):
            raise InputError(f"{name} is fixed by the model in --from. Leave one of them out.")
        if name in recipe.config:
            setattr(model.config, name, value)


def _train_stages(run: Run, recipe: Any, state: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Train each stage that `state` hasn't finished; return the best dev record of each."""
    model = run.model
    first, records = (state["stage"], state["records"]) if state else (0, [])
    run.started -= state["elapsed"] if state else 0
    stages = model.training_stages(run.train, recipe)
    model.to(run.accelerator.device)
    for index in itertools.count():
        if state and index == first:
            model.load_state_dict(state["before_stage"])
        before = {name: tensor.cpu().clone() for name, tensor in model.state_dict().items()}
        torch.manual_seed(run.args.seed + index)
        stage = next(stages, None)
        if stage is None:
            break
        if index < first or not stage.epochs:
            continue
        loop = StageLoop(run, stage, {"stage": index, "records": records, "before_stage": before})
        if state and index == first:
            loop.restore(state)
        records = [*records, loop.train()]
        if run.args.keep_stages:
            run.output.save_model(model, f"stages/{stage.name}")
    return records
