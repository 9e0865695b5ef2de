"""Excel workbooks. openpyxl reads them, but its saving drops charts, pictures and the results of
formulas, so the output is a copy of the archive in which only one sheet's XML has changed.
"""

import shutil
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from ..text.errors import InputError
from .sheet_xml import MAX_COLUMNS, MAX_ROWS, copy_with_cells, last_merged_column
from .table_base import (
    HEADER_SEARCH_ROWS,
    Cell,
    Layout,
    Row,
    Table,
    find_header,
    fold,
    likely_header,
    missing_columns,
    record_keys,
)

# Real workbooks unpack to about ten times their size.
MOST_EXPANSION, ALWAYS_UNPACKED = 100, 20_000_000


class _Reader(ExcelReader):
    """Leaves shared strings escaped, as inline ones are, so that `_values` unescapes all once.

    openpyxl's own deletes each "x005F_", which makes an escaped `_x0020_` look like a space.
    """

    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName[1:]) as source:
            for _, node in iterparse(source):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


class WorkbookTable(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str], layout: Layout) -> None:
        self._path, self._name = path, name
        with self._open() as book:
            self._sheet, self._header_row, self.names = self._find_sheet(book, required, layout)
            self._part = book[self._sheet]._worksheet_path
        self._keys = record_keys(self.names, required, name)
        self._text_column = self._keys.index(required[0]) + 1 if required else 1
        # Formulas count here, even those that were saved without a result.
        with self._open(formulas=True) as book:
            self._width = max(
                column
                for values in _values(book[self._sheet])
                for column, value in enumerate(values, 1)
                if value is not None
            )

    def rows(self, *, all_columns: bool = False) -> Iterator[Row]:
        for number, values in self._data_rows():
            values += [None] * (len(self._keys) - len(values))
            yield Row(f"row {number}", dict(zip(self._keys, values, strict=False)))

    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        # A cell under a merged one doesn't show.
        with zipfile.ZipFile(self._path) as source, source.open(self._part) as sheet:
            width = max(self._width, last_merged_column(sheet, self._header_row))
        if width + len(added) > MAX_COLUMNS:
            raise InputError(
                f"{self._name} has no room for more columns; delete unused ones, and unmerge "
                "cells that span a whole row"
            )
        header: tuple[int, Sequence[Cell]] = (self._header_row, list(added))
        rows = chain([header], ((number, next(cells)) for number, _ in self._data_rows()))
        columns = range(width + 1, width + len(added) + 1)
        with (
            zipfile.ZipFile(self._path) as source,
            zipfile.ZipFile(stream, "w") as target,
        ):
            for part in source.infolist():
                entry = zipfile.ZipInfo(part.filename, part.date_time)
                entry.compress_type = zipfile.ZIP_DEFLATED
                # The size isn't known yet, and Excel objects to ZIP64 where it isn't needed.
                large = part.file_size > 2**28
                with source.open(part) as old, target.open(entry, "w", force_zip64=large) as new:
                    if part.filename == self._part:
                        copy_with_cells(old, new, rows, columns, self._text_column)
                    else:
                        shutil.copyfileobj(old, new)

    def _data_rows(self) -> Iterator[tuple[int, list[Any]]]:
        with self._open() as book:
            for number, values in enumerate(_values(book[self._sheet]), 1):
                if number > self._header_row and any(_text(value).strip() for value in values):
                    yield number, values

    def _find_sheet(
        self, book: Any, required: Sequence[str], layout: Layout
    ) -> tuple[str, int, list[str]]:
        """The title, header row and column names of the one sheet with the required columns."""
        sheets = book.worksheets
        if layout.sheet is not None:
            sheets = [sheet for sheet in sheets if fold(sheet.title) == fold(layout.sheet)]
        if not sheets:
            titles = ", ".join(map(repr, book.sheetnames))
            raise InputError(f"{self._name} has no sheet {layout.sheet!r}; --sheet takes {titles}")
        found: list[tuple[str, int, list[str]]] = []
        seen: list[str] = []
        for sheet in sheets:
            first = islice(_values(sheet), layout.header_row or HEADER_SEARCH_ROWS)
            top = [list(map(_text, values)) for values in first]
            index = find_header(top, required, layout.header_row)
            if index is None:
                seen += likely_header(top, layout.header_row)
            else:
                found.append((sheet.title, index + 1, top[index]))
        if not found:
            raise missing_columns(self._name, required, seen)
        if len(found) > 1:
            titles = ", ".join(repr(title) for title, _, _ in found)
            raise InputError(
                f"{self._name} has the same columns on the sheets {titles}; choose with --sheet"
            )
        return found[0]

    @contextmanager
    def _open(self, *, formulas: bool = False) -> Iterator[Any]:
        # Given a stream, openpyxl doesn't insist on the file's extension.
        with self._path.open("rb") as stream:
            try:
                self._check_size(stream)
                with warnings.catch_warnings():
                    # They announce what openpyxl would drop on saving, which it never does here.
                    warnings.simplefilter("ignore", UserWarning)
                    reader = _Reader(stream, read_only=True, data_only=not formulas)
                    reader.read()
                with closing(reader.wb) as book:
                    yield book
            except InputError:
                raise
            except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
                raise InputError(
                    f"{self._name} can't be read as a workbook ({error}); "
                    "save it as .xlsx, without a password"
                ) from error

    def _check_size(self, stream: IO[bytes]) -> None:
        size = sum(part.file_size for part in zipfile.ZipFile(stream).infolist())
        if size > max(ALWAYS_UNPACKED, MOST_EXPANSION * self._path.stat().st_size):
            raise InputError(
                f"{self._name} unpacks to {size / 1e6:,.0f} MB, over the limit of {MOST_EXPANSION} "
                "times its size; save the sheet as CSV"
            )


def _values(sheet: Any) -> Iterator[list[Any]]:
    """Every row from the first, with empty lists for those that the file leaves out."""
    sheet.reset_dimensions()  # Some programs state a size that would cut the sheet short.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_ROWS:
            raise ValueError(f"a row's number is past Excel's limit of {MAX_ROWS:,}")
        yield [unescape(value) if isinstance(value, str) else value for value in values]


def _text(value: object) -> str:
    return "" if value is None else str(value)
