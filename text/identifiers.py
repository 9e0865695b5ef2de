"""Finding identifiers, flags and acronyms, and telling them from shorthand and shouting."""

from collections.abc import Iterator
from typing import Literal

import regex

from .english import COMMON, RUDE, word_set

# One that is longer is no word to a reader, and costs a model many tokens.
LONGEST_TERM = 20
_MOST_DIGITS_IN_A_TERM = 3

_CODE = regex.compile(
    r"""(?<![^\s(\[/"'“‘])(?:--[a-z][a-z\d]*+(?:[-_][a-z\d]++)*+|(?<=\S\ |[(\[/])-[A-Za-z]{1,8}+
          |-[a-z](?=\ ))(?:=[^\s,;)]*[^\s,;.)])?(?![\w'’-])              # flag
      | (?<!\w)[A-Za-z_]\w*+(?:(?:::|->)\w++)*+\(\)                      # call
      | (?<!\w)[A-Za-z_]\w*+(?:(?:::|=)[\w/-]++)++                       # a::b, key=value
      | (?<=\b(?i:password|passcode|passphrase|pwd?)(?:\ is|\ to|:|\ is:)\ )
        (?=\S{0,40}?(?:\d|[^\w\s'’.,-]\w))\S{3,80}[^\s.,]""",
    regex.VERBOSE,
)
_SIGNS = regex.compile(
    r"""(?<![\w'’+-])(?:[A-Fa-f]\+{1,3}+|[A-F][-−](?=[.,;!?)]|\ [a-z]|$)|[CcF]\#|(?:AB|O)[+-])
        (?![\w+-])
      | (?<=\b(?:an?|grade|plan|vitamin|type|option|size|drive)\ )[A-HJ-Z](?![\w'’+-])
      | \b(?i:ctrl|alt|cmd|shift)(?:[+-]\w++)++ | \b\p{Lu}&\p{Lu}\b | \bAT&T\b""",
    regex.VERBOSE,
)
# A run of letters and digits, with the signs that may stand inside a password or an order number.
_CANDIDATE = regex.compile(r"[\p{Latin}\d]++(?:[-@#$%&*!+^][\p{Latin}\d]++)*+")
_IS_ORDINARY = regex.compile(r"\p{Lu}?\p{Ll}*+(?:-\p{Lu}?\p{Ll}++)*+|[\d-]++").fullmatch
_PART = regex.compile(r"[^-]++")
_IS_NUMBERED = regex.compile(r"(?:^|-)\p{Lu}++-\d|\p{L}-\d{3}|\d{3}-\p{Lu}(?!\p{Ll})").search
_HAS_DIGIT = regex.compile(r"\d").search
_IS_CAMEL = regex.compile(
    r"\p{Ll}\p{Lu}[\p{Ll}\p{Lu}]|^\p{Lu}{2,}\p{Ll}{3}|\p{Ll}{3}\p{Lu}$"
).search
_IS_RUDE = regex.compile(RUDE).search
_IS_SHORTHAND = regex.compile(
    r"""\d++(?:st|nd|rd|th|s|ish) | [1248]\p{L}{2,} | \d++\p{L}{4,} | [24][ubcm] | [ub][24]
      | b4\p{L}*
      | (?:some|sum|any|ne|no|every|evry)1s? | (?:gr|l|m|w|h|d|sk|str|ni|f|r|st|upd|cr|cul|gn|rel)8
        (?:r|s|er|ers|ing|in|d|ed|ful|est|ly)?
      | g2g|f2f|gud?9t?|[gn]9t?|9t|10q|10x|ttyl8r|w00t|l8tr|g?n8
      | (?:in|on|up|got|want|go|have|me|you|luv|thx|need|how)[24](?:u|me|you|go)?""",
    regex.VERBOSE,
).fullmatch
_DISGUISES = [str.maketrans("0134578@$!", letters) for letters in ("oieastbasi", "uleustbasi")]
_STRETCHED = regex.compile(r"(\p{L})\1{2,}")
_ONSET = r"(?:s?[cp][lr]|[bfg][lr]|[dt][rw]|s?ch|[st]hr?|[pw]h|str?|s[cklmnpw]|s?qu|kn|wr|[^aeiou])"
_CODA = r"(?:[lnrw]?(?:[cst]h|[^aeiouqj])|ck|ght?|[fpscx]t|s[kpm]|m[bnp]t?|tch|ff|ss|zz|dg)"
_IS_PRONOUNCEABLE = regex.compile(rf"(?:{_ONSET}?[aeiouy]{{1,3}}+{_CODA}?){{1,4}}s?").fullmatch
# Those that could be taken for shouted words.
_SPOKEN_ACRONYMS = (
    word_set(
        """ascii bios covid crud cuda fema fifa gui hipaa iban ieee ikea jpeg lidar nafta nasa
    nasdaq nato opec osha raid rest saml sata sepa unesco unicef unix uefa uefi uuid wifi yaml"""
    )
    - COMMON
)
_NEIGHBOURS = 40
_LETTERS = regex.compile(r"\p{L}{2,}+")

