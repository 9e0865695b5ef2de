"""The dev scores of a run, plotted as in figure 2 of the back-inference paper."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

PANELS = {"guide_accuracy": "Guide accuracy", "self_bleu": "Self-BLEU", "perplexity": "Perplexity"}


def plot_curves(records: Sequence[Mapping[str, Any]], path: Path) -> None:
    """A panel for each score and a colour for each stage. Nothing, if no stage rewrote."""
    from matplotlib.figure import Figure  # slow to import

    scored = [record for record in records if PANELS.keys() <= record["dev"].keys()]
    if not scored:
        return
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    panels = figure.subplots(1, len(PANELS))
    before = 0
    for stage, group in itertools.groupby(scored, lambda record: record["stage"]):
        own = list(group)
        steps = [before + record["step"] for record in own]
        before = steps[-1]
        for panel, (key, title) in zip(panels, PANELS.items(), strict=True):
            panel.plot(steps, [record["dev"][key] for record in own], ".-", label=stage)
            panel.set(title=title, xlabel="Step")
    panels[0].legend(frameon=False)
    figure.savefig(path, dpi=100, metadata={"Software": None})
