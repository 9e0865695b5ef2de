"""Train the RLM with and without each mutual-information term, for equal steps from one start.

    python benchmarks/ablation_training.py DATA OUTPUT [--arms NAME...]

The start has a trained guide and fluency model, and an RLM that has not yet seen either term. A
finished run is kept and an unfinished one resumed.
"""

import argparse
from pathlib import Path
from typing import Any

from saved_outputs import FINISHED

import restyle
from restyle.training.outputs import STATE_NAME

ARMS = {
    "both-terms": {},
    "no-style-term": {"style_information_weight": 0.0},
    "no-content-term": {"content_information_weight": 0.0},
}


def train(data: Path, folder: Path, **options: Any) -> Path:
    if not (folder / FINISHED).exists():
        resume = (folder / STATE_NAME).exists()
        restyle.train(data, folder, resume=resume, overwrite=not resume, **options)
        (folder / FINISHED).touch()
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument(
        "--arms", nargs="*", choices=ARMS, default=ARMS, help="none: only the start"
    )
    args = parser.parse_args()
    start = train(args.data, args.output / "start", settings={"epochs": 0})
    # One evaluation, at the end, so that every arm's best checkpoint has had the same steps.
    common = {"guide_epochs": 0, "fluency_epochs": 0, "evaluations": 1}
    for name in args.arms:
        options = {"start_from": start, "settings": common | ARMS[name], "max_steps": args.steps}
        train(args.data, args.output / name, **options)


if __name__ == "__main__":
    main()
