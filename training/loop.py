"""The Accelerate loop that trains one stage of any model."""

import contextlib
import math
import random
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs, broadcast, send_to_device
from torch import Tensor
from tqdm.auto import tqdm

from ..core.modeling_base import StyleTransferModel
from ..text.errors import InputError
from .arguments import TrainArguments
from .batches import BatchOrder
from .dev_scores import dev_terms
from .outputs import OutputFolder
from .stages import Stage

WARM_UP = 0.03
SECONDS_BETWEEN_SAVES = 120
MINUTES_FOR_EACH_EVALUATION = 2


@dataclass
class Run:
    """What all the stages of a run share."""

    model: StyleTransferModel
    args: TrainArguments
    output: OutputFolder
    accelerator: Accelerator
    started: float = field(default_factory=time.monotonic)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started


@dataclass
class Progress:
    """Where a stage stands. Times are seconds into the run."""

    began: float
    step: int = 0
    evaluations: int = 0
    best_score: float = math.inf
    best_record: dict[str, Any] = field(default_factory=dict)
    best_weights: list[Tensor] = field(default_factory=list)


def learning_rate_factor(done: float) -> float:
    """A short linear warm-up, then a linear fall to almost nothing."""
    return min(0.1 + done / WARM_UP, 1.0, 0.02 + (1 - done) / (1 - WARM_UP))


