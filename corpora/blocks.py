"""Cutting a stream of lines where the pipeline reads the pieces just as it would read the whole."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..text.layout import Line, lay_out
from ..text.protection import LONGEST_TAG, protect_text

_WINDOW = 50_000
# What a line is may depend on this much of what follows it.
_LOOK_AHEAD = 2 * LONGEST_TAG
# A list, a table or an indented book is cut between any of its lines once it is this long.
_LONG = 20_000


class Block(NamedTuple):
    text: str
    """Whole lines, with the blank ones that follow them."""
    is_read: bool = True
    """False for a forwarded message, whose pieces wouldn't show that they belong to one."""
    is_open: bool = False
    """Whether it is code or HTML that runs on to the end of the stream, or over the limit."""


def cut_into_blocks(lines: Iterable[str], by_paragraph: bool, limit: int) -> Iterator[Block]:
    """Blocks that join to the whole. Each is as small as it can be, or else a paragraph.

    It stops at an open block of over `limit` characters, so that memory stays bounded.
    """
    lines, held = iter(lines), ""
    while True:
        # Doubling keeps the time linear where a block is longer than the window.
        more, is_last = _take(lines, max(_WINDOW, len(held)))
        held += more
        layout = lay_out(held)
        forwarded = next((line.start for line in layout if line.role == "forwarded"), None)
        settled = len(held) if is_last or forwarded is not None else len(held) - _LOOK_AHEAD
        start = 0
        for cut in _cuts(held, layout, by_paragraph):
            if cut > settled:
                break
            yield Block(held[start:cut])
            start = cut
        if forwarded is not None:
            yield Block(held[start:forwarded])
            yield Block(held[forwarded:], is_read=False)
            yield from (Block(line, is_read=False) for line in lines)
            return
        held = held[start:]
        if is_last or len(held.rstrip()) > limit + _LOOK_AHEAD + _WINDOW:
            yield Block(held, is_open=not is_last or _swallows_what_follows(held))
            return


def _take(lines: Iterator[str], size: int) -> tuple[str, bool]:
    """Lines of at least `size` characters in all, and whether the stream ended first."""
    taken = []
    for line in lines:
        taken.append(line)
        if (size := size - len(line)) <= 0:
            return "".join(taken), False
    return "".join(taken), True


def _cuts(text: str, layout: list[Line], by_paragraph: bool) -> Iterator[int]:
    locked = protect_text(text, lines=layout).locked
    last, above, after_blank = 0, None, False
    for line in layout:
        if line.role == "forwarded":
            return
        if not text[line.start : line.end].strip():
            after_blank = True
            continue
        # A line end that is locked lies inside a tag, a code span or an ICU message.
        if line.start and not locked[line.start - 1]:
            is_wanted = line.stands_alone and (after_blank or not by_paragraph)
            is_long = (
                line.start - last > _LONG and line.role != "code" and not (above and above.wraps)
            )
            if is_wanted or is_long:
                yield (last := line.start)
        above, after_blank = line, False


def _swallows_what_follows(text: str) -> bool:
    return bool(protect_text(f"{text}\n\nand").locked[-1])
