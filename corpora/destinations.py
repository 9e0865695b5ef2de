"""What has to hold of a place before anything is written to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..text.errors import InputError


def refuse_read_only(path: Path) -> None:
    """Renaming a new file into its place would pass over the permissions, and so would root."""
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only; allow writing to it, or choose another output")


@contextmanager
def sole_writer(lock_file: Path, output: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however that happens."""
    try:
        lock = FileLock(lock_file).acquire(blocking=False)
    except Timeout:
        message = f"another run is writing {output}; wait for it, or choose another --output"
        raise InputError(message) from None
    with lock:
        try:
            yield
        finally:
            # Once released, the file may be another run's lock. Windows can't delete a file that
            # is open, and there filelock deletes it on release.
            with suppress(OSError):
                lock_file.unlink()
