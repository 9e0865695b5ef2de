"""Train single stages of the auto-encoder, on a corpus that is read only once."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from saved_outputs import FINISHED, write_whole

from restyle import BackInferForStyleTransfer
from restyle.training.arguments import TrainArguments
from restyle.training.corpus import Corpus
from restyle.training.loop import Run, StageLoop
from restyle.training.outputs import LOG_NAME, OutputFolder
from restyle.training.reading import read_data
from restyle.training.recipes.backinfer import BackInferRecipe
from restyle.training.recipes.word_level_examples import WordExample, encode, split_examples


def records(folder: Path) -> list[dict[str, Any]]:
    """A run's dev scores. Each has a `point`, under which the model of that moment is saved."""
    return [json.loads(line) for line in (folder / LOG_NAME).read_text().splitlines()]


def model_at(folder: Path, point: int | None = None) -> BackInferForStyleTransfer:
    place = folder if point is None else folder / f"points/{point}"
    return BackInferForStyleTransfer.from_pretrained(place)


class Stages:
    """A finished run is kept, and an unfinished one resumed."""

    def __init__(self, data: Path, folder: Path) -> None:
        self.folder, file = folder, folder / "corpus.json"
        if not file.exists():
            found = read_data(data, TrainArguments(), print)
            corpus = Corpus.read(found.splits, [], found.styles, False, 0, print)
            splits = [split_examples(s, corpus.styles, True) for s in (corpus.train, corpus.dev)]
            rows = [[(example.words, example.style) for example in split] for split in splits]
            write_whole(file, json.dumps([corpus.styles, *rows]))
        self.styles, *rows = json.loads(file.read_text())
        self.train, self.dev = (
            [WordExample(tuple(words), (), style) for words, style in split] for split in rows
        )

    def pretrained(self, name: str, steps: int | None = None, **settings: Any) -> Path:
        """A new model, after the guide's stage and the pre-training of `--preset paper`."""
        start = self.folder / f"{name}-untrained"
        if not (start / FINISHED).exists():
            torch.manual_seed(0)
            recipe = BackInferRecipe(TrainArguments(preset="paper", settings=settings))
            model = recipe.build([example.words for example in self.train], self.styles)
            recipe.count_words(model, encode(self.train, model.vocabulary))
            model.save_pretrained(start)
            (start / FINISHED).touch()
        guided = self.run(f"{name}-guide", start, "guide", **settings)
        return self.run(name, guided, "pretraining", steps, **settings)

    def run(
        self,
        name: str,
        start: Path,
        stage_name: str,
        steps: int | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> Path:
        """One stage, with `settings` as --set takes them. A phase keeps its last weights."""
        folder = self.folder / name
        if (folder / FINISHED).exists():
            return folder
        args = TrainArguments(preset="paper", settings=settings, seed=seed, resume=True)
        recipe = BackInferRecipe(args)
        changes = {key: value for key, value in settings.items() if key in recipe.settings.config}
        model = model_at(start).adapted(**changes)
        train, dev = (encode(split, model.vocabulary) for split in (self.train, self.dev))
        stages = recipe.word_stages(model, train, dev)
        stage = next(stage for stage in stages if stage.name == stage_name)
        if steps:
            stage = replace(stage, epochs=0, min_steps=steps)
        folder.mkdir(exist_ok=True)
        accelerator = Accelerator()
        model.to(accelerator.device)
        output = OutputFolder(folder, args, accelerator)
        if scores := stage.dev_scores:

            def saved_and_scored() -> dict[str, float]:
                model.save_pretrained(folder / f"points/{len(output.records)}")
                return scores() | {"point": len(output.records)}

            stage = replace(stage, dev_scores=saved_and_scored, select_by="point", maximise=True)
        state = output.open({"arguments": f"{args.command(None, name)} --max-steps {steps}"})
        run = Run(model, args, output, accelerator)
        loop = StageLoop(run, stage, {})
        if state:
            run.started -= state["elapsed"]
            loop.restore(state)
        loop.train()
        output.close(model)
        (folder / FINISHED).touch()
        return folder
