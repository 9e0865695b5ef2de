"""Following, line by line, whether a document is inside a block that must not be cut."""

import re

_FENCE = re.compile(r"(?P<lead> {0,3}(?:> ?|[-*+] +|\d+[.)] +)*)(?P<fence>`{3,}(?!.*`)|~{3,})")
_CODE_SPAN = re.compile(r"`[^`]*`")
_HTML = re.compile(r"<!--|<(pre|script|style|code|textarea)(?=[\s>])", re.IGNORECASE)


class OpenBlocks:
    """True while a code fence, an HTML comment or an HTML element of code is open.

    Both kinds are followed at once, since keeping too much together does no harm.
    """

    def __init__(self) -> None:
        self._fence_end: re.Pattern[str] | None = None
        self._in_quote = False
        self._html_end: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._fence_end or self._html_end)

    def feed(self, line: str) -> None:
        if self._in_quote and not line.lstrip().startswith(">"):
            self._fence_end, self._in_quote = None, False
        fenced = bool(self._fence_end)
        if self._fence_end:
            if self._fence_end.fullmatch(line):
                self._fence_end, self._in_quote = None, False
        elif match := _FENCE.match(line):
            self._in_quote = ">" in match["lead"]
            depth = 3 + (len(match["lead"]) if match["lead"].strip() else 0)
            lead = "[ >]" if self._in_quote else " "
            self._fence_end = re.compile(rf"{lead}{{0,{depth}}}{match['fence']}+\s*")
        self._follow_html(line, can_open=not fenced)

    def _follow_html(self, line: str, *, can_open: bool) -> None:
        prose = _CODE_SPAN.sub(lambda span: " " * len(span[0]), line)
        position = 0
        while True:
            if self._html_end:
                if not (match := self._html_end.search(line, position)):
                    return
                self._html_end = None
            elif can_open and (match := _HTML.search(prose, position)):
                self._html_end = re.compile(f"</{match[1]}" if match[1] else "-->", re.IGNORECASE)
            else:
                return
            position = match.end()