class StageLoop:
    def __init__(self, run: Run, stage: Stage, context: dict[str, Any]) -> None:
        """`context` is saved with every state: what a resumed run needs to rebuild this stage."""
        self.run, self.stage, self.context = run, stage, context
        self.weights = [weight for group in stage.parameter_groups for weight in group["params"]]
        run.model.requires_grad_(False)
        for weight in self.weights:
            weight.requires_grad_(True)
        self.peak_rates = [group["lr"] for group in stage.parameter_groups]
        optimizer = torch.optim.AdamW(stage.parameter_groups, betas=(0.9, 0.98), fused=True)
        run.accelerator.autocast_handler = AutocastKwargs(enabled=stage.autocast)
        self.module, self.optimizer = run.accelerator.prepare(stage.module, optimizer)
        self.seed = f"{run.args.seed}/{stage.name}"
        self.batches = BatchOrder(stage.train, stage, self.seed)
        self.accumulation = run.accelerator.gradient_accumulation_steps
        together = run.accelerator.num_processes * self.accumulation
        steps = math.ceil(stage.epochs * self.batches.per_epoch / together)
        self.steps = min(max(steps, stage.min_steps), run.args.max_steps or sys.maxsize)
        self.evaluations = stage.evaluations
        if stage.dev_scores and run.args.max_minutes:
            # Rewriting dev sentences is slow, and would use up a short run.
            affordable = int(run.args.max_minutes * stage.time_share / MINUTES_FOR_EACH_EVALUATION)
            self.evaluations = min(self.evaluations, max(1, affordable))
        logged = {record["stage"]: record["step"] for record in run.output.records}
        self.earlier_steps = sum(step for name, step in logged.items() if name != stage.name)
        self.progress = Progress(began=run.elapsed)
        self.recent_terms: dict[str, list[Tensor]] = defaultdict(list)

    def restore(self, state: dict[str, Any]) -> None:
        self._set_weights(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.progress = Progress(**state["progress"])

    def train(self) -> dict[str, Any]:
        """Leave the model with this stage's best weights, and return their dev scores."""
        run, progress = self.run, self.progress
        self._set_training(True)
        self._save_state()
        done = self._done()
        quiet = not run.accelerator.is_main_process
        with tqdm(
            desc=self.stage.name,
            total=self.steps,
            initial=progress.step,
            disable=quiet,
            mininterval=0.2 if sys.stderr.isatty() else 30,
        ) as bar:
            while progress.evaluations < self.evaluations:
                self._step(min(done, 1.0))
                bar.update()
                done = self._done()
                if done * self.evaluations >= progress.evaluations + 1:
                    progress.evaluations = int(done * self.evaluations)
                    self._evaluate()
                elif run.elapsed > self.saved_at + SECONDS_BETWEEN_SAVES:
                    self._save_state()
        self._set_weights(progress.best_weights)
        self._set_training(False)
        run.accelerator.unwrap_model(self.module, keep_fp32_wrapper=False)
        del self.module  # a distributed wrapper's hooks on the weights last as long as it does
        run.accelerator.free_memory()
        return progress.best_record

    def _done(self) -> float:
        """The share of the stage that is over, by steps or by time, as the main process sees it."""
        run, began = self.run, self.progress.began
        done = self.progress.step / self.steps
        if run.args.max_minutes is None:
            return done
        budget = max(1e-3, (60 * run.args.max_minutes - began) * self.stage.time_share)
        done = max(done, (run.elapsed - began) / budget)
        return float(broadcast(torch.tensor(done, device=run.accelerator.device)))

    def _step(self, done: float) -> None:
        accelerator = self.run.accelerator
        for part in range(self.accumulation):
            turn = self.progress.step * self.accumulation + part
            is_last = part == self.accumulation - 1
            with contextlib.nullcontext() if is_last else accelerator.no_sync(self.module):
                self._backward(turn * accelerator.num_processes + accelerator.process_index, done)
        accelerator.clip_grad_norm_(self.weights, 1.0)
        for group, peak in zip(self.optimizer.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * learning_rate_factor(done)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.progress.step += 1

    def _backward(self, number: int, done: float) -> None:
        """Add the gradients of one batch."""
        accelerator = self.run.accelerator
        # Seeding every batch leaves no random state to save for resuming.
        rng = random.Random(f"{self.seed}/step {number}")
        torch.default_generator.manual_seed(rng.getrandbits(63))
        if accelerator.device.type == "cuda":
            torch.cuda.manual_seed(torch.initial_seed())
        batch = self.stage.collate(self.batches[number], rng)
        batch |= self.stage.schedule(done) if self.stage.schedule else {}
        output = self.module(**send_to_device(batch, accelerator.device))
        if not output["loss"].isfinite():
            raise InputError(f"The {self.stage.name} stage diverged. Set lower learning rates.")
        accelerator.backward(output["loss"])
        for name, term in output["terms"].items():
            self.recent_terms[name].append(term)

    def _evaluate(self) -> None:
        run, stage, progress = self.run, self.stage, self.progress
        self._set_training(False)
        dev = dev_terms(stage, run.accelerator.device)
        if stage.dev_scores:
            dev |= stage.dev_scores()
        record: dict[str, Any] = {
            "stage": stage.name,
            "step": progress.step,
            "minutes": round(run.elapsed / 60, 2),
            "train": {
                k: round(float(torch.stack(v).mean()), 4) for k, v in self.recent_terms.items()
            },
            "dev": {name: round(value, 4) for name, value in dev.items()},
        }
        self.recent_terms.clear()
        run.output.log(record)
        tracked = {
            f"{stage.name}/{split}/{name}": value
            for split in ("train", "dev")
            for name, value in record[split].items()
        }
        run.accelerator.log(tracked, step=self.earlier_steps + progress.step)
        if run.accelerator.is_main_process:
            scores = ", ".join(f"{name} {value:.3g}" for name, value in dev.items())
            tqdm.write(f"{stage.name}, step {progress.step}, dev: {scores}", file=sys.stderr)
            if warning := stage.warning(dev):
                tqdm.write(warning, file=sys.stderr)
        score = -dev[stage.select_by] if stage.maximise else dev[stage.select_by]
        # Processes on different hardware might round their way to different choices.
        score = float(broadcast(torch.tensor(score, device=run.accelerator.device)))
        if score < progress.best_score:
            progress.best_score, progress.best_record = score, record
            progress.best_weights = [weight.detach().clone() for weight in self.weights]
            if stage.dev_scores:
                run.output.save_model(run.model)
        self._set_training(True)
        if progress.evaluations < self.evaluations:
            self._save_state()

    def _save_state(self) -> None:
        self.saved_at = self.run.elapsed
        state = {
            "elapsed": self.saved_at,
            "weights": [weight.detach() for weight in self.weights],
            "optimizer": self.optimizer.state_dict(),
            "progress": vars(self.progress),
        }
        self.run.output.save_state(self.context | state)

    def _set_training(self, training: bool) -> None:
        self.run.model.eval()
        self.module.train(training)
        for module in self.stage.without_dropout:
            module.eval()

    @torch.no_grad()
    def _set_weights(self, values: Sequence[Tensor]) -> None:
        for weight, value in zip(self.weights, values, strict=True):
            weight.copy_(value)
