"""From a corpus of texts to batches of examples."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..core.stages import Example
from ..core.vocabulary import Vocabulary
from ..core.words import split_words

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

MAX_WORDS = 48
MIN_SENTENCES = 10
BATCHES_SORTED_TOGETHER = 50

Labelled = tuple[tuple[str, ...], int]


@dataclass(frozen=True)
class Corpus:
    """Sentences as word keys, each with its style's index. `dev` is in random order."""

    styles: list[str]
    train: list[Labelled]
    dev: list[Labelled]

    @classmethod
    def read(cls, splits: "DatasetDict", styles: list[str], lowercase: bool, seed: int) -> "Corpus":
        rng = random.Random(seed)
        train = _sentences(splits["train"], styles, lowercase)
        dev = _sentences(splits["dev"], styles, lowercase) if "dev" in splits else []
        held_out: set[int] = set()
        for index, style in enumerate(styles):
            own = [n for n, (_, label) in enumerate(train) if label == index]
            if len(own) < MIN_SENTENCES:
                raise InputError(
                    f"The style {style!r} has {len(own)} training sentences. Give at least "
                    f"{MIN_SENTENCES}; a useful model needs hundreds."
                )
            if all(label != index for _, label in dev):
                held_out.update(rng.sample(own, min(500, len(own) // 10)))
        dev += [train[n] for n in sorted(held_out)]
        rng.shuffle(dev)
        return cls(styles, [item for n, item in enumerate(train) if n not in held_out], dev)

    def sizes(self) -> dict[str, int]:
        labels = [label for _, label in self.train]
        return {style: labels.count(index) for index, style in enumerate(self.styles)}

    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode(errors="replace")).hexdigest()


def _sentences(split: "Dataset", styles: list[str], lowercase: bool) -> list[Labelled]:
    """A long line becomes several examples, so that none of it is lost."""
    sentences = []
    for text, style in zip(split["text"][:], split["style"][:], strict=True):
        words, label = split_words(text, lowercase), styles.index(style)
        sentences += [(words[i : i + MAX_WORDS], label) for i in range(0, len(words), MAX_WORDS)]
    return sentences


def encode(sentences: Sequence[Labelled], vocabulary: Vocabulary) -> list[Example]:
    return [Example(words, vocabulary.encode(words), style) for words, style in sentences]


class BatchOrder:
    """An endless run of batches of similar length. Batch `n` depends only on `n` and the seed."""

    def __init__(self, examples: Sequence[Example], batch_size: int, seed: str) -> None:
        self.examples, self.batch_size, self.seed = examples, batch_size, seed
        self.per_epoch = -(-len(examples) // batch_size)
        self._epoch = -1
        self._batches: list[list[Example]] = []

    def __getitem__(self, number: int) -> list[Example]:
        epoch, index = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return self._batches[index]

    def _shuffled(self, epoch: int) -> list[list[Example]]:
        rng = random.Random(f"{self.seed}/{epoch}")
        pool = rng.sample(self.examples, len(self.examples))
        size, batches = self.batch_size, []
        for start in range(0, len(pool), size * BATCHES_SORTED_TOGETHER):
            chunk = pool[start : start + size * BATCHES_SORTED_TOGETHER]
            chunk.sort(key=lambda example: len(example.ids))
            batches += [chunk[i : i + size] for i in range(0, len(chunk), size)]
        rng.shuffle(batches)
        return batches
