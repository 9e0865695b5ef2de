"""Finding the parts of a text that are never edited. Every pattern runs in linear time."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from .markdown import FENCE

Protect = str | re.Pattern[str]

_INDENT = regex.compile(r" {4}| {0,3}\t")
_CODE_SIGN = regex.compile(r"[={}\\]|\w[(\[]|\w_\w|\s--?\w|;\s*$|^\s*+(?:[$#]|//|>>>)")
_PROSE_SIGN = regex.compile(r"^\s*+(?:\p{Lu}|[-*+] |\d+[.)] )|[.!?,][\"'”’)]?\s*$")
_CODE = regex.compile(
    r"""(?<!`)(`++)(?:[^\n]|\n(?![ \t\r]*\n)){1,1000}?(?<!`)\1(?!`)
      | <(code|pre|script|style|kbd|samp|tt)(?=[\s>])(?:.*?</\2\s*>|.*)
      | <!--(?:.*?-->|.*)""",
    regex.VERBOSE | regex.DOTALL | regex.IGNORECASE,
)
_BLOCK_TAGS = "p|div|br|hr|li|ul|ol|dd|dt|tr|td|th|table|h[1-6]|title|blockquote|section|pre"
_ATTRIBUTES = r"""(?:[\s/](?:=\s*+"[^"]{0,2000}+"|=\s*+'[^']{0,2000}+'|[^<>])*+)?"""
_LINK_DEFINITION = (
    r"""^ {0,3}\[[^\]\n]{1,200}+\]: *+(?=\S*?[\0/#.]\S)\S++(?: ++["'(].*)?(?= *+\r?$)"""
)
_BREAKS = regex.compile(
    rf"</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>|{_LINK_DEFINITION}|\|",
    regex.IGNORECASE | regex.MULTILINE,
)
_MARKUP = regex.compile(
    rf"""</?[A-Za-z!?\0][\w:.@\0-]*+{_ATTRIBUTES}>                  # HTML tag
      | \]\((?:[^()\n]|\([^()\n]*+\)){{0,2000}}+\)               # link target
      | \]\[[^\[\]\n]*+\] | \[\^[^\[\]\s]++\]                    # link or footnote label
      | !?\[(?=[^\[\]\n]*+\][(\[])                               # start of a link's text
      | ^(?:[ \t]*+(?:>|(?:\#{{1,6}}|[-*+•]|\d{{1,3}}[.)]|\[[ xX]\])(?=[ \t])))++  # line marker
      | [*~`]++ | (?<![\w])_++(?!num_) | (?<!_num|_)_++(?!\w)    # emphasis
      | (?<!\S)[:;=]-?[DPpOo](?!\w)                              # emoticon with a letter
      | [\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\p{{Regional_Indicator}}]++
      | [\ufe0f\ufeff\u200b]++                                   # invisible marks
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_ENDINGS = (
    "com|org|net|edu|gov|io|ai|app|dev|info|biz|co|uk|de|fr|ca|au|eu|ly|tv"
    "|txt|md|py|js|json|csv|html?|pdf|png|jpe?g|gif|docx?|xlsx?|zip|exe|ya?ml"
)
_ATOMS = regex.compile(
    rf"""(?<![\w+.-])[\w+.-]++(?:(?<=[A-Za-z])://|(?<=mailto|tel):)[^\s<>]*[^\s<>.,;:!?)'"”’]
      | (?<![\w.+%-])[\w.+%'-]{{1,200}}+@[\w-]++(?:\.[\w-]++)*+   # e-mail address
      | (?<![\w.-])(?:www(?:\.[\w-]++)++|(?:[\w-]++\.){{1,8}}(?:{_ENDINGS})\b
          |(?:[\w-]++\.){{1,8}}[a-z]{{2,12}}(?=/\w))(?:[/?\#][^\s<>]*[^\s<>.,;:!?)'"”’])?
      | (?<!\S)(?:[~.]{{0,2}}/|[A-Z]:\\|[ru]/)[\w./\\-]*\w        # path
      | (?<!\w)[@\#]\w++(?:[.-]\w++)*+ | \$[A-Za-z_]\w*+           # handle, hashtag, variable
      | \$?\{{++[^{{}}\n]{{0,200}}+\}}++                          # {{name}}
      | %(?:\(\w++\)|\d++\$)?[-+\#0]?\d*+(?:\.\d++)?[sdifrxg@](?!\w) | %\w++%
      | \[[A-Z][A-Z_0-9]*+\](?![(\[]) | &\#?\w++; | (?<!\w):[a-z][\w+-]*+:(?!\w)
    """,
    regex.VERBOSE,
)


class Protection(NamedTuple):
    view: str
    """The text as a model should read it, position for position. Markup is blank, and an address
    or placeholder is a run of underscores."""
    locked: bytearray
    """1 for each character that must stay."""


def _code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """The lines of Markdown's fenced blocks, and of indented ones that don't read as prose."""
    fence, may_indent = "", True
    for match in regex.finditer(r"[^\r\n]*+(?:\r\n?|\n|$)", text):
        line = match[0].rstrip("\r\n")
        marker = FENCE.fullmatch(line)
        if fence:
            yield match.span()
            if marker and marker[1].startswith(fence) and not marker[2].strip():
                fence = ""
        elif marker:
            yield match.span()
            fence = marker[1]
        elif may_indent and _INDENT.match(line):
            if _CODE_SIGN.search(line) or not (match.start() == 0 or _PROSE_SIGN.search(line)):
                yield match.span()
        else:
            may_indent = not line.strip() or line.startswith("#")


def _named(text: str, protect: Sequence[Protect]) -> Iterator[tuple[int, int]]:
    for item in protect:
        if isinstance(item, str):
            if not item.strip():
                continue
            # As a reader would find it: in any case and spacing, but not inside a longer word.
            body = r"\s+".join(re.sub("['’]", "['’]", re.escape(part)) for part in item.split())
            first, last = (end.isascii() and end.isalnum() for end in (item[0], item[-1]))
            edge = r"[^\W_]"
            item = re.compile(f"(?<!{edge})" * first + body + f"(?!{edge})" * last, re.IGNORECASE)
        yield from (match.span() for match in item.finditer(text))


def protect_text(text: str, protect: Sequence[Protect] = ()) -> Protection:
    locked = bytearray(len(text))

    def lock(start: int, end: int) -> None:
        locked[start:end] = b"\1" * (end - start)

    def blank(pattern: regex.Pattern, source: str, filler: str) -> str:
        def replace(match: regex.Match) -> str:
            lock(*match.span())
            return filler * (match.end() - match.start())

        return pattern.sub(replace, source)

    # A backtick or an open tag inside a block must not pair up with one outside it.
    outside, position = [], 0
    for start, end in _code_blocks(text):
        lock(start, end)
        outside += [text[position:start], "\n" * (end - start)]
        position = end
    for match in _CODE.finditer("".join([*outside, text[position:]])):
        lock(*match.span())
    for span in _named(text, protect):
        lock(*span)
    # Atoms come first, since markup characters may be part of one.
    atoms = blank(_ATOMS, text, "\0")
    view = blank(_MARKUP, blank(_BREAKS, atoms, "\n"), "\t")
    return Protection(view.replace("\0", "_"), locked)
