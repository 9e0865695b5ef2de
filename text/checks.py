"""What every rewrite has to keep, whichever model wrote it."""

import regex

from .protection import Span, syntax_spans
from .sentences import Sentence
from .units import quantities
from .words import LETTER

# Digits in a word ("b4", "1diot") are spelling, unless all that follows is a unit ("5pm", "2nd").
_UNITS = (
    "st|nd|rd|th|s|[ap]m|h|hrs?|mins?|secs?|yrs?|[kmx]|bn|[kcm]m|[km]?g|ml|lbs?|oz|ft|mph|[kmgt]b"
)
_NUMBER = regex.compile(
    rf"(?:(?<!\S)[-−.])?(?<!{LETTER})\d++(?:[.,:/]\d++)*+(?=(?i:{_UNITS})?(?!{LETTER}))",
    regex.VERSION1,
)
_NEGATION = regex.compile(
    r"""\b(?:no|not|never|nothing|nobody|none|nowhere|neither|nor|cannot|without|nope|nah
        |idk|idc|dunno|nvm|np
        |(?:do|does|did|is|are|was|were|has|have|had|ca|wo|would|could|should|ai)nt)\b|n\ ?'t\b""",
    regex.VERBOSE | regex.IGNORECASE,
)
_IS_LETTER = regex.compile(rf"[{LETTER}--_]", regex.VERSION1).fullmatch


def has_negation(text: str) -> bool:
    return bool(_NEGATION.search(text))


def count_negations(text: str) -> int:
    return len(_NEGATION.findall(text))


def changes_negation(before: str, after: str) -> bool:
    return has_negation(before) != has_negation(after)


def keeps_protected(sentence: Sentence, new_text: str, may_change_units: bool = False) -> bool:
    """Whether no protected span or number is lost, repeated, altered or invented.

    A unit may be spelled out ("2 hrs", "2 hours"), and with `may_change_units` become another.
    """
    text = sentence.text
    return new_text == text or (
        all(_keeps_span(text, new_text, span) for span in sentence.protected if span.kind != "unit")
        and (may_change_units or quantities(text) == quantities(new_text))
        and _markup_and_atoms(text) == _markup_and_atoms(new_text)
        and sorted(_NUMBER.findall(text)) == sorted(_NUMBER.findall(new_text))
    )


def _keeps_span(text: str, new_text: str, span: Span) -> bool:
    part = text[span.start : span.end]
    if part == text:
        return False
    # Anything written beyond the end of a partial span would land inside the whole one.
    if span.partial and not (new_text.endswith if span.start else new_text.startswith)(part):
        return False
    joins = _joins(text, span.start, span.end)
    before, after = _count(text, part, joins), _count(new_text, part, joins)
    # A rewrite may put "usb" right in a sentence that already has "USB".
    return before <= after if span.kind == "term" else before == after


def _joins(text: str, start: int, end: int) -> tuple[bool, ...]:
    """Whether each end of `text[start:end]` lies inside a word."""
    return tuple(
        0 < at < len(text) and bool(_IS_LETTER(text[at - 1]) and _IS_LETTER(text[at]))
        for at in (start, end)
    )


def _count(text: str, part: str, joins: tuple[bool, ...]) -> int:
    count, start = 0, text.find(part)
    while start >= 0:
        count += _joins(text, start, start + len(part)) == joins
        start = text.find(part, start + len(part))
    return count


def _markup_and_atoms(text: str) -> tuple[list[str], list[str]]:
    """Atoms may change places, but tags and emphasis marks have to stay in order."""
    spans = syntax_spans(text)
    markup, atoms = (
        [text[s.start : s.end] for s in spans if s.kind == k] for k in ("markup", "atom")
    )
    return markup, sorted(atoms)
