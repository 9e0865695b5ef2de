"""JSON Lines. New keys are spliced into each line, so numbers and escapes keep their spelling."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from ..text.errors import InputError
from .table_base import Cell, Layout, Row, Table, fold, missing_columns, record_keys
from .text_files import TextFile, write_like


class JsonLinesTable(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str], layout: Layout) -> None:
        self._file = TextFile(path, name, layout.encoding)
        self._name, self._required = name, required
        self.names = list(dict.fromkeys(key for _, item in self._objects() for key in item))
        if self.names and not set(map(fold, required)) <= set(map(fold, self.names)):
            raise missing_columns(name, required, self.names)

    def rows(self, *, all_columns: bool = False) -> Iterator[Row]:
        for number, item in self._objects():
            keys = record_keys(list(item), self._required, f"{self._name}, line {number}")
            values = dict.fromkeys(self._required) | dict(zip(keys, item.values(), strict=True))
            yield Row(f"line {number}", values)

    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        def extended(line: str) -> str:
            if not line.strip():
                return line
            comma, colon = (", ", ": ") if '": ' in line else (",", ":")
            new = json.dumps(
                dict(zip(added, next(cells), strict=True)),
                ensure_ascii=line.isascii(),
                separators=(comma, colon),
            )
            # Half of a surrogate pair can only be written as an escape, which JSON spells alike.
            new = new.encode("utf-8", "backslashreplace").decode()
            body, _, end = line.rpartition("}")
            return body + ("" if body.strip() == "{" else comma) + new[1:] + end

        write_like(self._file, map(extended, self._file), stream)

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        fix = "JSON Lines has one whole {…} object on each line"
        for number, line in enumerate(self._file, 1):
            if not line.strip():
                continue
            try:
                item = json.loads(line, strict=False)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                message = f"{self._name}, line {number} is not valid JSON ({cause}); {fix}"
                raise InputError(message) from error
            if not isinstance(item, dict):
                raise InputError(f"{self._name}, line {number} is not an object; {fix}")
            yield number, item
