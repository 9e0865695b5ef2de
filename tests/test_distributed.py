import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import toy

from restyle.__main__ import main

TEXTS = list(toy.sentences(["bad", "rude"]))[:31]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes") / "work"
    folder.mkdir()
    (folder / "in.csv").write_text(
        "id,text\n" + "".join(f'{n},"{t}"\n' for n, t in enumerate(TEXTS))
    )
    return folder


@pytest.fixture(scope="module")
def notes(folder, toy_corpus, tiny_model_dir, settings_for):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = "--multi_gpu --num_processes 2 --mixed_precision bf16"
    launch = [sys.executable, "-m", "accelerate.commands.launch", *flags.split()]
    script = [Path(__file__).with_name("two_processes.py"), toy_corpus, tiny_model_dir, folder]
    subprocess.run(
        [*launch, "--main_process_port", str(port), *script, json.dumps(settings_for)],
        env=os.environ | {"ACCELERATE_USE_CPU": "true", "OMP_NUM_THREADS": "1"},
        check=True,
        timeout=300,
    )
    return [json.loads((folder.parent / f"notes-{rank}.json").read_text()) for rank in range(2)]


def test_two_processes_keep_equal_weights_and_stop_together(notes):
    first, second = notes
    assert first["processes"] == 2
    assert first["stages"] == second["stages"]
    assert [stage[:3] for stage in first["stages"][:3]] == [
        [name, 2, "bf16"] for name in ("guide", "fluency", "rlm")
    ]
    assert len(first["stages"]) == 7
    assert all(steps < 20 for _, steps, _, _ in first["stages"][4:])


def test_they_accumulate_gradients_over_different_batches(notes):
    assert [own["batches"][:4] for own in notes] == [[0, 2, 4, 6], [1, 3, 5, 7]]


def test_only_one_writes_and_the_trackers_get_the_scores(notes):
    first, second = notes
    assert first["written"] and not second["written"]
    assert "rlm/dev/self_bleu" in first["tracked"]


def test_transfer_shares_a_file_and_keeps_its_order(notes, folder, tiny_model_dir):
    assert [own["texts"] for own in notes] == [16, 15]
    files = ["--input", str(folder / "in.csv"), "--output", str(folder / "alone.csv")]
    assert main(["transfer", "--model", str(tiny_model_dir), "--to", "positive", *files]) == 0
    assert (folder / "out.csv").read_bytes() == (folder / "alone.csv").read_bytes()
