"""A whole table in memory, from a file, a Hub dataset, a `datasets.Dataset` or a `DataFrame`."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..text.errors import InputError, first_line
from .table_base import Layout, MissingColumnError, fold
from .tables import TABLE_FORMATS, open_table, table_format

DEV_SPLITS = ("dev", "validation", "valid", "val")
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")

Columns = dict[str, list[Any]]


def source_name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the dataset"


def load_columns(
    source: Any, headers: Sequence[Sequence[str]], layout: Layout
) -> dict[str, Columns]:
    """The splits "train" and, if the source has one, "dev", with the columns' names as typed.

    A file's header is the first of `headers` that it has. Known names tell the readers which sheet
    it is, and where the header lies under a title.
    """
    if not isinstance(source, str | os.PathLike):
        return _dataset_splits(source)
    if Path(source).exists():
        return {"train": _table(Path(source), headers, layout)}
    return _dataset_splits(_hub_dataset(os.fspath(source)))


def shown_names(table: Mapping[str, Any]) -> str:
    return ", ".join(repr(name[:40]) for name in list(table)[:20])


def label_names(dataset: Any, column: str) -> list[str] | None:
    """The names of a `ClassLabel` column, if this is a dataset with one."""
    return getattr((getattr(dataset, "features", None) or {}).get(column), "names", None)


def _hub_dataset(name: str) -> Any:
    from datasets import load_dataset

    match = _HUB_ID.fullmatch(name)
    if not match or Path(name).suffix.lower() in TABLE_FORMATS or Path(name).parent.is_dir():
        raise InputError(f"{name} doesn't exist; give a folder, a table or a Hub dataset's id")
    try:
        return load_dataset(match[1], match[2])
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} is no file or folder here, and didn't load from the Hub "
            f"({first_line(error).rstrip('.')}); check the name, and give a subset as "
            "owner/name:subset"
        ) from error


def _dataset_splits(data: Any) -> dict[str, Columns]:
    from datasets import Dataset, DatasetDict

    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return {
            "train": {
                str(name): data[name].astype(object).where(data[name].notna(), None).tolist()
                for name in data.columns
            }
        }
    if isinstance(data, Dataset):
        data = {"train": data}
    elif not isinstance(data, DatasetDict):
        raise InputError(
            f"A {type(data).__name__} isn't a corpus; give a path, a Hub id or a datasets.Dataset"
        )
    if "train" not in data:
        raise InputError(
            f"The dataset has no train split, only {', '.join(data)}; pass one of those"
        )
    dev = [data[split] for split in DEV_SPLITS if split in data]
    splits = zip(("train", "dev"), [data["train"], *dev], strict=False)
    return {split: _named(own.to_dict(), own) for split, own in splits}


def _named(columns: Columns, described: Any) -> Columns:
    """With the names of each `ClassLabel` for its numbers. -1 marks a row without a label."""
    for column in columns:
        if names := label_names(described, column):
            by_number = dict(enumerate(names))
            columns[column] = [by_number.get(value) for value in columns[column]]
    return columns


def _table(path: Path, headers: Sequence[Sequence[str]], layout: Layout) -> Columns:
    for required in headers:
        try:
            table = open_table(path, str(path), table_format(path), required, layout)
            break
        except MissingColumnError:
            if required is headers[-1]:
                raise
    records = list(table.records())
    if not records:
        raise InputError(f"{path} has no rows; it needs texts with their styles")
    typed = {fold(name): name.strip() for name in reversed(table.names)}
    columns: Columns = {}
    for key in dict.fromkeys(key for record in records for key in record):
        name = typed.get(fold(key), key)
        columns[key if name in columns else name] = [record.get(key) for record in records]
    return columns
