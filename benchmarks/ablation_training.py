"""Train the RLM with and without each mutual-information term, for equal steps from one start.

    python benchmarks/ablation_training.py DATA START OUTPUT

START is the `stages/fluency` folder that `restyle train --keep-stages` leaves: a trained guide and
fluency model, and an RLM that has not yet seen either term.
"""

import argparse
from pathlib import Path

import restyle

ARMS = {
    "both-terms": {},
    "no-style-term": {"style_information_weight": 0.0},
    "no-content-term": {"content_information_weight": 0.0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("start")
    parser.add_argument("output", type=Path)
    parser.add_argument("--steps", type=int, default=600)
    args = parser.parse_args()
    # One evaluation, at the end, so that every arm's best checkpoint has had the same steps.
    common = {"guide_epochs": 0, "fluency_epochs": 0, "evaluations": 1}
    for name, settings in ARMS.items():
        folder = args.output / name
        if not (folder / "training_curves.png").exists():
            restyle.train(
                args.data,
                folder,
                start_from=args.start,
                settings=common | settings,
                max_steps=args.steps,
                resume=(folder / "resume.pt").exists(),
            )


if __name__ == "__main__":
    main()
