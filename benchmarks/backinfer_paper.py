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
from tables import Tables

import restyle
from restyle.core.batching import pad
from restyle.metrics.scorer import Scorer
from restyle.modeling_backinfer.layers_backinfer import SoftWords
from restyle.pipelines.loading import load_pipeline
from restyle.text.words import split_words
from restyle.training.recipes.backinfer import PRESETS

SHARED_MINUTES, OWN_MINUTES = 10, 5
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
    return dict.fromkeys(STAGES, 0) | {stage: UNTIL_STOPPED} | settings


@torch.no_grad()
def discriminator_accuracy(model: restyle.BackInferForStyleTransfer, rows: list[dict]) -> float:
    """Table 5: how often it tells the re-encoded sample in the old style from that in the new."""
    torch.manual_seed(0)
    ids = pad([model.vocabulary.encode(split_words(row["text"])) for row in rows])
    content, hits = model.encode(SoftWords.of(ids)), []
    for column in ("style", "target_style"):
        styles = torch.tensor([model.config.style_index(row[column]) for row in rows])
        inferred = model.encode(model.sample(content, styles, LAST_TEMPERATURE)).vector
        hits.append(model.discriminator(inferred).argmax(1) == styles)
    return 100 * torch.cat(hits).float().mean().item()


def report(data: Path, scorer: Scorer, *folders: Path) -> None:
    """Save the rewrites and facts of the row whose runs, in order, are in these folders."""
    name = f"backinfer-{folders[-1].name}"
    if (RESULTS / f"{name}.json").exists():
        return
    pipe, rows = load_pipeline(folders[-1]), read_rows(data, name)
    save_edits(name, pipe(rows, decoding="paper"))
    records = list(map(last_record, folders))
    facts = {key: sum(record[key] for record in records) for key in ("step", "minutes")}
    facts["discriminator"] = discriminator_accuracy(pipe.model, rows)
    facts["PROBE"] = scorer.probe(pipe.model)["PROBE"]
    (RESULTS / f"{name}.json").write_text(json.dumps(facts) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    data, folder, scorer = args.data, args.folder, Scorer(args.data, fast=True)
    start = train(data, folder / "pretraining", dict.fromkeys(STAGES[2:], 0))
    for generator in ("initial-state", "input-feed"):
        settings = only("training_epochs", generator=generator)
        options = {"start_from": start, "max_minutes": SHARED_MINUTES}
        shared = train(data, folder / f"{generator}-shared", settings, **options)
        # The row without back inference goes first: its steps are quicker, so it sets their number.
        settings = only("training_epochs", first_temperature=LAST_TEMPERATURE)
        options = {"start_from": shared, "seed": 1}
        plain = train(data, folder / generator, settings, max_minutes=OWN_MINUTES, **options)
        options["max_steps"] = last_record(plain)["step"]
        inferring = train(data, folder / f"{generator}-inferring", only(STAGES[3]), **options)
        report(data, scorer, shared, plain)
        report(data, scorer, shared, inferring)
    settings = only("training_epochs", generator="multi-decoder")
    options = {"start_from": start, "max_minutes": SHARED_MINUTES + OWN_MINUTES}
    report(data, scorer, train(data, folder / "multi-decoder", settings, **options))
    Tables(data).back_inference()


if __name__ == "__main__":
    main()
