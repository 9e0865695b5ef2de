"""Plain text and Markdown, streamed in pieces that can each be rewritten alone."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from typing import IO, Literal, NamedTuple

from ..text.errors import InputError
from ..text.markdown import defined_labels, shortcut_links
from .blocks import Block, cut_into_blocks
from .sources import Rewriter, Text
from .text_files import EncodedLines, write_like

DOCUMENT_FORMATS = {
    "": "text",
    ".txt": "text",
    ".text": "text",
    ".log": "text",
    ".md": "markdown",
    ".markdown": "markdown",
}

Unit = Literal["line", "text", "markdown"]

_LINE_END = re.compile(r"\r\n?|\n")
_FRONT_MATTER_LINES = 1_000
_FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_SETTING = re.compile(r"""(?:[\w.$-]+(?: [\w-]+){0,2}|"[^"]*"|'[^']*') *[:=]|\[.*\]\s*$|\{""")


class _Piece(NamedTuple):
    line: int
    text: str
    tail: str  # What is copied after the text: line ends, front matter, a forwarded message.


class Document:
    """With the unit "line", every line is a text. "text" keeps together the lines that are read
    together, such as a wrapped sentence or a block of code, and "markdown" whole paragraphs.
    """

    def __init__(self, lines: EncodedLines, name: str, unit: Unit, limit: int) -> None:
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
        front: list[str] = []
        if self._unit == "markdown":
            front, lines = _split_front_matter(lines)
        yield _Piece(1, "", "".join(front))
        number = len(front) + 1
        if self._unit == "line":
            blocks: Iterable[Block] = map(Block, lines)
        else:
            blocks = cut_into_blocks(lines, self._unit == "markdown", self._limit)
        for block in blocks:
            piece = _piece(number, block)
            if len(block.text if block.is_open else piece.text) > self._limit:
                raise InputError(
                    f"{self._name}, line {number} starts a block that is over the limit of "
                    f"{self._limit:,} characters for one text; close its code fence or HTML tag, "
                    "or break up its indented lines"
                )
            if block.is_open and _LINE_END.search(piece.text):
                self.notes = [
                    f"A code fence or HTML block at or after line {number} is never closed, so "
                    "everything from there on was one text."
                ]
            yield piece
            number += len(_LINE_END.findall(block.text))


def _piece(number: int, block: Block) -> _Piece:
    end = len(block.text.rstrip()) if block.is_read else 0
    if end:
        line_end = _LINE_END.search(block.text, end)
        end = line_end.start() if line_end else len(block.text)
    return _Piece(number, block.text[:end], block.text[end:])


def _texts(pieces: Iterable[_Piece]) -> Iterator[Text]:
    return (
        Text(f"line {piece.line}", piece.text, line=piece.line) for piece in pieces if piece.text
    )


def _split_front_matter(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """Site generators keep settings, not prose, between `---` or `+++` lines at the top."""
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
