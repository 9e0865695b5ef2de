"""The rewriter's judge: what it goes by, how it is fitted, and what training makes of it."""

import json
import random
import statistics

import pytest

from restyle.modeling_rewriter.evidence_rewriter import Evidence
from restyle.modeling_rewriter.judge_rewriter import chances
from restyle.modeling_rewriter.known_edits_rewriter import KnownEdits
from restyle.modeling_rewriter.prior_rewriter import POLAR
from restyle.text.alignment import align
from restyle.text.edits import apply_edits
from restyle.text.sentences import as_sentence
from restyle.training.judge_fitting import Sample, fit_judge
from restyle.training.recipes.rewriter_calibration import by_reference


def test_the_fit_finds_the_guilty_edit_from_labels_of_whole_rewrites():
    rng, samples = random.Random(0), []
    for _ in range(600):
        edits = [{"bias": 1, "odd": rng.random() < 0.2} for _ in range(rng.randint(1, 4))]
        whole = {"bias": 1, "left": rng.random() < 0.3}
        harmless = not any(edit["odd"] and rng.random() < 0.8 for edit in edits)
        samples.append(Sample(Evidence(edits, whole), harmless, harmless and not whole["left"]))
    weights = fit_judge(samples, {}, spread=2.0)
    plain, odd = chances(weights, Evidence([{"bias": 1}, {"bias": 1, "odd": 1}], {"bias": 1})).edits
    assert plain > 0.97 and odd == pytest.approx(0.2, abs=0.07)
    left = chances(weights, Evidence([{"bias": 1}], {"bias": 1, "left": 1}))
    assert left.harmless > 0.9 and left.usable < 0.1
    predicted = statistics.fmean(chances(weights, sample.evidence).usable for sample in samples)
    assert predicted == pytest.approx(statistics.fmean(s.usable for s in samples), abs=0.02)


def test_known_edits_survive_saving_and_hold_no_text():
    known = KnownEdits()
    known.learn([("thx Quentin", "Thank you, Quentin")] * 4 + [("see u", "see you")])
    stored = KnownEdits(known.stored())
    edits = [align(*pair)[0] for pair in [("Thx", "thank you"), ("u", "you"), ("u", "your")]]
    assert list(map(stored.made, edits)) == [2, 1, 0]
    assert (stored.lost("thx"), stored.lost("quentin")) == (2, 0)


@pytest.mark.parametrize(
    ("rewrite", "labels"),
    [
        ("good soup on a clean table", (True, True)),
        ("tasty soup on a clean table", (True, True)),
        ("good soup on a dirty table", (True, False)),
        ("purple soup on a clean table", (False, False)),
        ("good stew on a clean table", (False, False)),
    ],
)
def test_a_reference_labels_rewrites_that_differ_from_it(rewrite, labels):
    known = KnownEdits()
    known.learn([("bad", "tasty"), ("soup", "stew")])
    text, reference = "bad soup on a dirty table", "good soup on a clean table"
    assert by_reference(text, rewrite, reference, known) == labels


def test_a_change_of_case_is_an_edit_of_its_own():
    before, after = "i dont know", "I do not know."
    edits = align(before, after, case_apart=True)
    assert [edit["after"] for edit in edits] == ["I", "do not", "."]
    assert apply_edits(before, edits) == after


def test_an_edited_sentence_keeps_its_protected_spans():
    sentence = as_sentence("u see @sam n `code`")
    edited = sentence.edited(align(sentence.text, "You see @sam and `code`."))
    assert [edited.text[span.start : span.end] for span in edited.protected] == ["@sam", "`code`"]


def test_training_calibrates_the_styles_that_it_teaches(rewriter_dir):
    config = json.loads((rewriter_dir / "config.json").read_text())
    assert set(config["judges"]) == set(config["known_edits"]) == {"negative", "positive"}
    assert config["judges"]["positive"] not in (POLAR, config["judges"]["negative"])
