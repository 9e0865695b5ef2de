"""The sentences that surround a correction: where it should carry over, and where it shouldn't."""

import functools
import random
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

import regex

from ...modeling_rewriter.known_edits_rewriter import words_of
from ...modeling_rewriter.network_rewriter import Network
from ...modeling_rewriter.views_rewriter import Reader
from ...text.alignment import align

# An edit of longer or of commoner words than this depends on its sentence.
MOST_OLD_WORDS, MOST_NEW_WORDS, COMMON_SHARE = 3, 4, 0.01
# The share of the vocabulary that counts as everyday words.
EVERYDAY_SHARE = 0.02
SPLICED, NATURAL, NEIGHBOURS = 5, 3, 4

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:'\p{L}+)*")


class Swap(NamedTuple):
    """A few words and what replaces them, with the text on either side."""

    head: str
    before: str
    after: str
    tail: str

    @property
    def text(self) -> str:
        return self.head + self.before + self.tail

    @property
    def rewrite(self) -> str:
        return self.head + self.after + self.tail

    @property
    def name(self) -> str:
        """The same wherever it is made."""
        return f"{_spaced(self.before)}>{_spaced(self.after)}"

    def applies_to(self, text: str) -> bool:
        return _spaced(self.before) in _spaced(text)


@functools.cache
def shipped(kind: str) -> list[str]:
    """Model-written sentences, either "plain" or "styled"."""
    return (files(__package__) / f"rewriter_{kind}.txt").read_text("utf-8").splitlines()


@functools.lru_cache(4096)
def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text.lower()))} "


def swaps(text: str, rewrite: str, attempt: str, reader: Reader) -> Iterator[tuple[Swap, int]]:
    """The edits that should carry over to other sentences, and that the model's `attempt` lacks.

    Each comes as the last edit left to make, and with its place in `text`.
    """
    lines = shipped("plain") + shipped("styled")
    missing = list(_missing(text, rewrite, attempt))
    for swap, start in missing:
        old, new = words_of(swap.before.lower()), words_of(swap.after)
        is_short = 0 < len(old) <= MOST_OLD_WORDS and len(new) <= MOST_NEW_WORDS
        is_common = sum(map(swap.applies_to, lines)) > COMMON_SHARE * len(lines)
        # Where a sentence was rephrased, "even" may just happen to align with "had a chance to".
        is_meant = len(missing) == 1 and len(old) == len(new)
        is_meant = is_meant or not all(_is_everyday(word, reader) for word in old)
        if is_short and is_meant and not (is_common or swap.applies_to(rewrite)):
            yield swap, start


def _is_everyday(word: str, reader: Reader) -> bool:
    """BART's and T5's commonest words have the lowest ids."""
    limit = EVERYDAY_SHARE * reader.backend.get_vocab_size()
    return all(token < limit for token in reader.pieces(word))


def _missing(text: str, rewrite: str, attempt: str) -> Iterator[tuple[Swap, int]]:
    """Each change of words that the attempt lacks, and its place in `text`."""
    shift = 0
    for edit in align(text, rewrite, case_apart=True):
        old, new = (list(_WORD.finditer(edit[side])) for side in ("before", "after"))
        start, new_start = edit["start"], edit["start"] + shift
        shift += len(edit["after"]) - len(edit["before"])
        # In "u ping" to "you notify", the model may already know the first half.
        for end in (0, -1):
            while len(old) > 1 and len(new) > 1 and _spaced(new[end][0]) in _spaced(attempt):
                del old[end], new[end]
        # The marks around new words belong to this sentence. Those around a deletion go with it.
        before, after = edit["before"], edit["after"] if new else ""
        if old and new:
            before = before[old[0].start() : old[-1].end()]
            after = edit["after"][new[0].start() : new[-1].end()]
            start, new_start = start + old[0].start(), new_start + new[0].start()
        swap = Swap(rewrite[:new_start], before, after, rewrite[new_start + len(after) :])
        is_made = not swap.applies_to(attempt) and (not new or _spaced(after) in _spaced(attempt))
        if not is_made and _spaced(before) != _spaced(after):
            yield swap, start


def variations(swap: Swap, adds_capitals: bool, rng: random.Random) -> list[Swap]:
    """The same swap in other surroundings, and at the start of a sentence."""
    before, after = swap.before, swap.after
    if not swap.head:
        before, after = before[:1].lower() + before[1:], after[:1].lower() + after[1:]
    found = []
    for number in range(SPLICED):
        first, second = (line.split() for line in rng.sample(shipped("plain"), 2))
        left = regex.findall(rf"(?:\S+\s+){{0,{number % 3}}}\S*$", swap.head)[0]
        right = regex.findall(rf"^\S*(?:\s+\S+){{0,{number // 2}}}", swap.tail)[0]
        ending = [] if right.endswith((".", "!", "?")) else second[-rng.randint(2, 5) :]
        head = " ".join([*first[: rng.randint(1, 5)], left])
        found.append(Swap(head, before, after, " ".join([right, *ending])))
    phrase = regex.compile(rf"(?<![\w'-]){regex.escape(before)}(?![\w'-])")
    matches = [match for line in shipped("plain") if (match := phrase.search(line))]
    for match in matches[:NATURAL]:
        found.append(
            Swap(match.string[: match.start()], before, after, match.string[match.end() :])
        )
    if before[:1].isalpha() and after[:1].isalpha():
        openings = [_capital(before), *[before] * adds_capitals]
        found += [Swap("", opening, _capital(after), swap.tail) for opening in openings]
    return found


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def near_misses(own: Sequence[Swap], network: Network) -> list[str]:
    """A swap's variations with a word that is only like its own, such as the plural."""
    word = max(words_of(own[0].before), key=len)
    others = [word.removesuffix("s") if word.endswith("s") else f"{word}s"]
    if len(pieces := network.reader.pieces(word.lower())) == 1:
        embeddings = network.output.embeddings
        alike = (embeddings @ embeddings[pieces[0]] / embeddings.norm(dim=1)).topk(8 * NEIGHBOURS)
        tokens = filter(network.reader.is_word, alike.indices.tolist())
        others += [network.reader.decode([token]) for token in tokens]
    others = [other for other in dict.fromkeys(others) if other and other.lower() != word.lower()]
    return [
        swap._replace(before=swap.before.replace(word, other)).text
        for other, swap in zip([*others[:1], *others[:NEIGHBOURS]], own, strict=False)
        if word in swap.before
    ]


def most_alike(text: str, lines: Sequence[str], count: int) -> list[str]:
    """The lines that share the largest part of their words with a text."""
    words = set(_spaced(text).split())

    def overlap(line: str) -> float:
        own = set(_spaced(line).split())
        return len(words & own) / max(1, len(words | own))

    return sorted(lines, key=overlap, reverse=True)[:count]
