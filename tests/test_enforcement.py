"""The pipeline holds a model to its promises. This one ignores every lock."""

import copy

import pytest
from transformers import pipeline

from restyle.core.rewrites import Assessment, Candidate


@pytest.fixture(scope="module")
def run(pipe):
    stand_in = pipeline("style-transfer", model=copy.deepcopy(pipe.model))

    def call(text, *proposals, **options):
        stand_in.model.assess = lambda requests, _: [
            Assessment("bad" in request.sentence.text, 0.5) for request in requests
        ]
        stand_in.model.propose = lambda requests, _: [[Candidate(text=t) for t in proposals]]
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
