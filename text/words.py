"""Words as the models see them, the same for raw text and for pre-tokenised corpora."""

import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

import regex

NUMBER = "_num_"
CLAUSE_MARKS = (",", ";", ":", ".", "..", "...", "....", "!", "?", "-", "–", "—", "，", "、", "；")

# Scripts written without spaces are read one character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u00ad]--[{UNSPACED}]]"
# A contraction is one word however it is spaced ("didn't", "did n't", "didn 't"), so that no
# edit can leave half of one behind.
CLITIC = "(?i:n['’]t|['’](?:s|t|m|d|re|ve|ll))"
_CLITIC = rf"\ {CLITIC}(?!{LETTER}|['’])"
_DIGITS = r"\d++(?:[.,:/]\d++){0,50}+"
_WORD = regex.compile(
    rf"""{_DIGITS}(?!{LETTER}|-\p{{L}})
       | (?!\p{{M}}){LETTER}++(?:[-'’]{LETTER}++|{_CLITIC}){{0,50}}+
       | \.{{2,}}
       | (?=\S)\X""",
    regex.VERBOSE | regex.VERSION1,
)
_IS_NUMBER = regex.compile(_DIGITS).fullmatch


class Word(NamedTuple):
    """A word or punctuation mark: its normal form, and where it stands in the text."""

    key: str
    start: int
    end: int


def composed(word: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Sorting a run of combining marks takes quadratic time, and no real word has so long a one."""
    return unicodedata.normalize(form, word) if len(word) < 200 else word


def word_key(surface: str, lowercase: bool = True) -> str:
    if _IS_NUMBER(surface):
        return NUMBER
    key = surface.replace(" ", "").replace("’", "'").replace("\u00ad", "") or surface
    key = composed(key)
    return key.lower() if lowercase else key


def find_words(text: str, lowercase: bool = True) -> Iterator[Word]:
    for match in _WORD.finditer(text):
        yield Word(word_key(match[0], lowercase), match.start(), match.end())


def split_words(text: str, lowercase: bool = True) -> tuple[str, ...]:
    return tuple(word.key for word in find_words(text, lowercase))


def is_punctuation(key: str) -> bool:
    return not any(character.isalnum() for character in key)
