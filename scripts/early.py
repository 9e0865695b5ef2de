"""The mistakes in a command's arguments that show without torch, whose import takes seconds."""

import argparse
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..corpora.tables import TABLE_FORMATS
from ..pretrained import model_source
from ..text.errors import InputError
from ..text.styles import check_target

FILE_FLAGS = ("input", "pairs", "plain", "corrections", "test", "outputs", "references")


def refuse_early(args: argparse.Namespace) -> None:
    for flag in FILE_FLAGS:
        for name in _given(args, flag):
            if str(name) != "-" and not Path(name).exists():
                raise InputError(f"{name} doesn't exist; --{flag} takes a file")
    for name in _given(args, "data"):
        # Any other name may be a Hub dataset's.
        if Path(name).suffix.lower() in TABLE_FORMATS and not Path(name).exists():
            raise InputError(f"{name} doesn't exist; --data takes a table, a folder or a Hub id")
    for name in _given(args, "model") + _given(args, "start_from"):
        _check_styles(model_source(name), _given(args, "to"))


def _given(args: argparse.Namespace, flag: str) -> list[Any]:
    value = getattr(args, flag, None) or []
    return value if isinstance(value, list) else [value]


def _check_styles(source: str, wanted: list[str]) -> None:
    config: dict[str, Any] = {}
    # A Hub model has no file here yet, and loading names what is wrong with a damaged one.
    with suppress(OSError, ValueError):
        config = json.loads(Path(source, "config.json").read_bytes())
    for style in wanted if "styles" in config else ():
        check_target(style, config["styles"], config.get("target_styles") or config["styles"])
