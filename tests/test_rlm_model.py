import copy

import pytest
import torch
import toy
from transformers import AutoModelForMaskedLM, pipeline

import restyle
from restyle.modeling_rlm.slots_rlm import Choice, SlotReader
from restyle.training.arguments import TrainArguments
from restyle.training.recipes.rlm import RLMRecipe
from restyle.training.recipes.rlm_settings import PRESETS


@pytest.mark.parametrize("family", toy.FAMILIES)
def test_each_family_starts_from_its_head_trains_and_reloads(family, tmp_path, toy_corpus):
    backbone = str(toy.write_backbone(tmp_path / "backbone", family))
    recipe = RLMRecipe(TrainArguments(backbone=backbone, settings=toy.SMALL))
    words = [line.split() for line in toy.sentences(["awful", "great"])]
    model = recipe.build(words, ["awful", "great"]).eval()
    masked_lm = AutoModelForMaskedLM.from_pretrained(backbone)
    token = model.tokenizer.convert_tokens_to_ids
    ids = model.tokenizer("[CLS] the food was [MASK] . [SEP]", return_tensors="pt").input_ids
    known = ["awful", "great", "food", "the", "soup"]
    ours = model(ids, torch.tensor([0])).logits[0, list(model.vocabulary.encode(known))]
    theirs = masked_lm(ids).logits[0, 4, token(known)]
    assert torch.allclose(ours, theirs, atol=0.02)
    embeddings = masked_lm.get_input_embeddings().weight
    assert torch.equal(model.style_embeddings.weight, embeddings[token(["awful", "great"])])

    settings = toy.SMALL | {"backbone": backbone, "adapter_rank": 2}
    trained = restyle.train(toy_corpus, tmp_path / "out", settings=settings, max_steps=1)
    before, after = masked_lm.base_model.state_dict(), trained.encoder.state_dict()
    assert before.keys() == after.keys()
    assert any(not torch.equal(before[name], after[name]) for name in before)
    pipe = pipeline("style-transfer", model=trained)
    assert pipe("the food was awful .", target_style="positive", decoding="paper")["status"]


def test_forward_without_labels_has_no_loss_and_ignores_padding(pipe):
    model = pipe.model
    texts = ["[CLS] the [MASK] was [MASK] . [SEP]", "[CLS] [MASK] food [SEP]"]
    batch = model.tokenizer(texts, padding=True, return_tensors="pt")
    output = model(batch.input_ids, torch.tensor([0, 1]), batch.attention_mask)
    assert output.loss is None
    assert output.logits.shape == (3, len(model.config.words))
    alone = model(batch.input_ids[1:, :4], torch.tensor([1]))
    assert torch.allclose(output.logits[2], alone.logits[0], atol=1e-5)


@pytest.mark.parametrize("decoding", ["search", "fast", "paper"])
def test_a_tiny_model_flips_a_held_out_sentence(pipe, decoding):
    noun, adjective = toy.HELD_OUT
    result = pipe(f"the {noun} was {adjective} .", target_style="positive", decoding=decoding)
    flipped = [f"the {noun} was {word} ." for word in toy.ADJECTIVES["positive"]]
    assert result["generated_text"] in flipped


def test_three_styles(tmp_path, tiny_settings):
    styles = toy.ADJECTIVES | {"so-so": ["average", "okay", "plain", "ordinary", "fair"]}
    corpus = toy.write_corpus(tmp_path / "data", styles)
    model = restyle.train(corpus, tmp_path / "out", settings=tiny_settings)
    pipe = pipeline("style-transfer", model=model)
    for style, adjectives in styles.items():
        for source in ("the soup was bad .", "the soup was okay ."):
            assert pipe(source, target_style=style)["generated_text"].split()[3] in adjectives


def scripted(monkeypatch, script):
    """Make the model offer `script[word before the slot]`: (word, probability, goes on)."""

    def choices(self, slots, count, may_be_empty=True):
        return [
            [
                Choice(
                    tuple(word.split()),
                    torch.tensor(p).log().item(),
                    *[0.0, -20.0][:: 1 - 2 * more],
                )
                for word, p, more in script.get(
                    slot.left[-1] if slot.left else "", [("the", 1e-9, 0)]
                )
                if word or may_be_empty
            ][:count]
            for slot in slots
        ]

    monkeypatch.setattr(SlotReader, "choices", choices)


