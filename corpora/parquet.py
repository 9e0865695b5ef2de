"""Parquet, a batch of rows at a time. Types, metadata and compression are kept."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..text.errors import InputError
from .table_base import Cell, Row, Table, missing_columns, record_keys

_BATCH_ROWS = 4096
_TYPES = {str: pa.string(), float: pa.float64(), list: pa.list_(pa.string())}
_SPARK_TYPES = {
    str: "string",
    float: "double",
    list: {"type": "array", "elementType": "string", "containsNull": True},
}
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
# These would hide the new columns. Arrow writes its own again, and Avro's readers derive theirs.
_STALE_SCHEMAS = (b"ARROW:schema", b"parquet.avro.schema", b"avro.schema")


class ParquetTable(Table):
    def __init__(self, path: Path, name: str, required: Sequence[str]) -> None:
        self._path, self._name, self._required = path, name, required
        self._int96_unit = "ns"
        with self._open() as file:
            self.names = file.schema_arrow.names
            self._labels = _class_labels(file.schema_arrow)
            self._int96 = [c.path for c in file.schema if c.physical_type == "INT96"]
            types = [json.loads(column.logical_type.to_json()) for column in file.schema]
        self._times_in_utc = {kind["isAdjustedToUTC"] for kind in types if kind["Type"] == "Time"}
        if self._int96:
            self._int96_unit = self._unit_that_holds_all()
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
                columns = [self._values(batch, index) for index in keys.values()]
                for values in zip(*columns, strict=True):
                    number += 1
                    yield Row(f"row {number}", dict(zip(keys, values, strict=True)))

    def write(
        self, stream: IO[bytes], added: Mapping[str, type], cells: Iterator[Sequence[Cell]]
    ) -> None:
        if len(self._times_in_utc) > 1:
            raise InputError(
                f"{self._name} has TIME columns in UTC and others in local time, which can't both "
                "be copied; save them all one way"
            )
        with self._open() as file:
            schema = file.schema_arrow.with_metadata(_footer(file, added))
            for name, kind in added.items():
                schema = schema.append(pa.field(name, _TYPES[kind]))
            with pq.ParquetWriter(
                stream,
                schema,
                compression=_compression(file),
                use_deprecated_int96_timestamps=bool(self._int96),
                write_time_adjusted_to_utc=any(self._times_in_utc),
            ) as writer:
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    new = zip(*islice(cells, batch.num_rows), strict=True)
                    writer.write_batch(pa.record_batch([*batch.columns, *new], schema=schema))

    def _values(self, batch: pa.RecordBatch, index: int) -> list[Any]:
        """A `ClassLabel` gives its names, and None for -1, which marks a row without a label."""
        values, names = batch.column(index).to_pylist(), self._labels.get(self.names[index])
        return values if names is None else list(map(names.get, values))

    def _unit_that_holds_all(self) -> str:
        """Arrow has 64 bits for the 96 of Spark's and Hive's timestamps. As nanoseconds they wrap
        round outside the years 1678 to 2262, and as microseconds they lose their last digits."""
        wraps = rounds = False
        with self._open("ns") as fine, self._open("us") as wide:
            batches = (file.iter_batches(_BATCH_ROWS, columns=self._int96) for file in (fine, wide))
            for nanoseconds, microseconds in zip(*batches, strict=True):
                rounds |= not microseconds.cast(nanoseconds.schema, safe=False).equals(nanoseconds)
                try:
                    microseconds.cast(nanoseconds.schema)
                except pa.ArrowInvalid:
                    wraps = True
        if wraps and rounds:
            raise InputError(
                f"{self._name} has INT96 timestamps with nanoseconds, and others outside the years "
                "1678 to 2262, which can't both be copied; save them as microseconds"
            )
        return "us" if wraps else "ns"

    @contextmanager
    def _open(self, int96_unit: str | None = None) -> Iterator[pq.ParquetFile]:
        try:
            # Without a buffer, a whole row group is read at once, and that is often the file.
            with (
                self._path.open("rb") as stream,
                pq.ParquetFile(
                    stream,
                    buffer_size=2**20,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit=int96_unit or self._int96_unit,
                ) as file,
            ):
                yield file
        except pa.ArrowException as error:
            message = f"{self._name} can't be read as Parquet ({error}); check its format"
            raise InputError(message) from error


def _class_labels(schema: pa.Schema) -> dict[str, dict[int, str]]:
    """`datasets` keeps the names of its labels in the metadata."""
    info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    return {
        column: dict(enumerate(feature["names"]))
        for column, feature in (info.get("features") or {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def _footer(file: pq.ParquetFile, added: Mapping[str, type]) -> dict[bytes, bytes]:
    """The metadata for a copy with the `added` columns. Arrow's schema has only a part of it."""
    found = (file.schema_arrow.metadata or {}) | (file.metadata.metadata or {})
    footer = {key: value for key, value in found.items() if key not in _STALE_SCHEMAS}
    if _SPARK_SCHEMA in footer:
        spark = json.loads(footer[_SPARK_SCHEMA])
        spark["fields"] += [
            {"name": name, "type": _SPARK_TYPES[kind], "nullable": True, "metadata": {}}
            for name, kind in added.items()
        ]
        footer[_SPARK_SCHEMA] = json.dumps(spark).encode()
    return footer


def _compression(file: pq.ParquetFile) -> str:
    if not file.num_row_groups:
        return "snappy"
    name = file.metadata.row_group(0).column(0).compression
    return {"UNCOMPRESSED": "none", "LZ4_RAW": "lz4"}.get(name, name)
