"""What differs between a sentence and its rewrite."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from .edits import Edit
from .words import find_words


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, ...]]:
    """(a, b, c, d) for each run `old[a:b]` that became `new[c:d]`, in order."""
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return (opcode[1:] for opcode in opcodes if opcode[0] != "equal")


def align(before: str, after: str, case_apart: bool = False) -> list[Edit]:
    """The edits that turn `before` into exactly `after`, each as few whole words as it can be.

    With `case_apart`, a word that only changes its case is an edit of its own.
    """
    old, new = list(find_words(before)), list(find_words(after))
    spelt = str.lower if case_apart else str
    surfaces = [
        [spelt(t[w.start : w.end]) for w in own] for t, own in ((before, old), (after, new))
    ]
    changed_old, changed_new = set[int](), set[int]()
    for a, b, c, d in differences(*surfaces):
        changed_old.update(range(a, b))
        changed_new.update(range(c, d))
    kept = zip(
        [word[1:] for index, word in enumerate(old) if index not in changed_old],
        [word[1:] for index, word in enumerate(new) if index not in changed_new],
        strict=True,
    )
    edits, a, c = [], 0, 0
    for (b, next_a), (d, next_c) in [*kept, ((len(before), 0), (len(after), 0))]:
        if before[a:b] != after[c:d]:
            edits.append(_without_shared_space(a, before[a:b], after[c:d]))
        if before[b:next_a] != after[d:next_c]:
            edits.append(Edit(start=b, end=next_a, before=before[b:next_a], after=after[d:next_c]))
        a, c = next_a, next_c
    return edits


def _without_shared_space(start: int, old: str, new: str) -> Edit:
    while old[-1:].isspace() and old[-1:] == new[-1:]:
        old, new = old[:-1], new[:-1]
    while old[:1].isspace() and old[:1] == new[:1]:
        start, old, new = start + 1, old[1:], new[1:]
    return Edit(start=start, end=start + len(old), before=old, after=new)
