"""From a user's raw texts to distinct sentences, split into train and dev."""

import hashlib
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ..core.stages import Example
from ..core.vocabulary import UNKNOWN_WORD, Vocabulary
from ..text.errors import InputError
from ..text.protection import protect_text
from ..text.segmentation import split_sentences
from ..text.words import find_words, is_punctuation

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

MIN_SENTENCES = 20
MOST_HELD_OUT = 500

# Looking for markup takes most of the time, and most texts have none of these.
_MAY_HAVE_MARKUP = re.compile(r"[<\[*`#@{|]|://|www\.").search


class Labelled(NamedTuple):
    words: tuple[str, ...]
    style: int
    text: str
    source: tuple[str, ...] | None = None
    """In a pair, the words of the sentence of which this is a rewrite."""


class Pair(NamedTuple):
    text: str
    style: str | None
    rewrite: str
    target_style: str


@dataclass(frozen=True)
class Corpus:
    """`dev` is in random order, and none of its sentences is in `train`."""

    styles: list[str]
    train: list[Labelled]
    dev: list[Labelled]

    @classmethod
    def read(
        cls,
        splits: "DatasetDict",
        pairs: Sequence[Pair],
        styles: list[str],
        lowercase: bool,
        seed: int,
        report: Callable[[str], None],
    ) -> "Corpus":
        rng = random.Random(seed)
        found = list(_split_sentences(splits["train"], styles, lowercase))
        found += _paired(pairs, styles, lowercase)
        train = _distinct(found)
        report(
            f"Found {len(found):,} sentences in {len(splits['train']) + 2 * len(pairs):,} texts, "
            f"and dropped {len(found) - len(train):,} duplicates."
        )
        dev = (
            _distinct(_split_sentences(splits["dev"], styles, lowercase)) if "dev" in splits else []
        )
        for index, style in enumerate(styles):
            own = list({item.words: item for item in train if item.style == index}.values())
            if all(item.style != index for item in dev):
                dev += rng.sample(own, min(MOST_HELD_OUT, len(own) // 10))
            if len(own) < MIN_SENTENCES:
                raise InputError(
                    f"The style {style!r} has {len(own)} distinct sentence{'s' * (len(own) != 1)}. "
                    f"Give at least {MIN_SENTENCES}; a useful model needs hundreds."
                )
        rng.shuffle(dev)
        held = {(item.words, item.style) for item in dev}
        sources = {words for words, _ in held}
        train = [i for i in train if (i.words, i.style) not in held and i.source not in sources]
        corpus = cls(styles, train, dev)
        corpus._check(lowercase)
        return corpus

    def _check(self, lowercase: bool) -> None:
        for style, size in self.sizes().items():
            if size < MIN_SENTENCES // 2:
                raise InputError(
                    f"Most sentences of {style!r} are in the dev split too. Part them."
                )
        spoken = {
            (i.style, tuple(w for w in i.words if not is_punctuation(w))) for i in self.train[:5000]
        }
        if lowercase and len({words for _, words in spoken}) < 0.7 * len(spoken):
            raise InputError(
                "The styles have mostly the same sentences, apart from case and punctuation. If "
                "those are the style, add --raw."
            )

    def sizes(self) -> dict[str, int]:
        counts = Counter(item.style for item in self.train)
        return {style: counts[index] for index, style in enumerate(self.styles)}

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode(errors="replace")).hexdigest()


def encode(sentences: Sequence[Labelled], vocabulary: Vocabulary) -> list[Example]:
    return [Example(i.words, vocabulary.encode(i.words), i.style, i.source) for i in sentences]


def _sentences(text: str, style: int, lowercase: bool, whole: bool = False) -> Iterator[Labelled]:
    """A text as the pipeline will read it. A long sentence comes in parts, so none is lost."""
    view = protect_text(text).view if lowercase and _MAY_HAVE_MARKUP(text) else text
    found = find_words(view, lowercase)
    for words, _ in split_sentences(view, found, frozenset(), lowercase and not whole):
        keys = tuple(word.key if word.key.strip("_") else UNKNOWN_WORD for word in words)
        if not all(map(is_punctuation, keys)):
            yield Labelled(keys, style, text[words[0].start : words[-1].end])


def _split_sentences(split: "Dataset", styles: list[str], lowercase: bool) -> Iterator[Labelled]:
    columns = split.to_dict()
    for text, style in zip(columns["text"], columns["style"], strict=True):
        yield from _sentences(text, styles.index(style), lowercase)


def _paired(pairs: Sequence[Pair], styles: list[str], lowercase: bool) -> Iterator[Labelled]:
    """Both sides of each pair. One that is too long to be read whole counts as unpaired text."""
    for pair in pairs:
        target = styles.index(pair.target_style)
        source = 1 - target if pair.style is None else styles.index(pair.style)
        before = list(_sentences(pair.text, source, lowercase, whole=True))
        after = list(_sentences(pair.rewrite, target, lowercase, whole=True))
        if len(before) == len(after) == 1:
            after = [after[0]._replace(source=before[0].words)]
        yield from before + after


def _distinct(sentences: Iterable[Labelled]) -> list[Labelled]:
    """Without repeats, and without the unpaired copy of a sentence that is in a pair."""
    found = {(item.words, item.style, item.source): item for item in sentences}
    paired = {(words, style) for words, style, source in found if source}
    return [i for i in found.values() if i.source or (i.words, i.style) not in paired]
