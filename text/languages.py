"""Telling English from other languages."""

import regex


def is_foreign(text: str) -> bool:
    """Whether a text is in a language other than English."""
    return len(regex.findall(r"\p{Latin}", text)) * 2 < len(regex.findall(r"\p{L}", text))
