"""From a corpus's pairs to what the rewriter is taught: sentences, and what each should become."""

import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files

import regex

from ...text.alignment import align
from ...text.checks import changes_negation
from ...text.edits import Edit, apply_edits
from ...text.sentences import read_sentences
from ...text.words import CLITIC
from ..corpus import Pair

# The shares of a style's pairs from which recasing, and negating, count as a part of the style.
SURFACE_SHARE, POLAR_SHARE = 0.25, 0.15

_WORD = regex.compile(r"\w+")
_PIECE = regex.compile(rf"{CLITIC}\b|\w+?(?={CLITIC}\b)|\w+|\S")


def directed(pairs: Iterable[Pair], targets: Sequence[str]) -> list[Pair]:
    """Each pair in each direction in which it holds and may be used."""
    found = []
    for pair in pairs:
        found += [] if pair.check_only else [pair]
        if pair.reversible and pair.style:
            found.append(Pair(pair.rewrite, pair.target_style, pair.text, pair.style, True))
    return [pair for pair in dict.fromkeys(found) if pair.target_style in targets]


def by_sentence(pair: Pair) -> Iterator[Pair]:
    """A pair of longer texts, cut where the pipeline will cut its input.

    Sentences stay together where an edit runs from one into the next.
    """
    starts = [sentence.start for sentence in read_sentences(pair.text)]
    if len(starts) < 2:
        yield pair
        return
    others = [sentence.start for sentence in read_sentences(pair.rewrite)]
    if len(starts) == len(others):
        cuts = list(zip(starts, others, strict=True))[1:]
    else:
        edits = align(pair.text, pair.rewrite)
        cuts = [
            (cut, cut + sum(len(e["after"]) - len(e["before"]) for e in edits if e["start"] < cut))
            for cut in starts[1:]
            if not any(edit["start"] < cut < edit["end"] for edit in edits)
        ]
    ends = [*cuts, (len(pair.text), len(pair.rewrite))]
    for (start, other), (end, other_end) in zip([(0, 0), *cuts], ends, strict=True):
        text, rewrite = pair.text[start:end].strip(), pair.rewrite[other:other_end].strip()
        if text and rewrite:
            yield pair._replace(text=text, rewrite=rewrite)


def style_traits(pairs: Iterable[Pair]) -> tuple[list[str], list[str]]:
    """The target styles of which case and punctuation are a part, and those that negate."""
    recased, negated = defaultdict(list), defaultdict(list)
    for text, _, rewrite, style, *_ in pairs:
        if text != rewrite:
            old, new = (set(_WORD.findall(side)[1:]) for side in (text, rewrite))
            inner = {word.lower() for word in old - new} & {word.lower() for word in new - old}
            opens = text[0].islower() != rewrite[0].islower()
            closes = text[-1].isalnum() != rewrite[-1].isalnum()
            recased[style].append(bool(inner) or opens or closes)
            negated[style].append(changes_negation(text, rewrite))
    return (
        [style for style, own in recased.items() if statistics.fmean(own) > SURFACE_SHARE],
        [style for style, own in negated.items() if statistics.fmean(own) > POLAR_SHARE],
    )


def half_done(text: str, rewrite: str, rng: random.Random) -> str | None:
    """The text with only its earlier or only its later edits, which is the commonest fault."""
    edits: list[Edit] = align(text, rewrite)
    cuts = [
        index
        for index in range(1, len(edits))
        if regex.search(r"\w|,", text[edits[index - 1]["end"] : edits[index]["start"]])
    ]
    if not cuts:
        return None
    cut = rng.choice(cuts)
    return apply_edits(text, rng.choice([edits[:cut], edits[cut:]]))


def nearly_done(text: str, rewrite: str, rng: random.Random) -> str | None:
    """The text with all its edits but one, such as a typo or a piece of slang that was missed."""
    edits = align(text, rewrite)
    if len(edits) < 2:
        return None
    # A missing capital or full stop is easy to see, and is in nearly every pair.
    weights = [1 + 4 * (_letters(edit["before"]) != _letters(edit["after"])) for edit in edits]
    edits.remove(rng.choices(edits, weights)[0])
    return apply_edits(text, edits)


def _letters(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def unrelated(pairs: Sequence[Pair], style: str, count: int, rng: random.Random) -> list[Pair]:
    """Everyday sentences to which this style, by what its pairs change, doesn't apply."""
    seen, edited = Counter[str](), Counter[str]()
    for pair in pairs:
        if pair.target_style == style:
            features = list(_features(pair.text))
            spans = [
                (e["start"], e["end"] + (not e["before"])) for e in align(pair.text, pair.rewrite)
            ]
            seen.update({name for name, _ in features})
            edited.update({name for name, at in features if any(a <= at < b for a, b in spans)})
    triggers = {name for name, times in edited.items() if 3 * times > seen[name]}
    # Styles differ in how sentences open and close only if nearly all their pairs say so.
    triggers -= {name for name in triggers if " " in name and 5 * edited[name] < 4 * seen[name]}
    lines = (files(__package__) / "rewriter_plain.txt").read_text("utf-8").splitlines()
    lines = [line for line in lines if triggers.isdisjoint(name for name, _ in _features(line))]
    return [Pair(line, None, line, style) for line in rng.sample(lines, min(count, len(lines)))]


def _features(text: str) -> Iterator[tuple[str, int]]:
    """What may set an edit off, and where: a word, a mark, a clitic, or one of the text's ends."""
    yield f"opens {text[:1].islower()}", 0
    yield f"closes {text[-1:].isalnum()}", len(text)
    for match in _PIECE.finditer(text):
        yield match[0].lower().replace("’", "'"), match.start()
