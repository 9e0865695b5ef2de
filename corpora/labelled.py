"""Texts with their styles, from a folder, a table, a Hub dataset or a `datasets.Dataset`."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..text.errors import InputError, first_line
from .folders import read_folder
from .table_base import MissingColumnError, fold
from .tables import TABLE_FORMATS, read_records, table_format

if TYPE_CHECKING:
    from datasets import DatasetDict

TEXT_NAMES = ("text", "sentence", "review", "comment", "message", "content")
STYLE_NAMES = ("style", "label", "class", "category", "sentiment", "tone")
DEV_SPLITS = ("dev", "validation", "valid", "val")
_HUB_ID = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w.-]+))?")

Columns = dict[str, list[Any]]
Rows = list[tuple[str, str]]


def load_corpus(
    source: Any,
    encoding: str | None = None,
    *,
    text_column: str | None = None,
    style_column: str | None = None,
    report: Callable[[str], None] = lambda note: None,
    **layout: Any,
) -> "DatasetDict":
    """The splits "train" and, if the source has one, "dev", with the columns `text` and `style`.

    `layout` may give a table's `delimiter`, `sheet` or `header_row`. `report` is told which
    columns were read and which rows were left out.
    """
    from datasets import Dataset, DatasetDict

    is_name = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_name else "the dataset"
    if is_name and Path(name).is_dir():
        if text_column or style_column or any(layout.values()):
            raise InputError(
                f"{name} is a folder, which has no columns; name a table, or drop those flags"
            )
        splits = read_folder(Path(name), encoding)
    else:
        if is_name and Path(name).exists():
            tables = {"train": _table(Path(name), text_column, style_column, encoding, layout)}
        else:
            tables = _dataset_splits(_hub_dataset(name) if is_name else source)
        chosen = _choose_columns(tables["train"], text_column, style_column, name)
        report(f"Reading texts from {chosen[0]!r} and styles from {chosen[1]!r}.")
        spellings: dict[str, str] = {}
        splits = {k: _rows(table, chosen, spellings, name, report) for k, table in tables.items()}
        _check_styles(splits, chosen[1], name)
    return DatasetDict(
        {
            split: Dataset.from_dict(
                {"text": [text for text, _ in rows], "style": [style for _, style in rows]}
            )
            for split, rows in splits.items()
            if rows
        }
    )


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


def _table(
    path: Path, text: str | None, style: str | None, encoding: str | None, layout: Mapping[str, Any]
) -> Columns:
    # Known names tell the readers which sheet it is, and where a header lies under a title.
    guesses = [
        [text or guess, *filter(None, [style])] for guess in ([text] if text else TEXT_NAMES)
    ]
    guesses += [] if text else [[style]] if style else [*([name] for name in STYLE_NAMES), []]
    for required in guesses:
        try:
            records = list(read_records(path, required, encoding, **layout))
            break
        except MissingColumnError:
            if required is guesses[-1]:
                raise
    if not records:
        raise InputError(f"{path} has no rows; it needs texts with their styles")
    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    if table_format(path) != "parquet":
        return columns
    from datasets import DatasetInfo, Features
    from pyarrow.parquet import read_schema

    features = Features.from_arrow_schema(read_schema(path))
    spelled = {fold(name): name for name in columns}
    features = Features({spelled.get(fold(name), name): kind for name, kind in features.items()})
    return _named(columns, DatasetInfo(features=features))


def _choose_columns(
    table: Columns, text: str | None, style: str | None, source: str
) -> tuple[str, str]:
    """The columns that the user named, or those with the usual names, or the only ones left."""
    shown = ", ".join(repr(name[:40]) for name in list(table)[:20])
    chosen: dict[str, str] = {}
    for role, given, usual in [("text", text, TEXT_NAMES), ("style", style, STYLE_NAMES)]:
        wanted = [fold(given)] if given else usual
        found = [name for name in table if fold(name) in wanted]
        found = [name for name in found if name == given or fold(name) == role] or found
        if given and not found:
            raise InputError(f"{source} has no column {given!r}, only {shown}")
        if len(found) == 1:
            chosen[role] = found[0]
    if len(table) == 2:
        rest = [name for name in table if name not in chosen.values()]
        rest.sort(key=lambda name: len(set(map(str, table[name]))))
        chosen = {"style": rest[0], "text": rest[-1]} | chosen if rest else chosen
    for role in ("text", "style"):
        if role not in chosen or len(set(chosen.values())) < len(chosen):
            raise InputError(
                f"Can't tell which of {shown} in {source} is the {role}; give --{role}-column"
            )
    return chosen["text"], chosen["style"]


def _rows(
    table: Columns,
    chosen: Sequence[str],
    spellings: dict[str, str],
    source: str,
    report: Callable[[str], None],
) -> Rows:
    """A style keeps its first spelling, so that "Formal" and "formal " are one."""
    rows, left_out = [], Counter[str]()
    for text, label in zip(table[chosen[0]], table[chosen[1]], strict=True):
        for cell, column in zip((text, label), chosen, strict=True):
            if isinstance(cell, list | dict | bytes):
                raise InputError(
                    f"{source} has a {type(cell).__name__} in {column!r}; name a column of text"
                )
        label = int(label) if isinstance(label, float) and label.is_integer() else label
        style = "" if label is None or label != label else " ".join(str(label).split())
        if not (isinstance(text, str) and text.strip()):
            left_out["text"] += 1
        elif not style:
            left_out["style"] += 1
        else:
            rows.append((text, spellings.setdefault(fold(style), style)))
    for what, count in left_out.items():
        report(f"Left out {count:,} row{'s' * (count > 1)} with no {what}.")
    return rows


def _check_styles(splits: Mapping[str, Rows], column: str, source: str) -> None:
    styles = {style for _, style in splits["train"]}
    if len(styles) < 2:
        found = (
            f"only the style {min(styles)[:40]!r}"
            if styles
            else "no row with both a text and a style"
        )
        raise InputError(f"{source} has {found} in {column!r}; it needs two or more styles")
    if len(styles) > max(20, len(splits["train"]) // 4):
        raise InputError(
            f"{source} has {len(styles):,} different values in {column!r}, too many to be styles; "
            "name another column with --style-column"
        )
    if strays := {style for _, style in splits.get("dev", [])} - styles:
        raise InputError(f"{source} has the style {min(strays)!r} only in its dev split; remove it")
