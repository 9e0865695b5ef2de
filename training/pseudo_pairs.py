"""Pairs for a rewriter that has only unpaired text: an RLM writes the first, and it the rest."""

import json
import random
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object

from ..pipelines.loading import load_model
from ..pipelines.registration import TASK
from ..pipelines.style_transfer import TextStyleTransferPipeline
from ..text.errors import InputError
from ..text.sentences import read_sentences
from .corpus import Labelled, Pair
from .outputs import PROGRESS_NAME, STATE_NAME, WRITER_NAME, OutputFolder
from .pseudo_pair_filter import Rated, backwards, rated
from .reading import TrainingData
from .recipes.recipe_base import Recipe

# The shares of --max-minutes that go to the RLM's training, and at most to each round of writing.
TRAINING_SHARE, WRITING_SHARE = 0.25, 0.12
SENTENCES_AT_A_TIME = 500
# Shorter sentences teach little, so they are rewritten last.
LEAST_WORDS = 6
# The share of each round's pairs, the most fluent, that are also learnt forwards.
RLM_FORWARDS, OWN_FORWARDS = 0.35, 0.6


class PairWriter:
    """Every step can be resumed."""

    def __init__(
        self, data: TrainingData, recipe: Recipe, output: OutputFolder, command: str
    ) -> None:
        self.data, self.output, self.folder = data, output, output.path / WRITER_NAME
        self.args, self.settings = recipe.args, recipe.settings
        self.sentences = _sentences(data, self.args.seed)
        self.progress: dict[str, Any] = {"command": command, "trained": False, "read": 0}
        if self.args.resume and (self.folder / PROGRESS_NAME).is_file():
            self.progress = json.loads((self.folder / PROGRESS_NAME).read_text("utf-8"))
            if (earlier := self.progress["command"]) != command:
                raise InputError(
                    f"The run in {output.path} had other arguments. Resume it with "
                    f"`{earlier} --resume`, or pass --overwrite."
                )

    def train_rlm(self, train: Callable[..., Any]) -> None:
        args = self.args
        if self.progress["trained"]:
            return
        resume = args.resume and (self.folder / STATE_NAME).is_file()
        if self.output.writes:
            (self.output.path / STATE_NAME).unlink(missing_ok=True)
        self._save()
        shared = ("seed", "max_steps", "license", "terms", "plain", "encoding")
        train(
            self.data.splits,
            self.folder,
            arch="rlm",
            settings=self.settings.writer,
            max_minutes=self._minutes(TRAINING_SHARE),
            resume=resume,
            overwrite=not resume,
            **{name: getattr(args, name) for name in shared},
        )
        self.progress["trained"] = True
        self._save()

    def by_rlm(self) -> list[Pair]:
        return backwards(self._round("RLM", None, self.settings.pseudo_pairs), RLM_FORWARDS)

    def by_rewriter(self, model: Any) -> list[Pair]:
        """Back-translation, of sentences that the RLM didn't get to if there are any."""
        count = self.settings.back_translations
        return backwards(self._round("rewriter", model, count), OWN_FORWARDS)

    def minutes_left(self) -> float | None:
        """After the RLM's round."""
        left = self._minutes(1 - TRAINING_SHARE)
        return left and max(left / 2, left - self.progress["RLM"]["minutes"])

    def _round(self, name: str, model: Any, count: int) -> list[Rated]:
        accelerator, progress = self.output.accelerator, self.progress
        own = progress.setdefault(name, {"done": False, "read": 0, "minutes": 0.0, "pairs": []})
        if not own["done"]:
            rlm: Any = load_model(self.folder).to(accelerator.device)  # type: ignore[arg-type]
            pipe = TextStyleTransferPipeline(
                model or rlm, task=TASK, device=accelerator.device, decoding="fast"
            )
            first = progress["read"] % len(self.sentences)
            sentences = self.sentences[first:] + self.sentences[:first]
            limit = self._minutes(WRITING_SHARE) or float("inf")
        while not own["done"]:
            began, start = time.monotonic(), own["read"] + accelerator.process_index
            own["read"] += SENTENCES_AT_A_TIME * accelerator.num_processes
            part = sentences[start : own["read"] : accelerator.num_processes]
            own["pairs"] += gather_object(rated(_written(pipe, part), rlm))
            own["minutes"] += broadcast_object_list([time.monotonic() - began])[0] / 60
            is_over = own["read"] >= len(sentences) or own["minutes"] >= limit
            if is_over or len(own["pairs"]) >= count:
                own["done"] = True
                progress["read"] += own["read"]
            self._save()
        pairs = [Rated(Pair(*pair), fluency) for pair, fluency in own["pairs"][:count]]
        if self.output.writes:
            print(f"The {name} wrote {len(pairs):,} pairs that pass the filter.", file=sys.stderr)
        return pairs

    def _minutes(self, share: float) -> float | None:
        return self.args.max_minutes and self.args.max_minutes * share

    def _save(self) -> None:
        if self.output.writes:
            self.folder.mkdir(exist_ok=True)
            with self.output.replaced(f"{WRITER_NAME}/{PROGRESS_NAME}") as file:
                file.write(json.dumps(self.progress).encode())
        self.output.accelerator.wait_for_everyone()


def _sentences(data: TrainingData, seed: int) -> list[Labelled]:
    rows = data.splits["train"].to_dict()
    found = dict.fromkeys(
        Labelled(sentence.text, style)
        for text, style in zip(rows["text"], rows["style"], strict=True)
        for sentence in read_sentences(text)
    )
    shuffled = random.Random(seed).sample(list(found), len(found))
    return sorted(shuffled, key=lambda sentence: len(sentence.text.split()) < LEAST_WORDS)


def _written(pipe: Any, sentences: Sequence[Labelled]) -> list[Pair]:
    others = {s: [t for t in pipe.model.config.targets if t != s] for _, s in sentences}
    asked = [
        (text, style, others[style][number % len(others[style])])
        for number, (text, style) in enumerate(sentences)
        if others[style]
    ]
    results = pipe([{"text": text, "target_style": target} for text, _, target in asked])
    return [
        Pair(text, style, result["generated_text"], target)
        for (text, style, target), result in zip(asked, results, strict=True)
        if result["edits"]
    ]
