"""Telling a sentence that is wrapped over two lines from two lines that are each complete."""

from collections.abc import Sequence

import regex

from .abbreviations import is_abbreviation, is_title
from .english import COMMON, FUNCTION_WORDS, INTERJECTIONS, TELLING, word_set

# The widths at which mail programs and editors wrap.
_WIDTHS = range(50, 121)
_USUAL_WIDTHS = range(68, 88)
_ENOUGH = 3
# For a break next to one that is known to be inside a sentence.
_BESIDE_A_WRAP = 2
_NEVER = -100

_NEVER_LAST = word_set(
    """a an the my your our their ur every and or but nor of than because although unless whether if
    into onto very whose i we they he she i'm i've i'll i'd we're we've we'll you're you've you'll
    they're it's that's there's & per via during within between"""
)
_SELDOM_LAST = word_set(
    """to for with from at by in on as about is are was were be been being am has have had will
    would shall should can could may might must do does did not never no don't doesn't didn't won't
    can't cannot isn't aren't wasn't shouldn't haven't dont doesnt didnt wont cant which that who
    when where while until since so any some its his these those each such only also just really
    quite more most under without after before gonna wanna gotta how what like several into get give
    make take told"""
)
_SELDOM_FIRST = word_set(
    """of to than with for from at by in on into as that which and or nor be been about until unless
    because within without was were has had up out off me him us them"""
)
_OFTEN_FIRST = word_set(
    """i i'm im i'll i've ive i'd u you you're we he she they it it's its that's thats there this my
    what what's whats where when who why how can could do does did is are r will would have any
    anyone please just maybe let let's lets don't dont see call good nice cool great well sure not
    now so also thank got gonna need try"""
)
_CLOSED = regex.compile(r"[.!?…。！？][\"'”’)\]*_]*+$")
_OPEN_END = regex.compile(r"(?<![:;]-?)[\w,;%)\]\"'”’`*&/–—-]$")
_LAST_WORD = regex.compile(r"(?r)[\w'’&]+$")
_FIRST_WORD = regex.compile(r"[\"'“‘(\[*_`$€£#@-]{0,3}([\w'’]++)")
# A speaker, a field of a form, or the time in a log.
_LABEL = regex.compile(
    r"[\w-]{1,20}+(?: \p{Lu}[\w-]{0,20}+)?: |<\S{1,30}> |\[?\d\d?:\d\d\S*+ \S+:|\[?\d{4}-\d\d-\d\d"
)
_NEGATION = regex.compile(
    r"\b(?:(?<!(?:why|hope|guess|or|probably|maybe) )not|never|cannot|do(?:es)?nt|\w+n['’]t)$",
    regex.I,
)
_CASED = regex.compile(r"^\W*+\p{Lu}|[.!?] ++\p{Lu}")
_OPEN_PAIR = regex.compile(r"(?r)(?:(?<!\S)[\"“][^\s\"”][^\"”]*|(?<![:;-])\([^()]+)$")


def is_closed(line: str) -> bool:
    return bool(_CLOSED.search(line[-10:]))


def dangles(line: str) -> bool:
    """Whether a line stops at a word that asks for another."""
    return _last_word(line) in _NEVER_LAST or _last_word(line) in _SELDOM_LAST


def find_wraps(lines: Sequence[str], may_wrap: Sequence[bool]) -> list[bool]:
    """Whether the sentence at the end of each stripped line goes on in the next.

    No sign settles it alone, so each gives or takes points.
    """
    count = len(lines)
    points = [_points(lines[at], lines[at + 1]) if may_wrap[at] else _NEVER for at in range(count)]
    wraps = [False] * (count + 1)
    # A closing mark further down speaks for a break, and so does a wrap above or below it.
    for order in (range(count), range(count - 1, -1, -1), range(count)):
        closes = False
        for at in order:
            if points[at] == _NEVER:
                closes = False
                continue
            closes = is_closed(lines[at + 1]) or (closes and order.step < 0 and wraps[at + 1])
            beside = _BESIDE_A_WRAP * (wraps[at - 1] or wraps[at + 1])
            wraps[at] |= points[at] + closes + beside >= _ENOUGH
    return wraps[:count]


def _points(line: str, following: str) -> int:
    opening = _FIRST_WORD.match(following)
    if not opening or len(line) > 2 * _WIDTHS.stop or _LABEL.match(following):
        return _NEVER
    first = opening[1].replace("’", "'")
    if line.endswith(".") and (last := _LAST_WORD.search(line[-30:-1])):
        goes_on = is_title(last[0].lower()) or (is_abbreviation(last[0]) and first.islower())
        return _ENOUGH if goes_on else _NEVER
    if is_closed(line) or not _OPEN_END.search(line[-4:]):
        return _NEVER
    points = _by_ending(line) + _by_opening(first) + _by_shape(line, following)
    # A word that asks for another may well ask for a name.
    points += dangles(line) and first.istitle() and first.lower().partition("'")[0] not in COMMON
    # A name may also be cut in two.
    points += line.rpartition(" ")[2].istitle() and first.istitle() and first.lower() not in TELLING
    # Whoever opens sentences with a capital would have given the next one its own.
    if not first[0].isupper() and _CASED.search(line):
        points += 1 + is_closed(following)
    return points


def _last_word(line: str) -> str:
    match = _LAST_WORD.search(line[-30:])
    return match[0].lower().replace("’", "'") if match else ""


def _by_ending(line: str) -> int:
    last = _last_word(line)
    if last in _NEVER_LAST:
        return 5
    # What follows a negation would say the opposite by itself.
    if _NEGATION.search(line[-30:]):
        return 4
    if last in _SELDOM_LAST or line.endswith((",", ";")) or _OPEN_PAIR.search(line):
        return 2
    return -2 if last in INTERJECTIONS else 0


def _by_opening(word: str) -> int:
    key = word.lower()
    if key in INTERJECTIONS - FUNCTION_WORDS:
        return -2
    if word.istitle() or word.partition("'")[0].istitle():
        stem = key.partition("'")[0]
        if stem == "i" or stem not in COMMON:
            return 0
        return -3 if stem in TELLING or stem in _OFTEN_FIRST else -1
    if key in _SELDOM_FIRST:
        return 2
    return -1 if key in _OFTEN_FIRST else 1


def _by_shape(line: str, following: str) -> int:
    """A program breaks a line only where the next word wouldn't have fitted."""
    filled = len(line) + 1 + len(following.split(maxsplit=1)[0])
    if filled < 0.7 * len(following) or len(line) >= _WIDTHS.stop:
        return -3
    if line.count(" ") < 2:
        return -2
    if filled not in _WIDTHS or filled < 0.9 * len(following):
        return 0
    return 1 + (filled in _USUAL_WIDTHS)
