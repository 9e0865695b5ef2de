"""A training corpus: a folder of `train.<style>.txt` and, optionally, `dev.<style>.txt`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError
from .text_files import read_lines

if TYPE_CHECKING:
    from datasets import DatasetDict

_FILE_NAME = re.compile(r"(train|dev)\.(.+)\.txt", re.IGNORECASE)
_LAYOUT = "one train.<style>.txt for each style, with a text on each line"


def load_corpus(source: str | os.PathLike[str], encoding: str | None = None) -> "DatasetDict":
    """Read the splits "train" and, if it has files, "dev", with the columns `text` and `style`.

    Styles come in sorted order, and blank lines are dropped.
    """
    from datasets import Dataset, DatasetDict

    corpus = DatasetDict()
    for split, files in _find_files(Path(source)).items():
        columns: dict[str, list[str]] = {"text": [], "style": []}
        for style, path in sorted(files.items()):
            texts = [line for line in read_lines(path, encoding) if line.strip()]
            if not texts:
                raise InputError(f"{path} is empty; put a text on each line, or remove the file")
            columns["text"] += texts
            columns["style"] += [style] * len(texts)
        if files:
            corpus[split] = Dataset.from_dict(columns)
    return corpus


def _find_files(folder: Path) -> dict[str, dict[str, Path]]:
    """Each split's file for each style."""
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "doesn't exist"
        raise InputError(f"{folder} {problem}; give a folder with {_LAYOUT}")
    splits: dict[str, dict[str, Path]] = {"train": {}, "dev": {}}
    for path in sorted(folder.iterdir()):
        if match := _FILE_NAME.fullmatch(path.name):
            first = splits[match[1].lower()].setdefault(match[2], path)
            if first != path:
                raise InputError(f"{first} and {path} hold the same split and style; merge them")
    styles = list(splits["train"])
    if not styles:
        raise InputError(f"{folder} has no training files; it needs {_LAYOUT}")
    if len(styles) == 1:
        raise InputError(
            f"{folder} has only the style {styles[0]!r}; add a train.<style>.txt for a second one"
        )
    for style, path in splits["dev"].items():
        if style not in styles:
            raise InputError(
                f"{path} has no train.{style}.txt; add one, or rename it for one of the styles "
                f"{', '.join(styles)}"
            )
    return splits
