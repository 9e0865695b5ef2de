"""What backinfer_paper.py saves of a row, and the measures that only its tables have."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from saved_outputs import RESULTS, read_rows

from restyle.metrics.bleu import corpus_bleu
from restyle.metrics.normalising import normalise
from restyle.metrics.panel import Panel
from restyle.metrics.settings import Settings

Point = dict[str, float]
DEV_GOAL = 87
"""The guide's accuracy on dev: above the 85 that is wanted, as its own guide flatters a model."""
STOCK_USES = 20
KINDS = {
    "contrast": "LM with contrast",
    "initial-state": "LM",
    "input-feed": "Input feed",
    "multi-decoder": "Multi-decoder",
    "strict": "LM, strict form",
}
PRINTED = {
    "initial-state": (87, 13.1),
    "initial-state-inferring": (89, 16.6),
    "input-feed": (87, 14.8),
    "input-feed-inferring": (87, 16.1),
    "multi-decoder": (97, 2.3),
}
"""The accuracy and BLEU of the paper's table 1."""
PRINTED |= {
    form + end: PRINTED["initial-state" + end]
    for form in ("contrast", "strict")
    for end in ("", "-inferring")
}


class Row(NamedTuple):
    """Steps count from the end of pre-training. The probes are of the last point."""

    name: str
    pretraining: list[Point]
    shared: list[Point]
    own: list[Point]
    style_probe: float
    discriminator: float
    post_fit: float

    @property
    def kind(self) -> str:
        """The name without its seed."""
        return re.sub(r"-\d+", "", self.name)

    def outputs_at(self, point: int) -> str:
        return f"backinfer-{self.name}-{self.own[point]['step']}"


def label(kind: str) -> str:
    plain = kind.removesuffix("-inferring")
    return KINDS[plain] + ", with back inference" * (plain != kind)


def result_file(name: str) -> Path:
    return RESULTS / f"backinfer-{name}.json"


def saved_rows() -> dict[str, list[Row]]:
    """The seeds of each kind of row."""
    found = defaultdict(list)
    for file in sorted(RESULTS.glob("backinfer-*.json")):
        row = Row(**json.loads(file.read_text()))
        found[row.kind].append(row)
    return dict(sorted(found.items()))


def chosen_point(points: Sequence[Point]) -> int:
    """On dev: of those at which the guide reaches the goal, the one that keeps most of its input.
    If there is none, the most accurate."""
    merits = [(min(point["guide_accuracy"], DEV_GOAL), point["self_bleu"]) for point in points]
    return merits.index(max(merits))


def stock_share(sources: Sequence[str], outputs: Sequence[str]) -> float:
    """The percentage of outputs that gain a run of three words which `STOCK_USES` outputs gain.

    Whole sentences would seldom match, as a rewrite has its input's length.
    """
    gained = [_triples(new) - _triples(old) for old, new in zip(sources, outputs, strict=True)]
    uses = Counter(triple for own in gained for triple in own)
    return 100 * fmean(any(uses[triple] >= STOCK_USES for triple in own) for own in gained)


def _triples(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


class Judge:
    """The paper's two scores on the test set. Its accuracy is the classifier's alone."""

    def __init__(self, data: Path) -> None:
        self.data, self.rows = data, read_rows(data, "test")

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.data, Settings())

    def hits(self, texts: Sequence[str]) -> np.ndarray:
        targets = [row["target_style"] for row in self.rows]
        judge = self.panel.judge("ngram", targets)
        return judge.agrees([normalise(text, False) for text in texts], targets).astype(bool)

    def __call__(self, texts: Sequence[str]) -> Point:
        references = [[normalise(text, False) for text in row["references"]] for row in self.rows]
        bleu = corpus_bleu([normalise(text, False) for text in texts], references).value
        return {"Plain ACC": round(100 * self.hits(texts).mean(), 1), "R-BLEU": round(bleu, 2)}
