"""The word and clause rules behind ACC and JOINT. All take normalised text."""

import itertools
import re
from collections import Counter

_CLAUSE_BREAKS = frozenset({",", ";", ".", "!", "?", "-", "and", "but"})
_WORD = re.compile(r"\w+")


def shared_words(output: str, source: str) -> float:
    """Dice's coefficient of the two bags of words: 0 if none is shared, 1 if all are.

    Case is no part of the content, even where the other scores keep it.
    """
    written, given = _WORD.findall(output.lower()), _WORD.findall(source.lower())
    common = Counter(written) & Counter(given)
    return 2 * common.total() / (len(written) + len(given)) if common else 0.0


def clauses(text: str) -> list[str]:
    """The stretches of words between punctuation, "and" and "but"; always at least one."""
    runs = itertools.groupby(text.split(), lambda token: token.lower() in _CLAUSE_BREAKS)
    stretches = (" ".join(tokens) for is_break, tokens in runs if not is_break)
    return list(filter(_WORD.search, stretches)) or [text]
