"""Test sets and systems' outputs, read from users' files."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..corpora.tables import read_records
from ..corpora.text_files import read_lines
from ..text.errors import InputError

FilePath = str | os.PathLike[str]

_REFERENCE_COLUMN = re.compile(r"references?[ _.-]?(\d*)")


@dataclass(frozen=True)
class Example:
    """One row of a test set. `style`, the text's own, only labels the direction."""

    text: str
    target_style: str
    style: str | None = None
    references: Sequence[str] = ()
    reversible: bool = False
    """For training: whether the text is also a good rewrite of each reference."""
    check_only: bool = False
    """For training: whether a rewriter learns only to notice the text, and not to rewrite it."""

    @property
    def direction(self) -> str:
        return f"{self.style or 'any'} -> {self.target_style}"


def read_examples(
    path: FilePath, references: Sequence[FilePath] = (), encoding: str | None = None, **layout: Any
) -> list[Example]:
    """Read a test file. Each of `references` is a text file that adds one to every row.

    `layout` may give a table's `delimiter`, `sheet` or `header_row`.
    """
    records = read_records(path, columns=("text", "target_style"), encoding=encoding, **layout)
    examples = [_example(record, f"{path}, row {n}") for n, record in enumerate(records, 1)]
    if not examples:
        raise InputError(f"{path} has 0 rows; it needs at least one with text and target_style")
    for file in references:
        lines = read_parallel(file, len(examples), path, encoding)
        if not any(map(str.strip, lines)):
            raise InputError(f"{file} has only blank lines; put a reference on each")
        examples = [
            replace(example, references=(*example.references, line)) if line.strip() else example
            for example, line in zip(examples, lines, strict=True)
        ]
    return examples


def read_parallel(
    path: FilePath, rows: int, test: FilePath, encoding: str | None = None
) -> list[str]:
    """A text file with one line for each row of the test file."""
    lines = read_lines(path, encoding)
    if len(lines) < rows or any(map(str.strip, lines[rows:])):
        found = (
            f"has {len(lines):,} line{'s' * (len(lines) != 1)}" if lines else "is empty (0 lines)"
        )
        raise InputError(
            f"{path} {found}, but {test} has {rows:,} row{'s' * (rows != 1)}; it needs one line "
            "for each row, in the same order"
        )
    return lines[:rows]


def check_styles(
    used: Sequence[str | None], known: Collection[str], origin: object, owner: str
) -> None:
    """Raise if a row's style is not among those that `owner` has. None means not stated."""
    wrong = [row for row, style in enumerate(used) if style is not None and style not in known]
    if wrong:
        raise InputError(
            f"{origin}, row {wrong[0] + 1}: unknown style {used[wrong[0]]!r} "
            f"({len(wrong):,} of {len(used):,} rows have one); {owner} has {', '.join(known)}"
        )


def _example(record: dict[str, Any], place: str) -> Example:
    cells = {str(name).strip().lower(): value for name, value in record.items()}
    text, target, style = (
        _text(cells.get(name), name, place) for name in ("text", "target_style", "style")
    )
    for name, value in [("text", text), ("target_style", target)]:
        if not value.strip():
            raise InputError(f"{place} has no {name}; fill it in, or remove the row")
    # R-BLEU2 reads the first reference, so the columns' numbers set the order, not their places.
    matches = filter(None, map(_REFERENCE_COLUMN.fullmatch, cells))
    columns = sorted((int(match[1] or 0), match[0]) for match in matches)
    references = [_text(item, name, place) for _, name in columns for item in _items(cells[name])]
    reversible, check_only = (
        str(cells.get(name)).strip().lower() in ("true", "1", "1.0", "yes")
        for name in ("reversible", "check_only")
    )
    return Example(
        text,
        target.strip(),
        style.strip() or None,
        tuple(filter(str.strip, references)),
        reversible,
        check_only,
    )


def _text(value: object, name: str, place: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{place}: {name} holds a {type(value).__name__}; it should hold text")
    return "" if value is None else str(value)


def _items(cell: object) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]
