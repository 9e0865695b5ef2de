"""Decoding text as people save it, in a way that can be written back byte for byte."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Protocol

from ..text.errors import InputError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Nearly any bytes decode as Windows-1252. Other code pages show as runs of accented letters
# (Cyrillic, Greek, CJK) or as an accented capital inside a word (Mac Roman).
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|(?:[‚ƒ][^\x00-\x3f]){3}|[a-z][À-ÖŽ]")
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

    Without a byte-order mark or a stated encoding, the first line that isn't ASCII decides between
    UTF-8 and Windows-1252, so a pipe needs no second pass. A line over `limit` is refused unread.
    """

    def __init__(
        self,
        stream: io.BufferedReader,
        name: object,
        encoding: str | None = None,
        limit: int | None = None,
    ) -> None:
        self._stream, self._name, self._limit = stream, name, limit
        head = stream.peek(4096)[:4096]
        self.mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
        stream.read(len(self.mark))
        stated = _codec_name(encoding) if encoding else None
        self._codec = _MARKS.get(self.mark) or stated
        if self._codec in (None, "utf-16"):
            self._codec = _unmarked_utf16(head) or (stated and "utf-16-le")
        if self._codec is None and re.search(rb"\0\0|^PK\x03\x04|^PAR1\x15|^%PDF-", head):
            raise InputError(f"{name} is not a text file; check its extension, or {_FIX}")

    @property
    def codec(self) -> str:
        """The encoding of what has been read so far."""
        return self._codec or "utf-8"

    def __iter__(self) -> Iterator[str]:
        guessing = self._codec is None
        # Latin-1 maps bytes to characters one to one, which finds line ends before decoding.
        text = io.TextIOWrapper(self._stream, self._codec or "latin-1", newline="")
        size = -1 if self._limit is None else 4 * self._limit + 3
        number = 0
        try:
            while line := text.readline(size):
                number += 1
                cut = len(line) == size
                if guessing and not cut and not line.isascii():
                    line = self._decode(line.encode("latin-1"), number)
                if self._limit is not None and (cut or len(line.rstrip("\r\n")) > self._limit):
                    raise InputError(
                        f"{self._name}, line {number} is over the limit of {self._limit:,} "
                        "characters for one text; break it into several lines"
                    )
                yield line
        except UnicodeError as error:
            raise InputError(f"{self._name} is not valid {self.codec}; {_FIX}") from error
        finally:
            if not self._stream.closed:
                text.detach()

    def _decode(self, raw: bytes, number: int) -> str:
        try:
            codec, line = "utf-8", raw.decode("utf-8")
        except UnicodeDecodeError:
            codec, line = "cp1252", raw.decode("cp1252", "replace")
            damaged_utf8 = not raw.decode("utf-8", "ignore").isascii() and b"\xe2\x80" in raw
            if "\ufffd" in line or damaged_utf8 or _NOT_WESTERN.search(line):
                raise InputError(
                    f"{self._name}, line {number} is not UTF-8 and doesn't look like "
                    f"Windows-1252; {_FIX}"
                ) from None
        if self._codec not in (None, codec):
            raise InputError(
                f"{self._name} mixes UTF-8 with another encoding from line {number}; {_FIX}"
            )
        self._codec = codec
        return line


def _codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)  # Unlike the lookup, this refuses codecs such as base64.
        name = codecs.lookup(encoding).name
    except LookupError:
        message = f"unknown encoding {encoding!r}; give one such as utf-8, cp1252 or shift_jis"
        raise InputError(message) from None
    # These two would write a byte-order mark before every piece of the output.
    return {"utf-8-sig": "utf-8", "utf-32": "utf-32-le"}.get(name, name)


def _unmarked_utf16(head: bytes) -> str | None:
    """Latin text in UTF-16 has a zero in every other byte."""
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 5 and min(even, odd) < len(head) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> list[str]:
    """A file's lines without their ends, blank ones included. Only LF, CRLF and CR end a line."""
    with Path(path).open("rb") as stream:
        return [line.rstrip("\r\n") for line in TextReader(stream, path, encoding)]


class TextFile:
    """A file that can be read many times. Its encoding is settled, and checked, on opening."""

    def __init__(
        self, path: Path, name: str, encoding: str | None = None, limit: int | None = None
    ) -> None:
        self._path, self._name = path, name
        with path.open("rb") as stream:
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
