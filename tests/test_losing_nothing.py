"""Files and folders that once came back damaged, or not at all."""

import csv
import errno
import io
import os
import shutil
import zipfile
from datetime import datetime
from pathlib import Path
from unittest.mock import Mock

import datasets
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

import restyle
from restyle.__main__ import main
from restyle.text.words import word_key
from restyle.training import loop

BAD = "the soup was awful , i think ."


@pytest.fixture
def transfer(tiny_model_dir, tmp_path, capsys):
    def run(name, *flags, content=None, output=None, to=("--to", "positive")):
        source, target = tmp_path / name, tmp_path / (output or f"out-{name}")
        if content is not None:
            source.write_bytes(content.encode())
        files = ["--input", source, "--output", target, "--model", tiny_model_dir]
        code = main(["transfer", *map(str, files), *to, *flags])
        return capsys.readouterr().err if code else target

    return run


@pytest.mark.parametrize(
    "times",
    [
        pa.array([datetime(9999, 12, 31), None], pa.timestamp("us")),
        pa.array([1_700_000_000_123_456_789, 0], pa.timestamp("ns")),
    ],
)
def test_int96_timestamps_keep_their_values(transfer, tmp_path, times):
    table = pa.table({"text": [BAD, BAD], "at": times})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, tmp_path / "a.parquet", **options)
    file = pq.ParquetFile(transfer("a.parquet"), coerce_int96_timestamp_unit=times.type.unit)
    assert file.read()["at"].combine_chunks().equals(times)
    assert file.schema.column(1).physical_type == "INT96"


def test_a_class_label_gives_its_names_and_minus_one_is_none(transfer, tmp_path):
    label = datasets.ClassLabel(names=["negative", "positive"])
    features = datasets.Features(text=datasets.Value("string"), want=label)
    for name, wanted in [("a.parquet", [0, 1]), ("b.parquet", [1, -1])]:
        rows = datasets.Dataset.from_dict({"text": [BAD, BAD], "want": wanted}, features)
        rows.to_parquet(tmp_path / name)
    done = pq.read_table(transfer("a.parquet", to=("--to-column", "want"))).to_pydict()
    assert (done["want"], done["rewrite_status"]) == ([0, 1], ["unchanged", "rewritten"])
    assert "row 2 has no style" in transfer("b.parquet", to=("--to-column", "want"))


def test_a_spaced_header_gives_valid_csv(transfer):
    output = transfer("a.csv", content=f'id, text\r\n1,"{BAD}"\r\n')
    assert list(map(len, csv.reader(io.StringIO(output.read_text())))) == [6, 6]


@pytest.mark.parametrize(
    ("delimiter", "price", "mark"),
    [(";", "3,5", ","), (";", "3.5", "."), (",", '"1.234,50"', ","), (",", '"1,200"', ".")],
)
def test_the_score_has_the_files_decimal_mark(transfer, delimiter, price, mark):
    output = transfer("a.csv", content=f"text{delimiter}price\nbad soup .{delimiter}{price}\n")
    _, row = csv.reader(io.StringIO(output.read_text()), delimiter=delimiter)
    assert len(row) == 6 and row[-2][1] == mark


def workbook(path, old="", new=""):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for text in ("text", BAD):
        book.active.append([text])
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in source.namelist():
            part = source.read(name)
            copy.writestr(
                name, part.replace(old.encode(), new.encode()) if "sheet1" in name else part
            )


def test_new_columns_show_and_other_hidden_ones_stay_hidden(transfer, tmp_path):
    hidden = '<cols><col min="2" max="16384" hidden="1" width="0"/></cols><sheetData>'
    workbook(tmp_path / "a.xlsx", "<sheetData>", hidden)
    columns = openpyxl.load_workbook(transfer("a.xlsx")).active.column_dimensions.values()
    assert [(c.min, c.max, c.hidden) for c in columns] == [(2, 5, False), (6, 16384, True)]


def test_workbooks_past_the_limits_and_a_wrong_extension_are_refused(transfer, tmp_path):
    workbook(tmp_path / "far.xlsx", '<row r="2"', '<row r="99999999999"')
    assert "limit of 1,048,576" in transfer("far.xlsx")
    workbook(tmp_path / "big.xlsx", "</sheetData>", " " * 21_000_000 + "</sheetData>")
    assert "unpacks to 21 MB" in transfer("big.xlsx")
    workbook(tmp_path / "a.xlsm")
    assert "macros" in transfer("a.xlsm", output="a.xlsx")


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("a.md", f"---\n# settings\n\ntitle: {BAD}\n---\n"),
        ("a.md", f'---\n"page title": {BAD}\n...\n'),
        ("a.md", f'+++\n[extra]\nmood = "{BAD}"\n+++\n'),
        ("a.md", "the food was [awful] .\n\n[Awful]: http://example.com/bad\n\n"),
        ("a.txt", f'<img\nalt="{BAD}">\n'),
        ("a.txt", f"<![CDATA[\n{BAD}\n\n]]>\n"),
        ("a.txt", f"<% if\n{BAD}\n%>\n"),
    ],
)
def test_what_a_document_depends_on_is_copied(transfer, name, kept):
    output = transfer(name, content=f"{kept}{BAD}\n").read_text()
    assert output.startswith(kept) and "awful" not in output.removeprefix(kept)


def test_prose_between_rules_and_after_a_stray_sign_is_rewritten(transfer):
    assert "awful" not in transfer("a.md", content=f"---\n# Title\n{BAD}\n\n---\n").read_text()
    assert "awful" not in transfer("a.txt", content=f"a <b so\n{BAD}\n").read_text()


