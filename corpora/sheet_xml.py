"""Adding cells to a worksheet's XML while it streams past."""

import re
from collections.abc import Iterator, Sequence
from typing import IO, Any
from xml.parsers.expat import ParserCreate
from xml.sax import parse
from xml.sax.saxutils import XMLGenerator

from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from ..text.errors import InputError
from .table_base import Cell, flat

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_SHOWN_WIDTH = "20"
_MAX_CELL_CHARACTERS = 32_767
# Excel spells as _xHHHH_ what XML can't hold, and the underscore of text that looks like that.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x\w{4}_)")

NewRows = Iterator[tuple[int, Sequence[Cell]]]


def last_merged_column(source: IO[bytes], first_row: int) -> int:
    """The last column that a merged cell covers, from `first_row` down; 0 if there is none."""
    columns = {0}

    def note(name: str, attrs: dict[str, str]) -> None:
        if name.rpartition(":")[2] == "mergeCell":
            _, _, right, bottom = range_boundaries(attrs["ref"])
            if (bottom or MAX_ROWS) >= first_row:
                columns.add(right or MAX_COLUMNS)

    parser = ParserCreate()
    parser.StartElementHandler = note
    parser.ParseFile(source)
    return max(columns)


def copy_with_cells(
    source: IO[bytes], target: IO[bytes], rows: NewRows, columns: range, text_column: int
) -> None:
    """Copy a sheet, filling the empty `columns` of the numbered `rows`, the header first.

    The new header cells, and the first new cell of each row, are formatted like `text_column`.
    """
    parse(source, _Copier(target, rows, columns, text_column))
    if left := next(rows, None):
        raise InputError(f"row {left[0]} of the sheet is out of order; save the workbook again")


class _Copier(XMLGenerator):
    def __init__(self, target: Any, rows: NewRows, columns: range, text_column: int) -> None:
        super().__init__(target, "utf-8", short_empty_elements=True)
        self._rows, self._columns, self._text_column = rows, columns, text_column
        self._next: tuple[int, Sequence[Cell]] | None = next(rows)
        self._header_row = self._next[0]
        self._path: list[str] = []
        self._prefix = ""
        self._row = self._column = 0
        self._pending: dict[int, Cell] = {}
        self._text_style: str | None = None
        self._replaced = False  # Inside an empty, formatted cell whose place a new one took.

    def startElement(self, name: str, attrs: Any) -> None:
        attrs = dict(attrs)
        prefix, colon, tag = name.rpartition(":")
        self._path.append(tag)
        match self._path[1:]:
            case ["dimension"]:
                attrs["ref"] = self._widened(attrs.get("ref", "A1"))
            case ["cols", "col"]:
                attrs = self._with_new_columns_shown(name, attrs)
            case ["sheetData", "row"]:
                self._prefix = prefix + colon
                self._start_row(attrs)
            case ["sheetData", "row", "c"]:
                self._start_cell(attrs)
        if not self._replaced:
            super().startElement(name, attrs)

    def endElement(self, name: str) -> None:
        if self._path[1:] == ["sheetData", "row"]:
            self._write_pending(MAX_COLUMNS)
        if not self._replaced:
            super().endElement(name)
        if self._path.pop() == "c":
            self._replaced = False

    def characters(self, content: str) -> None:
        if self._replaced:
            return
        first, *others = content.split("\r")
        super().characters(first)
        for part in others:
            # A parser would read a bare carriage return as a line feed. This call writes verbatim.
            self.ignorableWhitespace("&#13;")
            super().characters(part)

    def _widened(self, area: str) -> str:
        first, _, last = area.partition(":")
        row, column = coordinate_to_tuple(last or first)
        return f"{first}:{get_column_letter(max(column, self._columns[-1]))}{row}"

    def _with_new_columns_shown(self, name: str, attrs: Any) -> dict[str, str]:
        """Split a hidden range of columns round the new ones, and return its last part."""
        first, last = int(attrs["min"]), int(attrs["max"])
        start, end = max(first, self._columns[0]), min(last, self._columns[-1])
        is_hidden = attrs.get("hidden") in ("1", "true") or not float(attrs.get("width", 1))
        if start > end or not is_hidden:
            return attrs
        shown = {"width": _SHOWN_WIDTH, "customWidth": "1"}
        ranges: list[Any] = [(attrs, first, start - 1), (shown, start, end), (attrs, end + 1, last)]
        *earlier, final = (own | {"min": str(a), "max": str(b)} for own, a, b in ranges if a <= b)
        for part in earlier:
            super().startElement(name, part)
            super().endElement(name)
        return final

    def _start_row(self, attrs: dict[str, str]) -> None:
        self._row, self._column = int(float(attrs.get("r", self._row + 1))), 0
        self._text_style = None
        if self._next and self._next[0] == self._row:
            self._pending = dict(zip(self._columns, self._next[1], strict=True))
            self._next = next(self._rows, None)
            attrs.pop("spans", None)  # An optional hint at the row's width.

    def _start_cell(self, attrs: dict[str, str]) -> None:
        self._column = coordinate_to_tuple(attrs["r"])[1] if "r" in attrs else self._column + 1
        if self._column == self._text_column:
            self._text_style = attrs.get("s")
        self._write_pending(self._column - 1)
        if self._column in self._pending:
            self._write_cell(self._column, attrs.get("s"))
            self._replaced = True

    def _write_pending(self, last: int) -> None:
        for column in [column for column in self._pending if column <= last]:
            like_text = self._row == self._header_row or column == self._columns[0]
            self._write_cell(column, self._text_style if like_text else None)

    def _write_cell(self, column: int, style: str | None) -> None:
        value = flat(self._pending.pop(column))
        cell = {"r": f"{get_column_letter(column)}{self._row}"} | ({"s": style} if style else {})
        if value is None:
            self._write_nested({"c": cell}, "")
        elif isinstance(value, str):
            if len(value.encode("utf-16-le", "surrogatepass")) > 2 * _MAX_CELL_CHARACTERS:
                raise InputError(
                    f"the result for row {self._row} is over Excel's {_MAX_CELL_CHARACTERS:,} "
                    "characters for a cell; split that text, or save the sheet as CSV"
                )
            # An inline string is text whatever it starts with, so it can't become a formula.
            tags = {"c": cell | {"t": "inlineStr"}, "is": {}, "t": {"xml:space": "preserve"}}
            self._write_nested(tags, _NEEDS_ESCAPE.sub(lambda m: f"_x{ord(m[0]):04X}_", value))
        else:
            self._write_nested({"c": cell, "v": {}}, str(value))

    def _write_nested(self, tags: dict[str, Any], content: str) -> None:
        for tag, attrs in tags.items():
            super().startElement(self._prefix + tag, attrs)
        self.characters(content)
        for tag in reversed(tags):
            super().endElement(self._prefix + tag)
