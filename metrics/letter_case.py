"""Whether letter case is the style, so that lower-casing the text would hide a transfer."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB

from .normalising import normalise

_TEXTS_PER_STYLE, _FOLDS = 500, 5
# In most corpora case helps a little, since one style is typed with more care than another.
_LEAST_GAIN = 0.2


def tells_styles_apart(pairs: Iterable[tuple[str, str]]) -> bool:
    """Whether a quick classifier of (style, text) pairs does far better when it sees case."""
    by_style = defaultdict(list)
    for style, text in sorted(set(pairs)):
        by_style[style].append(text)
    size = min(_TEXTS_PER_STYLE, *map(len, by_style.values()))
    if size < 2 * _FOLDS:
        return False
    rng = random.Random(0)
    styles = [style for style in by_style for _ in range(size)]
    texts = [text for own in by_style.values() for text in rng.sample(own, size)]

    def accuracy(cased: bool) -> float:
        # Characters, because capitals show in words that the classifier hasn't met.
        counter = CountVectorizer(analyzer="char", ngram_range=(1, 3), lowercase=False)
        counts = counter.fit_transform(f"^{normalise(text, cased)}" for text in texts)
        return float(cross_val_score(MultinomialNB(), counts, styles, cv=_FOLDS).mean())

    return accuracy(cased=True) - max(accuracy(cased=False), 1 / len(by_style)) >= _LEAST_GAIN


def only_case_changes(sources: Sequence[str], rewrites: Sequence[str]) -> bool:
    """Whether most of the rewrites that differ from their source differ only in case."""
    changed = [
        normalise(source) == normalise(rewrite)
        for source, rewrite in zip(sources, rewrites, strict=True)
        if normalise(source, cased=True) != normalise(rewrite, cased=True)
    ]
    return 2 * sum(changed) > len(changed)
