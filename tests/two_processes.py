"""Run by test_distributed.py under `accelerate launch`. It notes what each process did."""

import json
import os
import sys
import time
from pathlib import Path

import torch
from accelerate import PartialState
from accelerate.tracking import GeneralTracker

import restyle
from restyle.__main__ import main
from restyle.pipelines.style_transfer import TextStyleTransferPipeline
from restyle.training import dev_scores, loop

corpus, model, folder, settings = (*map(Path, sys.argv[1:4]), json.loads(sys.argv[4]))
rank = int(os.environ["RANK"])
notes = {"stages": [], "batches": [], "written": [], "tracked": [], "texts": 0}
dev_scores.MOST_REWRITES = 2


class Tracker(GeneralTracker):
    name, requires_logging_directory, tracker = "notes", False, None

    def store_init_configuration(self, values):
        pass

    def log(self, values, step=None):
        notes["tracked"] += values


def note_writes(event, arguments):
    if event == "open" and "w" in str(arguments[1]) and str(arguments[0]).startswith(str(folder)):
        notes["written"].append(str(arguments[0]))


def noting(owner, name, note):
    original = getattr(owner, name)
    setattr(
        owner, name, lambda self, *arguments: note(self, *arguments) or original(self, *arguments)
    )


def note_stage(self, values):
    weights = torch.cat([weight.detach().flatten() for weight in self.weights])
    precision = self.run.accelerator.mixed_precision
    notes["stages"].append(
        [self.stage.name, self.progress.step, precision, hash(tuple(weights.tolist()))]
    )


def note_text(self, *arguments):
    notes["texts"] += 1


sys.addaudithook(note_writes)
noting(loop.StageLoop, "_set_weights", note_stage)
noting(loop.StageLoop, "_backward", lambda self, number, done: notes["batches"].append(number))
restyle.train(
    corpus,
    folder / "rlm",
    settings=settings["rlm"],
    max_steps=2,
    gradient_accumulation_steps=2,
    report_to=[Tracker()],
)

# The second process's clock says that no time passes.
loop.Run.elapsed = property(lambda self: 0.0 if rank else time.monotonic() - self.started)
restyle.train(
    corpus, folder / "backinfer", arch="backinfer", settings=settings["backinfer"], max_minutes=0.01
)

noting(TextStyleTransferPipeline, "preprocess", note_text)
files = ["--input", str(folder / "in.csv"), "--output", str(folder / "out.csv")]
assert main(["transfer", "--model", str(model), "--to", "positive", *files]) == 0
notes["processes"] = PartialState().num_processes
(folder.parent / f"notes-{rank}.json").write_text(json.dumps(notes))
