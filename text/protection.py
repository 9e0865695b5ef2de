"""Finding the parts of a text that are never edited. Every pattern runs in linear time."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from .markdown import FENCE, TEMPLATE_TAGS, defined_labels, shortcut_links

Protect = str | re.Pattern[str]
Kind = Literal["unit", "term", "markup", "atom", "quotation", "protect", "allow"]
# Where two kinds overlap, the later one holds.
KINDS: tuple[Kind, ...] = ("markup", "atom", "protect", "allow")

_INDENT = regex.compile(r" {4}| {0,3}\t")
_CODE_SIGN = regex.compile(r"[={}\\]|\w[(\[]|\w_\w|\s--?\w|;\s*$|^\s*+(?:[$#]|//|>>>)")
_PROSE_SIGN = regex.compile(r"^\s*+(?:\p{Lu}|[-*+] |\d+[.)] )|[.!?,][\"'”’)]?\s*$")
_TEMPLATE_TAG = "|".join(
    rf"{start}(?:(?!{start}|{end}).)*+{end}"
    for start, end in (map(re.escape, marks) for marks in TEMPLATE_TAGS.items())
)
_CODE = regex.compile(
    rf"""(?<!`)(`++)(?:[^\n]|\n(?![ \t\r]*\n)){{1,1000}}?(?<!`)\1(?!`)
      | <(code|pre|script|style|kbd|samp|tt)(?=[\s>])(?:.*?</\2\s*>|.*)
      | <!--(?:.*?-->|.*) | <!\[CDATA\[(?:.*?\]\]>|.*) | {_TEMPLATE_TAG}""",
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
      | (?<=\p{{L}})(?<!(?<![\w*])\*+[^\s*][^\n*]{{0,300}})(?:\*{{2,}}+|\*(?=\p{{L}}))(*SKIP)(?!)
                                                                 # not stars for letters: d*mn
      | [*~`]++ | (?<![\w])_++(?!num_) | (?<!_num|_)_++(?!\w)    # emphasis
      | (?<!\S)[:;=]-?[DPpOo](?!\w)                              # emoticon with a letter
      | [\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\p{{Regional_Indicator}}]++
      | \x1b\[[0-9;?]*+[A-Za-z]                                  # terminal colour code
      | [\ufe0f\ufeff\u200b]++                                   # invisible marks
    """,
    regex.VERBOSE | regex.MULTILINE,
)
# After a full stop with no space, these open a sentence. They are no domain and no file's ending.
_NOT_ENDINGS = "the|and|but|we|he|she|they|this|that|then|there|very|not|was|will|would|if|or|i"
_ENDING_SHAPE = r"(?:\d?[a-z][a-z0-9]{1,23}+|[A-Z][A-Z0-9]{1,3}+)"
_ENDING = rf"(?!(?:{_NOT_ENDINGS})\b)(?!(?<=\d\.)\d){_ENDING_SHAPE}(?![\w'’])"
_ATOMS = regex.compile(
    rf"""(?<![\w+.-])[\w+.-]++(?:(?<=[A-Za-z])://|(?<=mailto|tel):)[^\s<>]*[^\s<>.,;:!?)'"”’]
      | (?<![\w.+%-])[\w.+%'-]{{1,200}}+@[\w-]++(?:\.[\w-]++)*+   # e-mail address
      | (?<![^\s(\[{{"'“‘=,:*])(?:                                # path
          (?:[~.]{{0,2}}/|\.{{1,2}}\\|[A-Z]:\\|\\\\|[ru]/)[\w./\\-]*\w/?
          | (?=[\d./\\-]*+\p{{L}})(?:[\w.-]++[/\\])++(?:(?!\w)|[\w.-]*\.{_ENDING}(?![/?\#]\w))
          | (?=[\d./\\-]*+\p{{L}})(?:[\w.-]++[/\\]){{2,}}+[\w.-]*\w)(?![?\#]\w)
      | (?<![\w-])(?<![\w-]\.)                                   # domain or file name
          (?:www(?:\.[\w-]++)++ | (?:[\w-]++\.){{1,8}}{_ENDING} | [\w-]{{2,}}+\.[b-hj-z](?![\w.'’]))
          (?:[/?\#][^\s<>]*[^\s<>.,;:!?)'"”’])?
      | (?<!\w)[@\#]\w++(?:[.-]\w++)*+ | \$[A-Za-z_]\w*+           # handle, hashtag, variable
      | \$?(?<!\{{)\{{++[^{{}}\n]{{0,200}}+\}}++                   # {{name}}
      | %(?:\(\w++\)|\d++\$)?[-+\#0]?\d*+(?:\.\d++)?[sdifrxg@](?!\w) | %\w++%
      | \[[A-Z][A-Z_0-9]*+\](?![(\[]) | &\#?\w++; | (?<!\w):[a-z][\w+-]*+:(?!\w)
    """,
    regex.VERBOSE,
)


