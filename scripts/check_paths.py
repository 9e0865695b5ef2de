"""From the paths that a user names to the files that are checked."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from ..text.errors import InputError
from . import git
from .check_settings import Projects

_SUFFIXES = (".md", ".markdown", ".txt", ".text")
_NOT_OWN_PROSE = GitIgnoreSpec.from_lines(
    [
        "*requirements*.txt",
        "**/requirements/*.txt",
        "constraints*.txt",
        "CMakeLists.txt",
        "robots.txt",
        "LICEN[CS]E*.*",
        "COPYING*.*",
    ]
)


def absolute(path: Path) -> Path:
    """Without `..`, but with its links, since patterns are written for the names one sees."""
    return Path(os.path.normpath(path.absolute()))


class Finder:
    def __init__(
        self, projects: Projects, force_exclude: bool, on_error: Callable[[Exception], None]
    ) -> None:
        self._projects, self._force, self._on_error = projects, force_exclude, on_error

    def files(self, paths: list[Path]) -> list[Path]:
        """Each file once, in the order of `paths`."""
        found: dict[str, Path] = {}
        for named in paths:
            for path in self._in_folder(named) if _is_folder(named) else [named]:
                if not self.is_excluded(path, named):
                    found.setdefault(os.path.realpath(path), path)
        return list(found.values())

    def is_excluded(self, path: Path, named: Path) -> bool:
        """Naming a file or folder overrides what excludes it, unless exclusion is forced."""
        if path == named and not self._force:
            return False
        path, named = absolute(path), absolute(named)
        if _NOT_OWN_PROSE.match_file(Path(path.parent.name, path.name)):
            return True
        for project in self._projects.around(path):
            is_overridden = project.folder in named.parents and project.excludes(named)
            if project.excludes(path) and (self._force or not is_overridden):
                return True
        return False

    def _in_folder(self, folder: Path) -> Iterator[Path]:
        try:
            is_managed = git.manages(folder)
            paths = (
                git.listed_files(folder, self._on_error) if is_managed else sorted(folder.iterdir())
            )
        except (InputError, OSError) as error:
            self._on_error(error)
            return
        for path in paths:
            try:
                if path.is_symlink():  # --fix stays inside the folder that it was given.
                    continue
                if path.suffix.lower() in _SUFFIXES and path.is_file():
                    yield path
                elif not is_managed and path.is_dir() and not _is_tooling(path):
                    yield from self._in_folder(path)
            except OSError as error:
                self._on_error(error)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:  # Reading it will say why, in its turn.
        return False


def _is_tooling(folder: Path) -> bool:
    is_hidden = folder.name.startswith(".") and folder.name != ".github"
    return is_hidden or folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()
