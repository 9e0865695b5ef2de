"""The edits that a style's pairs made, which vouch for the same edits in new sentences.

They are stored as short hashes, so that a saved model holds none of its user's text.
"""

import base64
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

import regex

from ..text.alignment import align
from ..text.edits import Edit

OFTEN = 4

words_of = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:'\p{L}+)*").findall


def edited_words(edit: Edit) -> tuple[list[str], list[str]]:
    return words_of(edit["before"].lower()), words_of(edit["after"].lower())


def _facts(edit: Edit) -> Iterator[str]:
    old, new = edited_words(edit)
    if old != new:
        yield f"{' '.join(old)}>{' '.join(new)}"
        yield from (f"-{word}" for word in old)
        yield from (f"+{word}" for word in new)
        # In a long edit, there is no telling which word became which.
        if len(old) * len(new) <= 6:
            yield from (f"-{lost}+{gained}" for lost in old for gained in new)


def _hash(fact: str) -> int:
    return zlib.crc32(fact.encode(errors="replace"))


class KnownEdits:
    """Each question is answered with 0 for never, 1 for a few times and 2 for often."""

    def __init__(self, stored: str = "") -> None:
        self.hashes = {number for (number,) in struct.iter_unpack("<I", base64.b64decode(stored))}

    def learn(self, pairs: Iterable[tuple[str, str]]) -> None:
        edits = (edit for pair in pairs for edit in align(*pair, case_apart=True))
        for fact, count in Counter(fact for edit in edits for fact in _facts(edit)).items():
            self.hashes.update(map(_hash, [fact, f"*{fact}"][: 1 + (count >= OFTEN)]))

    def stored(self) -> str:
        return base64.b64encode(struct.pack(f"<{len(self.hashes)}I", *sorted(self.hashes))).decode()

    def made(self, edit: Edit) -> int:
        old, new = edited_words(edit)
        return self._times(f"{' '.join(old)}>{' '.join(new)}")

    def lost(self, word: str) -> int:
        return self._times(f"-{word}")

    def gained(self, word: str) -> int:
        return self._times(f"+{word}")

    def swapped(self, lost: str, gained: str) -> int:
        return self._times(f"-{lost}+{gained}")

    def _times(self, fact: str) -> int:
        return (_hash(fact) in self.hashes) + (_hash(f"*{fact}") in self.hashes)
