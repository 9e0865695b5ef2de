"""`restyle evaluate`, called as a user would call it."""

import csv
import json
from pathlib import Path

import pytest

from restyle.__main__ import main
from restyle.metrics.examples import Example
from restyle.metrics.modules import Joint
from restyle.metrics.scorer import COPY, Scorer
from restyle.text.errors import InputError

ADJECTIVES = {"negative": ["awful", "bad", "rude"], "positive": ["great", "good", "friendly"]}
ROWS = [
    ("the food was awful .", "negative", "positive", "the food was great ."),
    ("the staff was rude .", "negative", "positive", "the staff was friendly ."),
    ("i did n't know the room was bad .", "negative", "positive", "the room was good ."),
    ("the coffee was good .", "positive", "negative", "the coffee was bad ."),
]
# The third is copied, and so in the wrong style.
OUTPUTS = ["the food was great .", "the staff was good .", ROWS[2][0], "the coffee was bad ."]


def write(path, lines):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_test(path, rows=ROWS, references=True):
    records = [
        {"text": text, "style": style, "target_style": target}
        | ({"references": [reference]} if references else {})
        for text, style, target, reference in rows
    ]
    write(path, map(json.dumps, records))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESTYLE_CACHE", str(tmp_path / "cache"))
    for style, adjectives in ADJECTIVES.items():
        nouns = ["food", "staff", "room", "coffee", "service", "music", "view"]
        lines = [f"the {noun} was {word} ." for noun in nouns for word in adjectives]
        write(f"data/train.{style}.txt", lines * 5)
        write(f"data/dev.{style}.txt", [f"the tea was {word} ." for word in adjectives])
    write_test("test.jsonl")
    write("ours.txt", OUTPUTS)


