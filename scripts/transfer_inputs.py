"""From the flags of `restyle transfer` to an open, checked input."""

import argparse
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple, cast

from ..corpora.destinations import refuse_read_only
from ..corpora.documents import DOCUMENT_FORMATS, Document, Unit
from ..corpora.sources import Source
from ..corpora.table_base import Layout, MissingColumnError, fold
from ..corpora.table_source import TableSource
from ..corpora.tables import TABLE_FORMATS, open_table, table_format
from ..corpora.text_files import TextFile, TextReader
from ..text.errors import InputError

_BY_EXTENSION = DOCUMENT_FORMATS | TABLE_FORMATS
_DOCUMENTS = ("text", "markdown")
FORMATS = list(dict.fromkeys(_BY_EXTENSION.values()))
TABLE_FLAGS = ["column", "to_column", "delimiter", "sheet", "header_row"]
_UNUSED_FLAGS = {
    "text": TABLE_FLAGS,
    "markdown": TABLE_FLAGS,
    "csv": ["sheet"],
    "tsv": ["sheet"],
    "jsonl": ["delimiter", "sheet", "header_row"],
    "parquet": ["encoding", "delimiter", "sheet", "header_row"],
    "xlsx": ["encoding", "delimiter"],
}


class Input(NamedTuple):
    source: Source
    name: str
    kind: str
    path: Path | None
    """None for a pipe that is read as it comes, and so only once."""


def refuse_flags(args: argparse.Namespace, names: Iterable[str], what: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} doesn't apply to {what}; leave one out")


def output_path(args: argparse.Namespace) -> Path | None:
    return None if args.output in (Path("-"), Path("/dev/stdout")) else args.output


@contextmanager
def open_input(args: argparse.Namespace, limit: int) -> Iterator[Input]:
    """Refuse what can be refused before a model is loaded. `limit` is the size of one text."""
    given = None if args.input == Path("-") else args.input
    name = str(given or "stdin")
    if args.input is None and sys.stdin.isatty():
        raise InputError("there is nothing to rewrite; give TEXT or --input, or pipe text in")
    if given and given.is_dir():
        raise InputError(f"{given} is a folder; --input takes a file")
    with ExitStack() as stack:
        stream = stack.enter_context(given.open("rb")) if given else sys.stdin.buffer
        _check_output_path(output_path(args), stream)
        kind = _stated_format(args, given)
        path = given if given and given.is_file() else None
        if path is None and (kind != "text" or output_path(args)):
            # Tables and Markdown are read more than once, and resuming needs the whole input.
            path = Path(stack.enter_context(TemporaryDirectory())) / "input"
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        kind = kind or table_format(cast(Path, path))
        refuse_flags(args, _UNUSED_FLAGS[kind], f"the format {kind}")
        _check_output_format(args, kind)
        source: Source
        if kind in _DOCUMENTS:
            lines = (
                TextFile(path, name, args.encoding, limit)
                if path
                else TextReader(cast(io.BufferedReader, stream), name, args.encoding, limit)
            )
            source = Document(lines, name, "line" if args.raw else cast(Unit, kind), limit)
        else:
            source = _table_source(args, cast(Path, path), name, kind)
        yield Input(source, name, kind, path)


def _stated_format(args: argparse.Namespace, given: Path | None) -> str | None:
    """None for a table whose content has to tell."""
    if args.format:
        return args.format
    named = given if given and given.suffix else output_path(args)
    if args.json and named is not given:
        named = None  # The output's name says nothing about the input then.
    suffix = named.suffix.lower() if named else ""
    kind = _BY_EXTENSION.get(suffix)
    if kind in (None, "text") and any(getattr(args, flag) is not None for flag in TABLE_FLAGS):
        return None  # Excel saves tab-separated tables as .txt.
    if kind is None and named is given:
        raise InputError(
            f"the extension of {given} is not a known format; save it as one of "
            f"{', '.join(FORMATS)}, or state which it is with --format"
        )
    return kind or "text"


def _table_source(args: argparse.Namespace, path: Path, name: str, kind: str) -> TableSource:
    column = args.column or "text"
    if args.to_column is not None and fold(args.to_column) in (fold(column), ""):
        raise InputError("--to-column takes the column of styles, and --column the one of texts")
    required = [column] if args.to_column is None else [column, args.to_column]
    layout = Layout(args.encoding, args.delimiter, args.sheet, args.header_row)
    try:
        table = open_table(path, name, kind, required, layout)
    except MissingColumnError as error:
        flags = "--column and --to-column" if args.to_column else "--column"
        raise InputError(f"{error}; choose from the header with {flags}") from error
    return TableSource(table, name, column, args.to_column, bool(args.num_alternatives))


def _check_output_path(output: Path | None, stream: IO[Any]) -> None:
    if output and output.is_dir():
        raise InputError(f"{output} is a folder; --output takes a file")
    if output and not output.parent.is_dir():
        raise InputError(f"the folder {output.parent} doesn't exist; create it first")
    if output:
        refuse_read_only(output)
    # Comparing open files also catches links and the shell's redirections.
    with suppress(OSError):
        read = os.fstat(stream.fileno())
        written = output.stat() if output else os.fstat(sys.stdout.fileno())
        if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            raise InputError("the output is the input, which is never overwritten; name another")


def _check_output_format(args: argparse.Namespace, kind: str) -> None:
    output = output_path(args)
    named = _BY_EXTENSION.get(output.suffix.lower()) if output and output.suffix else None
    written = "jsonl" if args.json else kind
    textual = named in _DOCUMENTS and written not in ("parquet", "xlsx")
    same_name = output and args.input and output.suffix == args.input.suffix and not args.json
    if named not in (None, written) and not textual and not same_name:
        raise InputError(f"the output will be {written}, not {named}; change {output}'s extension")
    endings = {path.suffix.lower() for path in (args.input, output) if path}
    if endings == {".xlsx", ".xlsm"}:
        raise InputError(
            f"Excel won't open a workbook whose extension is wrong about its macros; give {output} "
            f"the extension {args.input.suffix}"
        )
    if args.json or (args.diff and not output):
        return
    if kind in _DOCUMENTS and args.num_alternatives and not args.diff:
        raise InputError("a document has no place for --num-alternatives; add --json or --diff")
    if kind in ("parquet", "xlsx") and not output and sys.stdout.isatty():
        raise InputError(f"a terminal can't show {kind}; add --output, or --diff")
