"""Rewrite the Yelp test set with each decoder setting of docs/papers.md, and save the edits.

    python benchmarks/rlm_outputs.py DATA/yelp [--only NAME...] [--ablations FOLDER]

A setting whose file exists is skipped. FOLDER is what ablation_training.py wrote.
"""

import argparse
import json
from pathlib import Path

from ablation_training import ARMS
from saved_outputs import FINISHED, FOLDER, RESULTS, read_rows, save_edits, write_whole
from shared_passes import remember_encodings

from restyle import RLMConfig, pretrained_path
from restyle.metrics.scorer import Scorer
from restyle.pipelines.loading import load_pipeline

PAPER = {"decoding": "paper"}
BY_COUNTS = {"visit_threshold": 0.8, "visit_goal": None}
# Name: call options, changes to the model's config.
SETTINGS = {
    "search": ({}, {}),
    "fast": ({"decoding": "fast"}, {}),
    "search-cased": ({}, {}),
    "search-no-insertion": ({}, {"max_span_words": 1}),
    "search-no-deletion": ({}, {"allow_deletion": False}),
    **{f"strength-{s}": ({"strength": s}, {}) for s in (0.1, 0.25, 0.75, 1)},
    **{f"paper-k{k}": (PAPER | {"num_candidates": k}, {}) for k in (1, 3, 5, 10)},
    "paper-no-reconstruction": (PAPER, {"reconstruction_weight": 0.0}),
    "paper-no-prior": (PAPER, {"style_prior_weight": 0.0}),
    "paper-no-goal": (PAPER, BY_COUNTS),
    "paper-no-prior-no-goal": (PAPER, BY_COUNTS | {"style_prior_weight": 0.0}),
    "paper-no-insertion": (PAPER, {"max_span_words": 1}),
    "paper-no-deletion": (PAPER, {"allow_deletion": False}),
    "paper-every-word": ({"decoding": "paper-every-word"}, {}),
}


def run_settings(data: Path, model: str, only: list[str]) -> None:
    pipe = load_pipeline(model, min_confidence=0)
    remember_encodings(pipe.model.for_decoding())
    config = pipe.model.config
    for name, (options, changes) in SETTINGS.items():
        if name.startswith(tuple(only)) and not (FOLDER / f"{name}.jsonl").exists():
            before = {key: getattr(config, key) for key in changes}
            config.update(changes)
            save_edits(name, pipe(read_rows(data, name), **options))
            config.update(before)


def run_ablations(data: Path, folder: Path) -> None:
    """Each finished arm's rewrites by the paper's decoder, its probe and its last dev terms."""
    bundled = RLMConfig.from_pretrained(pretrained_path("sentiment"))
    for arm in ARMS:
        name, model = f"ablation-{arm}", folder / arm
        if (model / FINISHED).exists() and not (RESULTS / f"{name}.json").exists():
            pipe = load_pipeline(model, min_confidence=0)
            pipe.model.config.update(BY_COUNTS)
            pipe.model.config.style_prior_weight = 0.0  # it would cover for a weak style embedding
            pipe.model.config.evidence_by_target = bundled.evidence_by_target
            save_edits(name, pipe(read_rows(data, name), **PAPER))
            log = (model / "training_log.jsonl").read_text().splitlines()
            facts = json.loads(log[-1]) | Scorer(data, fast=True).probe(pipe.model)
            write_whole(RESULTS / f"{name}.json", json.dumps(facts) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="sentiment")
    parser.add_argument("--only", nargs="+", default=[""], help="beginnings of settings' names")
    parser.add_argument("--ablations", type=Path, help="run these models instead")
    args = parser.parse_args()
    if args.ablations:
        run_ablations(args.data, args.ablations)
    else:
        run_settings(args.data, args.model, args.only)


if __name__ == "__main__":
    main()
