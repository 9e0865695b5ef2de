"""The benchmarks behind docs/papers.md: their measures, and going on after a stop."""

import importlib
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import toy

from restyle.training.loop import StageLoop


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    return importlib.import_module


def test_a_failed_step_stops_the_run_and_only_what_is_left_runs_again(benchmark, tmp_path):
    module, trace = benchmark("step_runner"), tmp_path / "trace"
    note = f"open({str(trace)!r}, 'a').write('%s')"
    fails_once = f"{note % 'b'}; assert open({str(trace)!r}).read() == 'abb'"
    steps = [
        module.Step("a", ["-c", f"import time; time.sleep(0.3); {note % 'a'}"]),
        module.Step("b", ["-c", fails_once], after=["a"]),
        module.Step("c", ["-c", note % "c"], after=["b"]),
    ]
    assert not module.Runner(tmp_path, {}).run(steps)
    assert trace.read_text() == "ab"
    assert module.Runner(tmp_path, {}).run(steps)
    assert trace.read_text() == "abbc"


def test_an_interrupted_run_leaves_no_step_running(benchmark, tmp_path, monkeypatch):
    module = benchmark("step_runner")

    def interrupted(*_):
        while not (tmp_path / "slow.seconds").exists():
            time.sleep(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr(module, "wait", interrupted)
    monkeypatch.setattr(module, "SECONDS_BETWEEN_RECORDS", 0.05)
    slow = module.Step("slow", ["-c", "import time; time.sleep(60); print('went on')"])
    assert not module.Runner(tmp_path, {}).run([slow])
    assert not (tmp_path / "slow.out").read_text()
    assert not (tmp_path / "slow.done").exists()


def test_the_time_of_all_attempts_adds_up(benchmark, tmp_path):
    module = benchmark("step_runner")
    for attempt in ([10, 30], [90]):
        clock = module.Seconds(tmp_path / "clock.seconds")
        for seconds in attempt:
            clock.record(seconds)
    assert module.Runner(tmp_path, {}).minutes("clock") == 2


def test_a_stopped_phase_ends_as_an_unbroken_one(benchmark, toy_corpus, tmp_path, monkeypatch):
    module = benchmark("backinfer_stages")
    stages = module.Stages(toy_corpus, tmp_path)
    start = stages.pretrained("start", 4, min_steps=4, **toy.SMALL_BACKINFER)
    unbroken = stages.run("unbroken", start, "back-inference", 8, evaluations=4)
    step, taken = StageLoop._step, []

    def stopping(loop, done):
        taken.append(loop.progress.step)
        if len(taken) == 6:
            raise KeyboardInterrupt
        step(loop, done)

    monkeypatch.setattr(StageLoop, "_step", stopping)
    with pytest.raises(KeyboardInterrupt):
        stages.run("broken", start, "back-inference", 8, evaluations=4)
    for _ in range(2):
        broken = module.Stages(toy_corpus, tmp_path).run(
            "broken", start, "back-inference", 8, evaluations=4
        )
    assert taken == [0, 1, 2, 3, 4, 5, 4, 5, 6, 7]
    assert [record["dev"]["point"] for record in module.records(broken)] == [0, 1, 2, 3]
    ends = module.model_at(broken).state_dict(), module.model_at(unbroken, 3).state_dict()
    torch.testing.assert_close(*ends, rtol=0, atol=0)


def test_the_point_is_chosen_on_dev_scores_alone(benchmark):
    results = benchmark("backinfer_results")
    goal = results.DEV_GOAL
    scores = [(goal - 9, 60), (goal - 1, 50), (goal + 1, 40), (goal + 9, 20)]
    points = [{"guide_accuracy": accuracy, "self_bleu": bleu} for accuracy, bleu in scores]
    assert (results.chosen_point(points), results.chosen_point(points[:2])) == (2, 1)


def test_a_stock_phrase_is_one_that_many_rewrites_gain(benchmark):
    results = benchmark("backinfer_results")
    uses = results.STOCK_USES
    stock = [(f"dish {n} was cold .", f"Love this place, {n}!") for n in range(uses)]
    kept = [
        (f"this place {n} is so very bad", f"this place {n} is so very good{n}")
        for n in range(uses)
    ]
    assert results.stock_share(*zip(*stock, *kept, strict=True)) == 50
    assert results.stock_share(*zip(*stock[1:], *kept, strict=True)) == 0


def test_the_paired_test_counts_only_the_rows_that_differ(benchmark):
    mcnemar, first = benchmark("backinfer_tables").mcnemar, np.arange(100) < 50
    assert mcnemar(first, np.arange(100) < 56) == pytest.approx(2 / 2**6)
    assert mcnemar(first, first) == mcnemar(first, ~first) == 1
