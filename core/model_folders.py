"""Replacing the model in a folder, and nothing else in it."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from ..text.errors import CheckpointError, InputError, first_line

CARD_NAME = "README.md"
DRAFT_PREFIX = ".saving-"
ENDPOINT_FILES = ("handler.py", "requirements.txt")
"""For Inference Endpoints. They suit any model, so a folder's own are never replaced."""

is_weights_or_code = re.compile(
    r"(?:compact|model|model-\d+-of-\d+)\.safetensors(?:\.index\.json)?|restyle_\w+\.py"
).fullmatch
"""Whether a file, left over from an earlier model, could be loaded in place of a new one's."""


@contextmanager
def replacing(folder: Path, keep_weights: bool = False) -> Iterator[Path]:
    """An empty folder to write in. Its files move into place only once all are whole."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder) as draft:
            yield Path(draft)
            for name in ENDPOINT_FILES:
                if (folder / name).exists():
                    Path(draft, name).unlink(missing_ok=True)
            _follow_umask(Path(draft))
            written = [file.replace(folder / file.name) for file in sorted(Path(draft).iterdir())]
    except CheckpointError:
        raise
    except Exception as error:
        # The tokenizers library reports a failed write as a bare Exception.
        if not (isinstance(error, OSError | SafetensorError) or type(error) is Exception):
            raise
        raise unwritable(folder, error) from error
    for file in [] if keep_weights else folder.iterdir():
        if is_weights_or_code(file.name) and file not in written:
            file.unlink()


def _follow_umask(folder: Path) -> None:
    """safetensors makes files that only their owner may read. Give all a new file's mode."""
    files, fresh = list(folder.iterdir()), folder / ".mode"
    fresh.touch()
    for file in files:
        with suppress(OSError):  # not every file system has modes
            shutil.copymode(fresh, file)
    fresh.unlink()


def unwritable(folder: Path, cause: BaseException) -> CheckpointError:
    return CheckpointError(
        f"Saving to {folder} failed: {first_line(cause).rstrip('.')}. Free some space on its disk, "
        "or name a folder that can be written. What it held is as it was."
    )


class Publisher:
    """The hook by which saving reaches cards, export and upload. This one serves a model's own copy
    of the code, which has none of them; the package puts its own in place."""

    def add_code_and_card(self, model: Any, folder: Path, name: str) -> None:
        for file in Path(__file__).parent.glob("restyle_*.py"):
            shutil.copyfile(file, folder / file.name)

    def upload(self, model: Any, repo_id: str, **options: Any) -> str:
        raise InputError("Publishing needs the restyle package. Install it, and import it first.")
