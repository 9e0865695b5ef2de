"""A sentence as a word-level model reads it, with the words that it may not touch marked."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.checks import has_negation
from ..text.sentences import Sentence
from ..text.words import Word, find_words, is_punctuation
from .assessment import Assessor
from .vocabulary import UNKNOWN_WORD
from .word_edits import WordSentence

MAX_WORD_LENGTH = 40
# The most frequent words of any corpus are function words, which names rarely capitalise.
FUNCTION_WORDS = 60
_OPENING = frozenset("\"'“‘«([")
_CLOSING = frozenset("\"'”’»)]")
_BEFORE_CAPITAL = _OPENING | frozenset(":-–—!?")
_LOOK_ALIKES = [
    str.maketrans("01345789", letters) for letters in ("oieastbg", "oleastbg", "uieustbg")
]
_DOUBLED_DIGIT = re.compile(r"(\d)\1")
_STRETCHED = re.compile(r"(.)\1{2,}")


class Segment(NamedTuple):
    """A sentence, and where its words stand in it."""

    text: str
    words: list[Word]
    sentence: WordSentence
    opens: bool
    """False for the later parts of a run-on sentence."""
    curly: bool
    title_case: bool = False
    commas: frozenset[int] = frozenset()
    """The indices of commas that may go when a deletion strands them."""


def is_pronoun_i(word: str) -> bool:
    return word.lower().replace("’", "'").replace(" ", "").partition("'")[0] == "i"


def word_keys(words: Sequence[Word]) -> list[str]:
    """An address or placeholder, which the view shows as underscores, is an unknown word."""
    return [word.key if word.key.strip("_") else UNKNOWN_WORD for word in words]


class Segmenter:
    def __init__(self, assessor: Assessor) -> None:
        config = assessor.config
        self.lowercase, self.keeps_negation = config.lowercase, config.keeps_negation
        self.vocabulary = assessor.vocabulary
        self.function_words = frozenset(config.words[:FUNCTION_WORDS])
        self.salience, self.least_salience = assessor.salience, config.marker_threshold

    def __call__(self, source: Sentence, target: int, raw: bool) -> Segment:
        text, view, opens = source.text, source.view, source.opens
        words = list(find_words(view, self.lowercase))
        if raw or all(is_punctuation(word.key) for word in words):
            plain = WordSentence(tuple(word.key for word in words), (not raw,) * len(words), target)
            return Segment(text, words, plain, opens, source.curly)
        surfaces = [view[word.start : word.end] for word in words]
        title_case = self._is_title_case(surfaces)
        names = set() if title_case else self._names(words, surfaces, opens)
        kinds = [
            {span.kind for span in source.protected if span.start < end and start < span.end}
            for _, start, end in words
        ]
        locked = [
            index in names
            or bool(kinds[index])
            or self._is_opaque(word.key)
            or (self.keeps_negation and has_negation(word.key))
            for index, word in enumerate(words)
        ]
        keys = [
            UNKNOWN_WORD if "allow" in own else self._undisguised(key)
            for key, own in zip(word_keys(words), kinds, strict=True)
        ]
        markup = frozenset(_gaps_with_markup(source, words))
        if self.lowercase and "." in self.function_words and not is_punctuation(keys[-1]):
            # Without the full stop that it learnt to expect, a model would finish the sentence.
            keys, locked = [*keys, "."], [*locked, True]
        sentence = WordSentence(tuple(keys), tuple(locked), target, markup)
        commas = frozenset(
            index
            for index, word in enumerate(words)
            if word.key == "," and not kinds[index] and not markup & {index, index + 1}
        )
        return Segment(text, words, sentence, opens, source.curly, title_case, commas)

    def _is_opaque(self, key: str) -> bool:
        """Punctuation, a number, an identifier, or a word with letters that the model never saw."""
        return (
            len(key) > MAX_WORD_LENGTH
            or is_punctuation(key)
            or any(character == "_" or character.isdigit() for character in key)
            or not self.vocabulary.alphabet.issuperset(key)
        )

    def _undisguised(self, key: str) -> str:
        """The stylistic word behind "1diot" or "awfuuul". One with a digit stays locked, since it
        may be a product's name, but the guide sees it."""
        is_plain = key.isalpha() and not _STRETCHED.search(key)
        if is_plain or key in self.vocabulary or len(key) > MAX_WORD_LENGTH:
            return key
        spellings = dict.fromkeys([key, _DOUBLED_DIGIT.sub(r"\1", key)])
        for spelling, table, length in itertools.product(spellings, _LOOK_ALIKES, (r"\1\1", r"\1")):
            guess = _STRETCHED.sub(length, spelling.translate(table))
            if guess != key and self._is_stylistic(guess):
                return guess
        return key

    def _is_stylistic(self, key: str) -> bool:
        return self.salience[self.vocabulary.encode([key])[0]] >= self.least_salience

    def _is_title_case(self, surfaces: Sequence[str]) -> bool:
        """Whether capitals say nothing about names here, as in "The Soup Was Awful"."""
        words = [surface for surface in surfaces if surface[0].isalpha()]
        return (
            len(words) >= 3
            and all(word[0].isupper() for word in words)
            and any(
                word[1:].islower() and word.lower() in self.function_words for word in words[1:]
            )
        )

    def _names(self, words: Sequence[Word], surfaces: Sequence[str], opens: bool) -> set[int]:
        """Words whose capitals neither the start of a sentence nor shouting explains."""
        shouted = "".join(surfaces).isupper()
        first = next(i for i, word in enumerate(words) if not is_punctuation(word.key))
        names = set()
        for index, surface in enumerate(surfaces):
            if surface == surface.lower() or is_pronoun_i(surface) or shouted:
                continue
            if surface.isupper() and len(surface) > 1:
                is_name = not self._is_stylistic(words[index].key)
            elif any(part[1:] != part[1:].lower() for part in surface.split("-")):
                is_name = True
            elif index == first and opens:
                is_name = False
            else:
                runs_on = index + 1 < len(words) and surfaces[index + 1][0].isupper()
                after_opener = index > 0 and words[index - 1].key in _BEFORE_CAPITAL
                is_name = runs_on or not after_opener
            if is_name:
                names.add(index)
        # The small words inside a name, as in "House of Blues".
        inner = {index + 1 for index in names if index + 2 in names}
        return names | {index for index in inner if not self._is_stylistic(words[index].key)}


def _gaps_with_markup(source: Sentence, words: Sequence[Word]) -> Iterator[int]:
    """The indices of words with markup before them; `len(words)` for markup after the last.

    Brackets and quotation marks count, as they too mustn't be left around nothing.
    """
    text = source.text
    if words[0].start or source.touches[0]:
        yield 0
    for index in range(1, len(words)):
        left, right = words[index - 1], words[index]
        encloses = left.end == right.start and (left.key in _OPENING or right.key in _CLOSING)
        if encloses or text[left.end : right.start].strip():
            yield index
    if words[-1].end < len(text) or source.touches[1]:
        yield len(words)
