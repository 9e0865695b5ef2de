"""The word-level models' examples: distinct sentences of word keys, each with its style."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ...text.errors import InputError
from ...text.sentences import read_sentences
from ...text.words import find_words, is_punctuation
from ...word_level.guide import Guide
from ...word_level.modeling_word_level import WordLevelModel
from ...word_level.segments import word_keys
from ...word_level.vocabulary import Vocabulary
from ..corpus import Labelled, Pair, Split

MIN_SENTENCES = 20
# Every word is taken to have been seen this often more, so that a word seen once or twice doesn't
# count as stylistic for that alone.
PSEUDO_COUNT = 4.0


class WordExample(NamedTuple):
    """A training sentence: its word keys, their vocabulary ids and its style's index."""

    words: tuple[str, ...]
    ids: tuple[int, ...]
    style: int
    source: tuple[str, ...] | None = None
    """In a pair, the sentence in another style of which this one is a rewrite."""
    is_plain: bool = False
    """Whether it suits the other styles just as well."""


def read_words(text: str, lowercase: bool) -> list[tuple[str, ...]]:
    """A text's word keys, in parts only if it is too long for a model."""
    parts = read_sentences(text, raw=not lowercase, split=False)
    return [tuple(word_keys(list(find_words(part.view, lowercase)))) for part in parts]


def row_examples(row: Labelled | Pair, styles: list[str], lowercase: bool) -> Iterator[WordExample]:
    """With no ids yet. A pair that is too long to be read whole counts as unpaired text."""
    before = read_words(row.text, lowercase)
    if isinstance(row, Labelled):
        yield from (WordExample(words, (), styles.index(row.style)) for words in before)
        return
    if row.style is None and len(styles) > 2:
        raise InputError(f"The pair {row.text!r:.60} has no style; fill it in, or remove the row")
    after, target = read_words(row.rewrite, lowercase), styles.index(row.target_style)
    if before != after:
        source = 1 - target if row.style is None else styles.index(row.style)
        yield from (WordExample(words, (), source) for words in before)
    paired = before[0] if len(before) == len(after) == 1 and before != after else None
    yield from (WordExample(words, (), target, paired) for words in after)


def split_examples(split: Split, styles: list[str], lowercase: bool) -> list[WordExample]:
    """Without repeats, and without the unpaired copy of a sentence that is in a pair."""
    rows: list[Labelled | Pair] = [*split.sentences, *split.pairs]
    found = dict.fromkeys(e for row in rows for e in row_examples(row, styles, lowercase))
    paired = {(e.words, e.style) for e in found if e.source}
    return [e for e in found if e.source or (e.words, e.style) not in paired]


def plain_examples(
    texts: Iterable[str], targets: Sequence[int], lowercase: bool
) -> list[WordExample]:
    """Text to leave alone is an example of every style into which the model rewrites."""
    found = dict.fromkeys(words for text in texts for words in read_words(text, lowercase))
    return [WordExample(words, (), style, is_plain=True) for words in found for style in targets]


def check_examples(
    train: Sequence[WordExample], dev: Sequence[WordExample], styles: list[str], lowercase: bool
) -> None:
    sizes = Counter(style for _, style in {(e.words, e.style) for e in (*train, *dev)})
    trained = Counter(example.style for example in train)
    for index, style in enumerate(styles):
        if (size := sizes[index]) < MIN_SENTENCES:
            raise InputError(
                f"The style {style!r} has {size} distinct sentence{'s' * (size != 1)}. "
                f"Give at least {MIN_SENTENCES}; a useful model needs hundreds."
            )
        if trained[index] < MIN_SENTENCES // 2:
            raise InputError(f"Most sentences of {style!r} are in the dev split too. Part them.")
    spoken = {(e.style, tuple(w for w in e.words if not is_punctuation(w))) for e in train[:5000]}
    if lowercase and len({words for _, words in spoken}) < 0.7 * len(spoken):
        raise InputError(
            "The styles have mostly the same sentences, apart from case and punctuation. If "
            "those are the style, add --raw."
        )


def encode(examples: Iterable[WordExample], vocabulary: Vocabulary) -> list[WordExample]:
    return [example._replace(ids=vocabulary.encode(example.words)) for example in examples]


def balanced(examples: Sequence[WordExample]) -> list[WordExample]:
    """The examples, with a small style's repeated up to a third of the largest, at most 8 times."""
    sizes = Counter(example.style for example in examples)
    largest = max(sizes.values())
    repeats = {style: min(8, math.ceil(largest / (3 * size))) for style, size in sizes.items()}
    return [example for example in examples for _ in range(repeats[example.style])]


def word_counts(guide: Guide, examples: Sequence[WordExample]) -> Tensor:
    """(words, styles): how often each style has each word."""
    num_words, num_styles = guide.log_frequency.shape
    cells = [word * num_styles + example.style for example in examples for word in example.ids]
    counts = torch.bincount(torch.tensor(cells), minlength=num_words * num_styles)
    return counts.view(num_words, num_styles).float()


def known_styles(model: WordLevelModel) -> list[int]:
    """The styles that a trained model can tell apart. One alone is told from nothing."""
    config = model.config
    known = [n for n, style in enumerate(config.styles) if style not in config.uncounted_styles]
    return known if len(known) > 1 and model.guide.log_frequency.any() else []


def set_frequencies(
    model: WordLevelModel, examples: Sequence[WordExample], prior: Tensor | None = None
) -> None:
    """`prior`, (words, styles), shares out the pseudo-counts, which are otherwise even.

    The counts of known styles are added to those of the model's earlier corpus, so that a small
    new one changes only the words of which it says more.
    """
    counts, known = word_counts(model.guide, examples), known_styles(model)
    old, totals = model.guide.log_frequency.float().cpu().exp(), counts.sum(0)
    if absent := {n for n, total in enumerate(totals) if not total} - set(known):
        raise InputError(f"No text has the style {model.config.styles[min(absent)]!r}. Add some.")
    shares = 1 if prior is None else prior * len(totals)
    table = torch.where(totals > 0, counts / totals + PSEUDO_COUNT * shares / totals.sum(), old)
    if known:
        usual = old[:, known].mean(1, keepdim=True)
        # The rarest word had little more than its pseudo-count, which tells that corpus's size.
        size = PSEUDO_COUNT / usual.min() / len(known)
        table = usual * table / table.mean(1, keepdim=True)
        table[:, known] = ((size * old + counts) / (size + totals))[:, known]
    model.guide.log_frequency.copy_(table.log())
    model.config.uncounted_styles = []
