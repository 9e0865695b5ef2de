"""Splitting a text's words into sentences, lazily and with none left out."""

from collections.abc import Iterable, Iterator

from .abbreviations import stop_abbreviates
from .words import CLAUSE_MARKS, Word, is_punctuation

MAX_WORDS = 48

_LINE_BREAKS = frozenset("\n\r\v\f\x85\u2028\u2029")
_ENDS = frozenset(".!?…؟।")
_UNSPACED_ENDS = frozenset("。！？")
_CLOSERS = frozenset("\"'”’»)]」』")


def _ends_sentence(view: str, words: list[Word], following: Word) -> bool:
    gap = view[words[-1].end : following.start]
    if _LINE_BREAKS.intersection(gap):
        return True
    if following.key[0] in _ENDS | _UNSPACED_ENDS or (following.key in _CLOSERS and not gap):
        return False
    last = len(words) - 1
    while last and words[last].key in _CLOSERS and words[last].start == words[last - 1].end:
        last -= 1
    mark = words[last]
    if mark.key in _UNSPACED_ENDS:
        return True
    if mark.key[0] not in _ENDS or not gap or all(is_punctuation(word.key) for word in words):
        return False
    if mark.key != "." and mark.key[0] in ".…":
        return view[following.start].isupper()
    if mark.key == "." and words[last - 1].end == mark.start:
        before = view[max(0, mark.start - 20) : mark.start]
        return not stop_abbreviates(before, view[following.start : following.end])
    return True


def _cut(words: list[Word], joiners: frozenset[str]) -> int:
    """Where to part a run-on sentence: at its last clause break, if that isn't too early."""
    for index in range(len(words) - 1, len(words) // 3, -1):
        if words[index - 1].key in CLAUSE_MARKS or words[index].key in joiners:
            return index
    # Far enough from the end that the rest has some context of its own.
    return len(words) * 3 // 4


def split_sentences(
    view: str,
    words: Iterable[Word],
    joiners: frozenset[str],
    at_sentence_ends: bool = True,
    max_words: int = MAX_WORDS,
) -> Iterator[tuple[list[Word], bool]]:
    """Runs of at most `max_words` words, each with whether it opens a sentence."""
    current: list[Word] = []
    opens = True
    for word in words:
        if current and at_sentence_ends and _ends_sentence(view, current, word):
            yield current, opens
            current, opens = [], True
        elif len(current) == max_words:
            cut = _cut(current, joiners)
            yield current[:cut], opens
            current, opens = current[cut:], False
        current.append(word)
    if current:
        yield current, opens
