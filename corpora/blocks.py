"""Following, line by line, whether a document is inside a block that must not be cut."""

import re

from ..text.markdown import FENCE, TEMPLATE_TAGS

# These follow the pipeline's rules for what is code, and a test holds the two together.
_CODE_SPAN = re.compile(r"`[^`]*`")
_HTML = re.compile(r"<!--|<!\[CDATA\[|<(code|pre|script|style|kbd|samp|tt)(?=[\s>])", re.IGNORECASE)
_TAG = re.compile("|".join([r"<[A-Za-z][\w:.-]*+(?=\s)", *map(re.escape, TEMPLATE_TAGS)]))
# What is still open after this many lines was no tag, but a sign such as that in "a <b".
_MOST_LINES_IN_A_TAG = 200


class OpenBlocks:
    """True while a code fence, an HTML comment, an HTML element of code or a tag is open.

    All kinds are followed at once, since keeping too much together does no harm.
    """

    def __init__(self) -> None:
        self._fence = self._tag_end = ""
        self._html_end: re.Pattern[str] | None = None
        self._lines_in_tag = 0

    def __bool__(self) -> bool:
        return self.in_code or bool(self._tag_end)

    @property
    def in_code(self) -> bool:
        return bool(self._fence or self._html_end)

    def feed(self, line: str) -> None:
        self._follow_html(line, can_open=not self._fence)
        self._follow_tags("" if self._fence else line)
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
                end = f"</{match[1]}" if match[1] else "-->" if match[0] == "<!--" else r"\]\]>"
                self._html_end = re.compile(end, re.IGNORECASE)
            else:
                return
            position = match.end()

    def _follow_tags(self, line: str) -> None:
        position = 0
        while True:
            if self._tag_end:
                if (position := line.find(self._tag_end, position)) < 0:
                    break
                self._tag_end = ""
            elif match := _TAG.search(line, position):
                self._tag_end, self._lines_in_tag = TEMPLATE_TAGS.get(match[0], ">"), 0
                position = match.end()
            else:
                return
        self._lines_in_tag += 1
        if self._lines_in_tag > _MOST_LINES_IN_A_TAG or (self._tag_end == ">" and line.isspace()):
            self._tag_end = ""
