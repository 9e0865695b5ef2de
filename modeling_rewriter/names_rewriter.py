"""Whether a rewrite keeps its sentence's names."""

import regex

from .network_rewriter import Reading
from .targets_rewriter import Target

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_OPENS_A_SENTENCE = regex.compile(r"(?:^|[.!?:\"(…-])[\s\"'(]*$").search


def keeps_names(before: str, after: str, reading: Reading, target: Target) -> bool:
    """Whether every name, day and month is still there, and there is no new one.

    A capital in mid-sentence marks a name, unless the word is the style: "It was Terrible".
    A new capital may spell out a word that is gone, as "Thursday" does "thurs".
    """
    if not _keeps_opening_names(before, after, reading, target):
        return False
    old, new = ({word.lower() for word in _WORD.findall(text)} for text in (before, after))
    lost = [name for name in _capitalised(before, False) if name[0].lower() not in new]
    if any(reading.change_log_odds(target.index, *name.span()) < 0 for name in lost):
        return False
    gone = {word[0] for word in old - new}
    names = [name[0] for name in _capitalised(after, False) if not _was_taught(name[0], target)]
    invented = [name.lower() for name in names if name.lower() not in old]
    return len([name for name in invented if name[0] not in gone]) <= len(lost)


def _was_taught(name: str, target: Target) -> bool:
    """Whether a correction brought this name in."""
    patch, pieces = target.network.output.patch, target.network.reader.pieces
    return bool(patch and patch.vocabulary.intersection(pieces(name)[:1]))


def _keeps_opening_names(before: str, after: str, reading: Reading, target: Target) -> bool:
    """A first word has a capital anyway, so the tokenizer has to tell a name from other words."""
    kept = set(_WORD.findall(after))
    for word in _capitalised(before, True):
        if word[0] in kept or target.known.lost(word[0].lower()):
            continue
        typed, lower = map(target.network.reader.pieces, (word[0], word[0].lower()))
        # Of two spellings, the commoner has fewer tokens, or else the lower id.
        is_name = len(typed) == 1 and (1, typed) < (len(lower), lower)
        is_rare = min(len(typed), len(lower)) > 1
        has_to_go = reading.change_log_odds(target.index, *word.span()) >= 0
        if (is_name and (target.known.hashes or not has_to_go)) or (is_rare and not has_to_go):
            return False
    return True


def _capitalised(text: str, opening: bool) -> list[regex.Match]:
    """Those words that open a sentence, or else the others."""
    return [
        word
        for word in _WORD.finditer(text)
        if word[0][0].isupper()
        and len(word[0]) > 1
        and bool(_OPENS_A_SENTENCE(text[: word.start()])) == opening
    ]
