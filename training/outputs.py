"""A run's output folder: the best model so far, the log, and the state from which to resume."""

import itertools
import json
import os
import pickle
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import torch
from accelerate import Accelerator

from ..core.model_folders import CARD_NAME, DRAFT_PREFIX, is_weights_or_code, unwritable
from ..core.modeling_base import StyleTransferModel
from ..corpora.destinations import refuse_read_only, sole_writer
from ..text.errors import CheckpointError, InputError
from .adapters import merged_state_dict
from .arguments import TrainArguments
from .curves import plot_curves

STATE_NAME = "resume.pt"
LOG_NAME = "training_log.jsonl"
CURVES_NAME = "training_curves.png"
WRITER_NAME = "writer"
PROGRESS_NAME = f"{WRITER_NAME}/progress.json"
_LOCK_NAME = ".restyle.lock"
_RUN_FILES = (STATE_NAME, LOG_NAME, CURVES_NAME)
_MODEL_FILES = (CARD_NAME, "config.json", "tokenizer.json", "tokenizer_config.json")


class OutputFolder:
    """Files are written beside their place and then renamed, so a kill leaves none in part."""

    def __init__(self, path: Path, args: TrainArguments, accelerator: Accelerator) -> None:
        self.path, self.args, self.accelerator = path, args, accelerator
        self.writes = accelerator.is_main_process
        self.name = path.resolve().name
        self.records: list[dict[str, Any]] = []
        self.compact = bool(args.compact)
        if path.is_file():
            raise InputError(f"{path} is a file. Name a folder for the model.")
        for place in (path, *_in_the_way(path)):
            refuse_read_only(place)

    def follow(self, start: StyleTransferModel | None) -> None:
        """Unless a flag says how to store the model, store it as the one that it starts from."""
        if start is not None and self.args.compact is None:
            self.compact = start.was_compact

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. A new folder goes again if nothing comes to be written in it."""
        with ExitStack() as stack:
            if self.writes:
                if not self.path.exists():
                    self.path.mkdir(parents=True, exist_ok=True)
                    stack.callback(self._remove_if_empty)
                stack.enter_context(sole_writer(self.path / _LOCK_NAME, self.path))
                self._check_contents()
            self.accelerator.wait_for_everyone()
            yield

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self.path.rmdir()

    def _check_contents(self) -> None:
        args, path = self.args, self.path
        can_resume = (path / STATE_NAME).is_file() or self.progress() is not None
        if args.resume and not can_resume:
            raise InputError(f"{path} holds no unfinished run. Leave out --resume to start one.")
        # A run that was killed in its very first save has left nothing of worth.
        kept = {file.name for file in path.glob("*")} - {f"{STATE_NAME}.partial", _LOCK_NAME}
        if kept and not (args.resume or args.overwrite):
            ways = "--resume to continue its run, or --overwrite" if can_resume else "--overwrite"
            raise InputError(f"{path} isn't empty. Name another folder, or pass {ways}.")

    def open(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        """Start the run that `identity` describes, or return the state at which it stopped."""
        self.identity = identity
        for draft in self.path.glob(f"{DRAFT_PREFIX}*") if self.writes else ():
            shutil.rmtree(draft)
        resumes = self.args.resume and (self.path / STATE_NAME).is_file()
        self.accelerator.wait_for_everyone()
        if resumes:
            state = self._load_state()
            if changed := [key for key in identity if identity[key] != state["identity"][key]]:
                raise InputError(
                    f"The run in {self.path} had other {' and '.join(changed)}. Resume it with "
                    f"`{state['identity']['arguments']} --resume`, or pass --overwrite."
                )
            self.records = state["log"]
            return state
        self.make_room()
        return None

    def make_room(self, *names: str) -> None:
        """Before a run's first write. Files of these names, too, are someone else's."""
        if self.writes:
            self._set_aside([*_others_files(self.path), *(self.path / name for name in names)])
            for name in _RUN_FILES:
                (self.path / name).unlink(missing_ok=True)

    def _set_aside(self, files: Iterable[Path]) -> None:
        names = [file.relative_to(self.path) for file in files if file.exists()]
        if not names:
            return
        places = (self.path / f"replaced-{number}" for number in itertools.count(1))
        aside = next(place for place in places if not place.exists())
        for name in names:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(aside / name)
        print(f"Moved {', '.join(map(str, names))} to {aside}.", file=sys.stderr)

    def progress(self) -> dict[str, Any] | None:
        """How far an unfinished run has got with writing its own pairs."""
        try:
            found = json.loads((self.path / PROGRESS_NAME).read_bytes())
        except (OSError, ValueError):
            return None
        return found if isinstance(found, dict) and {"command", "pairs"} <= set(found) else None

    def _load_state(self) -> dict[str, Any]:
        try:
            state = torch.load(self.path / STATE_NAME, map_location="cpu", weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
            raise CheckpointError(
                f"{self.path / STATE_NAME} is cut off or damaged. Copy it again, or start over "
                "with --overwrite in place of --resume."
            ) from error
        if not isinstance(state, dict) or "identity" not in state:
            raise CheckpointError(
                f"{self.path / STATE_NAME} wasn't written by restyle. Start with --overwrite in "
                "place of --resume, or name another folder."
            )
        return state

    @contextmanager
    def replaced(self, name: str) -> Iterator[IO[bytes]]:
        partial = self.path / f"{name}.partial"
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        except (OSError, RuntimeError) as error:
            # torch.save raises an error of its own on top of the disk's.
            raise unwritable(self.path, error.__context__ or error) from error
        finally:
            partial.unlink(missing_ok=True)

    def save_state(self, state: dict[str, Any]) -> None:
        if self.writes:
            with self.replaced(STATE_NAME) as file:
                torch.save(state | {"identity": self.identity, "log": self.records}, file)

    def save_model(self, model: StyleTransferModel, subfolder: str = "") -> None:
        if self.writes:
            if subfolder:
                self._set_aside(_others_files(self.path / subfolder))
            state = merged_state_dict(model)
            model.save_pretrained(self.path / subfolder, compact=self.compact, state_dict=state)

    def log(self, record: dict[str, Any]) -> None:
        """The whole log is written each time, so that a resumed run repeats no line."""
        self.records.append(record)
        if self.writes:
            with self.replaced(LOG_NAME) as file:
                file.write("".join(f"{json.dumps(line)}\n" for line in self.records).encode())

    def close(self, model: StyleTransferModel) -> None:
        self.save_model(model)
        plot_curves(self.records, self.path / CURVES_NAME)
        (self.path / STATE_NAME).unlink(missing_ok=True)
        if self.progress():
            (self.path / PROGRESS_NAME).unlink()


def _in_the_way(folder: Path) -> list[Path]:
    named = (*_RUN_FILES, *_MODEL_FILES)
    return sorted(f for f in folder.glob("*") if f.name in named or is_weights_or_code(f.name))


def _others_files(folder: Path) -> list[Path]:
    """Where there is no model of ours, a README.md or a resume.pt may be someone else's."""
    config = folder / "config.json"
    is_ours = config.is_file() and b'"model_type": "restyle-' in config.read_bytes()
    return [] if is_ours else _in_the_way(folder)
