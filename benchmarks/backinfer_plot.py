"""Draw accuracy against BLEU through training, with and without back inference.

python benchmarks/backinfer_plot.py docs/back-inference.png
"""

import argparse
from pathlib import Path

from backinfer_results import KINDS, PRINTED, Point, saved_rows
from matplotlib.figure import Figure

ARMS = [("", "C0", "without back inference"), ("-inferring", "C1", "with back inference")]


def coordinates(points: list[Point]) -> list[list[float]]:
    return [[point[name] for point in points] for name in ("R-BLEU", "Plain ACC")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    file, rows = parser.parse_args().file, saved_rows()
    kinds = [kind for kind in KINDS if f"{kind}-inferring" in rows]
    figure = Figure(figsize=(4 * len(kinds), 4.4), layout="constrained")
    panels = figure.subplots(1, len(kinds), sharey=True, squeeze=False)[0]
    lines = {}
    for kind, axes in zip(kinds, panels, strict=True):
        for row in rows[kind]:
            points = coordinates(row.pretraining[-1:] + row.shared)
            (lines["from pre-training, shared"],) = axes.plot(*points, ".-", color="0.6")
        for ending, colour, label in ARMS:
            for row in rows.get(kind + ending, ()):
                points = coordinates(row.shared[-1:] + row.own)
                (lines[label],) = axes.plot(*points, ".-", color=colour, linewidth=1)
            accuracy, bleu = PRINTED[kind + ending]
            (lines[f"printed, {label}"],) = axes.plot(bleu, accuracy, "*", color=colour, ms=13)
        axes.set(title=KINDS[kind], xlabel="R-BLEU")
    panels[0].set(ylabel="Plain ACC")
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(file, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()
