from pathlib import Path

import datasets
import pytest
import torch
import toy
import toy_pairs
from huggingface_hub import ModelCard
from safetensors.torch import load_file, save_file
from transformers import AutoModel, Trainer, TrainingArguments, pipeline

import restyle
from restyle.text.errors import InputError

RELEASED = Path(__file__).parent / "checkpoints"
NEW_STYLES = {"meh": ["average", "okay", "plain"], "positive": toy.ADJECTIVES["positive"]}
ROWS = [{"text": t, "style": s} for s, words in NEW_STYLES.items() for t in toy.sentences(words)]


@pytest.fixture(params=["tiny_model_dir", "backinfer_dir"])
def start(request):
    return request.getfixturevalue(request.param)


def test_from_learns_new_styles_and_words_and_inherits_terms(start, settings_for, tmp_path):
    model = AutoModel.from_pretrained(start)
    model.config.update({"license": "cc-by-4.0", "terms": ["Credit the soup kitchen."]})
    model.save_pretrained(tmp_path / "start")
    settings = settings_for[model.config.model_type.removeprefix("restyle-")]
    tuned = restyle.train(
        datasets.Dataset.from_list(ROWS),
        tmp_path / "out",
        start_from=tmp_path / "start",
        settings={key: value for key, value in settings.items() if key != "backbone"},
        license="mit",
    )
    assert tuned.config.styles == ["meh", "positive"]
    result = pipeline("style-transfer", model=tuned)("The soup was great.", target_style="meh")
    assert result["generated_text"] in [f"The soup was {word}." for word in NEW_STYLES["meh"]]
    for part in ("license: mit", "Credit the soup kitchen.", "licensed as cc-by-4.0"):
        assert part in tuned.card


def test_from_pretrained_keeps_a_styles_weights_under_its_name(start):
    old = AutoModel.from_pretrained(start)
    new = AutoModel.from_pretrained(start, styles=["positive", "meh", "negative"])
    assert torch.equal(new.style_embeddings.weight[[2, 0]], old.style_embeddings.weight)
    torch.testing.assert_close(new.encoder.state_dict(), old.encoder.state_dict())


def test_the_stock_trainer_trains_and_resumes(start, tmp_path):
    data = datasets.Dataset.from_list(ROWS).class_encode_column("style")

    def trained(name, **options):
        model = AutoModel.from_pretrained(start, styles=list(NEW_STYLES))
        arguments = TrainingArguments(
            tmp_path / name,
            max_steps=8,
            save_steps=4,
            logging_steps=4,
            learning_rate=3e-3,
            remove_unused_columns=False,
            use_cpu=True,
        )
        collator = restyle.DataCollatorForStyleTransfer(model, data)
        trainer = Trainer(model, arguments, collator, train_dataset=data)
        trainer.train(**options)
        return trainer

    unbroken = trained("a")
    before = AutoModel.from_pretrained(start, styles=list(NEW_STYLES)).state_dict()
    after = unbroken.model.state_dict()
    changed = {
        name.partition(".")[0] for name in after if not torch.equal(after[name], before[name])
    }
    assert changed >= {"encoder", "style_embeddings", "guide"}
    resumed = trained("b", resume_from_checkpoint=str(tmp_path / "a/checkpoint-4"))
    torch.testing.assert_close(resumed.model.state_dict(), after)
    pipe = pipeline("style-transfer", model=str(tmp_path / "b/checkpoint-8"))
    assert pipe("The soup was good.", target_style="meh")["target_style"] == "meh"


def test_the_collator_says_what_is_missing(pipe):
    collator = restyle.DataCollatorForStyleTransfer(pipe.model)
    with pytest.raises(InputError, match="remove_unused_columns=False"):
        collator([{}])
    with pytest.raises(InputError, match="Unknown style 'meh'"):
        collator(ROWS[:1])


def trainer_for(folder, output, **arguments):
    rows = [
        {"text": text, "style": "negative", "rewrite": rewrite, "target_style": "positive"}
        for text, rewrite in toy_pairs.pairs()[:16]
    ]
    model = AutoModel.from_pretrained(folder)
    settings = TrainingArguments(
        output, max_steps=1, remove_unused_columns=False, use_cpu=True, **arguments
    )
    collator = restyle.DataCollatorForStyleTransfer(model, rows)
    return Trainer(model, settings, collator, train_dataset=rows)


@pytest.mark.parametrize("name", ["format-1", "format-1-backinfer", "format-1-rewriter"])
def test_label_smoothing_is_refused_by_name(name, tmp_path):
    with pytest.raises(InputError, match="label_smoothing_factor"):
        trainer_for(RELEASED / name, tmp_path, label_smoothing_factor=0.1).train()


def test_the_trainers_card_keeps_the_licence_and_terms(tmp_path):
    trainer = trainer_for(RELEASED / "format-1", tmp_path)
    terms = {"license": "other", "license_name": "soup-terms", "terms": ["Credit the kitchen."]}
    trainer.model.config.update(terms)
    trainer.train()
    trainer.create_model_card(language="en", tags="soup")
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.license, card.data.license_name) == ("other", "soup-terms")
    assert card.data.language == ["en"] and {"restyle", "soup"} <= set(card.data.tags)
    for part in ("Credit the kitchen.", 'pipeline("style-transfer"', "training_steps: 1"):
        assert part in card.text

    trainer.create_model_card(license="mit")
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.license, card.data.license_name) == ("mit", None)
    assert "Credit the kitchen." in card.text and "licensed as soup-terms" in card.text
    assert trainer.model.config.terms == ["Credit the kitchen."]


def test_other_models_keep_the_trainers_own_card(tmp_path):
    model = AutoModel.from_pretrained(RELEASED / "backbone")
    Trainer(model, TrainingArguments(tmp_path, use_cpu=True)).create_model_card()
    assert "More information needed" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("num_styles", [2, 3])
def test_an_auto_encoder_of_format_1_goes_on_to_back_inference(num_styles, toy_corpus, tmp_path):
    start = tmp_path / "start"
    styles = ["negative", "positive", "meh"][:num_styles]
    AutoModel.from_pretrained(RELEASED / "format-1-backinfer", styles=styles).save_pretrained(start)
    released = load_file(RELEASED / "format-1-backinfer/model.safetensors")
    weights = {
        k: v for k, v in load_file(start / "model.safetensors").items() if "verdict" not in k
    }
    for name in ("discriminator.2.weight", "discriminator.2.bias"):
        weights[name] = released[name][[0, 1, 0][:num_styles]]
    save_file(weights, start / "model.safetensors", metadata={"format": "pt"})
    assert not AutoModel.from_pretrained(start).discriminator.verdict.weight.any()
    settings = dict.fromkeys(["guide_epochs", "pretraining_epochs", "training_epochs"], 0)
    settings["evaluations"] = 1
    tuned = restyle.train(
        toy_corpus, tmp_path / "out", start_from=start, settings=settings, max_steps=3
    )
    assert tuned.discriminator.verdict.weight.any()
    result = pipeline("style-transfer", model=tuned)("The soup was bad.", target_style="positive")
    assert result["status"] == "rewritten"
