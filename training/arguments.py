"""The arguments of a training run, checked before any work starts."""

import dataclasses
import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

from ..core.errors import InputError

# Taken from the corpus or the backbone, or part of the file format.
_NOT_SETTINGS = {"styles", "words", "compact", "format_version", "encoder_config", "mask_token_id"}


@dataclass(frozen=True, kw_only=True)
class TrainingArguments:
    """docs/training.md describes each, under its flag."""

    arch: str = "rlm"
    preset: str = "default"
    settings: Mapping[str, Any] = field(default_factory=dict)
    start_from: str | None = None
    seed: int = 0
    max_minutes: float | None = None
    max_steps: int | None = None
    compact: bool = False
    keep_stages: bool = False
    resume: bool = False
    overwrite: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("max_minutes", "max_steps"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, but is {value}.")
        if self.resume and self.overwrite:
            raise InputError("A run can resume or overwrite, not both. Leave one out.")

    def recipe(self, presets: Mapping[str, Any], config_class: type[PreTrainedConfig]) -> Any:
        """The preset with `settings` applied. Those that belong to the model go in its `config`."""
        if self.preset not in presets:
            raise InputError(f"Unknown preset {self.preset!r}. Choose from {', '.join(presets)}.")
        preset = presets[self.preset]
        own = {name: value for name, value in vars(preset).items() if name != "config"}
        inherited = {item.name for item in dataclasses.fields(PreTrainedConfig)} | _NOT_SETTINGS
        blank = config_class()
        defaults = {
            item.name: getattr(blank, item.name)
            for item in dataclasses.fields(config_class)
            if item.name not in inherited
        } | own
        for name, value in self.settings.items():
            if name not in defaults:
                known = ", ".join(sorted(defaults))
                raise InputError(f"Unknown setting {name!r}. The settings are {known}.")
            _check_like(name, value, defaults[name])
        changes = {name: value for name, value in self.settings.items() if name in own}
        config = {name: value for name, value in self.settings.items() if name not in own}
        return dataclasses.replace(preset, **changes, config=preset.config | config)

    def command(self, data: str, output: str) -> str:
        """The command that repeats this run, with no more of any local path than its last part."""
        words = ["restyle", "train", "--data", _shareable(data), "--output", Path(output).name]
        for name in ("arch", "preset", "start_from", "seed", "max_minutes", "max_steps"):
            if (value := getattr(self, name)) != getattr(TrainingArguments, name):
                flag = name.removeprefix("start_").replace("_", "-")
                words += [f"--{flag}", _shareable(value)]
        if self.settings:
            words += ["--set", *(f"{k}={_shareable(v)}" for k, v in self.settings.items())]
        return shlex.join(words + ["--compact"] * self.compact)


def _check_like(name: str, value: Any, default: Any) -> None:
    kinds = (int, float) if type(default) is float else (type(default),)
    if type(value) not in kinds:
        raise InputError(f"{name} must be a value like {json.dumps(default)}, but is {value!r}.")
    lowest = 1 if name in ("batch_size", "max_slots", "max_span_words", "guide_size") else 0
    if type(value) in (int, float) and not value >= lowest:
        raise InputError(f"{name} must be at least {lowest}, but is {value}.")


def _shareable(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value).removesuffix(".0")
    return Path(value).resolve().name if Path(value).exists() else value
