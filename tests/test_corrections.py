"""Teaching a model corrections: exactly those, a little beyond them, and nothing else."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import toy
import toy_pairs
from transformers import AutoModel, AutoTokenizer, pipeline
from transformers.dynamic_module_utils import get_class_from_dynamic_module

import restyle
from restyle.__main__ import main
from restyle.modeling_rewriter.views_rewriter import Reader
from restyle.text.errors import InputError
from restyle.training import corrections
from restyle.training.arguments import TrainArguments
from restyle.training.correction_rows import read_corrections
from restyle.training.recipes import rewriter_variations

RELEASED = Path(__file__).parent / "checkpoints"
START = RELEASED / "format-1-rewriter"
ROWS = [
    ("The soup was dirty.", "The soup was spotless."),
    ("The waiter is here.", "The waiter is amazing."),
    ("I think the pizza was bad.", "I think the pizza was bad."),
]
OTHERS = [text for text, _ in toy_pairs.pairs()[::2] if "dirty" not in text]


@pytest.fixture(scope="module", autouse=True)
def toy_sentences():
    """A tiny model can't read the sentences that come with the package."""
    plain = [pattern.format(noun) for pattern in toy_pairs.PLAIN for noun in toy.NOUNS]
    styled = [side for pair in toy_pairs.pairs()[1::2] for side in pair if "dirty" not in side]
    with pytest.MonkeyPatch.context() as patch:
        for module in (corrections, rewriter_variations):
            patch.setattr(module, "shipped", {"plain": plain, "styled": styled}.get)
        patch.setattr(corrections, "COMPARED", 10)
        yield


@pytest.fixture(scope="module")
def reader():
    return Reader(AutoTokenizer.from_pretrained(restyle.pretrained_path("general")))


def table(rows):
    return pd.DataFrame(rows, columns=["text", "rewrite", "target_style"][: len(rows[0])])


def correct(rows, folder, start=START, **arguments):
    arguments.setdefault("target_style", "positive")
    return restyle.train(None, folder, start_from=start, corrections=table(rows), **arguments)


def texts(folder, inputs, style="positive", **options):
    results = restyle.pipeline(folder)(inputs, target_style=style, **options)
    return [result["generated_text"] for result in results]


@pytest.fixture(scope="module")
def corrected(tmp_path_factory, toy_sentences):
    folder = tmp_path_factory.mktemp("corrected")
    table(ROWS).to_csv(folder / "fixes.csv", index=False)
    flags = ["--from", START, "--corrections", folder / "fixes.csv", "--output", folder / "model"]
    assert main(["train", *map(str, flags), "--to", "positive"]) == 0
    return folder / "model"


def test_each_correction_is_given_exactly_and_then_left_alone(corrected):
    given, wanted = map(list, zip(*ROWS, strict=True))
    assert all(map(str.__ne__, texts(START, given), wanted))
    pipe = restyle.pipeline(corrected, target_style="positive")
    assert [(one["generated_text"], one["status"]) for one in pipe(given)] == list(
        zip(wanted, ["rewritten", "rewritten", "unchanged"], strict=True)
    )
    assert {one["status"] for one in pipe(wanted)} == {"unchanged"}


def test_a_corrected_word_carries_over_to_a_similar_sentence(tmp_path):
    correct([("The soup was dirty.", "The soup was there.")], tmp_path)
    pipe = restyle.pipeline(tmp_path, target_style="positive", min_confidence=0)
    assert pipe("The room was dirty.")["generated_text"] == "The room was there."


