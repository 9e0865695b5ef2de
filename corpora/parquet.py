"""Parquet, a batch of rows at a time. Types, metadata and compression are kept."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ..text.errors import InputError
from .table_base import Cell, Row, Table, missing_columns, record_keys

_BATCH_ROWS = 4096
_TYPES = {str: pa.string(), float: pa.float64(), list: pa.list_(pa.string())}


class ParquetTable(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str]) -> None:
        self._path, self._name, self._required = path, name, required
        with self._open() as file:
            self.names = file.schema_arrow.names
        self._keys = record_keys(self.names, required, name)
        if not set(required) <= set(self._keys):
            raise missing_columns(name, required, self.names)

    def rows(self, *, all_columns: bool = False) -> Iterator[Row]:
        keys = {
            key: index
            for index, key in enumerate(self._keys)
            if all_columns or key in self._required
        }
        number = 0
        with self._open() as file:
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                columns = [batch.column(index).to_pylist() for index in keys.values()]
                for values in zip(*columns, strict=True):
                    number += 1
                    yield Row(f"row {number}", dict(zip(keys, values, strict=True)))

    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        with self._open() as file:
            schema = file.schema_arrow
            for name, kind in added.items():
                schema = schema.append(pa.field(name, _TYPES[kind]))
            with pq.ParquetWriter(stream, schema, compression=_compression(file)) as writer:
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    new = zip(*islice(cells, batch.num_rows), strict=True)
                    writer.write_batch(pa.record_batch([*batch.columns, *new], schema=schema))

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        try:
            # Without a buffer, a whole row group is read at once, and that is often the file.
            with (
                self._path.open("rb") as stream,
                pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as file,
            ):
                yield file
        except pa.ArrowException as error:
            message = f"{self._name} can't be read as Parquet ({error}); check its format"
            raise InputError(message) from error


def _compression(file: pq.ParquetFile) -> str:
    if not file.num_row_groups:
        return "snappy"
    name = file.metadata.row_group(0).column(0).compression
    return {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(name, name)
