"""Tables whose columns are styles, and whose rows each hold one text in all of them."""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..text.errors import InputError
from .columns import Columns, shown_names
from .table_base import fold

ROWS_COMPARED, LEAST_ROWS = 500, 8
# Two columns are versions of each other if their cells are this alike, and if in this share of the
# rows they are more alike than cells of different rows. A note shares too little with its row.
LEAST_LIKENESS, LEAST_MATCHED = 0.15, 0.7


def find_pair_columns(table: Columns) -> list[str]:
    """The columns that are all versions of one another. None, if there isn't exactly one group."""
    trigrams = {name: list(map(_trigrams, cells[:ROWS_COMPARED])) for name, cells in table.items()}
    named = [name for name in table if name.strip()]
    related = [
        both for both in itertools.combinations(named, 2) if _are_versions(*map(trigrams.get, both))
    ]
    names = [name for name in named if any(name in both for both in related)]
    return names if len(related) == len(list(itertools.combinations(names, 2))) else []


def named_pair_columns(table: Columns, given: Sequence[str], source: str) -> list[str]:
    spellings = {fold(name): name for name in table}
    if absent := [name for name in given if fold(name) not in spellings]:
        raise InputError(f"{source} has no column {absent[0]!r}, only {shown_names(table)}")
    names = list(dict.fromkeys(spellings[fold(name)] for name in given))
    if len(names) < 2:
        raise InputError("--pair-columns takes two or more columns, one for each style")
    return names


def paired_rows(
    table: Columns, styles: Sequence[str], report: Callable[[str], None]
) -> Iterator[dict[str, str]]:
    """Each row's texts by style, if it has two or more."""
    alone = 0
    for cells in zip(*(table[style] for style in styles), strict=True):
        row = {s: cell.strip() for s, cell in zip(styles, cells, strict=True) if _is_text(cell)}
        alone += len(row) == 1
        if len(row) > 1:
            yield row
    if alone:
        report(f"Left out {alone:,} row{'s' * (alone > 1)} with text in only one style.")


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and bool(cell.strip())


def _trigrams(cell: Any) -> frozenset[str]:
    """Of letters, so that "u r" is like "you are" and no id is like any other."""
    text = "".join(filter(str.isalpha, cell[:1000].casefold())) if _is_text(cell) else ""
    return frozenset(text[start : start + 3] for start in range(len(text) - 2))


def _are_versions(first: Any, second: Any) -> bool:
    rows = list(dict.fromkeys((a, b) for a, b in zip(first, second, strict=True) if a and b))
    if len(rows) < LEAST_ROWS:
        return False
    others = rows[len(rows) // 2 :] + rows[: len(rows) // 2]
    own = [len(a & b) / len(a | b) for a, b in rows]
    chance = [len(a & b) / len(a | b) for (a, _), (_, b) in zip(rows, others, strict=True)]
    matched = statistics.fmean(map(float.__gt__, own, chance))
    return statistics.fmean(own) >= LEAST_LIKENESS and matched >= LEAST_MATCHED
