"""The pipeline holds a model to its promises. This one ignores every lock."""

import copy

import pytest
from transformers import pipeline

from restyle.core.rewrites import Assessment, Candidate, Judgement
from restyle.text.alignment import align


@pytest.fixture(scope="module")
def run(pipe):
    stand_in = pipeline("style-transfer", model=copy.deepcopy(pipe.model))

    def call(text, *proposals, confidence=0.9, harmless=0, **options):
        model = stand_in.model
        model.assess = lambda requests, _: [
            Assessment("bad" in request.sentence.text, 0.25) for request in requests
        ]
        model.propose = lambda cases, *_: [
            [Candidate(align(case.request.sentence.text, new)) for new in proposals]
            for case in cases
        ]
        model.judge = lambda candidates, _: [
            Judgement(confidence, "meaning", 0.75, one.edits[:harmless]) for _, one in candidates
        ]
        return stand_in(text, target_style="positive", **options)

    return call


@pytest.mark.parametrize(
    ("text", "proposal"),
    [
        ("bad, see a.com/x", "good, see a.com/y"),
        ("bad, @sam", "good"),
        ("bad, @sam", "good, @sam @sam"),
        ("bad soup", "good soup, @sam"),
        ("bad `x`", "good `y`"),
        ("bad for $12.50", "good for $12.60"),
        ("bad soup", "good soup for 5"),
        ("bad on 3/4", "good"),
        ("<b>bad</b> soup", "</b>good<b> soup"),
        ("bad Best Buy", "good Worst Buy"),
        ("bad Best Buy", "good Best Buyer"),
    ],
)
def test_a_candidate_that_touches_what_is_protected_is_rejected_whole(run, text, proposal):
    result = run(text, proposal, protect="Best Buy")
    assert (result["generated_text"], result["status"]) == (text, "failed")
    honest = text.replace("bad", "fine")
    result = run(text, proposal, honest, protect="Best Buy")
    assert (result["generated_text"], result["status"]) == (honest, "rewritten")


def test_a_new_sentence_may_reorder_and_becomes_small_edits(run):
    assert run("i find @bob bad", "@bob is fine")["generated_text"] == "@bob is fine"
    edits = run("The bad soup was  bad!", "The fine soup was  good!")["edits"]
    assert [(edit["before"], edit["after"]) for edit in edits] == [("bad", "fine"), ("bad", "good")]


def test_raw_switches_it_off(run):
    assert run("bad, @sam", "good", raw=True)["generated_text"] == "good"


TEXT, BEST = "It rained. the soup was bad", "The soup was good"


def test_a_trusted_rewrite_is_applied(run):
    result = run(TEXT, BEST)
    assert (result["generated_text"], result["style_score"]) == (f"It rained. {BEST}", 0.25)
    verdict = {"status": "rewritten", "confidence": 0.9, "reason": None, "suggestion": BEST}
    assert result["findings"] == [{"start": 11, "end": 27, **verdict}]


@pytest.mark.parametrize(
    ("options", "applied"),
    [
        ({}, "the soup was bad"),
        ({"harmless": 1}, "The soup was bad"),
        ({"min_confidence": 0.31}, "the soup was bad"),
        ({"min_confidence": 0.3}, BEST),
        ({"min_confidence": 0}, BEST),
    ],
)
def test_a_doubtful_rewrite_fails_whatever_is_applied(run, options, applied):
    result = run(TEXT, BEST, confidence=0.3, **options)
    assert (result["generated_text"], result["status"]) == (f"It rained. {applied}", "failed")
    verdict = {"status": "failed", "confidence": 0.3, "reason": "meaning", "suggestion": BEST}
    assert result["findings"] == [{"start": 11, "end": 27, **verdict}]


def test_a_sentence_that_a_higher_bar_holds_back_is_not_called_rewritten(run):
    result = run(TEXT, BEST, harmless=1, min_confidence=0.95)
    assert (result["edits"], result["status"]) == ([], "failed")


def test_doubtful_alternatives_come_only_when_asked_for(run):
    options = {"confidence": 0.3, "num_alternatives": 3}
    assert len(run(TEXT, BEST, "Fine soup", **options)["alternatives"]) == 1
    assert len(run(TEXT, BEST, "Fine soup", min_confidence=0, **options)["alternatives"]) == 2


def test_a_wrapped_sentence_keeps_its_line_break(run):
    result = run(
        "We found that the soup was very\nbad in the end.",
        "We found that the soup was good in the end.",
    )
    assert result["generated_text"].count("\n") == 1 and "good" in result["generated_text"]
    assert result["findings"][0]["suggestion"] == result["generated_text"]


@pytest.mark.parametrize("value", [-0.1, 1.5, "high", True, float("nan")])
def test_min_confidence_is_a_probability(run, value):
    with pytest.raises(ValueError, match="min_confidence must be"):
        run(TEXT, BEST, min_confidence=value)
