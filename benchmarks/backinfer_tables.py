"""The back-inference paper's tables, from what backinfer_paper.py saved. tables.py prints them."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from backinfer_results import PRINTED, Judge, Row, chosen_point, label, saved_rows, stock_share
from saved_outputs import load_outputs, read_rows
from scipy.stats import binomtest

from restyle.metrics.examples import Example
from restyle.metrics.scorer import Scorer

Table = tuple[str, list[str], list[list[Any]]]
COLUMNS = ["Plain ACC", "R-BLEU", "ACC", "S-BLEU", "Stock"]


def mcnemar(first: np.ndarray, second: np.ndarray) -> float:
    """The p-value of the exact test on paired hits."""
    gained, changed = int((second & ~first).sum()), int((first != second).sum())
    return binomtest(gained, changed).pvalue if changed else 1.0


def _p(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}"


class BackInferTables:
    def __init__(self, data: Path) -> None:
        self.scorer, self.judge, self.rows = Scorer(data, fast=True), Judge(data), saved_rows()
        self.examples = [Example(**row) for row in read_rows(data, "test")]
        self.texts = cache(lambda name: load_outputs(data, name)[0])

    def __iter__(self) -> Iterator[Table]:
        yield from (self.chosen(), self.equal_steps(), self.probes())

    def score(self, *names: str) -> list[dict[str, Any]]:
        outputs = {name: self.texts(name) for name in names}
        sources = [example.text for example in self.examples]
        records = self.scorer.score(self.examples, outputs).records[:-1]
        return [
            self.judge(texts) | record | {"Stock": stock_share(sources, texts)}
            for record, texts in zip(records, outputs.values(), strict=True)
        ]

    def chosen(self) -> Table:
        lines = []
        for kind, rows in self.rows.items():
            points = [(row, chosen_point(row.own)) for row in rows]
            records = self.score(*(row.outputs_at(point) for row, point in points))
            means = [f"{fmean(r[c] for r in records):.1f}" for c in COLUMNS]
            steps = ", ".join(str(row.own[point]["step"]) for row, point in points)
            lines.append([label(kind), steps, *means, ", ".join(map(str, PRINTED[kind]))])
        header = ["Row", "Each seed's steps", *COLUMNS, "Printed ACC, BLEU"]
        return "Table 1, at the points chosen on dev", header, lines

    def equal_steps(self) -> Table:
        lines = []
        for kind, rows in self.rows.items():
            for plain, inferring in zip(rows, self.rows.get(f"{kind}-inferring", ()), strict=False):
                names = plain.outputs_at(-1), inferring.outputs_at(-1)
                old, new = self.score(*names)
                accuracy, bleu, stock = (
                    f"{old[c]:.1f} → {new[c]:.1f}" for c in ("Plain ACC", "R-BLEU", "Stock")
                )
                p_value = mcnemar(*(self.judge.hits(self.texts(name)) for name in names))
                p_values = _p(p_value), _p(new["p_values"]["R-BLEU"])
                partners = f"{label(kind)}, seed {plain.name.rpartition('-')[2]}"
                lines.append([partners, accuracy, p_values[0], bleu, p_values[1], stock])
        header = ["Partners", "Plain ACC", "p", "R-BLEU", "p", "Stock"]
        return "Without and with back inference, after equal steps", header, lines

    def probes(self) -> Table:
        def mean(rows: Sequence[Row], name: str) -> str:
            return f"{fmean(getattr(row, name) for row in rows):.0f}"

        lines = []
        for kind, rows in self.rows.items():
            own = mean(rows, "discriminator") if kind.endswith("inferring") else ""
            lines.append([label(kind), own, mean(rows, "post_fit"), mean(rows, "style_probe")])
        return "Table 5", ["Row", "Discriminator", "Post-fit", "Style probe"], lines
