import csv
import json
import random

import datasets
import openpyxl
import pandas as pd
import pytest
import toy
from transformers import pipeline

import restyle
from restyle.__main__ import main
from restyle.corpora.labelled import load_corpus
from restyle.text.errors import InputError
from restyle.training.corpus import Corpus
from restyle.training.recipes import rlm_batches
from restyle.training.recipes.rlm_batches import IGNORED, SlotCollator
from restyle.training.recipes.rlm_settings import RLMSettings
from restyle.training.recipes.word_level_examples import WordExample, balanced

ROWS = [(text, style) for style, words in toy.ADJECTIVES.items() for text in toy.sentences(words)]


def write_table(path, rows=ROWS, header=("Review", "Mood")):
    frame = pd.DataFrame(rows, columns=header)
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [header, *rows]:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        frame.to_parquet(path)
    elif path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ";").writerows(
                [header, *rows]
            )
    return path


def pairs_of(splits):
    return list(zip(splits["train"]["text"], splits["train"]["style"], strict=True))


def read(rows):
    notes = []
    splits = load_corpus(pd.DataFrame(rows, columns=["text", "style"]), report=notes.append)
    styles = sorted(set(splits["train"]["style"]))
    return Corpus.read(splits, [], styles, False, 0, notes.append), "\n".join(notes)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"])
def test_every_table_format(tmp_path, suffix):
    assert pairs_of(load_corpus(write_table(tmp_path / f"data{suffix}"))) == ROWS


def test_columns_that_are_not_obvious_are_asked_for(tmp_path):
    rows = [(number, *row, "x") for number, row in enumerate(ROWS)]
    table = write_table(tmp_path / "data.csv", rows, ("id", "Said", "Mood", "Who"))
    with pytest.raises(InputError, match="--text-column"):
        load_corpus(table)
    with pytest.raises(InputError, match="too many to be styles"):
        load_corpus(table, text_column="said", style_column="id")
    assert pairs_of(load_corpus(table, text_column="said", style_column="Mood")) == ROWS


def test_class_labels_give_their_names_in_python_in_parquet_and_from_the_hub(tmp_path, monkeypatch):
    data = datasets.Dataset.from_list([{"sentence": t, "label": s} for t, s in ROWS])
    data = data.class_encode_column("label")
    data.to_parquet(tmp_path / "data.parquet")
    asked, splits = [], datasets.DatasetDict(train=data, validation=data.select([0]), test=data)
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: asked.append(name) or splits)
    for source in (data, tmp_path / "data.parquet", "someone/reviews:short"):
        assert pairs_of(found := load_corpus(source)) == ROWS
    assert asked == [("someone/reviews", "short")]
    assert {split: len(rows) for split, rows in found.items()} == {"train": len(ROWS), "dev": 1}


def test_raw_documents_become_distinct_sentences_with_a_dev_split():
    texts = {s: list(dict.fromkeys(toy.sentences(words))) for s, words in toy.ADJECTIVES.items()}
    documents = [("  ".join(own).upper(), style) for style, own in texts.items()]
    corpus, notes = read([*documents, documents[0], (" ", "negative"), ("Fine.", None)])
    assert len(corpus.train.sentences) + len(corpus.dev.sentences) == sum(map(len, texts.values()))
    assert f"dropped {len(texts['negative'])} duplicates" in notes
    assert "1 row with no text" in notes and "1 row with no style" in notes
    assert {item.style for item in corpus.dev.sentences} == set(texts)
    assert not set(corpus.dev.sentences) & set(corpus.train.sentences)


