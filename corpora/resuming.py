"""An output file that appears whole or not at all, and the results that survive a kill."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from .destinations import sole_writer
from .sources import Result

_DIGEST_LENGTH = 20


class Journal:
    """Results in order, a line each, in a file whose name says what they depend on.

    A run with another `identity` starts its own file, so a mistyped option destroys nothing.
    """

    def __init__(self, folder: Path, identity: Mapping[str, str]) -> None:
        digests = [
            hashlib.sha256(ascii(value).encode()).hexdigest()[:_DIGEST_LENGTH]
            for value in identity.values()
        ]
        self._path = folder / f"{'-'.join(digests)}.jsonl"
        self.changed: list[str] = []
        """The keys of `identity` that kept this run from continuing the last one."""
        if not self._path.exists() and (others := list(folder.glob("*.jsonl"))):
            last = max(others, key=lambda path: path.stat().st_mtime_ns).stem.split("-")
            pairs = zip(identity, digests, last, strict=False)
            self.changed = [key for key, new, old in pairs if new != old]
        self.saved = self._drop_torn_end() if self._path.exists() else 0
        """How many results an earlier run left."""

    def replay(self) -> Iterator[Result]:
        if self.saved:
            with self._path.open("rb") as file:
                yield from map(json.loads, file)

    def record(self, result: Result) -> None:
        with self._path.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(result) + "\n")

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

    def _drop_torn_end(self) -> int:
        count = size = 0
        with self._path.open("rb") as file:
            for line in file:
                try:
                    json.loads(line)
                except ValueError:
                    break
                if not line.endswith(b"\n"):
                    break
                count, size = count + 1, size + len(line)
        os.truncate(self._path, size)
        return count


@contextmanager
def resumable_output(
    path: Path, identity: Mapping[str, str]
) -> Iterator[tuple[IO[bytes], Journal]]:
    """Work in a hidden folder beside `path`, and move the output into place on success."""
    path = path.resolve()  # Replace what a link points to, not the link.
    folder = path.with_name(f".{path.name}.restyle")
    folder.mkdir(mode=0o700, exist_ok=True)
    draft = folder / "output"
    with ExitStack() as stack:
        # Windows deletes no open file, so there the folder can only go after its lock.
        stack.callback(_remove_if_empty, folder)
        stack.enter_context(sole_writer(folder / "lock", path))
        try:
            with draft.open("wb") as stream:
                yield stream, Journal(folder, identity)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
            for journal in folder.glob("*.jsonl"):
                journal.unlink()
        finally:
            draft.unlink(missing_ok=True)
            if not any(folder.glob("*.jsonl")):
                shutil.rmtree(folder, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