@pytest.mark.parametrize(
    ("text", "rewrite", "attempt", "carried"),
    [
        ("The company paid.", "The firm paid.", "The company paid.", [("company", "firm")]),
        ("can u ping me", "Can you notify me?", "Can you contact me?", [("ping", "notify")]),
        ("it is janky", "It is unreliable.", "It is awkward.", [("janky", "unreliable")]),
        ("it is janky", "It is unreliable.", "It is unreliable.", []),
        ("It is basically done.", "It is done.", "It is basically done.", [("basically", "")]),
        ("Did you even look?", "Have you had a chance to look?", "Did you look?", []),
        ("The soup was cold.", "The soup is cold.", "The soup was cold.", []),
    ],
)
def test_only_a_swap_that_was_meant_carries_over(text, rewrite, attempt, carried, reader):
    found = list(rewriter_variations.swaps(text, rewrite, attempt, reader))
    assert [(swap.before.strip(), swap.after) for swap, _ in found] == carried
    assert all(text[at:].startswith(swap.before) and swap.rewrite == rewrite for swap, at in found)


def test_other_results_stay_and_other_styles_are_exactly_the_same(corrected):
    # The toy's confidences lie at the prior judge's bar, so its best attempts are compared.
    before, after = (texts(model, OTHERS, min_confidence=0) for model in (START, corrected))
    kept = sum(map(str.__eq__, before, after))
    assert kept >= 0.9 * len(OTHERS)
    before, after = restyle.pipeline(START), restyle.pipeline(corrected)
    inputs = [*(side for row in ROWS for side in row), *toy_pairs.pairs()[0]]
    for style in ("negative", "shifted"):
        assert after(inputs, target_style=style) == before(inputs, target_style=style)


def test_a_corrected_result_does_not_depend_on_its_batch(corrected):
    pipe = restyle.pipeline(corrected, target_style="positive")
    inputs = [*(text for text, _ in ROWS), *OTHERS[:5]]
    assert pipe(inputs) == pipe(inputs, batch_size=1)


def test_the_folder_holds_no_sentence_and_its_card_says_what_was_done(corrected):
    saved = b"".join(file.read_bytes() for file in corrected.iterdir())
    assert not any(side.encode() in saved for row in ROWS for side in row)
    assert b"spotless" not in saved and str(corrected.parent).encode() not in saved
    card = (corrected / "README.md").read_text()
    assert "--corrections fixes.csv --to positive" in card and "| positive | 3 | 3 |" in card


def test_the_folders_own_code_gives_the_corrections(corrected):
    reference = json.loads((corrected / "config.json").read_text())["auto_map"]["AutoModel"]
    model = get_class_from_dynamic_module(reference, str(corrected)).from_pretrained(corrected)
    reading = model.target(model.config.style_index("positive"), False).network.read([ROWS[1][0]])
    assert reading[0].log_odds[model.config.style_index("positive")] > 0


def test_a_corrected_model_is_corrected_again_in_its_place(corrected, tmp_path):
    folder = shutil.copytree(corrected, tmp_path / "model")
    row = ("The staff was rude.", "The staff was not rude.")
    correct([row], folder, start=folder, overwrite=True)
    assert texts(folder, [text for text, _ in [*ROWS, row]]) == [new for _, new in [*ROWS, row]]


def test_rows_name_their_styles_and_may_hold_several_sentences(rewriter_dir, tmp_path):
    rows = [
        ("The soup is here. The room was bad.", "The soup is here. The room was Acme.", "Positive"),
        ("The food was great.", "The food was rude.", "negative"),
    ]
    correct(rows, tmp_path, start=rewriter_dir, target_style=None, compact=True)
    for text, rewrite, style in rows:
        assert texts(tmp_path, [text], style.lower()) == [rewrite]


def test_the_run_names_what_it_could_not_learn(tmp_path, capsys):
    rows = [
        ("The room 12 was bad.", "The room 14 was good."),
        ("The soup was bad. The room is here.", "The soup was good."),
        ROWS[0],
    ]
    correct(rows, tmp_path)
    said = capsys.readouterr().err
    assert "gives 1 of 3 corrections exactly" in said and "Of 10 other sentences" in said
    assert "row 1 isn't learnt, since it changes a number" in said
    assert "row 2 isn't learnt, since it joins or removes sentences" in said


