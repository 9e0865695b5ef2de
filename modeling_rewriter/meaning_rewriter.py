"""Whether a rewrite still says what its sentence said."""

import math
from collections import Counter
from collections.abc import Sequence

import regex
from torch.nn import functional

from ..text.alignment import align
from ..text.checks import changes_negation
from ..text.edits import Edit
from .network_rewriter import Reading

# In nats, fitted to model-labelled rewrites of dev sentences.
NEEDLESS_WEIGHT, UNMATCHED_WEIGHT, OPINION_WEIGHT, NEGATION_PENALTY = 0.3, 1.0, 1.0, 3.0

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_OPENS_A_SENTENCE = regex.compile(r"(?:^|[.!?:\"(…-])[\s\"'(]*$").search


def softplus(value: float) -> float:
    return max(value, 0) + math.log1p(math.exp(-abs(value)))


def meaning_penalty(
    before: str, after: str, readings: tuple[Reading, Reading], target: int, polar: Sequence[int]
) -> float:
    """`polar` holds the styles that the rewrite mustn't move out of, such as "positive"."""
    old, new = readings
    turned = (min(softplus(-old.log_odds[s]), softplus(new.log_odds[s])) for s in polar)
    return (
        NEEDLESS_WEIGHT * needless_loss(after, align(before, after), old, target)
        + UNMATCHED_WEIGHT * unmatched(old, new)
        + OPINION_WEIGHT * max(turned, default=0.0)
        + NEGATION_PENALTY * changes_negation(before, after)
    )


def unmatched(old: Reading, new: Reading) -> float:
    """The sum of each old token's cosine distance from the nearest new one, in the encoder."""
    first, second = (functional.normalize(reading.encoded.float()) for reading in (old, new))
    return float((1 - (first[1:-1] @ second.T).amax(1)).sum())


def change_probability(reading: Reading, target: int, start: int, end: int) -> float:
    """That the text in this range has to change, by its likeliest token."""
    log_odds = reading.token_log_odds[:, target].tolist()
    tokens = zip(reading.offsets, log_odds, strict=True)
    inside = [odds for (left, right), odds in tokens if left < end and right > start]
    return 0.5 + 0.5 * math.tanh(max(inside, default=-math.inf) / 2)


def needless_loss(after: str, edits: Sequence[Edit], reading: Reading, target: int) -> float:
    """The surprisal of the words that are gone, each by the chance that it had to change."""
    kept = {word.lower() for word in _WORD.findall(after)}
    total = 0.0
    for edit in edits:
        for word in _WORD.finditer(edit["before"]):
            if len(word[0]) > 3 and word[0].lower() not in kept:
                start, end = (edit["start"] + place for place in word.span())
                total -= math.log(max(change_probability(reading, target, start, end), 1e-4))
    return total


def repetitions(before: str, after: str) -> int:
    """How often new words come again, as in "rude and rude", beyond what the old ones did."""
    old, new = (
        Counter(word for word in _WORD.findall(text.lower()) if len(word) > 3)
        for text in (before, after)
    )
    allowed = max((old[word] for word in old - new), default=1)
    return sum(max(0, new[word] - max(allowed, old[word])) for word in new)


def keeps_names(before: str, after: str, reading: Reading, target: int) -> bool:
    """Whether every name, day and month is still there, and there is no new one.

    A capital in mid-sentence marks a name, unless the word is the style: "It was Terrible".
    A new capital may spell out a word that is gone, as "Thursday" does "thurs".
    """
    old, new = ({word.lower() for word in _WORD.findall(text)} for text in (before, after))
    lost = [name for name in _names(before) if name[0].lower() not in new]
    if any(change_probability(reading, target, *name.span()) < 0.5 for name in lost):
        return False
    gone = {word[0] for word in old - new}
    invented = [name[0].lower() for name in _names(after) if name[0].lower() not in old]
    return len([name for name in invented if name[0] not in gone]) <= len(lost)


def _names(text: str) -> list[regex.Match]:
    return [
        word
        for word in _WORD.finditer(text)
        if word[0][0].isupper() and len(word[0]) > 1 and not _OPENS_A_SENTENCE(text[: word.start()])
    ]
