"""Texts with their styles, from a folder, a table, a Hub dataset or a `datasets.Dataset`."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..text.errors import InputError
from .columns import Columns, load_columns, shown_names, source_name
from .folders import read_folder
from .table_base import Layout, fold, style_spellings

if TYPE_CHECKING:
    from datasets import DatasetDict

TEXT_NAMES = ("text", "sentence", "review", "comment", "message", "content")
STYLE_NAMES = ("style", "label", "class", "category", "sentiment", "tone")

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
    name = source_name(source)
    if is_folder(source):
        if text_column or style_column or any(layout.values()):
            raise InputError(
                f"{name} is a folder, which has no columns; name a table, or drop those flags"
            )
        return as_datasets(read_folder(Path(name), encoding))
    tables = load_columns(source, headers(text_column, style_column), Layout(encoding, **layout))
    chosen = choose_columns(tables["train"], text_column, style_column, name)
    return as_datasets(labelled_rows(tables, chosen, name, report))


def is_folder(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()


def as_datasets(splits: Mapping[str, Rows]) -> "DatasetDict":
    from datasets import Dataset, DatasetDict

    return DatasetDict(
        {
            split: Dataset.from_dict(
                {"text": [text for text, _ in rows], "style": [style for _, style in rows]}
            )
            for split, rows in splits.items()
            if rows
        }
    )


def headers(text: str | None, style: str | None) -> list[list[str]]:
    """The names to look for in a file, likeliest first."""
    found = [[name, *filter(None, [style])] for name in ([text] if text else TEXT_NAMES)]
    return found + ([] if text else [[style]] if style else [*([n] for n in STYLE_NAMES), []])


def labelled_rows(
    tables: Mapping[str, Columns], chosen: Sequence[str], source: str, report: Callable[[str], None]
) -> dict[str, Rows]:
    report(f"Reading texts from {chosen[0]!r} and styles from {chosen[1]!r}.")
    splits = {split: _rows(table, chosen, source, report) for split, table in tables.items()}
    spellings = style_spellings(style for rows in splits.values() for _, style in rows)
    splits = {split: [(t, spellings[s]) for t, s in rows] for split, rows in splits.items()}
    _check_styles(splits, chosen[1], source)
    if "-1" in spellings:
        report("The label -1 is read as a style. If it means that a row has none, leave it blank.")
    return splits


def choose_columns(
    table: Columns, text: str | None, style: str | None, source: str
) -> tuple[str, str]:
    """The columns that the user named, or those with the usual names, or the only ones left."""
    shown = shown_names(table)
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
    source: str,
    report: Callable[[str], None],
) -> Rows:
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
            rows.append((text, style))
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
