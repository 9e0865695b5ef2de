"""The bundled checkpoints, one folder each."""

from pathlib import Path

from ..text.errors import InputError

DEFAULT_MODEL = "general"
FOLDER = Path(__file__).parent


def bundled_names() -> list[str]:
    return sorted(config.parent.name for config in FOLDER.glob("*/config.json"))


def pretrained_path(name: str = DEFAULT_MODEL) -> str:
    """The folder of a bundled model."""
    if name not in bundled_names():
        raise InputError(f"No bundled model is named {name!r}. There are: {bundled_names()}.")
    return str(FOLDER / name)
