"""A list of styles in one call."""

import itertools
import json
import random

import datasets
import numpy as np
import pytest
from toy_rules import RULES, RuleModel, rule_pipeline

import restyle
from restyle.__main__ import main
from restyle.core.rewrites import Candidate
from restyle.text.edits import apply_edits
from restyle.text.errors import InputError

BOTH = ["civil", "formal"]
KEYS = ["start", "end", "status", "confidence", "reason", "suggestion"]


class RandomModel(RuleModel):
    """Inserts, deletes and replaces anywhere, so that sentences split, join and vanish."""

    def rewrites(self, request):
        text = request.sentence.text
        rng = random.Random(f"{request.target} {text}")
        cuts = sorted(rng.choices(range(len(text) + 1), k=2 * rng.randrange(3)))
        cuts = [0, len(text)] if rng.random() < 0.1 else cuts
        news = ["", "so", " it ", ". The", "."]
        edits = [
            {"start": start, "end": end, "before": text[start:end], "after": rng.choice(news)}
            for start, end in zip(cuts[::2], cuts[1::2], strict=True)
        ]
        changes = apply_edits(text, edits) != text
        return [Candidate(edits, rng.choice([0.2, 0.7, 0.8, 0.9]))] if changes else []


@pytest.fixture(scope="module")
def rules():
    return rule_pipeline()


def test_a_later_style_rewrites_what_an_earlier_one_wrote(rules):
    text = "The damn door is open. The soup sucks. It is here."
    result = rules(text, target_style=BOTH)
    assert result["generated_text"] == "The door is open. The soup is not good. It is here."
    assert [(edit["before"], edit["after"]) for edit in result["edits"]] == [
        ("damn ", ""),
        ("sucks", "is not good"),
    ]
    assert (result["target_style"], result["status"]) == (BOTH, "rewritten")
    assert [list(finding.values()) for finding in result["findings"]] == [
        [0, 22, "rewritten", 0.9, None, "The door is open.", "civil"],
        [23, 38, "rewritten", 0.7, None, "The soup is not good.", "civil"],
    ]
    assert "ain't good" in rules(text, target_style=BOTH[::-1])["generated_text"]


@pytest.mark.parametrize(
    ("text", "applied", "style", "suggestion"),
    [
        ("The damn tea is kinda hot.", "The tea is kinda hot.", "formal", "The tea is rather hot."),
        ("The junk ain't here.", "The junk is not here.", "civil", "The poor ain't here."),
        ("It is kinda junk.", "It is kinda junk.", "civil", "It is kinda poor."),
        (
            "Come in, jerk, it is kinda late.",
            "Come in. Now it is kinda late.",
            "formal",
            "Come in. Now it is rather late.",
        ),
    ],
)
def test_a_sentence_fails_once_if_any_style_fails(rules, text, applied, style, suggestion):
    result = rules(text, target_style=BOTH)
    (finding,) = result["findings"]
    assert (result["generated_text"], result["status"]) == (applied, "failed")
    assert (finding["start"], finding["end"], finding["status"]) == (0, len(text), "failed")
    assert (finding["target_style"], finding["suggestion"]) == (style, suggestion)


def test_styles_that_undo_each_other_leave_no_trace(rules):
    result = rules("It ain't here.", target_style=["formal", "casual"])
    assert (result["status"], result["edits"], result["findings"]) == ("unchanged", [], [])


def test_a_list_of_one_is_that_style(rules):
    result = rules("The soup sucks.", target_style=["civil"])
    assert result == rules("The soup sucks.", target_style="civil")
    assert list(result["findings"][0]) == KEYS


def test_alternatives_go_through_every_style(rules):
    result = rules("The damn tea ain't hot.", target_style=BOTH, num_alternatives=2)
    texts = [one["generated_text"] for one in result["alternatives"]]
    assert texts == ["The tea is not hot.", "The darn tea isn't hot."]


def test_items_have_their_own_lists_and_stream(rules):
    styles = [None, "civil", np.array(BOTH), (*BOTH, "casual")]
    items = [{"text": "It sucks.", "target_style": style} for style in styles] + [None]
    results = rules(itertools.cycle(items), target_style=BOTH, batch_size=1)
    texts = [result["generated_text"] for result in itertools.islice(results, 20)]
    assert texts == ["It is not good.", "It ain't good."] * 2 + [None, *texts[:15]]


@pytest.mark.parametrize(
    ("styles", "message"),
    [
        ([], "empty list"),
        (["civil", "civil"], "'civil' is given twice"),
        (["civil", "loud"], "Unknown style 'loud'"),
        ([BOTH], "Unknown style"),
        (set(BOTH), "in order, not a set"),
    ],
)
def test_what_is_refused(rules, styles, message):
    with pytest.raises(InputError, match=message):
        rules([], target_style=styles)
    with pytest.raises(InputError, match=message):
        rules({"text": "It is here.", "target_style": styles})


@pytest.mark.parametrize("min_confidence", [None, 0])
def test_offsets_always_point_into_the_input(min_confidence):
    pipe, rng = rule_pipeline(kind=RandomModel), random.Random(0)
    parts = ["The soup is here. ", "It was good!", "we are late\n", "Is it so? ", "\n\n", "🙂 "]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=rng.randrange(6)))
        styles = rng.sample(list(RULES), rng.choice([2, 3]))
        result = pipe(text, target_style=styles, min_confidence=min_confidence)
        expected, statuses = text, []
        for style in styles:
            step = pipe(expected, target_style=style, min_confidence=min_confidence)
            expected, statuses = step["generated_text"], [*statuses, step["status"]]
        edits, findings = result["edits"], result["findings"]
        assert apply_edits(text, edits) == result["generated_text"] == expected
        assert (result["status"] == "failed") == ("failed" in statuses)
        for spans in (edits, findings):
            offsets = [0, *(span[key] for span in spans for key in ("start", "end")), len(text)]
            assert offsets == sorted(offsets)
        for edit in edits:
            assert text[edit["start"] : edit["end"]] == edit["before"]
            assert any(f["start"] <= edit["start"] and edit["end"] <= f["end"] for f in findings)
        if result["status"] != "failed":
            whole = [finding | {"after": finding["suggestion"]} for finding in findings]
            assert apply_edits(text, whole) == expected


def test_results_fit_their_features(rules):
    texts = ["It is here.", None, "It is kinda junk."]
    result = restyle.result_features(several_styles=True)
    data = datasets.Dataset.from_dict({"text": texts})
    mapped = data.map(
        lambda batch: {"result": rules(batch["text"], target_style=BOTH)},
        batched=True,
        features=datasets.Features(**data.features, result=result),
        new_fingerprint="several",
    )
    assert list(mapped["result"]) == rules(texts, target_style=BOTH)


def test_the_command_takes_to_twice(rules, tmp_path, monkeypatch, capsysbinary):
    for module in ("pipelines.loading", "scripts.transfer_job"):
        monkeypatch.setattr(f"restyle.{module}.load_pipeline", lambda *_: rules)
    command = ["transfer", "--to", "civil", "--to", "formal"]
    assert main([*command, "--json", "It sucks."]) == 0
    assert json.loads(capsysbinary.readouterr().out) == rules("It sucks.", target_style=BOTH)
    (tmp_path / "in.csv").write_text("id,text\n1,It sucks.\n")
    assert main([*command, "--input", str(tmp_path / "in.csv")]) == 0
    assert b"1,It sucks.,It is not good.,rewritten" in capsysbinary.readouterr().out
