"""Asking git what it ignores, so that its rules and the user's settings hold exactly."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from ..text.errors import InputError

# Git sets these for its hooks, and they are wrong in any other folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def manages(folder: Path) -> bool:
    """Whether a folder is in a repository, and not ignored as a whole."""
    folder = folder.resolve()
    if (folder / ".git").exists():
        return True
    is_inside = any((above / ".git").exists() for above in folder.parents)
    return is_inside and not _git(folder, "check-ignore", ".").stdout


def listed_files(folder: Path, on_error: Callable[[Exception], None]) -> list[Path]:
    """What is tracked, or new and not ignored. A submodule is listed as one entry."""
    done = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # A folder that git can't open is only a warning to it.
    for line in os.fsdecode(done.stderr).splitlines():
        on_error(InputError(f"git, in {folder}: {line}"))
    return sorted({folder / os.fsdecode(name) for name in done.stdout.split(b"\0") if name})


def comment_marker() -> str:
    """What starts a comment in a commit message: `#`, unless the user has set another."""
    commented = _git(Path(), "stripspace", "--comment-lines", stdin=b"x").stdout
    return os.fsdecode(commented).removesuffix(" x\n")


def _git(folder: Path, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *words], input=stdin, env=env, capture_output=True
        )
    except FileNotFoundError:
        raise InputError("git is needed to tell what it ignores; install it") from None
    if done.returncode not in (0, 1):  # 1 is how check-ignore says no.
        raise InputError(f"git failed in {folder}: {' '.join(os.fsdecode(done.stderr).split())}")
    return done
