"""A run's output folder: the best model so far, the log, and the state from which to resume."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from transformers.utils import SAFE_WEIGHTS_NAME

from ..core.compact import WEIGHTS_NAME
from ..core.errors import InputError
from ..core.modeling_base import StyleTransferModel
from .arguments import TrainingArguments

STATE_NAME = "resume.pt"
LOG_NAME = "training_log.jsonl"


class OutputFolder:
    """Files are written beside their place and then renamed, so a kill leaves none in part."""

    def __init__(self, path: Path, args: TrainingArguments, writes: bool) -> None:
        self.path, self.args, self.writes = path, args, writes
        if path.is_file():
            raise InputError(f"{path} is a file. Name a folder for the model.")
        can_resume = (path / STATE_NAME).is_file()
        if args.resume and not can_resume:
            raise InputError(f"{path} holds no unfinished run. Leave out --resume to start one.")
        if path.is_dir() and any(path.iterdir()) and not (args.resume or args.overwrite):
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
            return state
        if self.writes:
            self.path.mkdir(parents=True, exist_ok=True)
            for name in (LOG_NAME, STATE_NAME):
                (self.path / name).unlink(missing_ok=True)
        return None

    def save_state(self, state: dict[str, Any]) -> None:
        if self.writes:
            partial = self.path / f"{STATE_NAME}.partial"
            torch.save(state | {"identity": self.identity}, partial)
            partial.replace(self.path / STATE_NAME)

    def save_model(self, model: StyleTransferModel, subfolder: str = "") -> None:
        if not self.writes:
            return
        partial, folder = self.path / "model.partial", self.path / subfolder
        shutil.rmtree(partial, ignore_errors=True)
        model.save_pretrained(partial, compact=self.args.compact)
        folder.mkdir(parents=True, exist_ok=True)
        written = [file.replace(folder / file.name) for file in sorted(partial.iterdir())]
        for name in (SAFE_WEIGHTS_NAME, WEIGHTS_NAME):
            if folder / name not in written:
                (folder / name).unlink(missing_ok=True)
        partial.rmdir()

    def log(self, record: dict[str, Any]) -> None:
        if self.writes:
            with (self.path / LOG_NAME).open("a", encoding="utf-8") as file:
                print(json.dumps(record), file=file)

    def close(self, card: str) -> None:
        if self.writes:
            (self.path / "README.md").write_text(card, encoding="utf-8")
            (self.path / STATE_NAME).unlink(missing_ok=True)
