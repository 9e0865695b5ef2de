"""Finding the parts of a text that are never edited. Every pattern runs in linear time."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import regex

from .identifiers import find_identifiers
from .layout import Line, lay_out
from .markdown import LIST_MARKER, defined_labels, shortcut_links
from .quotations import find_quotations, quoted_words
from .units import find_quantities

Protect = str | re.Pattern[str]
Kind = Literal["term", "unit", "identifier", "markup", "atom", "quotation", "protect", "allow"]
# Where two kinds overlap, the later one holds.
KINDS: tuple[Kind, ...] = get_args(Kind)
# A model needs these for the grammar around them, so it reads them as typed.
READABLE: tuple[Kind, ...] = ("term", "unit")
# What is still open after this many characters was no tag, but a sign such as that in "a <b".
LONGEST_TAG = 4000

_Found = dict[Kind, list[tuple[int, int]]]

_TEMPLATE_TAG = "|".join(
    rf"{start}(?:(?!{start}|{end}).){{0,{LONGEST_TAG}}}+{end}"
    for start, end in (
        map(re.escape, marks.split()) for marks in ("<% %>", "<? ?>", "{% %}", "{# #}")
    )
)
_ICU_BRACE = regex.compile(
    r"\{(\s*+\w++\s*+,\s*+(?:plural|select|selectordinal|choice|number|date|time)\b)?|\}"
)
_CODE = regex.compile(
    rf"""(?<!`)(`++)(?:[^\n]|\n(?![ \t\r]*\n)){{1,1000}}?(?<!`)\1(?!`)
      | <(code|pre|script|style|kbd|samp|tt)(?=[\s>])(?:.*?</\2\s*>|.*)
      | <!--(?:.*?-->|.*) | <!\[CDATA\[(?:.*?\]\]>|.*) | {_TEMPLATE_TAG}""",
    regex.VERBOSE | regex.DOTALL | regex.IGNORECASE,
)
_BLOCK_TAGS = "p|div|br|hr|li|ul|ol|dd|dt|tr|td|th|table|h[1-6]|title|blockquote|section|pre"
_ATTRIBUTES = r"""(?:[\s/](?:=\s*+"[^"]{0,2000}+"|=\s*+'[^']{0,2000}+'|(?!\n\s*?\n)[^<>])*+)?"""
_LINK_DEFINITION = (
    rf"^ {{0,3}}(?:{LIST_MARKER})?"
    r"""\[[^\]\n]{1,200}+\]: *+(?=\S*?[\0/#.]\S)\S++(?: ++["'(].*)?(?= *+\r?$)"""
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
_BARE_SCHEMES = "mailto|tel|sms|urn|data|magnet|geo|sip|xmpp|doi|about|javascript|bitcoin|file"
_ATOMS = regex.compile(
    rf"""(?<![\w+.-])[\w+.-]++(?:://|(?<=\b(?:{_BARE_SCHEMES})):|:(?=[a-z][\w-]*+:\w))
        [^\s<>]*[^\s<>.,;:!?)'"”’]
      | (?<![\w.+%-])[\w.+%'-]{{1,200}}+@[\w-]++(?:\.[\w-]++)*+   # e-mail address
      | (?<![^\s(\[{{"'“‘=,:*])(?:                                # path
          (?:[~.]{{0,2}}/|\.{{1,2}}\\|[A-Z]:\\|\\\\|[ru]/)[\w./\\-]*\w/?
          | (?=[\d./\\-]*+\p{{L}})(?:[\w.-]++[/\\])++(?:(?!\w)|[\w.-]*\.{_ENDING}(?![/?\#]\w))
          | (?=[\d./\\-]*+\p{{L}})(?:[\w.-]++[/\\]){{2,}}+[\w.-]*\w)(?![?\#]\w)
      | (?<![\w-])(?<![\w-]\.)                                   # domain or file name
          (?:www(?:\.[\w-]++)++ | (?:[\w-]++\.){{1,8}}{_ENDING} | [\w-]{{2,}}+\.[b-hj-z](?![\w.'’]))
          (?:[/?\#][^\s<>]*[^\s<>.,;:!?)'"”’])?
      | (?<!\w)[@\#]\w++(?:[.-]\w++)*+ | (?<!\w\$)\$[A-Za-z_]\w*+ # handle, hashtag, variable
      | \$?(?<!\{{)\{{++[^{{}}\n]{{0,200}}+\}}++                   # {{name}}
      | %(?:\(\w++\)|\d++\$)?[-+\#0]?\d*+(?:\.\d++)?[sdifrxg@](?!\w) | %\w++%
      | \[[A-Z][A-Z_0-9]*+\](?![(\[]) | &\#?\w++; | (?<!\w):[a-z][\w+-]*+:(?!\w)
    """,
    regex.VERBOSE,
)


# Looking for markup takes most of a text's reading time, and most lines of a corpus have none.
_IS_PLAIN = re.compile(r"[A-Za-z](?:[A-Za-z0-9 ,!?'\"-]|\.(?![\w-]))*+").fullmatch
_RUNS = re.compile(rb"([^\0])\1*+")


class Span(NamedTuple):
    """Characters that must stay as they are."""

    start: int
    end: int
    kind: Kind
    """"markup" for tags, emphasis marks and emoji; "atom" for addresses, paths, code and
    placeholders; "identifier" for hashes, order numbers and flags; "term" for acronyms, grades and
    words like onClick; "unit" for a number with its unit; "quotation"; and "protect" and "allow"
    for what those options name."""
    partial: bool = False
    """Whether it goes on outside the sentence, as a block of code may."""


class Protection(NamedTuple):
    view: str
    """The text as a model should read it, position for position. Markup, blocks of code, copied
    lines and the breaks in a wrapped sentence are blank. An address, a placeholder, an identifier
    or the inside of a quotation is a run of underscores."""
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
            kind = KINDS[code - 1]
            partial = kind != "markup" and code in locked[max(0, a - 1) : a] + locked[b : b + 1]
            spans.append(Span(a - start, b - start, kind, partial))
        return tuple(spans)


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
    text: str,
    protect: Sequence[Protect] = (),
    allow: Sequence[Protect] = (),
    lines: Sequence[Line] | None = None,
) -> Protection:
    """`lines` is the text's layout, if that is known already."""
    lines = lay_out(text) if lines is None else lines
    # A backtick or an open tag in a line that isn't read must not pair up with one outside it.
    unread = [(line.start, _end_of_words(text, line)) for line in lines if not line.is_read]
    view, found = _find_syntax(_filled(text, unread, "\n"))
    found["atom"] += shortcut_links(text, defined_labels(text))
    breaks = [(_end_of_words(text, line), line.end) for line in lines if line.wraps]
    view = _filled(view, [(a, b) for a, b in breaks if view[a:b] == text[a:b]], " ")

    # Code stays in the view, but its quotation marks pair with none outside it.
    prose = _filled(view, sorted(found["atom"]), "_")
    found["quotation"] += find_quotations(prose)
    found["unit"] += find_quantities(prose)
    units = set(found["unit"])
    for start, end, kind in find_identifiers(prose):
        if (start, end) not in units:
            found[kind].append((start, end))
    found["atom"] += unread
    found["protect"] += _named(text, protect)
    found["allow"] += _named(text, allow)
    quoted = [quoted_words(prose, *span) for span in found["quotation"]]
    view = _filled(view, sorted(found["identifier"] + quoted), "_")
    return Protection(view, _locked(len(text), found))


def syntax_spans(text: str) -> tuple[Span, ...]:
    """The markup and atoms of one sentence, those inside its quotations too."""
    view, found = _find_syntax(text)
    return Protection(view, _locked(len(text), found)).spans(0, len(text))


def _find_syntax(text: str) -> tuple[str, _Found]:
    found: _Found = {kind: [] for kind in KINDS}
    if _IS_PLAIN(text):
        return text, found

    def blank(pattern: regex.Pattern, source: str, filler: str, kind: Kind) -> str:
        def replace(match: regex.Match) -> str:
            found[kind].append(match.span())
            return filler * (match.end() - match.start())

        return pattern.sub(replace, source)

    found["atom"] += _icu_messages(text)
    # Atoms come first, since markup characters may be part of one.
    view = blank(_ATOMS, _filled(text, found["atom"], "\0"), "\0", "atom")
    view = blank(_MARKUP, blank(_BREAKS, view, "\n", "markup"), "\t", "markup")
    # An address inside a tag is a part of that tag.
    found["atom"] = [(a, b) for a, b in found["atom"] if view[a:b].strip()]
    found["atom"] += (match.span() for match in _CODE.finditer(text))
    return view.replace("\0", "_"), found


def _icu_messages(text: str) -> list[tuple[int, int]]:
    """Such as `{n, plural, one {# file} other {# files}}`, whose braces nest."""
    opened: list[regex.Match] = []
    found = []
    for brace in _ICU_BRACE.finditer(text):
        if brace[0] != "}":
            opened.append(brace)
        elif opened and (first := opened.pop())[1] and brace.end() - first.start() <= LONGEST_TAG:
            found.append((first.start(), brace.end()))
    return sorted(found)


def _end_of_words(text: str, line: Line) -> int:
    return line.start + len(text[line.start : line.end].rstrip("\r\n"))


def _filled(text: str, ranges: Sequence[tuple[int, int]], filler: str) -> str:
    """The ranges come in order of their starts, and may overlap."""
    parts, position = [], 0
    for start, end in ranges:
        if end > position:
            start = max(start, position)
            parts += [text[position:start], filler * (end - start)]
            position = end
    return "".join([*parts, text[position:]])


def _locked(length: int, found: _Found) -> bytearray:
    locked = bytearray(length)
    for code, kind in enumerate(KINDS, 1):
        for start, end in found[kind]:
            locked[start:end] = bytes([code]) * (end - start)
    return locked
