"""Train the rows of the back-inference paper's tables 1 and 5, and save their test rewrites.

    python benchmarks/backinfer_paper.py DATA/yelp FOLDER

The models go to FOLDER. A finished one is kept and an unfinished one resumed, so the command can be
stopped and given again. It ends by printing the tables.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
from saved_outputs import RESULTS, read_rows, save_edits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from tables import Tables

import restyle
from restyle.core.batching import pad
from restyle.metrics.scorer import Scorer
from restyle.modeling_backinfer.layers_backinfer import SoftWords
from restyle.pipelines.loading import load_pipeline
from restyle.text.words import split_words
from restyle.training.recipes.backinfer import PRESETS

SHARED_STEPS, OWN_STEPS = 250, 200
SEEDS = {"initial-state": (0, 1, 2), "input-feed": (0,)}
STAGES = ("guide_epochs", "pretraining_epochs", "training_epochs", "back_inference_epochs")
UNTIL_STOPPED = 1000
LAST_TEMPERATURE = PRESETS["paper"].last_temperature


def last_record(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "training_log.jsonl").read_text().splitlines()[-1])


def train(data: Path, folder: Path, settings: dict[str, Any], **options: Any) -> Path:
    if not (folder / "training_curves.png").exists():
        resume = (folder / "resume.pt").exists()
        options |= {"arch": "backinfer", "preset": "paper", "resume": resume}
        restyle.train(data, folder, settings=settings, **options)
    return folder


def only(stage: str, **settings: Any) -> dict[str, Any]:
    """With one evaluation, the last weights are kept, so partners have equally many steps."""
    return dict.fromkeys(STAGES, 0) | {stage: UNTIL_STOPPED, "evaluations": 1} | settings


@torch.no_grad()
def discriminators(model: restyle.BackInferForStyleTransfer, rows: list[dict]) -> dict[str, float]:
    """Table 5: how often the re-encoded sample in the old style is told from that in the new, by
    the model's discriminator and by a fresh classifier."""
    torch.manual_seed(0)
    ids = pad([model.vocabulary.encode(split_words(row["text"])) for row in rows])
    content, vectors, styles = model.encode(SoftWords.of(ids)), [], []
    for column in ("style", "target_style"):
        styles.append(torch.tensor([model.config.style_index(row[column]) for row in rows]))
        vectors.append(model.encode(model.sample(content, styles[-1], LAST_TEMPERATURE)).vector)
    inferred, labels, sentences = torch.cat(vectors), torch.cat(styles), [*range(len(rows))] * 2
    own = (model.discriminator(inferred).argmax(1) == labels).float().mean().item()
    fresh = cross_val_score(
        LogisticRegression(max_iter=1000), inferred, labels, groups=sentences, cv=GroupKFold()
    )
    return {"discriminator": 100 * own, "fresh": 100 * fresh.mean()}


def report(data: Path, scorer: Scorer, *folders: Path) -> None:
    """Save the rewrites and facts of the row whose runs, in order, are in these folders."""
    name = f"backinfer-{folders[-1].name}"
    if (RESULTS / f"{name}.json").exists():
        return
    pipe, rows = load_pipeline(folders[-1], min_confidence=0), read_rows(data, name)
    save_edits(name, pipe(rows, decoding="paper"))
    records = list(map(last_record, folders))
    facts = {key: sum(record[key] for record in records) for key in ("step", "minutes")}
    facts |= discriminators(pipe.model, rows)
    facts["PROBE"] = scorer.probe(pipe.model)["PROBE"]
    (RESULTS / f"{name}.json").write_text(json.dumps(facts) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    data, folder, scorer = args.data, args.folder, Scorer(args.data, fast=True)
    start = train(data, folder / "pretraining", dict.fromkeys(STAGES[2:], 0))
    for generator, seeds in SEEDS.items():
        for seed in seeds:
            name, settings = f"{generator}-{seed}", only("training_epochs", generator=generator)
            options = {"start_from": start, "max_steps": SHARED_STEPS, "seed": seed}
            shared = train(data, folder / f"{name}-shared", settings, **options)
            options = {"start_from": shared, "max_steps": OWN_STEPS, "seed": 10 + seed}
            for ending, stage in (("", STAGES[2]), ("-inferring", STAGES[3])):
                settings = only(stage, first_temperature=LAST_TEMPERATURE)
                own = train(data, folder / f"{name}{ending}", settings, **options)
                report(data, scorer, shared, own)
    settings = only("training_epochs", generator="multi-decoder")
    options = {"start_from": start, "max_steps": SHARED_STEPS + OWN_STEPS}
    report(data, scorer, train(data, folder / "multi-decoder-0", settings, **options))
    Tables(data).back_inference()


if __name__ == "__main__":
    main()
