"""From a generated sentence back to edits of its input."""

import itertools
from collections.abc import Iterator, Sequence

from ..text.alignment import differences
from ..word_level.vocabulary import UNKNOWN, Vocabulary
from ..word_level.word_edits import Rewrite, WordEdit, WordSentence


def allowed_edits(
    sentence: WordSentence, written: Sequence[int], vocabulary: Vocabulary, raw: bool
) -> Rewrite:
    """The edits that turn the sentence into `written`, as far as it allows them.

    Locked words stay, and so do unknown ones, which the generator couldn't have copied.
    """
    ids = vocabulary.encode(sentence.words)
    locked = tuple(held or word == UNKNOWN for held, word in zip(sentence.locked, ids, strict=True))
    sentence = sentence._replace(locked=locked)
    edits: list[WordEdit] = []
    for start, end, first, last in differences(ids, written):
        new = [
            vocabulary.words[word]
            if vocabulary.is_plain[word] or (raw and vocabulary.is_punctuation[word])
            else ""
            for word in written[first:last]
        ]
        edits += filter(sentence.allows, _shared_out(sentence, start, end, new))
    return tuple(edits)


def _shared_out(sentence: WordSentence, start: int, end: int, new: list[str]) -> Iterator[WordEdit]:
    """Share the new words among the runs of editable old ones, by their place in the span.

    Where a word may not be written, `new` holds an empty string.
    """
    if start == end:
        yield WordEdit(start, end, tuple(filter(None, new)))
        return
    locked, size = sentence.locked, end - start
    inner = range(start + 1, end)
    cuts = [i for i in inner if locked[i] or locked[i - 1] or i in sentence.markup]
    for left, right in itertools.pairwise([start, *cuts, end]):
        share = new[(left - start) * len(new) // size : (right - start) * len(new) // size]
        words = tuple(filter(None, share))
        # A word that became a number or an unknown one is better kept than lost.
        if (words or not share) and words != sentence.words[left:right]:
            yield WordEdit(left, right, words)
