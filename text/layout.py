"""What each line of a text is, for strings and documents alike."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from .correspondence import find_parts, is_greeting, may_be_only_a_name
from .markdown import LIST_MARKER, find_blocks
from .wrapping import find_wraps, is_closed

Role = Literal["prose", "fragment", "code", "copied", "forwarded"]

MOST_WORDS_IN_A_SHORT_ITEM = 6

_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_MARKERS = re.compile(rf"(?:{LIST_MARKER}\s*+|\[[ xX]\] )*+")
# What people write for a heading without Markdown's help: "**Steps**", or "Steps to take:".
_MAKESHIFT_HEADING = re.compile(r"(\*\*|__)[^*_.!?]{1,80}+\1:?|[A-Z][\w-]*+(?: [\w-]++){0,2}+:")


class Line(NamedTuple):
    start: int
    end: int
    """Where the next line starts."""
    role: Role
    wraps: bool
    """Whether its last sentence goes on in the next line."""
    stands_alone: bool
    """Whether it and the lines below are read alike without those above."""

    @property
    def is_read(self) -> bool:
        return self.role in ("prose", "fragment")


def lay_out(text: str) -> list[Line]:
    matches = [match for match in _LINE.finditer(text) if match[0]]
    places = find_blocks([match[1] for match in matches])
    lines = [match[1].strip() for match in matches]
    parts = find_parts(lines, [place.kind == "paragraph" for place in places])

    roles: list[Role] = []
    for line, place, part in zip(lines, places, parts, strict=True):
        if part or place.kind == "quote":
            roles.append("forwarded" if part == "forwarded" else "copied")
        elif place.kind == "code":
            roles.append("code")
        else:
            is_fragment = place.kind in ("heading", "table") or is_greeting(line)
            roles.append("fragment" if is_fragment else "prose")

    may_wrap = [
        below.continues and role == next_role == "prose"
        for below, (role, next_role) in zip(places[1:], pairwise(roles), strict=True)
    ]
    wraps = find_wraps(lines, [*may_wrap, False])

    laid_out, above = [], -1
    for at, (match, line, place) in enumerate(zip(matches, lines, places, strict=True)):
        goes_on = at > 0 and wraps[at - 1]
        if roles[at] == "prose" and not (goes_on or wraps[at]) and _is_label(line, place.kind):
            roles[at] = "fragment"
        # A header and a signature are known by their neighbours.
        leans = above >= 0 and (
            "header" in (parts[above], parts[at]) or roles[above] == roles[at] == "copied"
        )
        stands_alone = place.is_top and not (goes_on or leans)
        laid_out.append(Line(*match.span(), roles[at], wraps[at], stands_alone))
        above = at if line else above
    return laid_out


def _is_label(line: str, kind: str) -> bool:
    """Whether a line that is complete in itself wasn't meant as a sentence."""
    if kind == "item":
        words = _MARKERS.sub("", line, count=1).split()
        return len(words) <= (1 if is_closed(line) else MOST_WORDS_IN_A_SHORT_ITEM)
    return bool(_MAKESHIFT_HEADING.fullmatch(line)) or may_be_only_a_name(line)