def test_the_reconstruction_term_changes_the_choice(pipe, monkeypatch):
    scripted(monkeypatch, {"was": [("great", 0.6, 0), ("good", 0.3, 0)]})
    asked = []

    def reconstruction(self, slots, prompts, originals):
        asked.extend(zip([slot.words for slot in slots], prompts, originals, strict=True))
        return [-1.0 if prompt == ("good",) else -2.0 for prompt in prompts]

    monkeypatch.setattr(SlotReader, "reconstruction", reconstruction)
    call = {"target_style": "positive", "decoding": "paper"}
    assert pipe("the soup was bad .", **call)["generated_text"] == "the soup was good ."
    assert asked[0] == (("the", "soup", "was", "[MASK]", "."), ("great",), "bad")
    top_1 = pipe("the soup was bad .", num_candidates=1, **call)
    assert top_1["generated_text"] == "the soup was great ."


def test_the_papers_decoder_inserts_and_deletes(pipe, monkeypatch):
    script = {"is": [("really", 0.9, 1)], "really": [("great", 0.9, 0)], "good": [("", 0.9, 0)]}
    monkeypatch.setattr(pipe.model.config, "visit_goal", None)
    scripted(monkeypatch, script)
    results = pipe(
        ["the soup is bad !", "it's a good awful terrible soup ."],
        target_style="positive",
        decoding="paper",
    )
    assert results[0]["generated_text"] == "the soup is really great !"
    assert results[1]["generated_text"] == "it's a good soup ."


def test_only_the_every_word_form_visits_unmarked_words(pipe, monkeypatch):
    scripted(monkeypatch, {"the": [("pizza", 1.0, 0)], "was": [("good", 1.0, 0)]})
    results = {
        decoding: pipe(
            "the soup was bad .", target_style="positive", decoding=decoding, min_confidence=0
        )
        for decoding in ("paper", "paper-every-word")
    }
    assert results["paper"]["generated_text"] == "the soup was good ."
    assert results["paper-every-word"]["generated_text"].startswith("the pizza")


def test_a_goal_spares_the_marked_words_that_carry_content(sentiment, monkeypatch):
    scripted(monkeypatch, {"": [("we", 0.9, 0)], "was": [("great", 0.9, 0)]})
    call = {"target_style": "positive", "decoding": "paper"}
    text = "our waitress said the pizza was awful ."
    assert sentiment(text, **call)["generated_text"] == text.replace("awful", "great")
    monkeypatch.setattr(sentiment.model.config, "visit_goal", None)
    assert "said" not in sentiment(text, **call)["generated_text"]


def test_insertion_and_deletion_can_be_switched_off(pipe):
    model = copy.deepcopy(pipe.model)
    model.config.max_span_words, model.config.allow_deletion = 1, False
    texts = list(toy.sentences(["bad", "awful"]))
    for decoding in model.decodings:
        plain = pipeline("style-transfer", model=model, decoding=decoding)
        for text, result in zip(texts, plain(texts, target_style="positive"), strict=True):
            rewrite = result["generated_text"]
            assert len(rewrite.replace(" 's", "").split()) == len(text.replace(" 's", "").split())


def test_content_vectors_do_not_see_the_masked_word(pipe):
    texts = ["the soup was bad .", "the soup was great .", "bad room !", ""]
    vectors = pipe.model.content_vectors(texts)
    assert vectors.shape == (4, 32)
    assert torch.equal(vectors[0], vectors[1])
    assert not torch.allclose(vectors[0], vectors[2])


def test_the_paper_preset_has_the_papers_settings():
    paper = PRESETS["paper"]
    assert paper.backbone == "google-bert/bert-base-uncased"
    assert (paper.adapter_rank, paper.batch_size, paper.epochs) == (0, 32, 5)
    assert paper.learning_rate == paper.head_learning_rate == 2e-5
    config = restyle.RLMConfig(**paper.config)
    assert (config.decoding, config.content_information_weight) == ("paper", 0.75)
