"""CSV and TSV. Rows are copied as they were written and only gain cells, so the dialect stays."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import clevercsv

from ..text.errors import InputError
from .table_base import (
    HEADER_SEARCH_ROWS,
    Cell,
    Layout,
    Row,
    Table,
    find_header,
    flat,
    likely_header,
    missing_columns,
    record_keys,
)
from .text_files import TextFile, split_line_end, write_like

_DELIMITERS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 2 * HEADER_SEARCH_ROWS, 2**16
# Left out of the sample: a quoted cell, which the sample's end can cut so that its commas count,
# and a long word, in which CleverCSV's search for URLs takes quadratic time.
_CONTENT = re.compile(r'(?<![^,;\t|\r\n])"(?:[^"]|"")*+"?|[^\s,;|"]{100,}')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# A mark before three digits may part thousands, and says nothing.
_DECIMAL_MARK = re.compile(r"[+-]?(?:\d{1,3}(?:[., ]\d{3})+|\d+)([.,])(?:\d\d?|\d{4,}) ?[%€]?")


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quotes: bool = True
    padded: bool = False  # A space follows each delimiter.
    quote_all: bool = False
    decimal_mark: str = "."

    def appended(self, cell: Cell) -> str:
        """With its delimiter. After a space, most readers would take a quote for a character."""
        text = self.format(cell)
        return self.delimiter + " " * (self.padded and not text.startswith('"')) + text

    def format(self, cell: Cell) -> str:
        value = flat(cell)
        if value is None:
            return ""
        if not isinstance(value, str):
            number = str(value).replace(".", self.decimal_mark)
            return f'"{number}"' if self.delimiter in number else number
        # Spreadsheets run a cell that starts like a formula, even a quoted one.
        start = value.lstrip() if self.quotes else value.lstrip().lstrip('" ')
        if start.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(value):
            value = f"'{value}"
        special = r'^"|[\t\r\n]' if self.delimiter == "\t" else r'^ |[",;\t\r\n]'
        if self.quotes and (self.quote_all or self.delimiter in value or re.search(special, value)):
            return '"' + value.replace('"', '""') + '"'
        return value


class _Record(NamedTuple):
    line: int
    cells: list[str]
    source: list[str]  # The lines it was read from: several, if a cell has line breaks.

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


class DelimitedTable(Table):
    def __init__(
        self, path: Path, name: str, required: Sequence[str], layout: Layout, delimiter: str
    ) -> None:
        # The default refuses cells over 128 KiB, and can only be changed for the whole process.
        csv.field_size_limit(2**31 - 1)
        self._file = TextFile(path, name, layout.encoding)
        self._name = name
        hint = _EXCEL_HINT.fullmatch(next(iter(self._file), ""))
        stated = layout.delimiter or (hint[1] if hint else None)
        found = stated or self._detect_delimiter() or delimiter
        self._header = self._find_header(found, required, layout.header_row)
        self.names = self._header.cells
        self._keys = record_keys(self.names, required, name)
        if len(self.names) == 1 and not stated:
            found = self._free_delimiter(delimiter)
        text = "".join(self._header.source)
        padded = text.count(f"{found} ") == text.count(found) > 0
        self._dialect = self._settle_quotes(
            _Dialect(found, padded=padded, quote_all=text.startswith('"')), self._header
        )
        self._width = self._check_rows()

    def rows(self, *, all_columns: bool = False) -> Iterator[Row]:
        for record in self._records(self._dialect):
            if self._is_data(record):
                cells = record.cells + [""] * (len(self._keys) - len(record.cells))
                yield Row(f"line {record.line}", dict(zip(self._keys, cells, strict=False)))

    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        dialect = replace(self._dialect, decimal_mark=self._decimal_mark())

        def extended(record: _Record) -> str:
            text = "".join(record.source)
            new: Sequence[Cell]
            if record.line == self._header.line:
                new = list(added)
            elif self._is_data(record):
                new = next(cells)
            elif record.line > self._header.line and len(record.cells) > 1:
                new = [None] * len(added)
            else:
                return text
            body, end = split_line_end(text)
            padding = [None] * (self._width - len(record.cells))
            return "".join([body, *map(dialect.appended, [*padding, *new]), end])

        write_like(self._file, map(extended, self._records(self._dialect)), stream)

    def _decimal_mark(self) -> str:
        cells = (cell.strip() for record in self._records(self._dialect) for cell in record.cells)
        marks = Counter(match[1] for match in map(_DECIMAL_MARK.fullmatch, cells) if match)
        return "," if marks[","] > marks["."] else "."

    def _is_data(self, record: _Record) -> bool:
        return record.line > self._header.line and not record.blank

    def _records(self, dialect: _Dialect, *, strict: bool = True) -> Iterator[_Record]:
        source: list[str] = []

        def lines() -> Iterator[str]:
            for line in self._file:
                source.append(line)
                yield line

        reader = csv.reader(
            lines(),
            delimiter=dialect.delimiter,
            quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=strict,
        )
        number = 1
        try:
            for cells in reader:
                yield _Record(number, cells, source.copy())
                number += len(source)
                source.clear()
        except csv.Error as error:
            raise InputError(
                f"{self._name}, line {number} has a quote that isn't closed at the end of its "
                'cell; close it, and write a quote inside a quoted cell as ""'
            ) from error

    def _detect_delimiter(self) -> str | None:
        sample = "".join(islice(self._file, _SAMPLE_LINES))[:_SAMPLE_CHARACTERS]
        dialect = clevercsv.Detector().detect(_CONTENT.sub("x", sample), delimiters=_DELIMITERS)
        return dialect.delimiter if dialect else None

    def _find_header(self, delimiter: str, required: Sequence[str], stated: int | None) -> _Record:
        records = self._records(_Dialect(delimiter, padded=delimiter != " "), strict=False)
        top = list(islice(records, stated or HEADER_SEARCH_ROWS))
        cells = [record.cells for record in top]
        index = find_header(cells, required, stated)
        if index is None:
            split = f" (split at {delimiter!r}; --delimiter names another)"
            raise missing_columns(self._name, required, likely_header(cells, stated), split)
        # A name alone on a line is a title, or the header of one column whose texts were split.
        lone = find_header([row * (len(row) == 1) for row in cells[:index]], required, stated)
        if required and lone is not None and not top[index - 1].blank:
            raise InputError(
                f"{self._name} could have its header on line {top[lone].line} or on line "
                f"{top[index].line}; give --header-row {lone + 1} or --header-row {index + 1}"
            )
        return top[index]

    def _free_delimiter(self, usual: str) -> str:
        """A table of one column has none yet. Its new cells need one that splits no text."""
        for delimiter in usual + _DELIMITERS:
            records = self._records(_Dialect(delimiter), strict=False)
            if all(len(record.cells) < 2 for record in records if self._is_data(record)):
                return delimiter
        return usual

    def _settle_quotes(self, dialect: _Dialect, header: _Record) -> _Dialect:
        """Many programs write TSV with no quoting, where a quote is a character like any other."""
        if dialect.delimiter != "\t" or dialect.quote_all:
            return dialect
        width = len(header.cells)
        with suppress(InputError):
            # A stray quote can also pair up with a later one and swallow the rows between them.
            if all(len(record.source) == 1 or width == 1 for record in self._records(dialect)):
                return dialect
        plain = replace(dialect, quotes=False)
        below = (r for r in self._records(plain) if r.line > header.line and not r.blank)
        return plain if all(len(record.cells) == width for record in below) else dialect

    def _check_rows(self) -> int:
        """The number of cells in the widest row. Those past the header must be empty."""
        width = len(self.names)
        for record in self._records(self._dialect):
            if record.line > self._header.line:
                width = max(width, len(record.cells))
                if any(cell.strip() for cell in record.cells[len(self.names) :]):
                    raise InputError(
                        f"{self._name}, line {record.line} has {len(record.cells)} cells, but the "
                        f"header has {len(self.names)}; put quotes around text that contains "
                        f"{self._dialect.delimiter!r}, or state --delimiter or --header-row"
                    )
        return width
