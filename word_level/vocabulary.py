"""The whole words that a model knows, taken from its corpus."""

from collections.abc import Iterable, Mapping, Sequence

import regex

from ..text.words import is_punctuation

UNKNOWN_WORD = "<unk>"
SPECIAL_WORDS = ("[PAD]", UNKNOWN_WORD, "<s>")
PAD, UNKNOWN, BOUNDARY = range(3)

_IS_PLAIN = regex.compile(r"[\p{L}\p{M}]+(?:[-'][\p{L}\p{M}]+)*").fullmatch


class Vocabulary:
    """Word keys and their ids, most frequent first. An alias is read as the word that it names."""

    def __init__(self, words: Sequence[str], aliases: Mapping[str, str] | None = None) -> None:
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(words)}
        self._read = {alias: self._ids[word] for alias, word in (aliases or {}).items()} | self._ids
        self.alphabet = frozenset("".join(words[len(SPECIAL_WORDS) :])) | {"-", "'"}
        # Not a number, placeholder or special token: the only words that a rewrite may introduce.
        self.is_plain = [bool(_IS_PLAIN(word)) for word in words]
        self.is_punctuation = [is_punctuation(word) for word in words]

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def encode(self, words: Iterable[str]) -> tuple[int, ...]:
        return tuple([self._read.get(word, UNKNOWN) for word in words])