Found = tuple[int, int, Literal["term", "identifier"]]


def find_identifiers(view: str) -> Iterator[Found]:
    """A "term" reads as a word, such as USB or onClick. An "identifier" doesn't."""
    for match in _CANDIDATE.finditer(view):
        if not _IS_ORDINARY(match[0]):
            yield from _in_candidate(view, match)
    yield from ((match.start(), match.end(), "term") for match in _SIGNS.finditer(view))
    for match in _CODE.finditer(view):
        # A dash may also lean on the word after it.
        word = match[0].lower().removeprefix("-")
        if not ((len(word) > 2 and word in COMMON) or _IS_RUDE(word)):
            yield match.start(), match.end(), "identifier"


def _in_candidate(view: str, match: regex.Match) -> Iterator[Found]:
    whole = match[0]
    if len(whole) > 4 * LONGEST_TERM or _IS_NUMBERED(whole):
        if _HAS_DIGIT(whole):
            yield match.start(), match.end(), _kind(whole)
        return
    for part in _PART.finditer(view, *match.span()):
        word = part[0]
        if _IS_ORDINARY(word):
            continue
        if _HAS_DIGIT(word):
            if any(map(str.isalpha, word)) and not _is_spelling(word.lower()):
                yield match.start(), match.end(), _kind(whole)
                return
        elif not word.isalpha() or word.lower() in COMMON or _IS_RUDE(word.lower()):
            continue
        elif _IS_CAMEL(word) or (_is_acronym(word) and not _is_shouted(view, *part.span())):
            yield part.start(), part.end(), _kind(word)


def _kind(word: str) -> Literal["term", "identifier"]:
    digits = regex.findall(r"\d+", word)
    is_readable = len(digits) <= 1 and len("".join(digits)) <= _MOST_DIGITS_IN_A_TERM
    return "term" if is_readable and len(word) <= LONGEST_TERM else "identifier"


def _is_spelling(word: str) -> bool:
    """Whether digits stand for sounds ("gr8") or for letters ("sh1t")."""
    if _IS_SHORTHAND(word) or _IS_RUDE(word):
        return True
    if all(part in COMMON for part in regex.split("[24]", word, maxsplit=1)):
        return True
    for table in _DISGUISES:
        plain = word.translate(table)
        is_word = len(plain) > 3 and plain in COMMON
        if plain.isalpha() and (is_word or _IS_RUDE(plain)):
            return True
    return False


def _is_acronym(word: str) -> bool:
    """Short words are few enough to list. A longer one shows by its syllables."""
    word = word.removesuffix("s")
    key = word.lower()
    if not word.isupper() or not 2 <= len(word) <= 7 or key in COMMON:
        return False
    if any(_STRETCHED.sub(kept, key) in COMMON for kept in (r"\1", r"\1\1")) and len(key) > 2:
        return False
    return (
        len(key) <= 3
        or key in _SPOKEN_ACRONYMS
        or not (_IS_PRONOUNCEABLE(key) or _STRETCHED.search(key))
    )


def _is_shouted(view: str, start: int, end: int) -> bool:
    """Among capitals, capitals say nothing."""
    before = regex.split(r"[\r\n]", view[max(0, start - _NEIGHBOURS) : start])[-1]
    after = regex.split(r"[\r\n]", view[end : end + _NEIGHBOURS])[0]
    if view[end : end + 1] in ("'", "’") and after[1:2].isupper():
        return True
    near = _LETTERS.findall(before)[-2:] + _LETTERS.findall(after)[:2]
    loud = [word for word in near if word.isupper()]
    return 2 * len(loud) > len(near) and any(word.lower() in COMMON for word in loud)
