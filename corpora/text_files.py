"""Decoding text as people save it, in a way that can be written back byte for byte."""

import codecs
import io
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Protocol

import chardet

from ..text.errors import InputError

logger = logging.getLogger(__name__)

_SAMPLE_BYTES = 4 * 2**20
# Python's codecs would write a mark in this machine's byte order, so the file's own is kept.
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# A few accents in English text fit these as well as they fit Windows-1252.
_LIKE_WESTERN = ("cp1250", "cp1254", "cp1257", "cp1258", "cp874", "tis-620")
# chardet names no encoding for ASCII with many control characters, such as a coloured log.
_READ_AS = {None: "utf-8", "ascii": "utf-8", "iso8859-1": "cp1252"}
_FIX = "name the encoding with --encoding, or save the file as UTF-8"


class EncodedLines(Protocol):
    """Lines with their ends, and how to write them back."""

    @property
    def mark(self) -> bytes: ...

    @property
    def codec(self) -> str: ...

    def __iter__(self) -> Iterator[str]: ...


class TextReader:
    """Iterates once over a stream's lines, with their ends, and remembers how they were encoded.

    The encoding is detected in the stream's buffer. A line over `limit` is refused unread.
    """

    def __init__(
        self,
        stream: io.BufferedReader,
        name: object,
        encoding: str | None = None,
        limit: int | None = None,
    ) -> None:
        self._stream, self._name, self._limit = stream, name, limit
        head = stream.peek()
        self.mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
        stream.read(len(self.mark))
        stated = _codec_name(encoding) if encoding else None
        self.codec = _MARKS.get(self.mark) or stated or _detect(head, name)

    def __iter__(self) -> Iterator[str]:
        text = io.TextIOWrapper(self._stream, self.codec, newline="")
        size = -1 if self._limit is None else self._limit + 2
        try:
            for number, line in enumerate(iter(lambda: text.readline(size), ""), 1):
                if self._limit is not None and len(line.rstrip("\r\n")) > self._limit:
                    raise InputError(
                        f"{self._name}, line {number} is over the limit of {self._limit:,} "
                        "characters for one text; break it into several lines"
                    )
                yield line
        except UnicodeError as error:
            message = f"{self._name} is not valid {self.codec}; check the file's format, or {_FIX}"
            raise InputError(message) from error
        finally:
            if not self._stream.closed:
                text.detach()


def _detect(head: bytes, name: object) -> str:
    """A code page can only be guessed, so Windows-1252 gets a warning and any other an error."""
    found = chardet.detect(
        head,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_LIKE_WESTERN,
        max_bytes=_SAMPLE_BYTES,
        compat_names=False,
    )["encoding"]
    if found is None and b"\0" in head:
        raise InputError(f"{name} is not a text file; check its extension, or {_FIX}")
    codec = _READ_AS.get(found, str(found))
    if codec == "cp1252":
        logger.warning("Reading %s as Windows-1252. If that is wrong, %s.", name, _FIX)
    elif not codec.startswith("utf-"):
        raise InputError(f"{name} is not UTF-8, and may be {codec}; {_FIX}")
    return codec


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Unlike the lookup, this refuses codecs such as base64.
        name = codecs.lookup(encoding).name
    except LookupError:
        message = f"unknown encoding {encoding!r}; give one such as utf-8, cp1252 or shift_jis"
        raise InputError(message) from None
    # These would write a byte-order mark before every piece of the output.
    return {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)


def _open(path: str | os.PathLike[str]) -> io.BufferedReader:
    """With a buffer that holds the whole sample."""
    return io.BufferedReader(io.FileIO(os.fspath(path)), _SAMPLE_BYTES)


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """A file's lines without their ends, blank ones included. Only LF, CRLF and CR end a line."""
    with _open(path) as stream:
        return [line.rstrip("\r\n") for line in TextReader(stream, path, encoding)]


class TextFile:
    """A file that can be read many times. Its encoding is settled, and checked, on opening."""

    def __init__(
        self, path: Path, name: str, encoding: str | None = None, limit: int | None = None
    ) -> None:
        self._path, self._name = path, name
        with _open(path) as stream:
            reader = TextReader(stream, name, encoding, limit)
            for _ in reader:
                pass
        self.mark, self.codec = reader.mark, reader.codec

    def __iter__(self) -> Iterator[str]:
        with self._path.open("rb") as stream:
            yield from TextReader(stream, self._name, self.codec)


def write_like(original: EncodedLines, parts: Iterable[str], stream: IO[bytes]) -> None:
    """Write text with the encoding and byte-order mark of `original`."""
    stream.write(original.mark)
    for part in parts:
        try:
            stream.write(part.encode(original.codec))
            stream.flush()  # Parts come at a model's pace, and a pipe's reader is waiting.
        except UnicodeEncodeError as error:
            raise InputError(
                f"a rewrite contains {part[error.start]!r}, which the input's encoding "
                f"({original.codec}) can't hold; save the input as UTF-8"
            ) from error


def split_line_end(line: str) -> tuple[str, str]:
    body = line.rstrip("\r\n")
    return body, line[len(body) :]
