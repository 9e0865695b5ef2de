"""Finding quotations inside sentences."""

from collections.abc import Iterator

import regex

# Beyond this, an opening mark is taken to have lost its partner.
_LONGEST = 1000
_ELISION = r"(?i:em|till?|cause|cos|cuz|bout|tis|twas|n|s|t|m|d|re|ve|ll|\d\ds?)\b"
_QUOTATION = regex.compile(
    rf"""(?<![\w"])"(?=[^\s"])[^"\r\n]{{1,{_LONGEST}}}+(?<!\s\s|[^.,!?]\s)"(?!\w)
      | “[^“”"\r\n]{{1,{_LONGEST}}}+[”"] | „[^„“”\r\n]{{1,{_LONGEST}}}+[“”]
      | «[^«»\r\n]{{1,{_LONGEST}}}+»
      | (?<![^\s(\[:])['‘](?!{_ELISION})(?=[\w-])                # Single marks are apostrophes too
        (?:(?![.!?]\ \w)[^'‘’\r\n]|(?<=\w)['’](?=\w)){{1,200}}+(?<!\s)['’](?!\w)""",
    regex.VERBOSE,
)
_OPENS_LINE = regex.compile(r"(?<=(?:^|[\r\n])[^\w\r\n]{0,20})")
_ENDS_LINE = regex.compile(r"[^\w\r\n]{0,20}+(?:[\r\n]|\Z)")
_ENDS_SENTENCE = regex.compile(r"(?<=[.!?].)(?:\s{0,20}+\Z|\s{1,20}+\P{Ll})")


def find_quotations(view: str) -> Iterator[tuple[int, int]]:
    """With their marks. A line that is wholly in quotation marks is the author's own."""
    for match in _QUOTATION.finditer(view):
        if not (_OPENS_LINE.match(view, match.start()) and _ENDS_LINE.match(view, match.end())):
            yield match.span()


def quoted_words(view: str, start: int, end: int) -> tuple[int, int]:
    """A quotation without its marks, and without the stop that also ends the sentence around it."""
    return start + 1, end - 1 - bool(_ENDS_SENTENCE.match(view, end))
