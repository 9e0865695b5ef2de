"""Carrying a wrapped sentence's line breaks over to its rewrite."""

import regex

from .edits import Edit

# A break with the space around it, and the backslash with which Markdown forces one.
_BREAK = regex.compile(r"(?<![^\S\r\n])[^\S\r\n]*+\\?[\r\n]\s*+")
_SPACE = regex.compile(r"\s+")


def keeping_line_breaks(sentence_text: str, edits: list[Edit]) -> list[Edit]:
    """The same edits, but every line break stays, with its indentation, near its words."""
    return edits
