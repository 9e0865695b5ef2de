"""A file as `restyle check` reads it: decoded, with what isn't to be checked blanked out."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, cast

from markdown_it import MarkdownIt

from ..corpora.documents import DOCUMENT_FORMATS, Document, Unit
from ..corpora.text_files import TextReader, split_line_end, write_like
from ..pipelines.style_transfer import MAX_CHARACTERS
from ..text.edits import Edit, apply_edits
from ..text.errors import InputError
from . import git

_SCISSORS = " ------------------------ >8 ------------------------"
_SWITCH = re.compile(r"<!--\s*restyle:\s*(on|off)\s*-->|#\s*restyle:\s*(on|off)")
_MEANT_AS_SWITCH = re.compile(r"<!--\s*restyle(?::|\W+(?:on|off)\b)", re.IGNORECASE)
_CODE_SPAN = re.compile(r"(?<!`)(`++).*?\1")


@dataclass(frozen=True)
class _Lines:
    lines: list[str]
    mark: bytes
    codec: str

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)


def format_of(path: Path) -> str:
    if kind := DOCUMENT_FORMATS.get(path.suffix.lower()):
        return kind
    raise InputError(
        f"{path} is neither text nor Markdown by its extension; to check it as one, add --format"
    )


class Prose:
    """Blanking keeps every character's place, so offsets hold for the file as it is."""

    def __init__(self, data: bytes, name: str, kind: str, encoding: str | None) -> None:
        self.name, self._kind, self._tail = name, kind, b""
        marker = git.comment_marker() if kind == "commit-message" else None
        if marker:
            # The diff below the scissors may be in any encoding, so it is never decoded.
            scissors = re.escape(f"{marker}{_SCISSORS}".encode())
            if cut := re.search(rb"^%b\r?$" % scissors, data, re.MULTILINE):
                data, self._tail = data[: cut.start()], data[cut.start() :]
        stream = io.BufferedReader(cast(Any, io.BytesIO(data)), len(data) + 1)
        reader = TextReader(stream, name, encoding, MAX_CHARACTERS)
        lines = list(reader)
        self._original = _Lines(lines, reader.mark, reader.codec)
        self.text, self.codec = "".join(lines), reader.codec
        self.line_starts = list(accumulate(map(len, lines), initial=0))[: len(lines)]

        skipped = set(self._switched_off())
        shown = [
            _blank(line) if index in skipped or (marker and line.startswith(marker)) else line
            for index, line in enumerate(lines)
        ]
        document = self._document(replace(self._original, lines=shown))
        self.passages = [
            (self.line_starts[text.line - 1], text.text)
            for text in document.texts()
            if text.line and text.text
        ]
        """The texts to check, each with its offset."""
        self.notes = document.notes
        # A link's label may be defined in a passage that is switched off.
        self.protected = self._document(self._original).protected()

    def edited(self, edits: Iterable[Edit]) -> bytes:
        stream = io.BytesIO()
        try:
            write_like(self._original, [apply_edits(self.text, edits)], stream)
        except InputError as error:
            raise InputError(f"{self.name} can't be fixed: {error}") from error
        return stream.getvalue() + self._tail

    def _document(self, lines: _Lines) -> Document:
        unit: Unit = "markdown" if self._kind == "markdown" else "text"
        return Document(lines, self.name, unit, MAX_CHARACTERS)

    def _switched_off(self) -> Iterator[int]:
        """The indices of the lines from each `restyle: off` to its `restyle: on`."""
        if "restyle" not in self.text.lower():
            return
        is_markdown, is_off = self._kind == "markdown", False
        code = _code_lines(self.text) if is_markdown else set()
        for index, line in enumerate(self._original):
            switch = None if index in code else _SWITCH.fullmatch(line.strip())
            if switch and not (is_markdown and switch[2]):  # There, `#` starts a heading.
                is_off = "off" in switch.groups()
                yield index
            elif index not in code and _MEANT_AS_SWITCH.search(_CODE_SPAN.sub("", line)):
                # Passing over a mistyped `on` would leave the rest unchecked.
                raise InputError(
                    f"{self.name}, line {index + 1} has a comment that isn't understood; put "
                    "<!-- restyle: off --> or <!-- restyle: on --> on a line of its own"
                )
            elif is_off:
                yield index


def _blank(line: str) -> str:
    body, end = split_line_end(line)
    return " " * len(body) + end


def _code_lines(markdown: str) -> set[int]:
    tokens = MarkdownIt().disable("inline").parse(markdown)
    spans = (token.map for token in tokens if token.map and token.type in ("fence", "code_block"))
    return {index for span in spans for index in range(*span)}
