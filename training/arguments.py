"""The arguments of a training run, checked before any work starts."""

import dataclasses
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..publishing.metadata import check_license
from ..text.errors import InputError

# Flags that change neither the weights nor the data, and so aren't part of a run's command.
_UNRECORDED = {"resume", "overwrite", "keep_stages", "report_to", "card_examples", "terms"}
# The arguments that mean something to a run on corrections.
_FOR_CORRECTIONS = {
    *("corrections", "target_style", "start_from", "seed", "max_minutes", "compact", "overwrite"),
    *("encoding", "delimiter", "sheet", "header_row", "license", "license_name", "terms"),
}
_FLAGS = {"start_from": "--from", "target_style": "--to", "settings": "--set"}


@dataclass(frozen=True, kw_only=True)
class TrainArguments:
    """docs/training.md describes each, under its flag."""

    arch: str | None = None
    preset: str = "default"
    settings: Mapping[str, Any] = field(default_factory=dict)
    start_from: str | os.PathLike[str] | None = None
    seed: int = 0
    max_minutes: float | None = None
    max_steps: int | None = None
    compact: bool | None = None
    keep_stages: bool = False
    resume: bool = False
    overwrite: bool = False
    encoding: str | None = None
    text_column: str | None = None
    style_column: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    pairs: Sequence[str | os.PathLike[str]] = ()
    pair_columns: Sequence[str] = ()
    plain: Sequence[str | os.PathLike[str]] = ()
    corrections: Any = None
    target_style: str | None = None
    backbone: str | os.PathLike[str] | None = None
    raw: bool = False
    target_styles: Sequence[str] = ()
    license: str | None = None
    license_name: str | None = None
    terms: Sequence[str] = ()
    card_examples: int = 0
    gradient_accumulation_steps: int | None = None
    report_to: Sequence[Any] = ()

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "TrainArguments":
        names = [item.name for item in dataclasses.fields(cls)]
        if unknown := sorted(set(given) - set(names)):
            raise InputError(f"Unknown argument {unknown[0]!r}. They are {', '.join(names)}.")
        lists = {
            name: tuple([value] if isinstance(value, str | os.PathLike) else value or ())
            for name in ("pairs", "pair_columns", "plain", "target_styles", "terms", "report_to")
            for value in [given.get(name)]
        }
        return cls(**{**given, **lists})

    def __post_init__(self) -> None:
        for name in ("max_minutes", "max_steps", "gradient_accumulation_steps"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, but is {value}.")
        if self.card_examples < 0:
            raise InputError(f"card_examples must be at least 0, but is {self.card_examples}.")
        if self.license_name is not None and self.license != "other":
            raise InputError(
                "license_name names a licence that the Hub lacks. Add --license other."
            )
        if self.license is not None:
            check_license(self.license, self.license_name)
        if self.pair_columns and (self.text_column or self.style_column):
            raise InputError("A table holds pairs or labelled texts. Name the columns of one kind.")
        if self.resume and self.overwrite:
            raise InputError("A run can resume or overwrite, not both. Leave one out.")
        if self.corrections is None and self.target_style is not None:
            raise InputError("--to names the style of --corrections. Did you mean --target-styles?")
        if not isinstance(self.target_style, str | None):
            raise InputError("--to takes one style. For several, add the column target_style.")
        for item in dataclasses.fields(self) if self.corrections is not None else ():
            value = getattr(self, item.name)
            if item.name not in _FOR_CORRECTIONS and value and value != item.default:
                raise InputError(f"{_flag(item.name)} has no use with --corrections. Leave it out.")

    def command(self, data: str | None, output: str) -> str:
        """The command that repeats this run."""
        words = ["restyle", "train", *(["--data", data] if data else []), "--output", output]
        for item in dataclasses.fields(self):
            name, value = item.name, getattr(self, item.name)
            if name == "corrections" and not isinstance(value, str | os.PathLike | None):
                value = "DATASET"
            if name in _UNRECORDED or name == "settings" or value == item.default:
                continue
            words.append(_flag(f"no_{name}" if value is False else name))
            if name in ("start_from", "backbone", "corrections"):
                words.append(shareable(value))
            elif name in ("pairs", "plain"):
                words += map(shareable, value)
            elif isinstance(value, str | tuple):
                words += [value] if isinstance(value, str) else value
            elif not isinstance(value, bool):
                words.append(shareable(value))
        if self.settings:
            words += ["--set", *(f"{k}={shareable(v)}" for k, v in self.settings.items())]
        return shlex.join(words)


def _flag(name: str) -> str:
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")


def shareable(value: Any) -> str:
    """A value as a command would give it, with no more of a local path than its last part."""
    if not isinstance(value, str | os.PathLike):
        return json.dumps(value).removesuffix(".0")
    value = os.fspath(value)
    return Path(value).resolve().name if Path(value).exists() else value
