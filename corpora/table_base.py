"""What every table format offers, and how a header is found and matched."""

import json
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from ..text.errors import InputError

HEADER_SEARCH_ROWS = 50

Cell = str | float | list[str] | None


class MissingColumnError(InputError):
    """No header has the required columns."""


@dataclass(frozen=True)
class Layout:
    """What a user can state about a file, where it can't be inferred."""

    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None


class Row(NamedTuple):
    place: str
    """Where a user finds it, such as "line 12"."""
    values: dict[str, Any]


class Table(ABC):
    """A table file, checked on opening and then streamed as often as needed."""

    names: list[str]
    """The columns, as the file spells them."""

    @abstractmethod
    def rows(self, *, all_columns: bool = False) -> Iterator[Row]:
        """The rows that aren't blank, with at least the required columns. See `record_keys`."""

    def records(self) -> Iterator[dict[str, Any]]:
        """Each row's values in all columns, for training and scoring."""
        for row in self.rows(all_columns=True):
            yield {key: _encodable(value) for key, value in row.values.items()}

    @abstractmethod
    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        """Copy the file with the `added` columns, taking one item of `cells` for each row."""


def fold(name: str) -> str:
    """A name without the differences that people don't see or don't mean."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def style_key(name: str) -> str:
    """The same for "Formal", "formal " and "formal."."""
    return fold(name).rstrip(". ") or name


def style_spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name, and the spelling of its style: the first one, or the first with no full stop."""
    distinct, chosen = list(dict.fromkeys(names)), dict[str, str]()
    for name in sorted(distinct, key=lambda name: name.endswith(".")):
        chosen.setdefault(style_key(name), name)
    return {name: chosen[style_key(name)] for name in distinct}


def record_keys(names: Sequence[str], required: Sequence[str], file: str) -> list[str]:
    """A key for each column: the caller's spelling if it is required, otherwise lower case."""
    folded = [fold(name) for name in names]
    keys = list(folded)
    claimed = set()
    for wanted in required:
        found = [index for index, name in enumerate(names) if name == wanted]
        found = found or [index for index, name in enumerate(folded) if name == fold(wanted)]
        if len(found) > 1:
            raise InputError(f"{file} has {len(found)} columns named {wanted!r}; rename one")
        for index in found:
            keys[index] = wanted
            claimed.add(index)
    taken = set(required)
    for index in range(len(keys)):
        if index not in claimed:
            while keys[index] in taken:
                keys[index] = f"{keys[index]}_{index + 1}"
            taken.add(keys[index])
    return keys


def find_header(
    top: Sequence[Sequence[str]], required: Sequence[str], stated: int | None
) -> int | None:
    """The index of the header among a table's first rows, which may start with a title."""
    wanted = {fold(name) for name in required}
    found = [
        index
        for index, row in enumerate(top)
        if stated in (None, index + 1) and _filled(row) and wanted <= set(map(fold, row))
    ]
    # A title such as "Review" can read like a column's name, but it stands alone in its row.
    return next((index for index in found if _filled(top[index]) > 1), found[0] if found else None)


def likely_header(top: Sequence[Sequence[str]], stated: int | None) -> Sequence[str]:
    """The row to quote when no header has the required columns."""
    return max(top[stated - 1 : stated] if stated else top, key=_filled, default=[])


def missing_columns(
    file: str, required: Sequence[str], names: Iterable[str], hint: str = ""
) -> InputError:
    names = [name for name in names if name.strip()]
    if not names:
        return InputError(f"{file} is empty; it needs a header row and rows below it")
    missing = [name for name in required if fold(name) not in map(fold, names)] or required
    shown = ", ".join(repr(name[:40]) for name in names[:20]) + (", …" if names[20:] else "")
    return MissingColumnError(
        f"{file} has no column {' or '.join(map(repr, missing))}, only {shown}{hint}"
    )


def flat(cell: Cell) -> str | float | None:
    """A cell for formats that have no lists."""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell


def _encodable(value: Any) -> Any:
    """JSON and xlsx can hold half of a surrogate pair, which Arrow and tokenizers refuse."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return list(map(_encodable, value)) if isinstance(value, list) else value


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())
