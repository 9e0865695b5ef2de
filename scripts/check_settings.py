"""The defaults of `restyle check`, in the `[tool.restyle]` table of a pyproject.toml."""

import argparse
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from ..pretrained import DEFAULT_MODEL
from ..text.errors import InputError

_LISTS = ("styles", "allow", "exclude")
_KEYS = (*_LISTS, "model", "min-confidence")


class Settings(NamedTuple):
    styles: tuple[str, ...] = ()
    model: str = DEFAULT_MODEL
    allow: tuple[str, ...] = ()
    min_confidence: float | None = None

    def call_options(self) -> dict[str, Any]:
        return {
            "target_style": list(self.styles) if self.styles[1:] else self.styles[0],
            "allow": self.allow,
            "min_confidence": self.min_confidence,
        }


class Project(NamedTuple):
    folder: Path
    settings: Settings
    exclude: GitIgnoreSpec

    def excludes(self, path: Path) -> bool:
        name = path.relative_to(self.folder).as_posix()
        return self.exclude.match_file(f"{name}/" if path.is_dir() else name)


class Projects:
    """Finds the tables that apply to an absolute path, and reads each once."""

    def __init__(self) -> None:
        self._read = cache(_read_project)

    def around(self, path: Path) -> Iterator[Project]:
        """Outermost first, and lazily, so that what one excludes needn't be well formed."""
        return filter(None, map(self._read, reversed(path.parents)))

    def settings(self, path: Path | None, args: argparse.Namespace) -> Settings:
        """The flags over the nearest table: the path's, or else the working folder's."""
        own = list(self.around(path)) if path else []
        projects = own or list(self.around(Path.cwd() / "pyproject.toml"))
        table = projects[-1].settings if projects else Settings()
        if not (styles := args.to or table.styles):
            raise InputError(
                'there is no style to check for; add --to STYLE, or styles = ["STYLE"] under '
                "[tool.restyle] in pyproject.toml"
            )
        return Settings(
            tuple(dict.fromkeys(styles)),
            args.model or table.model,
            (*table.allow, *(args.allow or ())),
            table.min_confidence if args.min_confidence is None else args.min_confidence,
        )


def _read_project(folder: Path) -> Project | None:
    file = folder / "pyproject.toml"
    if not file.is_file():
        return None
    try:
        tools = tomllib.loads(file.read_text("utf-8-sig")).get("tool")
        if not isinstance(tools, dict) or "restyle" not in tools:
            return None
        table = _checked(tools["restyle"])
        exclude = GitIgnoreSpec.from_lines(table.get("exclude", ()))
    except ValueError as error:
        raise InputError(f"{file} can't be used: {error}") from error
    model = table.get("model", DEFAULT_MODEL)
    if model.startswith((".", "~")) or (folder / model / "config.json").is_file():
        model = str(folder / Path(model).expanduser())
    styles, allow = tuple(table.get("styles", ())), tuple(table.get("allow", ()))
    return Project(folder, Settings(styles, model, allow, table.get("min-confidence")), exclude)


def _checked(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("[tool.restyle] must be a table")
    for key, value in table.items():
        if key in _LISTS:
            wanted = "a list of strings"
            is_right = isinstance(value, list) and all(isinstance(item, str) for item in value)
        elif key == "model":
            wanted, is_right = "a string", isinstance(value, str)
        elif key == "min-confidence":
            wanted, is_right = "from 0 to 1", type(value) in (int, float) and 0 <= value <= 1
        else:
            raise InputError(f"[tool.restyle] has no key {key!r}, only {', '.join(_KEYS)}")
        if not is_right:
            raise InputError(f"{key} in [tool.restyle] must be {wanted}, but is {value!r}")
    return table
