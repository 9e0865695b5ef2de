"""A sentence as the network reads it, and the way back from its rewrite to the user's text."""

import functools
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import regex
from tokenizers import Encoding, Tokenizer

from ..text.edits import Edit
from ..text.protection import READABLE
from ..text.sentences import Sentence
from ..text.words import CLITIC, composed

STAND_IN = "X"
"""Read in place of what has to be copied exactly, such as an address or an unknown script."""
MOST_TOKENS_IN_A_WORD = 12
# So few capitals are an acronym, unless the tokenizer knows them as a word.
ACRONYM_LETTERS = 4

_PIECE = regex.compile(r"\s+|[\w\p{Cf}]+|\X")
_TOKENISED_GAP = regex.compile(rf" (?=[.,;:!?%)]+(?:\s|$)|{CLITIC}\b)")
_LATIN = regex.compile(r"\p{Latin}").search
# No tokenizer takes half of an emoji, which is what text that was cut short may end in.
_SURROGATE = regex.compile(r"\p{Cs}").search
_INVISIBLE = regex.compile(r"\p{Cf}|(?!\s)\p{Cc}")
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")
# Cyrillic and Greek letters that pass for Latin ones.
_LOOK_ALIKES = str.maketrans("аеорсухіѕјкАВЕКМНОРСТХοιυνκ", "aeopcyxisjkABEKMHOPCTXoiuvk")


class View(NamedTuple):
    sentence: Sentence
    text: str
    origins: list[tuple[int, int]]
    """For each character of `text`, the range of the sentence for which it stands."""
    hidden: frozenset[int]
    """The places of the stand-ins."""
    fixed: frozenset[int] = frozenset()
    """The places of terms, such as acronyms, which are read as typed but can't be edited."""

    @property
    def has_words(self) -> bool:
        return any(c.isalpha() and i not in self.hidden for i, c in enumerate(self.text))

    def restore(self, edits: Sequence[Edit], match_case: bool) -> list[Edit] | None:
        """Edits of `text` as edits of the sentence. None if one touches a stand-in or a term."""
        typed, restored = self.sentence.text, []
        for edit in edits:
            places = range(edit["start"], edit["end"])
            if self.hidden.intersection(places) or self._loses_term(edit):
                return None
            if edit["before"]:
                start, end = self.origins[edit["start"]][0], self.origins[edit["end"] - 1][1]
            else:
                start = end = self.origins[edit["start"] - 1][1] if edit["start"] else 0
            after = edit["after"].replace("'", "’") if "’" in typed else edit["after"]
            if match_case:
                after = _cased_like(after, edit["before"], typed[start:end], typed)
            if after != typed[start:end]:
                restored.append(Edit(start=start, end=end, before=typed[start:end], after=after))
        return restored

    def _loses_term(self, edit: Edit) -> bool:
        """An edit may span a term that it writes again, as "PR's" to "PR is" does."""
        places = range(edit["start"], edit["end"])
        terms = "".join(self.text[at] if at in self.fixed else " " for at in places).split()
        return not all(term in edit["after"] for term in terms)


def _is_title(text: str) -> bool:
    words = [word for word in text.split() if word[0].isalpha()]
    return len(words) >= 3 and all(word[0].isupper() for word in words)


def _cased_like(after: str, read: str, typed: str, sentence: str) -> str:
    """Shouting and Title Case, which the network didn't see, put back."""
    if sentence.isupper() or (typed.isupper() and not read.isupper()):
        return after.upper()
    if _is_title(sentence):
        return regex.sub(r"(?<![\w'’])\w", lambda match: match[0].upper(), after)
    return after


