"""`search` and `fast`, and the shortcuts that make them quick."""

import copy
import pickle

import pytest
import torch
import toy
from torch import nn
from transformers import pipeline

from restyle.core import int8
from restyle.core.batching import pad
from restyle.modeling_rlm import fluency_rlm
from restyle.modeling_rlm.slots_rlm import SlotReader
from restyle.modeling_rlm.word_costs_rlm import relatives
from restyle.text.words import split_words

needs_int8 = pytest.mark.skipif(not int8.int8_works(), reason="this CPU has no int8 kernels")


@pytest.fixture
def passes(monkeypatch):
    """The rows that reach the encoder."""
    seen, fuse = [], SlotReader.fuse
    monkeypatch.setattr(
        SlotReader, "fuse", lambda self, rows: seen.extend(rows) or fuse(self, rows)
    )
    return seen


def test_fast_takes_at_most_two_passes_however_many_clauses(sentiment, passes):
    listing = "The bread was stale, the tea was awful, the host was rude and the room was dirty."
    result = sentiment(listing, target_style="positive", decoding="fast")
    assert (len(result["edits"]), result["status"]) == (4, "rewritten")
    assert 1 <= len(passes) <= 2
    passes.clear()
    hard = "Worst rude awful dirty nasty horrible terrible bland place ever."
    sentiment(hard, target_style="positive", decoding="fast")
    assert len(passes) == 2


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_text_in_the_target_style_never_reaches_the_encoder(pipe, passes, decoding):
    texts = list(toy.sentences(["great"]))
    results = pipe(texts, target_style="positive", decoding=decoding)
    assert ({result["status"] for result in results}, passes) == ({"unchanged"}, [])


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_words_are_inserted_and_deleted(sentiment, decoding):
    def rewrite(text, style):
        return sentiment(text, target_style=style, decoding=decoding)["generated_text"]

    assert (
        rewrite("I would not recommend it.", "positive").replace(" highly", "")
        == "I would recommend it."
    )
    assert rewrite("I would recommend it.", "negative") == "I would not recommend it."


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_results_in_int8_do_not_depend_on_the_batch(sentiment, decoding):
    texts = list(toy.sentences(["rude", "dirty"]))[::4]
    call = {"target_style": "positive", "decoding": decoding}
    assert sentiment(texts, batch_size=1, **call) == sentiment(texts, **call)


def test_masks_past_the_encoders_window_are_filled_in_a_later_round(pipe):
    text = "awful soup, " + "the qzxvkwjq qzxvkwjq, " * 5 + "the room was dirty."
    output = pipe(text, target_style="positive")["generated_text"]
    assert "awful" not in output and "dirty" not in output


@needs_int8
@torch.no_grad()
def test_an_int8_layer_is_close_and_each_row_stands_alone():
    torch.manual_seed(0)
    linear, inputs = (
        nn.Linear(256, 40),
        torch.randn(3, 5, 256) * torch.tensor([1e-3, 1, 1e3]).view(3, 1, 1),
    )
    twin = int8.with_int8_layers(nn.Sequential(linear))
    assert isinstance(twin[0], int8.Int8Linear)
    errors = (twin(inputs) - linear(inputs)).norm(dim=2) / linear(inputs).norm(dim=2)
    assert errors.max() < 0.03
    assert torch.equal(twin(inputs)[1], twin(inputs[1]))


@needs_int8
@torch.no_grad()
@pytest.mark.parametrize("rows", [1, 7, 70])
def test_both_int8_kernels_give_the_same_sums(rows, monkeypatch):
    torch.manual_seed(0)
    linear, inputs, results = nn.Linear(256, 100), torch.randn(rows, 256), []
    for convolves in (False, True):
        monkeypatch.setattr(int8, "CONVOLVES", convolves)
        results.append(int8.Int8Linear(linear)(inputs))
    torch.testing.assert_close(*results, atol=1e-6, rtol=1e-6)


def test_other_cpus_and_precisions_keep_their_layers(monkeypatch):
    half, elsewhere = nn.Linear(256, 8, dtype=torch.bfloat16), nn.Linear(256, 8, device="meta")
    monkeypatch.setattr("torch.backends.cpu.get_cpu_capability", lambda: "SVE256")
    monkeypatch.setattr(int8, "int8_works", int8.int8_works.__wrapped__)
    for layer in (half, elsewhere, nn.Linear(256, 8)):
        assert int8.with_int8_layers(layer) is layer


