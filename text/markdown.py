"""Markdown's blocks, as markdown-it-py finds them, and the links that are their own labels."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import regex
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

BlockKind = Literal["paragraph", "item", "heading", "table", "quote", "code", "other"]

LIST_MARKER = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"
# Neither ">:(" nor ">= 3" quotes anyone.
_QUOTE = re.compile(r"[ \t]*+>(?![=<:._]|\d)")
_ITEM = re.compile(rf"[ \t]*+{LIST_MARKER}")
_ROW = re.compile(r"\s*+\|.*\|\s*$")
_UNDERLINED = re.compile(r".*[^.!?,\s]\s*\n\s*+[-=]{3}")
_FENCE = re.compile(r"\s*+(?:```|~~~)")
_CODE_SIGN = regex.compile(r"[={}\\]|\w[(\[]|\w_\w|\s--?\w|;\s*+$|^\s*+(?:[$#]|//|>>>)")
_PROSE_SIGN = regex.compile(rf"^\s*+(?:\p{{Lu}}|{LIST_MARKER})|[.!?,][\"'”’)]?\s*+$")
_DEFINED_LABEL = re.compile(
    rf"^(?:[ >]|{LIST_MARKER}){{0,20}}+\[([^\[\]\n]{{1,200}})\]:", re.MULTILINE
)
_SHORTCUT_LINK = regex.compile(r"(?<!\])\[([^\[\]]{1,200}+)\](?!\(|\[[^\]])")


class Place(NamedTuple):
    """Where a line stands among the blocks."""

    kind: BlockKind
    continues: bool = False
    """Whether it belongs to the same paragraph as the line before."""
    is_top: bool = False
    """Whether it would be parsed alike if the text began with it."""


def _quoted_line(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """In CommonMark, a quote runs on into the reply below it, and may take quadratic time."""
    start = state.bMarks[line] + state.tShift[line]
    if state.is_code_block(line) or not _QUOTE.match(state.src, start):
        return False
    if not silent:
        state.push("quote", "", 0).map = [line, line + 1]
        state.line = line + 1
    return True


# Prose between HTML tags is still prose, and so is "[Edit]: sorry".
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "html_block", "reference"])
_PARSER.block.ruler.at("blockquote", _quoted_line, {"alt": ["paragraph", "blockquote", "list"]})
# The parser compiles its rules on first use, which isn't safe among threads.
_PARSER.parse("a\nb")
_KINDS: dict[str, BlockKind] = {
    "paragraph_open": "paragraph",
    "heading_open": "heading",
    "table_open": "table",
    "quote": "quote",
    "fence": "code",
    "code_block": "code",
    "hr": "other",
}


def find_blocks(lines: Sequence[str]) -> list[Place]:
    """A place for each line. The lines come without their ends."""
    if len(lines) == 1 and lines[0][:1].isalpha():
        return [Place("paragraph", is_top=True)]
    places = [Place("other")] * len(lines)
    tops = set()
    for token in _PARSER.parse("\n".join(lines)):
        if token.map is None:
            continue
        start, end = token.map
        if token.level == (token.type == "list_item_open"):
            tops.add(start)
        if (kind := _KINDS.get(token.type)) is None:
            continue
        own = lines[start:end]
        if kind == "heading" and len(own) > 1 and not _UNDERLINED.match("\n".join(own)):
            kind = "paragraph"  # A sentence above a rule, or above a signature's dashes.
        if token.type == "code_block":
            places[start:end] = _indented(own, opens_text=start == 0)
        elif kind == "paragraph":
            places[start:end] = (_in_prose(line, index > 0) for index, line in enumerate(own))
            if token.type == "paragraph_open" and not token.level:
                tops.update(at for at in range(start, end) if lines[at][:1].isalpha())
        else:
            places[start:end] = [Place(kind)] * len(own)
    for at in tops:
        places[at] = places[at]._replace(is_top=not lines[at][:1].isspace())
    return places


def _in_prose(line: str, continues: bool) -> Place:
    """People also write lists, rows and quotes where CommonMark sees none."""
    if _ITEM.match(line):
        return Place("item")
    if _ROW.match(line):
        return Place("table")
    return Place("quote") if _QUOTE.match(line) else Place("paragraph", continues)


def _indented(lines: Sequence[str], opens_text: bool) -> list[Place]:
    """An indented block is code, but for the lines that read as prose."""
    if any(map(_FENCE.match, lines)):
        return [Place("code")] * len(lines)
    is_code = [bool(_CODE_SIGN.search(line)) for line in lines]
    is_prose = [bool(_PROSE_SIGN.search(line)) for line in lines]
    is_prose[0] |= opens_text
    # The inner lines of a wrapped paragraph have no sign of their own.
    is_wrapped = is_prose[0] and is_prose[-1] and not any(is_code)
    return [
        _in_prose(line, index > 0)
        if not is_code[index] and (is_prose[index] or is_wrapped)
        else Place("code")
        for index, line in enumerate(lines)
    ]


def defined_labels(text: str) -> set[str]:
    return set(map(_folded, _DEFINED_LABEL.findall(text)))


def shortcut_links(text: str, labels: set[str]) -> Iterable[tuple[int, int]]:
    """The links whose text is also their label, as in `[docs]` and `[docs][]`."""
    found = _SHORTCUT_LINK.finditer(text) if labels else ()
    return [match.span() for match in found if _folded(match[1]) in labels]


def _folded(label: str) -> str:
    return " ".join(label.split()).casefold()
