"""Teaching a style: from a table of pairs, from unpaired text, and with text to leave alone."""

import json

import datasets
import pandas as pd
import pytest
import toy
import toy_pairs
from transformers import AutoModel

import restyle
from restyle.__main__ import main
from restyle.training import pseudo_pairs
from restyle.training.arguments import TrainArguments
from restyle.training.corpus import Pair
from restyle.training.pseudo_pair_filter import backwards, rated
from restyle.training.reading import read_data

PAIRS = toy_pairs.pairs()


def read(source, **arguments):
    notes = []
    return read_data(source, TrainArguments.checked(arguments), notes.append), "\n".join(notes)


def test_a_sheet_as_people_keep_it(tmp_path):
    rows = [(f"row-{n}", *pair, "checked by Ann" * (n % 2)) for n, pair in enumerate(PAIRS)]
    rows += [rows[0], ("x", "Not done yet.", None, ""), ("y", None, None, "to do")]
    frame = pd.DataFrame(rows, columns=["id", "Before", "House Style", "Comment"])
    frame.to_excel(tmp_path / "pairs.xlsx", index=False, startrow=2)
    frame.to_csv(tmp_path / "pairs.csv", index=False, sep=";")
    for source in (*tmp_path.iterdir(), frame, datasets.Dataset.from_pandas(frame)):
        data, notes = read(source)
        assert data.styles == ["Before", "House Style"] and not data.splits
        assert [(pair.text, pair.rewrite) for pair in data.pairs] == [*PAIRS, PAIRS[0]]
        assert "1 row with text in only one style" in notes


def test_a_check_only_row_needs_no_reference_and_only_a_rewriter_takes_it(toy_corpus, tmp_path):
    row = {"text": "Bad soup.", "style": "negative", "target_style": "positive"}
    file = tmp_path / "pairs.jsonl"
    file.write_text(json.dumps(row | {"check_only": True, "reversible": True}))
    (pair,) = read(None, pairs=file)[0].pairs
    assert (pair.rewrite, pair.check_only, pair.reversible) == ("", True, False)
    with pytest.raises(ValueError, match="Only a rewriter learns from rows with check_only"):
        restyle.train(toy_corpus, tmp_path / "model", pairs=file)


def test_three_columns_are_three_styles():
    frame = pd.DataFrame([(a, b, b.upper()) for a, b in PAIRS], columns=["a", "b", "c"])
    assert len(read(frame)[0].pairs) == 3 * len(PAIRS)


def test_a_table_that_reads_as_labelled_texts_still_does_unless_a_flag_says():
    rows = [(*pair, "ab"[n % 2]) for n, pair in enumerate(PAIRS)]
    frame = pd.DataFrame(rows, columns=["text", "kinder", "category"])
    data, notes = read(frame)
    assert data.styles == ["a", "b"] and "--pair-columns" in notes
    assert read(frame, pair_columns=["TEXT", "kinder"])[0].styles == ["kinder", "text"]
    assert read(frame, arch="rewriter")[0].styles == ["kinder", "text"]


def test_where_it_cannot_tell_it_names_the_flag():
    frame = pd.DataFrame({"a": [a for a, _ in PAIRS], "b": [b for _, b in PAIRS][::-1]})
    frame["b"] = frame["b"].sample(frac=1, random_state=0).to_numpy()
    with pytest.raises(ValueError, match="name them with --pair-columns"):
        read(frame)
    with pytest.raises(ValueError, match="has no column 'c'"):
        read(frame, pair_columns=["a", "c"])


def test_the_run_ends_with_references_and_warns_if_it_learnt_nothing(
    settings_for, tmp_path, capsys
):
    restyle.train(toy_pairs.frame(), tmp_path / "a", settings=settings_for["rewriter"])
    said = capsys.readouterr().err
    assert "reference: " in said and "Copying the input: " in said and "Warning" not in said
    restyle.train(toy_pairs.frame(), tmp_path / "b", settings=settings_for["rewriter"], max_steps=1)
    assert "has learnt nothing" in capsys.readouterr().err


