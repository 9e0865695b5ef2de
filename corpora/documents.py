"""Plain text and Markdown, streamed in pieces that can each be rewritten alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import IO, Literal, NamedTuple

from ..text.errors import InputError
from ..text.markdown import defined_labels, shortcut_links
from .blocks import OpenBlocks
from .sources import Rewriter, Text
from .text_files import TextFile, TextReader, write_like

DOCUMENT_FORMATS = {
    "": "text",
    ".txt": "text",
    ".text": "text",
    ".log": "text",
    ".md": "markdown",
    ".markdown": "markdown",
}

Unit = Literal["line", "text", "markdown"]

# A list or table with no blank line in it is cut between its lines once it is this long.
_PARAGRAPH_CHARACTERS = 20_000
_FRONT_MATTER_LINES = 1_000
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_SETTING = re.compile(r"""(?:[\w.$-]+(?: [\w-]+){0,2}|"[^"]*"|'[^']*') *[:=]|\[.*\]\s*$|\{""")


class _Piece(NamedTuple):
    line: int
    text: str
    tail: str  # What is copied after the text: its line end and blank lines, or front matter.


class Document:
    """With the unit "line", every line is a text. "text" keeps blocks of code whole too, and
    "markdown" also paragraphs, since a code span or a link can run over their lines.
    """

    def __init__(self, lines: TextFile | TextReader, name: str, unit: Unit, limit: int) -> None:
        self._lines, self._name, self._unit, self._limit = lines, name, unit, limit
        self.notes: list[str] = []

    def protected(self) -> list[str]:
        """The links that are their own labels. A paragraph alone doesn't show that they are."""
        if self._unit != "markdown":
            return []
        labels = {label for line in self._lines for label in defined_labels(line)}
        texts = (text.text or "" for text in self.texts()) if labels else ()
        return sorted({text[a:b] for text in texts for a, b in shortcut_links(text, labels)})

    def texts(self) -> Iterator[Text]:
        return _texts(self._pieces())

    def write(self, stream: IO[bytes], rewrite: Rewriter) -> None:
        # A pipe can be read only once, and the model reads ahead of the writing.
        pieces, ahead = tee(self._pieces())
        results = rewrite(_texts(ahead))
        parts = (
            (next(results)["generated_text"] if piece.text else "") + piece.tail for piece in pieces
        )
        write_like(self._lines, parts, stream)

    def _pieces(self) -> Iterator[_Piece]:
        lines: Iterator[str] = iter(self._lines)
        blanks: list[str] = []
        if self._unit == "markdown":
            blanks, lines = _split_front_matter(lines)
        held: list[str] = []
        start = size = 0
        blocks = OpenBlocks()
        for number, line in enumerate(lines, len(blanks) + 1):
            if not line.strip() and not blocks:
                blanks.append(line)
                continue
            if not held or not (blocks or self._continues(line, size, after_blank=bool(blanks))):
                yield _piece(start, held, blanks)
                held, blanks, start, size = [], [], number, 0
            held += [*blanks, line]
            size += sum(map(len, blanks)) + len(line)
            blanks = []
            if size - len(line) + len(line.rstrip("\r\n")) > self._limit:
                raise InputError(
                    f"{self._name}, line {start} starts a block that is over the limit of "
                    f"{self._limit:,} characters for one text; close its code fence or HTML tag, "
                    "or break up its indented lines"
                )
            if self._unit != "line":
                blocks.feed(line)
        if blocks.in_code and number > start:
            self.notes = [
                f"A code fence or HTML block at or after line {start} is never closed, so "
                "everything from there on was one text."
            ]
        yield _piece(start, held, blanks)

    def _continues(self, line: str, size: int, *, after_blank: bool) -> bool:
        """Whether an indented line is code depends on what precedes it, so it stays with that."""
        long = size > _PARAGRAPH_CHARACTERS
        if long and line.rstrip().rstrip("\"'”’)").endswith((".", "!", "?")):
            return False  # Prose, such as a book that indents every paragraph.
        if self._unit == "markdown":
            return line.startswith((" ", "\t")) or not (after_blank or long)
        return self._unit == "text" and line[:4].expandtabs(4).startswith("    ")


def _piece(start: int, lines: list[str], blanks: list[str]) -> _Piece:
    whole = "".join(lines)
    text = whole.rstrip("\r\n")
    return _Piece(start, text, whole[len(text) :] + "".join(blanks))


def _texts(pieces: Iterable[_Piece]) -> Iterator[Text]:
    return (
        Text(f"line {piece.line}", piece.text, line=piece.line) for piece in pieces if piece.text
    )


def _split_front_matter(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """OpenClause generators keep settings, not prose, between `---` or `+++` lines at the top."""
    top = list(islice(lines, 1))
    if top and (ends := _FRONT_MATTER_ENDS.get(top[0].rstrip())):
        for line in islice(lines, _FRONT_MATTER_LINES):
            top.append(line)
            if line.rstrip() in ends:
                # Prose between two rules looks much the same, but doesn't open with a setting.
                first = next(x for x in map(str.strip, top[1:]) if x and not x.startswith("#"))
                if _SETTING.match(first):
                    return top, lines
                break
    return [], chain(top, lines)
