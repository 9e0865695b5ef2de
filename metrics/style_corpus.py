"""Labelled text on which judges and language models are fitted."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

from datasets import Dataset, DatasetDict

from ..corpora.labelled import load_corpus
from ..text.errors import InputError
from .letter_case import tells_styles_apart
from .normalising import normalise

CorpusSource: TypeAlias = str | os.PathLike[str] | DatasetDict


class StyleCorpus:
    """(style, text) pairs, sorted so that nothing fitted on them depends on the files' order."""

    def __init__(self, pairs: Iterable[tuple[str, str]], cased: bool = False) -> None:
        self.pairs = sorted(pairs)
        self.cased = cased
        self.styles = sorted({style for style, _ in self.pairs})

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.cased, self.pairs]).encode()).hexdigest()[:12]

    @cached_property
    def texts(self) -> list[str]:
        """The normalised texts."""
        return [normalise(text, self.cased) for _, text in self.pairs]

    @cached_property
    def labels(self) -> list[int]:
        """Each text's index into `styles`."""
        return [self.styles.index(style) for style, _ in self.pairs]

    def hold_out(self) -> tuple["StyleCorpus", "StyleCorpus"]:
        """Nine tenths and one tenth. Copies of a text stay together; no style leaves the first."""
        seen: Counter[str] = Counter()
        held = set()
        for pair in dict.fromkeys(self.pairs):
            seen[pair[0]] += 1
            if seen[pair[0]] % 10 == 2:
                held.add(pair)
        return (
            StyleCorpus((pair for pair in self.pairs if pair not in held), self.cased),
            StyleCorpus((pair for pair in self.pairs if pair in held), self.cased),
        )


def read_splits(
    source: CorpusSource, cased: bool | None = None, encoding: str | None = None
) -> tuple[StyleCorpus, StyleCorpus | None]:
    """The training split, and the dev split if it has every style. `cased` as in `Settings`."""
    splits = source if isinstance(source, DatasetDict) else load_corpus(source, encoding)

    def pairs(split: Dataset) -> list[tuple[str, str]]:
        columns = split.to_dict()
        return list(zip(columns["style"], columns["text"], strict=True))

    train = StyleCorpus(pairs(splits["train"]))
    if len(train.styles) < 2:
        raise InputError(f"the corpus has only the styles {train.styles}; it needs at least two")
    train.cased = tells_styles_apart(train.pairs) if cased is None else cased
    dev = StyleCorpus(pairs(splits["dev"]), train.cased) if "dev" in splits else None
    return train, dev if dev and dev.styles == train.styles else None
