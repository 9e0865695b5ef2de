"""A run's data as surface text, split into train and dev. Each recipe makes its own examples."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..text.sentences import read_sentences
from ..text.words import is_punctuation, split_words

MOST_HELD_OUT = 500


class Labelled(NamedTuple):
    text: str
    style: str


class Pair(NamedTuple):
    """Its two sides are the same where there is nothing to change."""

    text: str
    style: str | None
    rewrite: str
    target_style: str
    reversible: bool = False
    """Whether `text` is also a good rewrite of `rewrite` towards `style`."""
    check_only: bool = False
    """Whether it only shows what has to change. `rewrite` may then be empty."""


class Split(NamedTuple):
    sentences: list[Labelled]
    pairs: list[Pair]
    plain: list[str]
    """Sentences that suit every style as they are."""

    def labelled(self) -> list[Labelled]:
        """The sentences, and each side of a pair whose style is known."""
        before = [Labelled(pair.text, pair.style) for pair in self.pairs if pair.style]
        after = [Labelled(pair.rewrite, pair.target_style) for pair in self.pairs if pair.rewrite]
        return list(dict.fromkeys([*self.sentences, *before, *after]))


@dataclass(frozen=True)
class Corpus:
    """`dev` is in random order, and none of its texts is in `train`."""

    styles: list[str]
    train: Split
    dev: Split

    @classmethod
    def read(
        cls,
        splits: Mapping[str, Any],
        pairs: Sequence[Pair],
        styles: list[str],
        raw: bool,
        seed: int,
        report: Callable[[str], None],
        plain: Sequence[str] = (),
    ) -> "Corpus":
        """`splits` may have a "train" and a "dev" dataset, with the columns `text` and `style`."""
        rng = random.Random(seed)

        def key(text: str) -> tuple[str, ...]:
            return split_words(text, lowercase=not raw)

        def sentences(name: str) -> list[tuple[tuple[tuple[str, ...], str], Labelled]]:
            rows = splits[name].to_dict() if name in splits else {"text": [], "style": []}
            return [
                ((words, style), Labelled(sentence.text, style))
                for text, style in zip(rows["text"], rows["style"], strict=True)
                for sentence in read_sentences(text, raw=raw)
                if not all(map(is_punctuation, words := key(sentence.text)))
            ]

        found = sentences("train")
        train, dev = dict(found), dict(sentences("dev"))
        if found:
            report(
                f"Found {len(found):,} sentences in {len(splits['train']):,} texts, and dropped "
                f"{len(found) - len(train):,} duplicates."
            )
        for style in sorted(set(styles) - {style for _, style in dev}):
            dev |= {k: train[k] for k in _held_out([k for k in train if k[1] == style], rng)}
        held = {words for words, _ in dev}
        # A text's rewrites stay together, in whichever direction they go.
        sides = {pair: (key(pair.text), key(pair.rewrite)) for pair in pairs}
        sources = set(_held_out((source for source, _ in sides.values()), rng))
        dev_pairs = [pair for pair in sides if sides[pair][0] in sources]
        dev_plain = _held_out(plain, rng)
        others = sources | {sides[pair][1] for pair in dev_pairs} | set(map(key, dev_plain))
        others.discard(())
        held |= others
        return cls(
            styles,
            Split(
                [item for k, item in train.items() if k not in dev and k[0] not in others],
                [pair for pair in sides if held.isdisjoint(sides[pair])],
                [text for text in dict.fromkeys(plain) if key(text) not in held],
            ),
            Split(
                rng.sample(list(dev.values()), len(dev)),
                rng.sample(dev_pairs, len(dev_pairs)),
                dev_plain,
            ),
        )

    def sizes(self) -> dict[str, int]:
        counts = Counter(item.style for item in self.train.labelled())
        return {style: counts[style] for style in self.styles}

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode(errors="replace")).hexdigest()


def _held_out(items: Iterable[Any], rng: random.Random) -> list[Any]:
    distinct = list(dict.fromkeys(items))
    return rng.sample(distinct, min(MOST_HELD_OUT, len(distinct) // 10))
