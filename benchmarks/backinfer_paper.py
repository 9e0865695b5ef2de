"""Train the rows of the back-inference paper's tables 1 and 5, and save their test rewrites.

    python benchmarks/backinfer_paper.py DATA/yelp FOLDER

The models go to FOLDER. A finished one is kept and an unfinished one resumed, so the command can be
stopped and given again. tables.py and backinfer_plot.py show the results.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from backinfer_probes import table_5
from backinfer_results import Judge, Row, chosen_point, result_file
from backinfer_stages import Stages, model_at, records
from saved_outputs import read_rows, save_edits, write_whole

from restyle.metrics.scorer import Scorer
from restyle.pipelines.registration import TASK
from restyle.pipelines.style_transfer import TextStyleTransferPipeline
from restyle.training.recipes.backinfer_settings import PRESETS

SEEDS = (0, 1, 2)
SHARED_STEPS, SHARED_STEPS_WITH_CONTRAST, OWN_STEPS = 220, 150, 180
PRINTED_EQ_4 = {"language_model_contrast": 0.0}
CONTRAST = {"language_model_contrast": PRESETS["paper"].config["language_model_contrast"]}
WITH_EQ_8 = {"learning_rate": 1e-3, "back_inference_rate_factor": 1.0}
# With these, the second phase goes on as the third does, but for eq. 8.
WITHOUT_EQ_8 = WITH_EQ_8 | {"first_temperature": PRESETS["paper"].last_temperature}


class Benchmark:
    def __init__(self, data: Path, folder: Path) -> None:
        self.stages, self.judge = Stages(data, folder), Judge(data)
        self.scorer, self.rows = Scorer(data, fast=True), read_rows(data, "test")

    def partners(self, name: str, start: Path, steps: int, seed: int, **settings: Any) -> None:
        """They share their first `steps`, and take the last ones with or without back inference."""
        run = self.stages.run
        shared = run(f"{name}-shared", start, "training", steps, seed, **settings)
        arms = [("", "training", WITHOUT_EQ_8), ("-inferring", "back-inference", WITH_EQ_8)]
        for ending, phase, changes in arms:
            own = run(name + ending, shared, phase, OWN_STEPS, 100 + seed, **settings | changes)
            self.report(start, shared, own)

    def rewritten(self, folder: Path, point: int) -> list[dict[str, Any]]:
        pipe = TextStyleTransferPipeline(model_at(folder, point), task=TASK, min_confidence=0)
        return pipe(self.rows, decoding="paper")

    def curve(self, folder: Path, before: int, first: int = 0) -> list[dict[str, float]]:
        """Each saved point's dev scores, by the model's own guide, and its test scores."""
        file = folder / "curve.json"
        if not file.exists():
            points = []
            for record in records(folder)[first:]:
                dev = record["dev"]
                texts = [r["generated_text"] for r in self.rewritten(folder, dev["point"])]
                point = {name: dev[name] for name in ("guide_accuracy", "self_bleu")}
                points.append({"step": before + record["step"], **point, **self.judge(texts)})
            write_whole(file, json.dumps(points))
        return json.loads(file.read_text())

    def report(self, start: Path, shared: Path, own: Path) -> None:
        if result_file(own.name).exists():
            return
        points = self.curve(own, records(shared)[-1]["step"])
        chosen = chosen_point(points)
        for point in {chosen, len(points) - 1}:
            save_edits(f"backinfer-{own.name}-{points[point]['step']}", self.rewritten(own, point))
        model = model_at(own)
        row = Row(
            name=own.name,
            pretraining=self.curve(start, -records(start)[-1]["step"], first=-1),
            shared=self.curve(shared, 0),
            own=points,
            style_probe=self.scorer.probe(model)["PROBE"],
            **table_5(model, self.stages.train),
        )
        write_whole(result_file(own.name), json.dumps(row._asdict()) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    benchmark = Benchmark(args.data, args.folder)
    stages = benchmark.stages
    start = stages.pretrained("pretraining")
    for seed in SEEDS:
        benchmark.partners(f"initial-state-{seed}", start, SHARED_STEPS, seed, **PRINTED_EQ_4)
        benchmark.partners(f"contrast-{seed}", start, SHARED_STEPS_WITH_CONTRAST, seed, **CONTRAST)
    settings = PRINTED_EQ_4 | {"generator": "input-feed"}
    benchmark.partners("input-feed-0", start, SHARED_STEPS, 0, **settings)
    name, settings = "multi-decoder-0", PRINTED_EQ_4 | {"generator": "multi-decoder"}
    shared = stages.run(f"{name}-shared", start, "training", SHARED_STEPS, **settings)
    own = stages.run(name, shared, "training", OWN_STEPS, 100, **WITHOUT_EQ_8)
    benchmark.report(start, shared, own)
    start = stages.pretrained("strict-pretraining", strict=True)
    benchmark.partners("strict-0", start, SHARED_STEPS, 0, strict=True)


if __name__ == "__main__":
    main()