def test_a_small_style_is_repeated():
    examples = [WordExample((), (), 0)] * 900 + [WordExample((), (), 1)] * 100
    assert sum(example.style for example in balanced(examples)) == 300


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row for row in ROWS if row[1] == "positive"], "only the style 'positive'"),
        ([*ROWS, ("So so.", "neutral")], "'neutral' has 1 distinct sentence"),
        ([(t.upper() if s == "a" else t, s) for t, _ in ROWS for s in "ab"], "add --raw"),
    ],
)
def test_unusable_data_stops_before_any_training(tmp_path, capsys, rows, message):
    table = write_table(tmp_path / "data.csv", rows)
    assert main(["train", "--data", str(table), "--output", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_russian_corpus(tmp_path, tiny_settings, capsys):
    moods = {"хула": ["ужасный", "плохой", "гадкий"], "хвала": ["отличный", "хороший", "чудный"]}
    nouns = ["суп", "чай", "салат", "пирог", "отель", "номер", "ужин"]
    frames = ["{} был {} .", "этот {} очень {} !", "по-моему , {} здесь {} ."]
    rows = [
        {"text": frame.format(noun, word), "style": mood}
        for mood, words in moods.items()
        for word in words
        for noun in nouns
        for frame in frames
    ]
    data = datasets.Dataset.from_list(rows)
    restyle.train(data, tmp_path / "english", settings=tiny_settings, max_steps=1)
    assert "--backbone" in capsys.readouterr().err
    backbone = toy.write_backbone(tmp_path / "backbone", texts=data["text"])
    settings = tiny_settings | {"clause_words": ["и", "но"]}
    model = restyle.train(data, tmp_path / "out", backbone=backbone, settings=settings)
    assert "--backbone" not in capsys.readouterr().err
    result = pipeline("style-transfer", model=model)("Чай был ужасный.", target_style="хвала")
    assert result["generated_text"] in [f"Чай был {word}." for word in moods["хвала"]]


def test_styles_that_differ_only_in_case_and_punctuation(tmp_path, tiny_settings):
    plain = [f"the {noun} was {word}" for noun in toy.NOUNS for word in toy.ADJECTIVES["positive"]]
    rows = [(f"{text}.", "calm") for text in plain] + [(f"{t.upper()}!", "loud") for t in plain]
    data = pd.DataFrame(rows, columns=["text", "style"])
    model = restyle.train(data, tmp_path, raw=True, settings=tiny_settings)
    pipe = pipeline("style-transfer", model=model)
    assert pipe("the soup was good.", target_style="loud")["generated_text"] == "THE SOUP WAS GOOD!"
    assert (
        pipe("THE ROOM WAS GREAT!", target_style="calm")["generated_text"] == "the room was great."
    )


def test_a_pair_shows_the_rlm_its_own_edits(pipe, monkeypatch):
    model = pipe.model
    source, words = "the awful soup is really bad !", ("the", "soup", "is", "really", "good", ".")
    pair = WordExample(words, model.vocabulary.encode(words), 1, tuple(source.split()))
    monkeypatch.setattr(rlm_batches, "PAIRED_SHARE", 1)
    monkeypatch.setattr(rlm_batches, "WIDENED_SHARE", 0)
    batch = SlotCollator(model, RLMSettings())([pair, pair], random.Random(1))
    shown = model.tokenizer.decode(batch["input_ids"][0])
    assert shown.startswith("[CLS] the [MASK] soup is really [MASK]")
    labels = [model.config.words[word] for word in batch["labels"][0] if word != IGNORED]
    assert labels == ["[PAD]", "good"]


def test_training_on_pairs_towards_one_style(toy_corpus, tiny_settings, tmp_path):
    rows = [
        {"text": text, "target_style": "positive", "references": [text.replace("rude", "good")]}
        for text in toy.sentences(["rude"])
    ]
    (tmp_path / "pairs.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = {"pairs": tmp_path / "pairs.jsonl", "target_styles": ["positive"], "max_steps": 2}
    model = restyle.train(toy_corpus, tmp_path / "out", settings=tiny_settings, **options)
    assert "pairs" in model.card
    with pytest.raises(InputError, match="doesn't rewrite towards 'negative'"):
        pipeline("style-transfer", model=model)("Good soup.", target_style="negative")