# Looking for markup takes most of a text's reading time, and most lines of a corpus have none.
_IS_PLAIN = re.compile(r"[A-Za-z](?:[A-Za-z0-9 ,!?'\"-]|\.(?![\w-]))*+").fullmatch
_RUNS = re.compile(rb"\x01+|\x02+|\x03+|\x04+")


class Span(NamedTuple):
    """Characters that must stay as they are."""

    start: int
    end: int
    kind: Kind
    """"markup" for tags, emphasis marks and emoji; "atom" for addresses, paths, code and
    placeholders; "protect" and "allow" for what those options name."""
    partial: bool = False
    """Whether it goes on outside the sentence, as a block of code may."""


class Protection(NamedTuple):
    view: str
    """The text as a model should read it, position for position. Markup is blank, and an address
    or placeholder is a run of underscores."""
    locked: bytearray
    """For each character, 0 if it may change, and otherwise its place in `KINDS`, from 1."""

    @classmethod
    def none(cls, text: str) -> "Protection":
        return cls(text, bytearray(len(text)))

    def is_inline_markup(self, index: int) -> bool:
        return self.view[index] == "\t" and self.locked[index] > 0

    def spans(self, start: int, end: int) -> tuple[Span, ...]:
        """Those between two positions, counted from the first."""
        locked, spans = self.locked, []
        for run in _RUNS.finditer(locked, start, end):
            (a, b), code = run.span(), run[0][0]
            partial = code > 1 and code in locked[max(0, a - 1) : a] + locked[b : b + 1]
            spans.append(Span(a - start, b - start, KINDS[code - 1], partial))
        return tuple(spans)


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


def protect_text(
    text: str, protect: Sequence[Protect] = (), allow: Sequence[Protect] = ()
) -> Protection:
    found: dict[Kind, list[tuple[int, int]]] = {kind: [] for kind in KINDS}
    found["protect"] += _named(text, protect)
    found["allow"] += _named(text, allow)

    def blank(pattern: regex.Pattern, source: str, filler: str, kind: Kind) -> str:
        def replace(match: regex.Match) -> str:
            found[kind].append(match.span())
            return filler * (match.end() - match.start())

        return pattern.sub(replace, source)

    view = text
    if not _IS_PLAIN(text):
        # Atoms come first, since markup characters may be part of one.
        view = blank(_ATOMS, text, "\0", "atom")
        view = blank(_MARKUP, blank(_BREAKS, view, "\n", "markup"), "\t", "markup")
        # An address inside a tag is a part of that tag.
        found["atom"] = [(a, b) for a, b in found["atom"] if view[a:b].strip()]
        found["atom"] += [*_code(text), *shortcut_links(text, defined_labels(text))]
    locked = bytearray(len(text))
    for code, kind in enumerate(KINDS, 1):
        for start, end in found[kind]:
            locked[start:end] = bytes([code]) * (end - start)
    return Protection(view.replace("\0", "_"), locked)


def _code(text: str) -> Iterator[tuple[int, int]]:
    # A backtick or an open tag inside a block must not pair up with one outside it.
    outside, position = [], 0
    for start, end in _code_blocks(text):
        yield start, end
        outside += [text[position:start], "\n" * (end - start)]
        position = end
    yield from (match.span() for match in _CODE.finditer("".join([*outside, text[position:]])))
