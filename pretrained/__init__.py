"""The bundled checkpoints, one folder each."""

import os
from pathlib import Path

from ..text.errors import CheckpointError, InputError

DEFAULT_MODEL = "general"
FOLDER = Path(__file__).parent


def bundled_names() -> list[str]:
    return sorted(config.parent.name for config in FOLDER.glob("*/config.json"))


def pretrained_path(name: str = DEFAULT_MODEL) -> str:
    """The folder of a bundled model."""
    if name not in bundled_names():
        raise InputError(f"No bundled model is named {name!r}. There are: {bundled_names()}.")
    return str(FOLDER / name)


def model_source(name: str | os.PathLike[str]) -> str:
    """The folder or Hub id that a user's name for a model stands for."""
    source = os.fspath(name)
    if Path(source, "config.json").is_file():
        return source
    if source in bundled_names():
        return pretrained_path(source)
    if Path(source).exists():
        raise CheckpointError(f"{source} holds no config.json. Name a folder with a saved model.")
    if source.count("/") != 1 or source.startswith((".", "/")):
        raise CheckpointError(
            f"There is no model {source}. Name a folder, a Hub id such as owner/model, or one of "
            f"the bundled models: {', '.join(bundled_names())}."
        )
    return source