@needs_int8
def test_int8_is_the_default_and_agrees_with_float(sentiment, monkeypatch):
    model, text = sentiment.model, "The staff was rude."
    quick = sentiment(text, target_style="positive")
    assert isinstance(model.for_decoding().head.decoder, int8.Int8Linear)
    assert type(model.head.decoder) is nn.Linear
    monkeypatch.setattr(model.config, "int8", False)
    assert model.for_decoding() is model
    assert sentiment(text, target_style="positive") == quick


def test_what_is_derived_from_the_weights_follows_them(pipe):
    pipe("The soup was bad.", target_style="positive")
    model = pickle.loads(pickle.dumps(pipe.model))
    before = model.word_vectors()
    assert model.word_vectors() is before
    with torch.no_grad():
        model.fluency.decoder.weight.neg_()
    assert not torch.equal(model.word_vectors(), before)


@torch.no_grad()
def test_the_guides_lookups_give_what_its_convolutions_do(pipe):
    guide, rows = pipe.model.guide, [(5,), (6, 7, 8, 9, 10, 11, 12), (1, 4)]
    expected = guide.logits(pad(rows)).diff()[:, 0]
    torch.testing.assert_close(guide.log_odds(rows)[:, 1], expected, atol=1e-4, rtol=0)


@torch.no_grad()
def test_the_bundled_fluency_model_normalises_itself(sentiment):
    model, words = sentiment.model, split_words("The staff was friendly and the food was good.")
    ids, styles = torch.tensor([model.vocabulary.encode(words)]), torch.tensor([1])
    exact = model.fluency(ids, styles).terms["surprisal"]
    assert -model.fluency.log_probs(ids, styles)[0].mean().item() == pytest.approx(
        exact.item(), abs=0.3
    )


@torch.no_grad()
def test_sharing_beginnings_changes_no_sentences_score(pipe):
    fluency, styles = pipe.model.fluency, torch.tensor([0, 0, 1, 0])
    ids = pad([(5, 6, 7), (5, 6, 8, 9), (5, 6, 7), (6,)])
    features, targets = fluency.features(ids, styles)
    expected = fluency.logits(features, targets).clamp(max=0) * (targets != 0)
    torch.testing.assert_close(fluency.log_probs(ids, styles)[0], expected, atol=1e-4, rtol=0)


@torch.no_grad()
def test_sampled_normalisers_estimate_the_exact_ones(monkeypatch):
    monkeypatch.setattr(fluency_rlm, "SAMPLED_WORDS", 100)
    torch.manual_seed(0)
    model, features, targets = (
        fluency_rlm.FluencyModel(2000, 2, 8),
        torch.randn(3, 8),
        torch.tensor([5, 900, 1999]),
    )
    exact = model.eval()._log_normalisers(features, targets)
    sampled = model.train()._log_normalisers(features, targets)
    assert not torch.equal(sampled, exact)
    torch.testing.assert_close(sampled, exact, atol=0.2, rtol=0)


def test_relatives_differ_by_an_affix_or_case():
    words = ["happy", "unhappy", "did", "didn't", "Happy", "a", "and"]
    found = {
        words[a]: {words[b] for b in others} - {words[a]} for a, others in relatives(words).items()
    }
    assert found["happy"] == {"unhappy", "Happy"}
    assert (found["didn't"], found["and"]) == ({"did"}, set())


def test_a_stylistic_word_that_only_the_backbone_knows_is_rewritten(sentiment):
    assert "repulsed" not in sentiment.model.vocabulary
    result = sentiment("We were repulsed.", target_style="positive")
    assert "repulsed" not in result["generated_text"]


def test_search_settings_come_from_the_config(pipe):
    model = copy.deepcopy(pipe.model)
    model.config.search = {"edit_cost": 1000}
    result = pipeline("style-transfer", model=model)("The soup was bad.", target_style="positive")
    assert (result["edits"], result["status"]) == ([], "failed")