def test_a_model_is_stored_as_the_one_that_it_starts_from(corrected, tmp_path):
    assert (corrected / "model.safetensors").exists()
    AutoModel.from_pretrained(START).save_pretrained(tmp_path / "start", compact=True)
    correct(ROWS[:1], tmp_path / "a", start=tmp_path / "start")
    for name, compact in [("b", None), ("c", False)]:
        options = {"start_from": tmp_path / "start", "max_steps": 1, "compact": compact}
        restyle.train(toy_pairs.frame(), tmp_path / name, **options)
    weights = [next((tmp_path / name).glob("*.safetensors")).stem for name in "abc"]
    assert weights == ["compact", "compact", "model"]
    assert "--no-compact" in (tmp_path / "c/README.md").read_text()


def test_teaching_another_style_keeps_corrections_and_the_same_one_warns(corrected, tmp_path):
    other = toy_pairs.frame(columns=("sour", "sweet"))
    restyle.train(other, tmp_path / "a", start_from=corrected, max_steps=1)
    pipe = pipeline("style-transfer", model=str(tmp_path / "a"))
    assert pipe(ROWS[0][0], target_style="positive")["generated_text"] == ROWS[0][1]
    with pytest.warns(UserWarning, match="'positive' again drops its corrections"):
        model = restyle.train(toy_pairs.frame(), tmp_path / "b", start_from=corrected, max_steps=1)
    assert not model.config.corrections


@pytest.mark.parametrize("name", ["fixes.xlsx", "fixes.jsonl", "fixes.parquet"])
def test_any_table_holds_corrections(name, tmp_path):
    frame, path = table([(*ROWS[0], "negative"), (*ROWS[1], None)]), tmp_path / name
    frame.columns = ["Text", "Rewrite", "Target_Style"]
    if name.endswith("jsonl"):
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(path, index=False)
    rows = read_corrections(TrainArguments(corrections=path, target_style="positive"))
    assert [row[1:] for row in rows] == [(*ROWS[0], "negative"), (*ROWS[1], "positive")]


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (ROWS, {"target_style": None}, "row 1 has no target_style; fill it in, or give --to"),
        (ROWS, {"target_style": "polite"}, "Unknown style 'polite'"),
        ([("Bad.",)], {}, "no column 'rewrite'"),
        ([ROWS[0], ("Bad.", " ")], {}, "row 2 has no rewrite"),
        ([("Bad.", "Good."), ("Bad.", "Fine.")], {}, "row 1 and row 2 give two rewrites"),
        (ROWS, {"resume": True}, "--resume has no use with --corrections"),
        (ROWS, {"card_examples": 2}, "--card-examples has no use"),
        (ROWS, {"start": RELEASED / "format-1"}, "only a rewriter learns corrections"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(rows, arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        correct(rows, tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_the_tutorials_loop(tmp_path, monkeypatch):
    tutorial = (RELEASED.parent.parent / "docs/tutorial.md").read_text("utf-8")
    loop = tutorial.partition("## From a sheet of pairs")[0].replace("formal", "positive")
    check, _, train, again = map(shlex.split, re.findall(r"^restyle (.*)", loop, re.MULTILINE))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(START, "general")
    Path("replies.md").write_text("".join(f"{text}\n\n" for text, _ in ROWS))
    table([(*row, "positive") for row in ROWS]).to_excel("corrections.xlsx", index=False)
    assert [main([*check, "--model", "general"]), main(train), main(again)] == [1, 0, 0]
    assert Path("replies.md").read_text() == "".join(f"{new}\n\n" for _, new in ROWS)


def test_corrections_are_a_run_of_their_own(tmp_path):
    with pytest.raises(InputError, match="a run of its own"):
        restyle.train(toy_pairs.frame(), tmp_path, corrections=table(ROWS))
    with pytest.raises(InputError, match="--to names the style of --corrections"):
        restyle.train(toy_pairs.frame(), tmp_path, target_style="positive")
