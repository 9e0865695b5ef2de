"""Draw style against content kept, as `strength` varies.

python benchmarks/strength_plot.py DATA/yelp docs/strength.png
"""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from saved_outputs import RESULTS, load_outputs, read_rows

from restyle.metrics.examples import Example
from restyle.metrics.scorer import Scorer

STRENGTHS = {
    0.1: "strength-0.1",
    0.25: "strength-0.25",
    0.5: "search",
    0.75: "strength-0.75",
    1: "strength-1",
}
# The other published systems lie far outside the corner that is drawn.
LEAST_ACC, LEAST_BLEU = 50, 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("file", type=Path)
    args = parser.parse_args()
    data = args.data
    outputs = {name: load_outputs(data, name)[0] for name in [*STRENGTHS.values(), "fast"]}
    examples = [Example(**row) for row in read_rows(data, "test")]
    *curve, fast, _ = Scorer(data, fast=True).score(examples, outputs).records
    published = map(json.loads, (RESULTS / "published.jsonl").read_text().splitlines())
    others = [r for r in published if r["ACC"] >= LEAST_ACC and r["S-BLEU"] >= LEAST_BLEU]

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for records, names, style, label in [
        (curve, STRENGTHS, "o-C0", "search, by strength"),
        ([fast], ["fast"], "sC1", "fast"),
        (others, [record["name"] for record in others], ".k", "published systems"),
    ]:
        points = [(record["S-BLEU"], record["ACC"]) for record in records]
        axes.plot(*zip(*points, strict=True), style, label=label)
        for name, point in zip(names, points, strict=True):
            side = -1 if records is others else 1
            place = {"xytext": (4 * side, 2), "textcoords": "offset points", "fontsize": 8}
            axes.annotate(str(name), point, ha="left" if side > 0 else "right", **place)
    axes.set(
        xlabel="Content kept (S-BLEU)", ylabel="Right style (ACC)", xlim=(LEAST_BLEU - 2, None)
    )
    axes.legend(loc="lower left")
    figure.savefig(args.file, dpi=110)


if __name__ == "__main__":
    main()
