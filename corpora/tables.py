"""Opening a table in any of the supported formats."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..text.errors import InputError
from .delimited import DelimitedTable
from .json_lines import JsonLinesTable
from .table_base import Layout, Table

TABLE_FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
}


def table_format(path: Path) -> str:
    """A table's format by its extension or, failing that, by how it starts."""
    if known := TABLE_FORMATS.get(path.suffix.lower()):
        return known
    with path.open("rb") as stream:
        head = stream.read(64)
    if head.startswith(b"PAR1"):
        return "parquet"
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # The second is Excel's old format.
        return "xlsx"
    is_json = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")
    return "jsonl" if is_json or path.suffix.lower() == ".json" else "csv"


def open_table(path: Path, name: str, kind: str, required: Sequence[str], layout: Layout) -> Table:
    """Open and check a table that has the `required` columns. Messages call it `name`."""
    # pyarrow and openpyxl are slow to import, so only their own formats pay for them.
    match kind:
        case "csv" | "tsv":
            return DelimitedTable(path, name, required, layout, "," if kind == "csv" else "\t")
        case "jsonl":
            return JsonLinesTable(path, name, required, layout)
        case "parquet":
            from .parquet import ParquetTable

            return ParquetTable(path, name, required)
        case "xlsx":
            from .workbooks import WorkbookTable

            return WorkbookTable(path, name, required, layout)
    raise InputError(f"{kind!r} is not a table format; use csv, tsv, jsonl, parquet or xlsx")


def read_records(
    path: str | os.PathLike[str],
    columns: Sequence[str] = (),
    encoding: str | None = None,
    *,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Iterator[dict[str, Any]]:
    """Stream a table's rows, leaving out blank ones.

    The file must have `columns`, in any letter case, and every record has them under the spelling
    given here. Its other columns come under their names in lower case. CSV and TSV cells are
    always strings; in the other formats a missing value is None.
    """
    file = Path(path)
    layout = Layout(encoding, delimiter, sheet, header_row)
    table = open_table(file, str(file), table_format(file), columns, layout)
    return table.records()
