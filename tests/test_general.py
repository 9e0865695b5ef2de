"""The default model on real text. These tests download its backbone once."""

import json
from pathlib import Path

import pytest
from transformers import pipeline

import restyle

CASES = Path(__file__).parent / "cases"


@pytest.fixture(scope="module")
def general():
    return pipeline("style-transfer")


def rows(name):
    return [json.loads(line) for line in (CASES / name).read_text("utf-8").splitlines()]


def cases(name):
    own = [row for row in rows(name) if not row.get("hard")]
    return pytest.mark.parametrize("case", own, ids=[row["why"] for row in own])


def rewritten(pipe, case, **options):
    protect = case.get("protect", [])
    return pipe(case["text"], target_style=case["target_style"], protect=protect, **options)


def check(case, result):
    output = result["generated_text"]
    assert [part for part in case["keeps"] if part not in output] == []
    assert [part for part in case["drops"] if part in output] == []
    assert output == case["text"] or not case.get("unchanged")


def test_the_early_gate_spares_clean_text_the_upper_layers(general, monkeypatch):
    texts = ["Thanks, I will look at it on Monday.", "This damn build is broken.", "Shut up.", "…"]
    network, read = general.model.network(0), []
    readings = network._readings
    monkeypatch.setattr(network, "_readings", lambda *a: read.extend(a[0]) or readings(*a))
    gated = general(texts, target_style="civil")
    assert texts[0] not in read and texts[1] in read
    monkeypatch.setattr(general.model.config, "early_margins", {})
    full = general(texts, target_style="civil")
    assert texts[0] in read
    assert gated[1:] == full[1:] and gated[0]["status"] == full[0]["status"] == "unchanged"


def test_it_is_the_default_and_has_five_targets(general):
    assert general.model.name_or_path == restyle.pretrained_path("general")
    assert general.model.config.targets == ["civil", "formal", "informal", "negative", "positive"]


@cases("text.jsonl")
def test_text_as_users_bring_it(general, case):
    check(case, rewritten(general, case, min_confidence=0 if case["drops"] else None))


@cases("meaning.jsonl")
def test_the_meaning_is_kept_or_the_status_says_failed(general, case):
    result = rewritten(general, case)
    if result["status"] != "failed" or case.get("unchanged"):
        check(case, result)


@cases("harm.jsonl")
def test_it_makes_no_text_worse(general, case):
    result, text = rewritten(general, case), case["text"]
    if case.get("unchanged"):
        assert (result["edits"], result["status"]) == ([], case.get("status", "unchanged"))
    elif result["status"] == "failed":
        keeps = [part for part in case["keeps"] if part in text]
        check(
            {"text": text, "keeps": keeps, "drops": [d for d in case["drops"] if d not in text]},
            result,
        )
    else:
        check(case, result)


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_results_do_not_depend_on_the_batch(general, decoding):
    items = [
        {"text": "The lift was broken and nobody at the desk cared.", "target_style": "positive"},
        {"text": "Dry cake, weak tea.", "target_style": "positive"},
        {"text": "A lovely, quiet room with a great view.", "target_style": "negative"},
        {"text": "dunno if i can make it tmrw, will let u know", "target_style": "formal"},
        {"text": "Which clown wrote this crappy script?", "target_style": "civil"},
        {"text": "I am unable to attend the meeting this evening.", "target_style": "informal"},
    ]
    together = general(items, decoding=decoding, min_confidence=0)
    assert all(result["edits"] for result in together)
    assert together == [general(item, decoding=decoding, min_confidence=0) for item in items]


def test_an_allowed_phrase_does_not_count_against_its_sentence(general):
    text = "The idiot light came on."
    assert general(text, target_style="civil", allow=["idiot light"])["status"] == "unchanged"
    assert general("He is an idiot.", target_style="civil", protect=["idiot"])["status"] == "failed"


@pytest.mark.parametrize(
    "text", ["I do not know where it is.", "If they are not ready, we are.", "Yes, I will."]
)
def test_no_clause_ends_in_a_contracted_verb(general, text):
    output = general(text, target_style="informal", min_confidence=0)["generated_text"]
    assert not output.endswith(("'s.", "'re.", "'ll."))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("You're in the queue like everyone else.", "like everyone"),
        ("I know that sucks.", "know that"),
    ],
)
def test_a_failed_sentence_gets_no_edit_that_was_a_guess(general, text, kept):
    assert kept in general(text, target_style="formal")["generated_text"]


def test_one_person_does_not_take_the_place_of_another(general):
    result = general("You will regret this when I find you.", target_style="civil")
    assert result["status"] == "failed" and not result["edits"]


def test_an_unknown_acronym_is_no_insult(general):
    texts = ["A model that PEFT has wrapped needs merging first.", "The ZPLX reads every row."]
    assert [result["status"] for result in general(texts, target_style="civil")] == [
        "unchanged"
    ] * 2