class Reader:
    """Makes views and their tokens with a backbone's tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        # A copy, so that a user's "</s>" is text, and no one else's settings cut or pad anything.
        self.backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.backend.encode_special_tokens = True
        self.backend.no_truncation()
        self.backend.no_padding()
        self.pieces = functools.lru_cache(2**15)(self._pieces)

    def encode(self, text: str) -> Encoding:
        """With a space in front, a word has the same tokens wherever it stands."""
        return self.backend.encode(f" {text}")

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.backend.decode(list(ids)).split())

    def is_word(self, token: int) -> bool:
        """Whether a token is a whole word in lower case."""
        word = self.decode([token])
        return word.isalpha() and word.islower() and self.pieces(word) == (token,)

    def recased_tokens(self, text: str) -> set[int]:
        """The tokens of a text's words in any case, and at the start of a sentence."""
        words = set(regex.findall(r"\p{L}+", text))
        forms = {form for word in words for form in (word, word.lower(), word.capitalize())}
        return {token for form in forms for token in self.pieces(form)}

    def view(self, sentence: Sentence, as_typed: bool, shown: Collection[str] = ()) -> View:
        """Protected spans become stand-ins, but for readable ones and the kinds in `shown`.

        Markup is left out. Unless `as_typed`, shouting and the gaps of tokenised text are evened
        out too.
        """
        text = sentence.text
        gaps = set() if as_typed else {match.start() for match in _TOKENISED_GAP.finditer(text)}
        shouted, title = text.isupper(), _is_title(text)
        characters: list[str] = []
        origins: list[tuple[int, int]] = []
        hidden, fixed = set(), set[int]()
        terms = {at for s in sentence.protected if s.kind == "term" for at in range(s.start, s.end)}
        for start, end, is_hidden in _parts(sentence, (*shown, *READABLE)):
            piece = "" if is_hidden else _normalised(text[start:end])
            if piece.isspace():
                if start in gaps or not characters or characters[-1] == " ":
                    continue
                piece = " "
            elif is_hidden or (piece and not self._is_legible(piece)):
                if len(characters) - 1 in hidden:
                    origins[-1] = origins[-1][0], end
                    continue
                hidden.add(len(characters))
                piece = STAND_IN
            elif start in terms:
                fixed.update(range(len(characters), len(characters) + len(piece)))
            elif not as_typed and piece.isalpha() and piece[0].isupper() and piece != "I":
                is_loud = title or (piece.isupper() and len(piece) > 2)
                most_tokens = 1 if title or len(piece) <= ACRONYM_LETTERS else 2
                if shouted or (is_loud and 0 < len(self.pieces(piece.lower())) <= most_tokens):
                    piece = piece.lower() if characters else piece.capitalize()
            characters += piece
            origins += [(start, end)] * len(piece)
        read = "".join(characters).rstrip()
        return View(sentence, read, origins[: len(read)], frozenset(hidden), frozenset(fixed))

    def _pieces(self, word: str) -> tuple[int, ...]:
        """Empty if the tokenizer would lose a part of the word."""
        ids = self.backend.encode(f" {word}", add_special_tokens=False).ids
        return tuple(ids) if self.decode(ids) == word else ()

    def _is_legible(self, word: str) -> bool:
        if "_" in word or len(word) > 60 or _SURROGATE(word):
            return False
        count = len(self.pieces(word))
        # A script that is spelled out in bytes wouldn't be copied reliably.
        is_foreign = not word.isascii() and not _LATIN(word) and count > max(1, len(word))
        return 0 < count <= MOST_TOKENS_IN_A_WORD and not is_foreign


def _parts(sentence: Sentence, shown: Collection[str]) -> Iterator[tuple[int, int, bool]]:
    """The ranges of words, marks, spaces and protected spans, and whether each is the last kind."""
    position = 0
    for span in sentence.protected:
        if span.kind not in shown:
            for match in _PIECE.finditer(sentence.text, position, span.start):
                yield match.start(), match.end(), False
            if span.kind != "markup":
                yield span.start, span.end, True
            position = span.end
    for match in _PIECE.finditer(sentence.text, position):
        yield match.start(), match.end(), False


def _normalised(piece: str) -> str:
    if piece.isascii() and piece.isprintable():
        return piece
    piece = _INVISIBLE.sub("", piece).translate(_STRAIGHT)
    piece = composed(piece, "NFKC" if piece.isalpha() else "NFC")
    return piece.translate(_LOOK_ALIKES) if _LATIN(piece) else piece
