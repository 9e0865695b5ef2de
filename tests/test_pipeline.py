"""The pipeline's interface: what goes in, what comes out, and what is refused."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import pytest
import toy
from datasets import Dataset, Features
from transformers import pipeline

import restyle
from restyle.pipelines.style_transfer import MAX_CHARACTERS
from restyle.text.edits import apply_edits

TEXTS = ["The soup was awful.", "", "The staff was great.", "Bad room! Rude waiter."]
POSITIVE = {"target_style": "positive"}


def test_the_result(pipe):
    result = pipe("The soup was AWFUL.", **POSITIVE)
    word = result["generated_text"][13:-1]
    assert word.lower() in toy.ADJECTIVES["positive"]
    assert result == {
        "generated_text": f"The soup was {word.upper()}.",
        "target_style": "positive",
        "status": "rewritten",
        "style_score": pytest.approx(0.95, abs=0.05),
        "edits": [{"start": 13, "end": 18, "before": "AWFUL", "after": word}],
        "findings": [
            {
                "start": 0,
                "end": 19,
                "status": "rewritten",
                "confidence": result["style_score"],
                "reason": None,
                "suggestion": result["generated_text"],
            }
        ],
    }


def test_sequences_give_lists_and_other_iterables_stream(pipe):
    expected = [pipe(text, **POSITIVE) for text in TEXTS]
    for kind in (list, tuple, numpy.array, lambda texts: pandas.Series(texts, index=[3, 2, 1, 0])):
        assert pipe(kind(TEXTS), **POSITIVE) == expected
    assert pipe([], **POSITIVE) == []
    assert pipe(TEXTS[:1], **POSITIVE) == expected[:1]
    dataset = Dataset.from_dict({"text": TEXTS})
    for source in (iter(TEXTS), (text for text in TEXTS), dataset, dataset["text"]):
        results = pipe(source, **POSITIVE)
        assert isinstance(results, Iterator)
        assert list(results) == expected


def test_a_stream_is_read_only_a_little_ahead(pipe):
    source = iter(TEXTS * 1000)
    next(pipe(source, batch_size=2, **POSITIVE))
    assert len(list(source)) > 3950


def test_items_and_the_pipeline_may_set_options(tiny_model_dir):
    pipe = pipeline("style-transfer", model=str(tiny_model_dir), strength=0, **POSITIVE)
    items = [TEXTS[0], {"text": TEXTS[2], "target_style": "negative"}]
    assert [result["status"] for result in pipe(items)] == ["failed", "failed"]
    results = pipe(items, strength=0.5)
    assert [(r["target_style"], r["status"]) for r in results] == [
        ("positive", "rewritten"),
        ("negative", "rewritten"),
    ]


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ("x", {}, "No target style.*'negative', 'positive'"),
        ("x", {"target_style": "happy"}, "Unknown style 'happy'.*'negative', 'positive'"),
        ([{"text": "x", "target_style": 1}], {}, "Unknown style 1"),
        (7, POSITIVE, "got int"),
        (None, POSITIVE, "got NoneType"),
        (b"x", POSITIVE, "got bytes"),
        (["x", 7], POSITIVE, "the int 7"),
        (pandas.DataFrame({"text": ["x"]}), POSITIVE, "got DataFrame"),
        ({"sentence": "x"}, POSITIVE, 'needs the key "text"'),
        ([], {"decoding": "beam"}, "no decoding 'beam'"),
        ([], {"strength": 1.5}, "from 0 to 1"),
        ([], {"strength": float("nan")}, "from 0 to 1"),
        ([], {"num_candidates": 0}, "at least 1"),
        ([], {"batch_size": 2.5}, "whole number"),
        ([], {"protect": [3]}, "protect takes"),
        ([], {"protect": "x", "raw": True}, "raw switches protection off"),
        ([], {"temperature": 1}, "Unknown option 'temperature'"),
    ],
)
def test_mistakes_are_named(pipe, inputs, options, message):
    with pytest.raises(ValueError, match=message):
        pipe(inputs, **options)


def test_the_size_limit(pipe):
    with pytest.raises(ValueError, match="limit is 2,000,000"):
        pipe("x" * (MAX_CHARACTERS + 1), **POSITIVE)


@pytest.mark.parametrize("decoding", ["search", "fast", "paper", "paper-every-word"])
def test_strength_0_changes_nothing(pipe, decoding):
    results = pipe(TEXTS, strength=0, decoding=decoding, **POSITIVE)
    assert [result["generated_text"] for result in results] == TEXTS


@pytest.mark.parametrize("decoding", ["search", "fast", "paper"])
def test_alternatives_are_distinct_with_the_best_first(pipe, decoding):
    plain = pipe(TEXTS[3], decoding=decoding, **POSITIVE)
    result = pipe(TEXTS[3], num_alternatives=3, decoding=decoding, **POSITIVE)
    alternatives = result.pop("alternatives")
    assert result == plain == alternatives[0]
    assert len({item["generated_text"] for item in alternatives}) == 3
    for item in alternatives:
        assert item.keys() == plain.keys()
        assert apply_edits(TEXTS[3], item["edits"]) == item["generated_text"]


def test_status_and_score_follow_the_weakest_sentence(pipe):
    protect = [re.compile("awful")]
    result = pipe("The room was dirty. The soup was awful.", protect=protect, **POSITIVE)
    assert [edit["before"] for edit in result["edits"]] == ["dirty"]
    assert result["status"] == "failed"
    assert result["style_score"] < 0.2
    assert pipe("The soup was `awful`.", **POSITIVE)["status"] == "failed"
    assert pipe("The soup was great.", **POSITIVE)["status"] == "unchanged"


def test_raw_neither_protects_nor_repairs(pipe):
    result = pipe("The soup was `AWFUL`", raw=True, decoding="paper", **POSITIVE)
    assert result["edits"][0]["before"] == "AWFUL"
    assert result["edits"][0]["after"].islower()


def test_results_do_not_depend_on_neighbours_or_threads(pipe):
    texts = list(toy.sentences(["awful", "bad"]))[::3]
    alone = pipe(texts, batch_size=1, **POSITIVE)
    assert pipe(texts[::-1], batch_size=32, **POSITIVE) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: pipe(text, **POSITIVE), texts)) == alone


def test_dataset_map_in_two_processes_with_missing_values(pipe):
    dataset = Dataset.from_dict({"text": [None, "", *TEXTS]})
    options = POSITIVE | {"num_alternatives": 2}
    expected = pipe(dataset["text"][:], **options)
    mapped = dataset.map(
        lambda batch: {"result": pipe(batch["text"], **options)},
        batched=True,
        batch_size=2,
        num_proc=2,
        features=Features(**dataset.features, result=restyle.result_features(alternatives=True)),
    )
    assert mapped["result"][:] == expected
    missing = {"generated_text": None, "status": None, "style_score": None, "edits": []}
    missing["findings"] = []
    assert pipe([None, float("nan"), pandas.NA], **POSITIVE) == [missing | POSITIVE] * 3


def test_the_evidence_needed_can_be_set_for_one_target(tiny_model_dir):
    config = restyle.RLMConfig.from_pretrained(tiny_model_dir, evidence_by_target={"positive": 99})
    model = restyle.RLMForStyleTransfer.from_pretrained(tiny_model_dir, config=config)
    items = [{"text": TEXTS[0], **POSITIVE}, {"text": TEXTS[2], "target_style": "negative"}]
    results = pipeline("style-transfer", model=model)(items)
    assert [result["status"] for result in results] == ["unchanged", "rewritten"]