@pytest.fixture
def run(capsys):
    def call(flags, *more):
        defaults = {"--data": "data", "--test": "test.jsonl"}
        usual = [f"{flag}={value}" for flag, value in defaults.items() if flag not in flags]
        status = main(["evaluate", *usual, *flags.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def scores(run):
    def call(flags, *more):
        status, out, err = run(f"--json {flags}", *more)
        assert status == 0, err
        return {record["name"]: record for record in map(json.loads, out.splitlines())}

    return call


def test_json_has_each_score_with_its_interval_signature_and_test(scores):
    records = scores("--outputs ours.txt")
    assert list(records) == ["ours", COPY]
    ours, copy = records.values()
    columns = ["ACC", "ACC-SST2", "S-BLEU", "R-BLEU", "GM", "PPL", "JOINT", "R-BLEU2"]
    assert list(ours)[:9] == ["name", *columns]
    assert list(ours["intervals"]) == list(ours["signatures"]) == list(copy["p_values"]) == columns
    assert (ours["ACC"], copy["ACC"], copy["S-BLEU"]) == (75, 0, 100)
    # DistilBERT takes the copied "i didn't know the room was bad" for praise.
    assert (ours["ACC-SST2"], copy["ACC-SST2"]) == (100, 25)
    # Each edited row matches 4, 2, 1 and 0 n-grams of its source, and the copied one 9, 8, 7 and 6.
    assert ours["S-BLEU"] == pytest.approx(100 * (21 / 24 * 14 / 20 * 10 / 16 * 6 / 12) ** 0.25)
    assert ours["intervals"]["ACC"] == [25, 100]
    assert copy["p_values"]["ACC"] == pytest.approx(2 / 2**3, abs=0.04)
    assert (copy["baseline"], ours["p_values"]) == ("ours", {})
    directions = {name: (d["rows"], round(d["ACC"])) for name, d in ours["directions"].items()}
    assert directions == {"negative -> positive": (3, 67), "positive -> negative": (1, 100)}
    assert ours["judges"]["ACC"]["dev_accuracy"] == 100
    assert ours["signatures"]["PPL"].startswith("lm:distilbert/distilgpt2@")


def test_each_rule_of_joint_fails_its_own_row():
    source = "the food was awful and the staff was rude ."
    cases = {
        "the food was great and the staff was friendly .": [],
        source: ["style", "clause"],
        "the food was bad but the friendly staff was great .": ["clause"],
        "i really loved all of the good music .": ["words"],
        "the food was great and the staff was friendly . the food was great .": ["added"],
        "food the great was and staff friendly the was .": ["fluency"],
    }
    examples = [Example(source, "positive")] * len(cases)
    evaluation = Scorer("data").score(examples, {"ours": list(cases)})
    failures = dict(zip(cases, evaluation.failures["ours"], strict=True))
    assert failures == cases
    assert evaluation.records[0]["JOINT"] == pytest.approx(100 / 6)
    alone = Joint(data="data").compute(
        predictions=list(cases), sources=[source] * 6, target_styles=["positive"] * 6
    )
    assert alone["JOINT"] == pytest.approx(100 / 6)


def test_empty_lines_fail_and_a_very_long_line_is_scored(scores):
    write("odd.txt", ["", "  ", "the room was good " * 5000, "the coffee was bad ."])
    odd = scores("--outputs odd.txt")["odd"]
    assert (odd["ACC"], odd["JOINT"]) == (50, 25)


def test_the_table_shows_directions_intervals_tests_and_signatures(run):
    status, out, _ = run("--fast --outputs ours.txt --extra cnn ngram-lm --baseline", COPY)
    lines = [line.split() for line in out.splitlines()]
    assert status == 0
    assert lines[1] == ["ACC", "S-BLEU", "R-BLEU", "GM", "R-BLEU2", "ACC-CNN", "PPL-NGRAM"]
    assert lines[2][:3] == ["ours", "75.0", "66.1"]
    assert lines[3][:5] == [*COPY.split(), "0.0", "100.0"]
    for expected in [
        "positive -> negative (1 row)",
        "25.0-100.0",
        "p-values against copy the input",
        "tok:penn|case:lc|bs:1000|seed:0|restyle:",
        "ACC-CNN is right on 100.0% of 6 dev texts",
    ]:
        assert expected in out


def test_fast_loads_no_pretrained_model(scores, monkeypatch):
    monkeypatch.setattr("restyle.metrics.hub_models.HubModel.__init__", None)
    assert "PPL" not in scores("--fast --outputs ours.txt")["ours"]


def test_raw_text_scores_as_tokenised_text_unless_case_is_kept(scores):
    raw = ["The food was GREAT.", "The staff was good.", "I didn’t know the room was bad."]
    write("raw.txt", [*raw, "The coffee was bad."])
    folded = scores("--fast --outputs ours.txt raw.txt")
    assert folded["raw"]["directions"] == folded["ours"]["directions"]
    assert set(folded["raw"]["p_values"].values()) == {1}
    cased = scores("--fast --cased --outputs ours.txt raw.txt")
    assert cased["raw"]["S-BLEU"] < cased["ours"]["S-BLEU"] == folded["ours"]["S-BLEU"]
    assert "case:mixed" in cased["raw"]["signatures"]["S-BLEU"]


@pytest.fixture
def shouting():
    """A test set, a corpus and perfect outputs for styles that differ only in case."""
    lines = Path("data/train.negative.txt").read_text().splitlines()
    write("loud/train.quiet.txt", lines)
    write("loud/train.loud.txt", map(str.upper, lines))
    rows = [(text, "quiet", "loud", text.upper()) for text, *_ in ROWS]
    write_test("loud.jsonl", rows)
    write_test("bare.jsonl", rows, references=False)
    write("loud.txt", [row[3] for row in rows])
    return "--fast --outputs loud.txt"


def test_case_is_kept_where_it_is_the_style(scores, shouting):
    ours, copy = scores(f"{shouting} --data loud --test loud.jsonl").values()
    assert (ours["ACC"], ours["R-BLEU"], copy["ACC"]) == (100, 100, 0)
    assert copy["R-BLEU"] < 20 and "case:mixed" in ours["signatures"]["ACC"]
    assert ours["warnings"] == [] and "Letter case is kept" in ours["notes"][-1]
    assert scores(f"{shouting} --data loud --test loud.jsonl --no-cased")[COPY]["R-BLEU"] == 100


def test_without_a_corpus_the_references_or_a_warning_show_that_case_matters(shouting, capsys):
    main(["evaluate", *shouting.split(), "--test", "loud.jsonl"])
    assert "case:mixed" in capsys.readouterr().out
    main(["evaluate", *shouting.split(), "--test", "bare.jsonl"])
    assert capsys.readouterr().out.startswith("Warning: loud mostly changes only letter case")


def test_a_weak_judge_is_announced_before_any_score(run, shouting):
    flags = f"{shouting} --data loud --test loud.jsonl --no-cased"
    warning = "rely on ACC, GM: the judge of ACC is right on only 50.0%"
    assert warning in run(f"{flags} --report page.html")[1].splitlines()[0]
    assert warning in Path("page.html").read_text("utf-8").partition("<table>")[0]
    _, out, err = run(f"{flags} --json")
    assert warning in err and warning in json.loads(out.splitlines()[0])["warnings"][0]


def test_bleu_needs_no_corpus(scores, capsys):
    expected = scores("--fast --outputs ours.txt")["ours"]
    flags = ["evaluate", "--fast", "--test", "test.jsonl", "--outputs", "ours.txt"]
    assert main([*flags, "--json", "--report", "page.html"]) == 0
    out, err = capsys.readouterr()
    ours = json.loads(out.splitlines()[0])
    assert list(ours["signatures"]) == ["S-BLEU", "R-BLEU", "R-BLEU2"]
    assert all(ours[column] == expected[column] for column in ours["signatures"])
    assert "ACC, GM and JOINT are left out" in err
    assert 'id="plot"' not in Path("page.html").read_text("utf-8")
    assert main([*flags, "--judge", "cnn"]) == 2
    assert "need a corpus" in capsys.readouterr().err


def test_references_may_be_absent_or_in_files_or_in_columns(run, scores):
    write_test("bare.jsonl", references=False)
    _, out, err = run("--fast --json --test bare.jsonl")
    assert not {"R-BLEU", "R-BLEU2", "GM"} & set(json.loads(out))
    assert "no references" in err

    write("first.txt", [row[3] for row in ROWS])
    write("second.txt", ["", *OUTPUTS[1:]])
    inline = scores("--fast --outputs ours.txt")
    assert scores("--fast --outputs ours.txt --test bare.jsonl --references first.txt") == inline
    both = scores("--fast --outputs ours.txt --test bare.jsonl --references first.txt second.txt")
    assert both["ours"]["R-BLEU"] == 100 > inline["ours"]["R-BLEU"]

    with Path("test.csv").open("w", newline="", encoding="utf-16") as stream:
        header = ["Text", "Style", "Target_Style", "reference_2", "Reference 1"]
        seconds = ["", *OUTPUTS[1:]]
        rows = [[*row[:3], second, row[3]] for row, second in zip(ROWS, seconds, strict=True)]
        csv.writer(stream, delimiter=";").writerows([header, *rows])
    assert scores("--fast --outputs ours.txt --test test.csv") == both


def test_files_with_one_stem_keep_their_paths_as_names(scores):
    write("old/ours.txt", [*OUTPUTS, "", ""])
    assert list(scores("--fast --outputs ours.txt old/ours.txt")) == [
        "ours.txt",
        "old/ours.txt",
        COPY,
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--outputs short.txt", "short.txt has 3 lines, but test.jsonl has 4 rows"),
        ("--outputs long.txt", "long.txt has 5 lines, but test.jsonl has 4 rows"),
        ("--outputs empty.txt", "empty.txt is empty (0 lines), but test.jsonl has 4 rows"),
        ("--references short.txt", "short.txt has 3 lines"),
        ("--outputs absent.txt", "absent.txt"),
        ("--test empty.jsonl", "empty.jsonl"),
        ("--test style.jsonl", "style.jsonl, row 5: unknown style 'happy' (1 of 5 rows have one)"),
        ("--test source.jsonl", "row 5: unknown style 'Negative'"),
        ("--test gap.jsonl", "gap.jsonl: 1 of 5 rows have no reference, first row 5"),
        ("--test blank.jsonl", "blank.jsonl, row 5 has no text"),
        ("--outputs ours.txt ours.txt", "ours.txt is given twice"),
        ("--outputs ours.txt --baseline theirs", "'theirs' is not among the systems: ours, copy"),
        ("--outputs ours.txt --report ours.txt", "ours.txt is also an input"),
        ("--outputs ours.txt --strength 0", "--strength applies to a model"),
        ("--extra probe", "add --model"),
        ("--model general --num-alternatives 2", "add --save"),
        ("--lm gpt2", "--fast leaves out"),
        ("--label-map A=positive", "a label map is for a pretrained judge"),
        ("--judge j --label-map A=positive A=negative", "gives 'A' two values"),
        ("--judge data", "can't load 'data' as a text classifier"),
        ("--resamples 0", "at least 100 resamples"),
    ],
)
def test_mistakes_get_one_line(run, flags, message):
    write("short.txt", OUTPUTS[:3])
    write("long.txt", [*OUTPUTS, "more"])
    write("empty.txt", [])
    write("empty.jsonl", [])
    write_test("style.jsonl", [*ROWS, ("ok", "negative", "happy", "fine")])
    write_test("source.jsonl", [*ROWS, ("ok", "Negative", "positive", "fine")])
    write_test("gap.jsonl", [*ROWS, ("ok", "negative", "positive", "")])
    write_test("blank.jsonl", [*ROWS, (" ", "negative", "positive", "fine")])
    status, out, err = run(f"--fast {flags}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_python_entry_point_checks_its_lists():
    with pytest.raises(InputError, match="ours has 2 outputs for 1 test rows"):
        Scorer("data", fast=True).score([Example("bad", "positive")], {"ours": ["a", "b"]})


def test_a_model_is_run_saved_and_probed_beside_a_file(scores, tiny_model_dir, pipe):
    name = Path(tiny_model_dir).name
    records = scores("--fast --outputs ours.txt --extra probe --save kept --model", tiny_model_dir)
    assert list(records) == [name, "ours", COPY]
    assert [n for n, record in records.items() if "PROBE" in record] == [name]
    expected = pipe([{"text": text, "target_style": target} for text, _, target, _ in ROWS])
    saved = Path(f"kept/{name}.txt").read_text().splitlines()
    assert saved == [result["generated_text"] for result in expected]
    assert saved[0] != ROWS[0][0]
    again = scores(f"--fast --outputs kept/{name}.txt")[name]
    assert again["directions"] == records[name]["directions"]
    assert scores("--fast --strength 0 --model", tiny_model_dir)[name]["S-BLEU"] == 100


def test_a_flag_settles_the_test_files_layout(run, scores):
    write("test.csv", ["text~target_style", *(f"{row[0]}~{row[2]}" for row in ROWS)])
    flags = "--fast --outputs ours.txt --test test.csv"
    assert run(flags)[0] == 2
    assert scores(f"{flags} --delimiter ~")["ours"]["ACC"] == 75
