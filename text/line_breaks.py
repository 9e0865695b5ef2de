"""Carrying a wrapped sentence's line breaks over to its rewrite."""

import regex

from .alignment import align
from .edits import Edit, apply_edits

_SPACE = regex.compile(r"\s+")
_HAS_BREAK = regex.compile(r"[\r\n]").search


def keeping_line_breaks(sentence_text: str, edits: list[Edit]) -> list[Edit]:
    """Edits to the same effect, but every line break stays, with its indentation.

    A break takes the place of the space that is nearest to where it was. It goes only if the
    rewrite has too few words left to fill the lines, since an empty line would part a paragraph.
    """
    breaks = [gap for gap in _SPACE.finditer(sentence_text) if _HAS_BREAK(gap[0])]
    if not breaks or not edits:
        return edits
    rewrite = apply_edits(sentence_text, edits)
    gaps = [gap for gap in _SPACE.finditer(rewrite) if gap.start() and gap.end() < len(rewrite)]
    spaces = [" " if _HAS_BREAK(gap[0]) else gap[0] for gap in gaps]
    first = 0
    for number, old in enumerate(breaks[: len(gaps)]):
        # Each of the later breaks needs a gap too.
        free = range(first, max(first + 1, len(gaps) - len(breaks) + number + 1))
        place = _moved(old.start(), edits)
        distances = {at: max(gaps[at].start() - place, place - gaps[at].end()) for at in free}
        chosen = min(distances, key=distances.__getitem__)
        spaces[chosen], first = old[0], chosen + 1
    respaced = apply_edits(
        rewrite,
        (
            Edit(start=gap.start(), end=gap.end(), before=gap[0], after=space)
            for gap, space in zip(gaps, spaces, strict=True)
        ),
    )
    return edits if respaced == rewrite else align(sentence_text, respaced)


def _moved(position: int, edits: list[Edit]) -> float:
    """Where a position lies once the edits are applied. Inside an edit, as far among its words."""
    shift = 0
    for edit in edits:
        start, end = edit["start"], edit["end"]
        if start < position < end:
            passed = len(edit["before"][: position - start].split()) / max(
                1, len(edit["before"].split())
            )
            return start + shift + len(edit["after"]) * passed
        if end <= position:
            shift += len(edit["after"]) - (end - start)
    return position + shift
