"""A table's column as texts to rewrite, and the results as new columns."""

import json
from collections.abc import Iterator
from itertools import count
from typing import IO

from ..text.errors import InputError
from .sources import Result, Rewriter, Text
from .table_base import Cell, Table, fold


class TableSource:
    def __init__(
        self, table: Table, name: str, column: str, target_column: str | None, alternatives: bool
    ) -> None:
        self._table, self._name = table, name
        self._column, self._target_column = column, target_column
        self._alternatives = alternatives
        self.notes: list[str] = []

    def protected(self) -> list[str]:
        return []

    def texts(self) -> Iterator[Text]:
        any_text = any_other = False
        for place, values in self._table.rows():
            text = values[self._column]
            if isinstance(text, list | dict | bytes):
                raise InputError(
                    f"{self._name}, {place} has a {type(text).__name__} in {self._column!r}; "
                    "name a column of strings with --column"
                )
            if isinstance(text, str):
                any_text = True
            elif text is not None:
                any_other, text = True, None
            target = values[self._target_column] if self._target_column else None
            yield Text(place, text, None if target is None else str(target))
        if any_other and not any_text:
            raise InputError(
                f"{self._name} has no text in {self._column!r}; name another with --column"
            )

    def write(self, stream: IO[bytes], rewrite: Rewriter) -> None:
        added = self._new_columns()
        if "rewrite" not in added:
            self.notes.append(f"The usual names were taken, so the new columns are {[*added]}.")
        self._table.write(stream, added, map(self._cells, rewrite(self.texts())))

    def _new_columns(self) -> dict[str, type]:
        kinds: dict[str, type] = {"": str, "_status": str, "_score": float}
        if self._alternatives:
            kinds["_alternatives"] = list
        kinds["_findings"] = str
        taken = set(map(fold, self._table.names))
        stems = ("rewrite" if number == 1 else f"rewrite{number}" for number in count(1))
        choices = ({stem + ending: kind for ending, kind in kinds.items()} for stem in stems)
        return next(columns for columns in choices if taken.isdisjoint(columns))

    def _cells(self, result: Result) -> list[Cell]:
        score = result["style_score"]
        cells = [result["generated_text"], result["status"], score and round(score, 4)]
        if self._alternatives:
            others = [other["generated_text"] for other in result.get("alternatives", [])]
            cells.append(None if result["status"] is None else others)
        # As JSON, which every format can hold, and which no spreadsheet takes for a formula.
        findings = json.dumps(result["findings"], ensure_ascii=False)
        return [*cells, None if result["status"] is None else findings]
