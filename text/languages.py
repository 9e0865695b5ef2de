"""Telling English from other languages, by common words and by spelling."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import regex

from .english import COMMON, FUNCTION_WORDS, SHORTHAND, word_set
from .foreign_words import FOREIGN_WORDS
from .words import UNSPACED

# A sentence is foreign from this lead over English, or from the smaller one beside such a sentence.
_SURE, _LIKELY = 2.0, 0.0
_MOST_WORDS_IN_A_NAME = 5

_WORD = regex.compile(r"(?<![\w'’]|_\()\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)?(?!\w)")
_IS_LATIN = regex.compile(r"\p{Latin}").search
_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_CONTRACTION = regex.compile(r"'(?:s|t|m|d|re|ve|ll)$").search
_ELISION = regex.compile(r"(?:[cdjlmnst]|qu|dell|all|nell|un|aujourd)'(?!oh)[aeiouhyéèê]").match
_ENGLISH_SPELLING = regex.compile(
    r"^wh|^th|ght|ough|..(?:ing|ed|ly|ness|ful|less|ship|ous|ity|ck|ow|ay|ey)s?$|ea[dkmrt]|oo[dk]"
).search
_FOREIGN_SPELLING = regex.compile(
    r"""[^\x00-\x7f] | aa|ii|uu|ij|sz|cz|rz|zz[aio]|cch|tsch|sch[lmnrw]|^pf|^z[uw]|[hkst]j|ao$
      | ...(?:ung|ungen|lich|liche|keit|heit|isch|chen|cht|lijk|eux|euse|ez|ait|aient|issim[oa]
        |zione|mente|amos|emos|iamo|emo|ando|endo|ado|ada|ido|ato|ata|cion|dad|nya|kan|yor|ssa|sta
        |igt|ten|gen|ste|ito|oso|are|ere|ire)$""",
    regex.VERBOSE,
).search
# What joins the words of a dish's or a place's name.
_IN_NAMES = word_set(
    "al alla alle au aux con da de dei del della des di e el en et la las le les los y à"
)
_EVERYWHERE = word_set("ok okay lol haha hahaha hehe hey hmm ah oh sorry wow xd")
_ALSO_ENGLISH = word_set(
    """ada ale dia ben bald bon care ciao comment con dan dank den dir din dire doe dos du encore
    era est gut hay hola ian jo leo lo ma mad mal male mat mere meg pain sale min main mo oi os pa
    par para pour presto pro sans sera sim sin solo soy tag tam ton tut van var vet zoo"""
)


def is_foreign(text: str) -> bool:
    """Whether a text is in a language other than English, in whatever script."""
    return _lead(text) >= _SURE


def foreign_among(sentences: Sequence[str]) -> list[bool]:
    """Which sentences of a passage are foreign. One that says little goes with its neighbours."""
    leads = [_lead(sentence) for sentence in sentences]
    return [
        lead >= _SURE or (lead >= _LIKELY and sum(leads[max(0, at - 2) : at + 3]) >= _SURE)
        for at, lead in enumerate(leads)
    ]


def _lead(text: str) -> float:
    """By how many words' worth of evidence the likeliest other language is ahead of English."""
    words = _WORD.findall(text.replace("’", "'"))
    latin = [word for word in words if _IS_LATIN(word)]
    # A lone letter of another script is a symbol, or a part of a face.
    others = [w for w in words if not _IS_LATIN(w) and (len(w) > 1 or _UNSPACED.match(w))]
    if sum(max(1, len(_UNSPACED.findall(word)) / 2) for word in others) > len(latin):
        return _SURE
    distinct = {word.lower(): word for word in latin if word.lower() not in _EVERYWHERE}
    english, grammar = dict[str, float](), set[str]()
    foreign = defaultdict[str, float](float)
    odd = float("¿" in text or "¡" in text)
    for index, (key, word) in enumerate(distinct.items()):
        weight, languages, oddness = _evidence(key)
        # Names say little, whatever their origin.
        share = 0.4 if index and word.istitle() else 1.0
        odd += share * oddness
        if weight:
            english[key] = weight
        if weight > 1 or (key in SHORTHAND and len(key) > 1):
            grammar.add(key)
        for language in languages:
            foreign[language] += weight / 4 if weight else share * (0.5 if key in _IN_NAMES else 1)
    if not distinct:
        return -1.0
    best = max(foreign, key=foreign.__getitem__, default="")
    shared = FOREIGN_WORDS.get(best, frozenset())
    against = sum(weight for key, weight in english.items() if key not in shared)
    if grammar - shared:
        return foreign[best] + odd / 2 - against - len(distinct) / 8
    # English seldom goes for long without its small words. But a dish's name does, so it takes
    # a telling word of another language for a short sentence to count.
    telling = {key for key in distinct if key in shared or _ELISION(key)} - english.keys()
    if len(distinct) <= 2:
        telling = {key for key in telling if len(key) + len(distinct) > 5}
    is_told = len(distinct) > _MOST_WORDS_IN_A_NAME or telling - _IN_NAMES
    return foreign[best] + odd - against + (1.0 if is_told and telling else -0.25)


@functools.lru_cache(2**14)
def _evidence(word: str) -> tuple[float, Sequence[str], float]:
    """How much a word speaks for English, what else has it, and how foreign its spelling is."""
    languages = [name for name, words in FOREIGN_WORDS.items() if word in words]
    if word in FUNCTION_WORDS or _CONTRACTION(word):
        return 1.5, languages, 0.0
    if word in COMMON or word in _ALSO_ENGLISH:
        return 0.5 if word in SHORTHAND or word in _ALSO_ENGLISH else 1.0, languages, 0.0
    if _ELISION(word):
        return 0.0, ["French", "Italian"], 0.0
    if languages:
        return 0.0, languages, 0.0
    if word.isascii() and _ENGLISH_SPELLING(word):
        return 0.5, [], 0.0
    return 0.0, [], 0.5 if _FOREIGN_SPELLING(word) else 0.2
