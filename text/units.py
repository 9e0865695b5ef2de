"""Numbers with their units."""

from collections.abc import Iterator

import regex

# Each unit that may be spelled out, with its other spellings.
_SPELLINGS = {
    "second": "sec",
    "minute": "min",
    "hour": "hr",
    "day": "day",
    "week": "wk",
    "month": "mth mo",
    "year": "yr",
    "percent": "% pct",
    "dollar": "buck",
    "pound": "quid",
}
_SPELLED_OUT = {short: unit for unit, forms in _SPELLINGS.items() for short in forms.split()}
_WORDS = "|".join([*_SPELLINGS, *_SPELLED_OUT]) + (
    "|night|decade|euro|cent|pence|yen|rupee|grand|hundred|thousand|million|billion|degree|mile|yard"
    "|foot|feet|inch|inches|ounce|gallon|pint|cup|ton|tonne|acre|volt|watt|amp|pixel|calorie|gig|meg"
    "|kilo|(?:kilo|centi|milli|micro|mega|giga|tera)?(?:met(?:er|re)|lit(?:er|re)|gram|byte|bit|second)"
)
_SYMBOLS = (
    r"[nµμum]s|[kcmnµμ]m|[kmµμ]g|mcg|[mcd]l|lbs?|oz|ft|yds?|mi|mph|kph|km/h|rpm|psi|tb?sp"
    r"|[kmgt]i?b(?:ps|/s|it)?|[kmg]?hz|[km]wh?|mah|[mk]v|db|fps|dpi|px|pts?|bn|°\ ?[cf]?"
    r"|k?cal|[ap]\.?m|usd|eur|gbp|[kmglhsvwxp]"
)
_QUANTITY = regex.compile(
    rf"""(?<![\w.,:/'’])(?![24](?:day|night)\b)(\d++(?:[.,:/]\d++){{0,5}}+)(?:\s{{1,20}}+|-)?
         ((?:{_WORDS})s?|{_SYMBOLS})(?![\w'’]|(?<=\b\w)[/-]\w)""",
    regex.VERBOSE | regex.IGNORECASE,
)
_ANY_CASE = regex.compile(r"[ap]m|[kmgt]b|[kmg]?hz|usd|eur|gbp|k").fullmatch


def find_quantities(text: str) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _QUANTITY.finditer(text))


def quantities(text: str) -> list[tuple[str, str]]:
    """Each number and its unit, in a form that is the same for "2hrs" and "2 hours"."""
    return sorted((number, _plain(unit)) for number, unit in _QUANTITY.findall(text))


def _plain(unit: str) -> str:
    key = unit.lower().replace(".", "")
    if _ANY_CASE(key):
        return key
    singular = key.removesuffix("s")
    return _SPELLED_OUT.get(singular) or (singular if len(singular) > 2 else unit)
