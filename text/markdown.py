"""Markdown syntax on which the pipeline and the file readers have to agree."""

import re
from collections.abc import Iterable

import regex

# A line that opens or closes a block of code: its run of marks, and what follows them.
FENCE = regex.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*+(`{3,}+(?!.*`)|~{3,}+)(.*)")
# The openings of template tags, each with its closing.
TEMPLATE_TAGS = {"<%": "%>", "<?": "?>", "{%": "%}", "{#": "#}"}

_DEFINED_LABEL = re.compile(r"^[ >]{0,20}\[([^\[\]\n]{1,200})\]:", re.MULTILINE)
_SHORTCUT_LINK = regex.compile(r"(?<!\])\[([^\[\]]{1,200}+)\](?!\(|\[[^\]])")


def defined_labels(text: str) -> set[str]:
    return set(map(_folded, _DEFINED_LABEL.findall(text)))


def shortcut_links(text: str, labels: set[str]) -> Iterable[tuple[int, int]]:
    """The links whose text is also their label, as in `[docs]` and `[docs][]`."""
    found = _SHORTCUT_LINK.finditer(text) if labels else ()
    return [match.span() for match in found if _folded(match[1]) in labels]


def _folded(label: str) -> str:
    return " ".join(label.split()).casefold()