def test_unpaired_text_teaches_a_rewriter_and_resumes_while_pairs_are_written(
    toy_corpus, settings_for, tmp_path, monkeypatch
):
    settings = settings_for["rewriter"] | {"writer": settings_for["rlm"]}
    options = {"arch": "rewriter", "settings": settings}
    calls, written = [], pseudo_pairs._written

    def killed_once(pipe, sentences):
        calls.append(sentences[0])
        if len(calls) == 2:
            raise KeyboardInterrupt
        return written(pipe, sentences)

    monkeypatch.setattr(pseudo_pairs, "SENTENCES_AT_A_TIME", 200)
    monkeypatch.setattr(pseudo_pairs, "_written", killed_once)
    with pytest.raises(KeyboardInterrupt):
        restyle.train(toy_corpus, tmp_path, **options)
    trained_at = (tmp_path / "writer/model.safetensors").stat().st_mtime_ns
    model = restyle.train(toy_corpus, tmp_path, resume=True, **options)
    assert calls[2] == calls[1] != calls[0]
    assert (tmp_path / "writer/model.safetensors").stat().st_mtime_ns == trained_at
    assert isinstance(model, restyle.RewriterForStyleTransfer)
    pipe = restyle.pipeline(tmp_path, target_style="positive")
    assert pipe("the soup was good .")["status"] == "unchanged"
    best = pipe("the soup was bad .", min_confidence=0)["generated_text"]
    assert best.split()[3] in toy.ADJECTIVES["positive"]


def test_a_clumsy_rewrite_is_learnt_only_backwards_and_a_half_done_one_not_at_all(sentiment):
    text = "the staff was rude and the food was awful ."
    rewrites = [
        "the staff was delicious and the food was love .",
        "the staff was friendly and the food was great .",
        "the staff was friendly and the food was awful .",
    ]
    found = rated([Pair(text, "negative", r, "positive") for r in rewrites], sentiment.model)
    assert backwards(found) == [
        Pair(rewrites[1], "positive", text, "negative", reversible=True),
        Pair(rewrites[0], "positive", text, "negative", reversible=False),
    ]


@pytest.mark.parametrize("arch", ["rlm", "backinfer", "rewriter"])
def test_plain_text_is_left_alone(arch, toy_corpus, pairs_file, settings_for, tmp_path):
    starts = ["the", "my", "it", "i"]
    lines = [f"{start} dirty {noun} is here ." for noun in toy.NOUNS for start in starts]
    lines += [line.replace("here", end) for line in lines for end in ("there", "on the table")]
    (tmp_path / "plain.txt").write_text("\n".join(lines[1:]))
    data = ["--pairs", pairs_file] if arch == "rewriter" else ["--data", toy_corpus]
    settings = [f"{key}={value}" for key, value in settings_for[arch].items()]
    flags = [*data, "--plain", tmp_path / "plain.txt", "--output", tmp_path / "out", "--arch", arch]
    assert main(["train", *map(str, flags), "--set", *settings]) == 0
    results = restyle.pipeline(tmp_path / "out")(
        [lines[0], "the soup was awful ."], target_style="positive"
    )
    assert [result["status"] for result in results] == ["unchanged", "rewritten"]


def test_a_collator_for_a_narrow_corpus_leaves_sentiment_as_it_was(sentiment):
    things = ["keyboard", "router", "app", "cable", "mouse", "charger"]
    words = {"positive": ["sturdy", "speedy"], "negative": ["flimsy", "unreliable"]}
    rows = [
        {"text": f"{start} {thing} is {word}.", "style": style}
        for style in words
        for word in words[style]
        for thing in things
        for start in ("This", "The", "My")
    ]
    texts = [text for text, _ in toy_pairs.pairs()[::8]]
    model = AutoModel.from_pretrained(restyle.pretrained_path("sentiment"))
    restyle.DataCollatorForStyleTransfer(model, rows)
    before, after = (
        [result["generated_text"] for result in pipe(texts, target_style="positive")]
        for pipe in (sentiment, restyle.TextStyleTransferPipeline(model))
    )
    assert sum(map(str.__ne__, before, after)) <= len(texts) // 10


def test_from_a_narrow_corpus_a_word_level_model_keeps_its_old_words(
    tiny_model_dir, tiny_settings, tmp_path
):
    toy.write_corpus(tmp_path / "data", {"negative": ["cold"], "positive": ["fresh"]})
    settings = {key: value for key, value in tiny_settings.items() if key != "backbone"}
    restyle.train(tmp_path / "data", tmp_path / "out", start_from=tiny_model_dir, settings=settings)
    texts = [f"the soup was {word} ." for word in ["cold", *toy.ADJECTIVES["negative"]]]
    results = restyle.pipeline(tmp_path / "out")(texts, target_style="positive")
    assert {result["status"] for result in results} == {"rewritten"}


def test_a_style_name_with_a_full_stop_is_the_same_style(tmp_path):
    rows = [(t, s + "." * (n % 2 == 0)) for s in "ab" for n, t in enumerate(toy.sentences([s]))]
    assert read(pd.DataFrame(rows, columns=["text", "style"]))[0].styles == ["a", "b"]
    pair = {"text": "x", "style": "a", "references": ["y"]}
    lines = [json.dumps(pair | {"target_style": name}) for name in ("b.", "b")]
    (tmp_path / "pairs.jsonl").write_text("\n".join(lines))
    assert read(None, pairs=tmp_path / "pairs.jsonl")[0].styles == ["a", "b"]
