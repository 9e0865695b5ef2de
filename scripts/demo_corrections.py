"""The page's corrections as a workbook, in which no sentence can pass for a formula or a date."""

import base64
import io
import json
import re

import openpyxl
from openpyxl.styles import Alignment

COLUMNS = {"text": 60, "rewrite": 60, "target_style": 16}
# What XML can't hold or would alter, and an underscore that would read as the start of an escape.
_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def corrections_workbook(rows_json: str) -> str:
    """An xlsx file, in base64, of rows that have the keys of `COLUMNS`. Nothing is kept on disk."""
    rows = [list(COLUMNS), *([row[name] for name in COLUMNS] for row in json.loads(rows_json))]
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title = "corrections"
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, _ESCAPED.sub(lambda m: f"_x{ord(m[0]):04X}_", text))
            # The format keeps it text when someone edits the cell.
            cell.data_type, cell.number_format = "s", "@"
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    for letter, width in zip("ABC", COLUMNS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    stream = io.BytesIO()
    book.save(stream)
    return base64.b64encode(stream.getvalue()).decode()
