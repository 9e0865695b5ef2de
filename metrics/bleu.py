"""BLEU on normalised text: sacreBLEU's, and the variant behind the RLM paper's figures."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import sacrebleu
from sacrebleu.metrics import BLEU

from .resampling import Array, Statistic, percentage

_RLM_PUNCTUATION = re.compile(r"[-!&'(),.:?`]+")


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Statistic:
    """Corpus BLEU-4. Rows may have different numbers of references."""
    # `effective_order` changes only sentence scores, which aren't used; without it each call warns.
    counter = BLEU(tokenize="none", effective_order=True)
    matches = map(counter.sentence_score, outputs, references)
    rows = np.array([[m.sys_len, m.ref_len, *m.counts, *m.totals] for m in matches], dtype=float)
    sizes = {len(row) for row in references}
    count = sizes.pop() if len(sizes) == 1 else "var"
    return Statistic(rows, _bleu, f"nrefs:{count}|smooth:exp|sacrebleu:{sacrebleu.__version__}")


def _bleu(totals: Array) -> Array:
    scores = [
        BLEU.compute_bleu(counts[:4], counts[4:], length, wanted, smooth_method="exp").score
        for length, wanted, *counts in totals.round().astype(int).tolist()
    ]
    # sacreBLEU gives a perfect match 100.00000000000004.
    return np.minimum(scores, 100.0)


def rlm_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Statistic:
    """Mean unsmoothed sentence BLEU-2 against the first reference, as the RLM authors score."""
    pairs = zip(outputs, references, strict=True)
    scores = [_sentence_bleu2(output, row[0]) for output, row in pairs]
    return percentage(scores, "nrefs:1|bleu:sentence-2gram|punct:blanked")


def _sentence_bleu2(output: str, reference: str) -> float:
    # Splitting at each single space leaves empty tokens where punctuation stood. They match one
    # another and raise the score, which is the quirk that this variant exists to reproduce.
    written = _RLM_PUNCTUATION.sub(" ", output).split(" ")
    wanted = _RLM_PUNCTUATION.sub(" ", reference).split(" ")
    if len(written) < 2:
        return 0.0
    unigrams = Counter(written) & Counter(wanted)
    bigrams = Counter(itertools.pairwise(written)) & Counter(itertools.pairwise(wanted))
    precisions = unigrams.total() / len(written) * bigrams.total() / (len(written) - 1)
    return math.sqrt(precisions) * math.exp(min(0.0, 1 - len(wanted) / len(written)))