def test_a_long_run_of_marks_is_not_sorted():
    word = "a" + "\u0301\u0316" * 200
    assert word_key(word) == word and word_key("e\u0301") == "é"


def test_a_read_only_output_is_kept(transfer, toy_corpus, tiny_model_dir, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "mine.txt").chmod(0o444)
    assert "read-only" in transfer("a.txt", content=BAD, output="mine.txt")
    assert (tmp_path / "mine.txt").read_text() == "mine"
    folder = shutil.copytree(tiny_model_dir, tmp_path / "model")
    (folder / "model.safetensors").chmod(0o444)
    with pytest.raises(ValueError, match=r"model\.safetensors is read-only"):
        restyle.train(toy_corpus, folder, overwrite=True)


@pytest.fixture
def train(toy_corpus, tiny_settings, tmp_path):
    options = {"settings": tiny_settings, "max_steps": 1}
    return lambda **more: restyle.train(toy_corpus, tmp_path, **options, **more)


def write_own(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my {name}")


def moved_aside(folder):
    files = [file for file in folder.glob("replaced-*/**/*") if file.is_file()]
    return sorted(file.read_text().removeprefix("my ") for file in files)


RUN_FILES = ["resume.pt", "training_log.jsonl", "training_curves.png"]


def test_overwrite_replaces_only_what_a_run_writes(train, tmp_path):
    in_the_way = ["README.md", "config.json", "stages/guide/README.md", *RUN_FILES]
    others = ["notes.txt", "model.partial/a", "stages/b", "my.bin", "writer/progress.json"]
    write_own(tmp_path, in_the_way + others)
    train(overwrite=True, keep_stages=True)
    train(overwrite=True, keep_stages=True, compact=True)
    assert moved_aside(tmp_path) == sorted(in_the_way)
    assert all((tmp_path / name).read_text() == f"my {name}" for name in others)
    assert [file.name for file in tmp_path.glob("*.safetensors")] == ["compact.safetensors"]


def test_a_run_that_writes_its_own_pairs_moves_files_aside_too(
    toy_corpus, settings_for, tmp_path, monkeypatch
):
    names = [*RUN_FILES, "writer/progress.json", "writer/resume.pt"]
    write_own(tmp_path, names)
    monkeypatch.setattr(loop.StageLoop, "_step", Mock(side_effect=KeyboardInterrupt))
    options = {"arch": "rewriter", "settings": {"writer": settings_for["rlm"]}}
    with pytest.raises(KeyboardInterrupt):
        restyle.train(toy_corpus, tmp_path, overwrite=True, **options)
    assert moved_aside(tmp_path) + moved_aside(tmp_path / "writer") == [
        *sorted(names[:4]),
        names[4],
    ]


def test_another_programs_state_is_not_resumed(train, tmp_path):
    torch.save({"epoch": 3}, tmp_path / "resume.pt")
    with pytest.raises(OSError, match="wasn't written by restyle"):
        train(resume=True)


def test_a_run_ends_well_where_an_open_file_cannot_be_deleted(train, monkeypatch):
    unlink = Path.unlink

    def as_on_windows(path, **options):
        if path.suffix == ".lock":
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    assert train().config.styles == ["negative", "positive"]


def test_a_run_learns_after_a_trainer_that_stopped_between_updates(
    toy_corpus, tiny_settings, tmp_path
):
    options = {"settings": tiny_settings, "max_steps": 2}
    expected = restyle.train(toy_corpus, tmp_path / "a", **options)
    earlier = Accelerator(gradient_accumulation_steps=4)
    with earlier.accumulate(expected):
        assert not earlier.sync_gradients
    found = restyle.train(toy_corpus, tmp_path / "b", **options)
    torch.testing.assert_close(found.state_dict(), expected.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("umask", [0o022, 0o007])
@pytest.mark.parametrize("compact", [False, True])
def test_saved_files_follow_the_umask(pipe, tmp_path, umask, compact):
    before = os.umask(umask)
    try:
        pipe.model.save_pretrained(tmp_path, compact=compact)
    finally:
        os.umask(before)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o666 & ~umask}


def test_a_second_run_into_one_folder_is_refused(train, monkeypatch):
    refusals, step = [], loop.StageLoop._step

    def step_beside_another_run(self, done):
        with pytest.raises(ValueError, match="another run is writing") as refusal:
            train(overwrite=True)
        refusals.append(refusal)
        step(self, done)

    monkeypatch.setattr(loop.StageLoop, "_step", step_beside_another_run)
    train()
    assert len(refusals) == 3


def test_a_full_disk_and_a_cut_off_state_get_a_cause_and_a_fix(train, tmp_path, monkeypatch):
    saves, save = [], torch.save

    def filling(state, file):
        if saves:
            raise OSError(errno.ENOSPC, "No space left on device")
        saves.append(save(state, file))

    monkeypatch.setattr(torch, "save", filling)
    with pytest.raises(OSError, match=r"No space left on device\. Free some space"):
        train()
    state = tmp_path / "resume.pt"
    for size in (state.stat().st_size // 2, 3, 0):
        state.write_bytes(state.read_bytes()[:size])
        with pytest.raises(OSError, match=r"resume\.pt is cut off.*--overwrite"):
            train(resume=True)


def test_training_after_another_accelerator_takes_its_precision(train, monkeypatch):
    monkeypatch.delenv("ACCELERATE_MIXED_PRECISION")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    AcceleratorState._reset_state(True)
    earlier = Accelerator(mixed_precision="no")
    assert train().dtype == torch.float32
    assert earlier.mixed_precision == "no"
