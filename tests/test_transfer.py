"""`restyle transfer`, as a user calls it."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from restyle.__main__ import main
from restyle.pipelines.style_transfer import MAX_CHARACTERS, TextStyleTransferPipeline

BAD = "the food was awful ."


def files_here():
    return sorted(path.name for path in Path().iterdir())


@pytest.fixture
def good(pipe):
    result = pipe(BAD, target_style="positive")
    assert result["status"] == "rewritten"
    return result["generated_text"]


@pytest.fixture
def transfer(tiny_model_dir, tmp_path, monkeypatch, capsysbinary):
    """Run the command in an empty folder; give its stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def run(flags, *more, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capsysbinary.readouterr()
        model = [] if "--model" in flags else ["--model", str(tiny_model_dir)]
        code = main(["transfer", *model, *flags.split(), *more])
        out, err = (stream.decode() for stream in capsysbinary.readouterr())
        assert code == status, err
        return out, err

    return run


def test_one_text(transfer, pipe, good):
    assert transfer("--to positive", BAD) == (f"{good}\n", "1 rewritten, 0 unchanged, 0 failed\n")
    assert json.loads(transfer("--to positive --json", BAD)[0]) == pipe(
        BAD, target_style="positive"
    )
    assert transfer("--to positive --protect awful", BAD)[0] == f"{BAD}\n"


def test_diff_is_coloured_only_by_the_command(transfer, monkeypatch):
    text = f"{BAD}\n\x1b]0;title\x07\x9b2J\r1"
    out, _ = transfer("--to positive --diff", text)
    assert "[-awful-]{+" in out
    assert out.endswith(r"\x1b]0;title\x07\x9b2J\r1" + "\n")
    monkeypatch.setenv("FORCE_COLOR", "1")
    out, _ = transfer("--to positive --diff", text)
    assert "\x1b[31m[-awful-]\x1b[0m\x1b[32m{+" in out


def test_diff_of_a_file_names_the_places(transfer, good):
    Path("in.txt").write_text(f"42\n\n{BAD}\n")
    out, _ = transfer("--input in.txt --to positive --diff")
    assert out.startswith("line 3: ") and out.count("\n") == 1
    assert transfer("--input in.txt --output out.txt --to positive --diff")[0] == out
    assert Path("out.txt").read_text() == f"42\n\n{good}\n"


def test_stdin_to_stdout(transfer, good):
    out, err = transfer("--to positive", stdin=f"{BAD}\r\n\r\n42".encode())
    assert (out, err) == (f"{good}\r\n\r\n42", "1 rewritten, 1 unchanged, 0 failed\n")
    out, _ = transfer("--to positive --column Say", stdin=f"n;say\n1;{BAD}\n".encode())
    assert out.splitlines()[1].startswith(f"1;{BAD};{good};rewritten;")


@pytest.mark.parametrize("name", ["in.md", "in.txt"])
def test_a_document_comes_out_as_if_it_were_one_text(transfer, pipe, name):
    blocks = [
        f"# {BAD}",
        f"```\n{BAD}\n\n{BAD}\n```",
        f"{BAD}\n{BAD}",
        f"    {BAD}\n\n    {BAD}",
        f"<!--\n\n{BAD}\n\n-->",
        f"- {BAD}\n\n  ~~~\n{BAD}\n\n  ~~~",
        f"<pre>\n\n{BAD}\n</pre> `{BAD}`",
        BAD,
    ]
    text = "\n\n".join(blocks).replace("\n", "\r\n")
    Path(name).write_bytes(text.encode("utf-16"))
    transfer(f"--input {name} --output out.md --to positive")
    expected = pipe(text, target_style="positive")["generated_text"]
    assert 0 < expected.count(BAD) < text.count(BAD)
    assert Path("out.md").read_bytes() == expected.encode("utf-16")


TABLES = {
    "csv": (lambda t, p: t.to_csv(p, index=False), lambda p: pd.read_csv(p, dtype={"id": str})),
    "tsv": (
        lambda t, p: t.to_csv(p, sep="\t", index=False),
        lambda p: pd.read_csv(p, sep="\t", dtype={"id": str}),
    ),
    "jsonl": (
        lambda t, p: t.to_json(p, orient="records", lines=True),
        lambda p: pd.read_json(p, lines=True, dtype={"id": str}),
    ),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        lambda t, p: t.to_excel(p, index=False),
        lambda p: pd.read_excel(p, dtype={"id": str}),
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables(transfer, pipe, good, kind):
    write, read = TABLES[kind]
    rows = [["007", BAD, " Positive"], ["008", None, None], ["009", BAD, "negative"]]
    write(pd.DataFrame(rows, columns=["id", "Review", "Want"]), f"in.{kind}")
    _, err = transfer(
        f"--input in.{kind} --output out.{kind} --column review --to-column want "
        "--num-alternatives 2"
    )
    assert err == "1 rewritten, 1 unchanged, 0 failed, 1 without text\n"
    table = read(f"out.{kind}")
    pd.testing.assert_frame_equal(table.iloc[:, :3], read(f"in.{kind}"))
    assert table["rewrite"].fillna("").tolist() == [good, "", BAD]
    assert table["rewrite_status"].fillna("").tolist() == ["rewritten", "", "unchanged"]
    expected = pipe(BAD, target_style="positive", num_alternatives=2)
    assert table["rewrite_score"][0] == pytest.approx(expected["style_score"], abs=1e-3)
    others = table["rewrite_alternatives"][0]
    others = json.loads(others) if isinstance(others, str) else list(others)
    assert others == [other["generated_text"] for other in expected["alternatives"]] != []
    assert files_here() == [f"in.{kind}", f"out.{kind}"]


def test_existing_columns_are_never_replaced(transfer, good):
    Path("in.csv").write_text(f"text,Rewrite_Status\n{BAD},mine\n")
    out, err = transfer("--input in.csv --to positive")
    (row,) = csv.DictReader(io.StringIO(out))
    assert (row["Rewrite_Status"], row["rewrite2"]) == ("mine", good)
    assert "rewrite2_status" in err


def test_alternatives_outside_tables(transfer, pipe):
    result = pipe(BAD, target_style="positive", num_alternatives=3)
    texts = [other["generated_text"] for other in result["alternatives"]]
    assert len(texts) > 1
    flags = "--to positive --num-alternatives 3"
    lines = list(dict.fromkeys([result["generated_text"], *texts]))
    assert transfer(flags, BAD)[0].splitlines() == lines
    assert transfer(f"{flags} --diff", stdin=BAD.encode())[0].count("line 1: ") == len(lines)
    assert json.loads(transfer(f"{flags} --json", stdin=BAD.encode())[0]) == result


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("hello --input in.txt --to positive", "--input doesn't apply to a TEXT"),
        ("hello --to-column want", "--to-column doesn't apply"),
        ("--input absent.txt --to positive", "doesn't exist"),
        ("--input in.html --to positive", "--format"),
        ("--input in.txt --output out.txt --to happy", "happy"),
        ("--input in.txt --output out.txt --to positive --strength 2", "strength"),
        ("--input in.txt --output in.txt --to positive", "never overwritten"),
        ("--input in.txt --output link.txt --to positive", "never overwritten"),
        ("--input in.txt --output no/out.txt --to positive", "folder no doesn't exist"),
        ("--input in.txt --to positive --num-alternatives 2", "add --json or --diff"),
        ("--input in.csv --output out.xlsx --to positive", "will be csv"),
        ("--input in.csv --to positive --sheet A", "--sheet doesn't apply"),
        ("--input in.csv --to positive --column body", "only 'text', 'want'.*--column"),
        ("--input in.csv --output out.csv --to-column want", "line 3 has the style 'happy'"),
        ("--input in.jsonl --to positive", "no text in 'text'"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(transfer, flags, message):
    files = {
        "in.txt": BAD,
        "in.html": BAD,
        "in.csv": f"text,want\n{BAD},positive\n{BAD},happy\n",
        "in.jsonl": '{"text": 5}',
    }
    for name, content in files.items():
        Path(name).write_text(content)
    Path("link.txt").symlink_to("in.txt")
    out, err = transfer(flags, status=2)
    assert out == "" and re.fullmatch(f"restyle transfer: .*{message}.*\n", err)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files | {"link.txt": BAD}


@pytest.mark.parametrize("name", ["in.txt", "in.csv"])
def test_a_text_over_the_limit_is_refused_before_any_work(transfer, name):
    Path(name).write_text(f"text\n{BAD}\n{'a' * (MAX_CHARACTERS + 1)}\n")
    out, err = transfer(f"--input {name} --to positive", status=2)
    assert out == "" and "line 3 is over the limit" in err


def test_a_named_pipe_is_written_to_and_not_replaced(transfer, good):
    os.mkfifo("out")
    with os.fdopen(os.open("out", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        transfer("--to positive --output out", stdin=BAD.encode())
        assert reader.read() == good


def watch_results(monkeypatch, before_each):
    """Call `before_each` with the number of each result that the model streams, from 1."""
    call = TextStyleTransferPipeline.__call__

    def stream(results):
        for count, result in enumerate(results, 1):
            before_each(count)
            yield result

    def watched(self, inputs, **options):
        results = call(self, inputs, **options)
        return results if isinstance(results, list | dict) else stream(results)

    monkeypatch.setattr(TextStyleTransferPipeline, "__call__", watched)


def test_a_killed_run_continues(transfer, tiny_model_dir, monkeypatch, good):
    texts = [f"{BAD} https://example.com/{n}/{'a' * 2_000}" for n in range(200)]
    Path("in.csv").write_text("n,text\n" + "".join(f"{n},{t}\n" for n, t in enumerate(texts)))
    Path("out.csv").write_text("old")
    flags = "--input in.csv --output out.csv --to positive --diff"
    command = [sys.executable, "-m", "restyle", "transfer", "--model", tiny_model_dir]
    # The diffs overfill the unread pipe, so the process can't finish before it is killed.
    with subprocess.Popen([*command, *flags.split()], stdout=subprocess.PIPE) as process:
        for _ in range(5):
            assert process.stdout.readline().startswith(b"line ")
        process.kill()
    assert Path("out.csv").read_text() == "old"

    counts = []
    watch_results(monkeypatch, counts.append)
    _, err = transfer(flags)
    saved = int(re.match(r"Continuing after (\d+) texts", err)[1])
    assert saved >= 5 and saved + len(counts) == len(texts)
    assert sum(map(int, re.findall(r"\d+", err.splitlines()[-1]))) == len(texts)
    table = pd.read_csv("out.csv")
    assert [text.split()[-1] for text in table["rewrite"]] == [text.split()[-1] for text in texts]
    assert not table["rewrite"].str.contains("awful").any()
    assert files_here() == ["in.csv", "out.csv"]


@pytest.mark.parametrize("changed", ["input", "model", "options", None])
def test_only_the_same_job_is_continued(transfer, tiny_model_dir, monkeypatch, good, changed):
    def interrupt(count):
        if count == 3:
            raise KeyboardInterrupt

    shutil.copytree(tiny_model_dir, "model")
    Path("in.txt").write_text(f"{BAD}\n" * 4)
    flags, expected = "--model model --input in.txt --output out.txt --to positive", [good] * 4
    with monkeypatch.context() as patch:
        watch_results(patch, interrupt)
        transfer(flags, status=130)
    assert not Path("out.txt").exists()

    if changed == "input":
        expected[0] = "1" * len(BAD)
        Path("in.txt").write_text(f"{expected[0]}\n" + f"{BAD}\n" * 3)
    elif changed == "model":
        weights = Path("model/model.safetensors")
        content = bytearray(weights.read_bytes())
        content[-4] ^= 1  # The lowest bit of the last weight.
        weights.write_bytes(content)
    elif changed == "options":
        flags, expected = f"{flags} --strength 0", [BAD] * 4
    _, err = transfer(f"{flags} --batch-size 2")
    assert err.startswith(f"Starting over: the {changed} ch" if changed else "Continuing after 2 ")
    assert Path("out.txt").read_text().splitlines() == expected
    assert files_here() == ["in.txt", "model", "out.txt"]


def test_an_input_that_changes_during_the_run_gives_no_output(transfer, monkeypatch):
    Path("in.csv").write_text(f"text\n{BAD}\n{BAD}\n")
    watch_results(monkeypatch, lambda count: Path("in.csv").write_text("text\nother\n"))
    _, err = transfer("--input in.csv --output out.csv --to positive", status=2)
    assert "changed while it was read" in err
    assert files_here() == ["in.csv"]


def test_progress_bar_on_a_terminal(transfer, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, err = transfer("--to positive --output out.txt", stdin=f"{BAD}\n".encode() * 3)
    assert "3/3" in err
