"""What the training code asks of each model's recipe."""

import dataclasses
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from transformers import PreTrainedConfig

from ...core.modeling_base import StyleTransferModel
from ...text.errors import InputError
from ..arguments import TrainArguments
from ..corpus import Corpus, Labelled, Pair
from ..job import Job
from ..reading import TrainingData
from ..stages import Collate, Stage

# Taken from the corpus, part of the file format, or set by a flag of their own.
_NOT_SETTINGS = {
    "styles",
    "backbone_revision",
    "compact",
    "format_version",
    "license",
    "license_name",
    "terms",
    "target_styles",
}
_AT_LEAST_ONE = ("evaluations", "max_slots", "max_span_words", "max_words", "sample_candidates")


class Recipe:
    """Everything about training that is particular to one kind of model. One object is one run.

    A run calls `completed`, then `new_model` or `continued_model`, `warnings` and `stages`.
    """

    model_class: ClassVar[type[StyleTransferModel]]
    presets: ClassVar[Mapping[str, Any]]
    """Frozen dataclasses of what --set may change. Their `config` holds a new model's settings."""
    not_settings: ClassVar[frozenset[str]] = frozenset()
    """Fields of the config that --set may not name."""
    raw_settings: ClassVar[Mapping[str, Any]] = {}
    """What --raw sets, if the model has any use for it."""
    learnt_config: ClassVar[tuple[str, ...]] = ()
    """Fields of the config that a stage's `finish` sets, and that a resumed run has to restore."""

    def __init__(self, args: TrainArguments | None = None) -> None:
        self.args = args = args or TrainArguments()
        if args.raw and not self.raw_settings:
            raise InputError("This kind of model always reads case and marks. Leave out --raw.")
        self.given = dict(args.settings) | (dict(self.raw_settings) if args.raw else {})
        self.given |= {"backbone": os.fspath(args.backbone)} if args.backbone else {}
        self.settings = self._settings()

    def completed(self, data: TrainingData, job: Job) -> tuple[TrainingData, float | None]:
        """The data with whatever the recipe makes for itself, and what is left of --max-minutes."""
        return data, self.args.max_minutes

    def reads_raw(self, start: Any) -> bool:
        """Whether to read the corpus as `raw` does. `start` is --from's model, if any."""
        return False

    def new_model(self, corpus: Corpus) -> Any:
        """An untrained model, with its tokenizer."""
        raise NotImplementedError

    def continued_model(self, start: Any, corpus: Corpus, changes: dict[str, Any]) -> Any:
        """The model of --from, fit for this corpus and with these changes to its config."""
        return start.adapted(styles=corpus.styles, **changes)

    def warnings(self, model: Any, corpus: Corpus) -> list[str]:
        """About the model's fit to its corpus."""
        return []

    def stages(self, model: Any, corpus: Corpus) -> Iterator[Stage]:
        """The stages in order. Each is asked for only once those before it have been trained.

        The model is on the CPU during this call, and on its device once the first is asked for.
        """
        raise NotImplementedError

    def trainer_collate(
        self, model: Any, rows: Sequence[Labelled | Pair] | None, phase: str | None
    ) -> Collate:
        """From such rows to the arguments of `forward`, for a loop that has no stages."""
        raise NotImplementedError

    def preset(self) -> Any:
        """The settings to which those of --set are applied."""
        if self.args.preset not in self.presets:
            known = ", ".join(self.presets)
            raise InputError(f"Unknown preset {self.args.preset!r}. Choose from {known}.")
        return self.presets[self.args.preset]

    def _settings(self) -> Any:
        """The preset with the given settings. Those that belong to the model go in its `config`."""
        preset = self.preset()
        own = {name: value for name, value in vars(preset).items() if name != "config"}
        inherited = {item.name for item in dataclasses.fields(PreTrainedConfig)}
        blank = self.model_class.config_class()  # type: ignore[misc]
        defaults = {
            item.name: getattr(blank, item.name)
            for item in dataclasses.fields(blank)
            if item.name not in inherited | _NOT_SETTINGS | self.not_settings
        } | own
        for name, value in self.given.items():
            if name == "backbone" and name not in own:
                raise InputError("This kind of model has no backbone. Leave out --backbone.")
            if name not in defaults:
                known = ", ".join(sorted(defaults))
                raise InputError(f"Unknown setting {name!r}. The settings are {known}.")
            _check_like(name, value, defaults[name])
        changes = {name: value for name, value in self.given.items() if name in own}
        config = {name: value for name, value in self.given.items() if name not in own}
        return dataclasses.replace(preset, **changes, config=preset.config | config)


def _check_like(name: str, value: Any, default: Any) -> None:
    kinds = (int, float) if type(default) is float else (type(default),)
    if type(value) not in kinds:
        raise InputError(f"{name} must be a value like {json.dumps(default)}, but is {value!r}.")
    lowest = (
        1 if name in _AT_LEAST_ONE or (name.endswith("_size") and "feedforward" not in name) else 0
    )
    if type(value) in (int, float) and not value >= lowest:
        raise InputError(f"{name} must be at least {lowest}, but is {value}.")
