"""A run's output folder: the best model so far, the log, and the state from which to resume."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import torch
from transformers.utils import SAFE_WEIGHTS_NAME

from ..core.compact import WEIGHTS_NAME
from ..core.modeling_base import StyleTransferModel
from ..publishing.cards import model_card
from ..text.errors import InputError
from .adapters import merged_state_dict
from .arguments import TrainingArguments
from .curves import plot_curves

STATE_NAME = "resume.pt"
LOG_NAME = "training_log.jsonl"
CURVES_NAME = "training_curves.png"


class OutputFolder:
    """Files are written beside their place and then renamed, so a kill leaves none in part."""

    def __init__(self, path: Path, args: TrainingArguments, writes: bool) -> None:
        self.path, self.args, self.writes = path, args, writes
        self.name = path.resolve().name
        self.records: list[dict[str, Any]] = []
        if path.is_file():
            raise InputError(f"{path} is a file. Name a folder for the model.")
        can_resume = (path / STATE_NAME).is_file()
        if args.resume and not can_resume:
            raise InputError(f"{path} holds no unfinished run. Leave out --resume to start one.")
        # A run that was killed in its very first save has left nothing of worth.
        kept = {file.name for file in path.glob("*")} - {f"{STATE_NAME}.partial"}
        if kept and not (args.resume or args.overwrite):
            ways = "--resume to continue its run, or --overwrite" if can_resume else "--overwrite"
            raise InputError(f"{path} isn't empty. Name another folder, or pass {ways}.")

    def open(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        """Start the run that `identity` describes, or return the state at which it stopped."""
        self.identity = identity
        if self.args.resume:
            state = torch.load(self.path / STATE_NAME, map_location="cpu", weights_only=True)
            if changed := [key for key in identity if identity[key] != state["identity"][key]]:
                raise InputError(
                    f"The run in {self.path} had other {' and '.join(changed)}. Resume it with "
                    f"`{state['identity']['arguments']} --resume`, or pass --overwrite."
                )
            self.records = state["log"]
            return state
        if self.writes:
            self.path.mkdir(parents=True, exist_ok=True)
            for name in (LOG_NAME, CURVES_NAME, STATE_NAME):
                (self.path / name).unlink(missing_ok=True)
        return None

    def save_state(self, state: dict[str, Any]) -> None:
        if self.writes:
            partial = self.path / f"{STATE_NAME}.partial"
            with partial.open("wb") as file:
                torch.save(state | {"identity": self.identity, "log": self.records}, file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / STATE_NAME)

    def save_model(self, model: StyleTransferModel, subfolder: str = "") -> None:
        if not self.writes:
            return
        partial, folder = self.path / "model.partial", self.path / subfolder
        shutil.rmtree(partial, ignore_errors=True)
        finished = model.card
        model.card = finished or model_card(model, folder.resolve().name)
        model.save_pretrained(
            partial, compact=self.args.compact, state_dict=merged_state_dict(model)
        )
        model.card = finished
        folder.mkdir(parents=True, exist_ok=True)
        written = [file.replace(folder / file.name) for file in sorted(partial.iterdir())]
        for name in (SAFE_WEIGHTS_NAME, WEIGHTS_NAME):
            if folder / name not in written:
                (folder / name).unlink(missing_ok=True)
        partial.rmdir()

    def log(self, record: dict[str, Any]) -> None:
        """The whole log is written each time, so that a resumed run repeats no line."""
        self.records.append(record)
        if self.writes:
            partial = self.path / f"{LOG_NAME}.partial"
            partial.write_text("".join(f"{json.dumps(line)}\n" for line in self.records))
            partial.replace(self.path / LOG_NAME)

    def close(self, model: StyleTransferModel) -> None:
        self.save_model(model)
        plot_curves(self.records, self.path / CURVES_NAME)
        (self.path / STATE_NAME).unlink(missing_ok=True)
