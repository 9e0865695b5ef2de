"""Following, line by line, whether a document is inside a block that must not be cut."""

import re

from ..text.markdown import FENCE

# These follow the pipeline's rules for what is code, and a test holds the two together.
_CODE_SPAN = re.compile(r"`[^`]*`")
_HTML = re.compile(r"<!--|<(code|pre|script|style|kbd|samp|tt)(?=[\s>])", re.IGNORECASE)


class OpenBlocks:
    """True while a code fence, an HTML comment or an HTML element of code is open.

    Both kinds are followed at once, since keeping too much together does no harm.
    """

    def __init__(self) -> None:
        self._fence = ""
        self._html_end: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._fence or self._html_end)

    def feed(self, line: str) -> None:
        self._follow_html(line, can_open=not self._fence)
        if match := FENCE.match(line):
            if not self._fence:
                self._fence = match[1]
            elif match[1].startswith(self._fence) and not match[2].strip():
                self._fence = ""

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
