"""What every architecture promises, through the public API alone."""

import copy
import errno
import json
import shutil

import datasets
import pytest
import safetensors.torch
import torch
import toy
import toy_pairs
from transformers import AutoModel, Trainer, TrainingArguments, pipeline

import restyle
from restyle.__main__ import main

FOLDERS = {"rlm": "tiny_model_dir", "backinfer": "backinfer_dir", "rewriter": "rewriter_dir"}
POSITIVE = {"target_style": "positive"}
TEXTS = ["The soup was awful.", "", "The staff was great.", "The room was bad. The pizza was rude."]


@pytest.fixture(scope="module", params=FOLDERS)
def folder(request):
    return request.getfixturevalue(FOLDERS[request.param])


@pytest.fixture(scope="module")
def own(folder):
    return pipeline("style-transfer", model=str(folder))


def applied(text, edits):
    for edit in reversed(edits):
        assert text[edit["start"] : edit["end"]] == edit["before"]
        text = text[: edit["start"]] + edit["after"] + text[edit["end"] :]
    return text


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_it_changes_the_style_and_nothing_else(own, decoding):
    text = "#  1\r\n\r\nThe  soup was **AWFUL**.\n\nThe staff was great.\t"
    result = own(text, decoding=decoding, **POSITIVE)
    (edit,) = result["edits"]
    assert edit["before"] == "AWFUL" and edit["after"].isupper()
    assert edit["after"].lower() in toy.ADJECTIVES["positive"]
    assert result["generated_text"] == applied(text, [edit])
    assert result["status"] == "rewritten"
    assert result["style_score"] > own(text, strength=0, **POSITIVE)["style_score"]


@pytest.mark.parametrize("raw", [False, True])
def test_half_a_surrogate_pair_is_copied(own, raw):
    for text in ("The soup was awful \ud83d.", "The soup was awful\ud83d", "\ud83d"):
        result = own(text, raw=raw, **POSITIVE)
        assert result["generated_text"] == applied(text, result["edits"])
        assert raw or "\ud83d" in result["generated_text"]


def test_statuses(own):
    assert own(TEXTS[2], **POSITIVE)["status"] == "unchanged"
    for options in ({"strength": 0}, {"protect": "awful"}):
        result = own(TEXTS[0], **options, **POSITIVE)
        assert "awful" in result["generated_text"] and result["status"] == "failed"
    allowed = own("The awful was great.", allow="awful", **POSITIVE)
    assert (allowed["edits"], allowed["status"]) == ([], "unchanged")


def test_each_sentence_that_needs_a_change_has_a_finding(own):
    text = "The soup was awful. The staff was great. The room was bad."
    result = own(text, protect="bad", **POSITIVE)
    first, second = result["findings"]
    assert (first["start"], first["end"], first["status"]) == (0, 19, "rewritten")
    assert first["reason"] is None and first["confidence"] >= 0.5
    assert result["generated_text"] == first["suggestion"] + text[19:]
    assert (text[second["start"] : second["end"]], second["status"]) == (text[41:], "failed")
    assert second["reason"] in ("style", "meaning") and result["status"] == "failed"
    assert own(text, protect="bad", min_confidence=0, **POSITIVE)["findings"] == [first, second]
    assert set(first) == set(restyle.result_features()["findings"].feature)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("Die Suppe war awful und das Brot ist alt.", "language"), ("awful" + "." * 20_000, "length")],
    ids=["language", "length"],
)
def test_what_it_cannot_read_stays_as_typed_and_fails(own, text, reason):
    result = own(text, min_confidence=0, **POSITIVE)
    assert (result["generated_text"], result["status"]) == (text, "failed")
    assert [(f["reason"], f["suggestion"]) for f in result["findings"]] == [(reason, None)]


def test_results_do_not_depend_on_the_batch(own):
    texts = [text for text, _ in toy_pairs.pairs()[::9]] + TEXTS
    alone = own(texts, batch_size=1, **POSITIVE)
    assert own(texts[::-1], **POSITIVE) == alone[::-1]


def test_a_document_keeps_every_sentence(own):
    output = own(" ".join([TEXTS[0], TEXTS[2]] * 300), batch_size=16, **POSITIVE)["generated_text"]
    assert [output.count(word) for word in ("soup", "staff", "awful")] == [300, 300, 0]


def test_alternatives_are_distinct_with_the_result_first(own):
    result = own(TEXTS[0], num_alternatives=3, min_confidence=0, **POSITIVE)
    texts = [applied(TEXTS[0], one["edits"]) for one in result["alternatives"]]
    assert len(set(texts)) == len(texts) > 1
    assert texts[0] == own(TEXTS[0], **POSITIVE)["generated_text"]
    for name in ("num_alternatives", "num_candidates"):
        with pytest.raises(ValueError, match="at most 100"):
            own(TEXTS[0], **{name: 101}, **POSITIVE)


@pytest.mark.parametrize("saving", [{}, {"compact": True}, {"max_shard_size": "40KB"}])
def test_saving_over_another_layout_leaves_only_the_new_weights(own, tmp_path, saving):
    spoilt = copy.deepcopy(own.model)
    for weight in spoilt.parameters():
        torch.nn.init.zeros_(weight)
    (tmp_path / "notes.txt").write_text("mine")
    for earlier in ({}, {"max_shard_size": "30KB"}, {"compact": True}):
        spoilt.save_pretrained(tmp_path, **earlier)
        own.model.save_pretrained(tmp_path, **saving)
        assert restyle.pipeline(tmp_path)(TEXTS[0], **POSITIVE)["status"] == "rewritten"
        kinds = {file.name.rpartition("-of-")[2] for file in tmp_path.glob("*.safetensors")}
        assert len(kinds) == 1
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_model(own, folder, tmp_path, monkeypatch):
    def full(*args, **kwargs):
        raise safetensors.SafetensorError(OSError(errno.ENOSPC, "No space left on device"))

    place = shutil.copytree(folder, tmp_path / "model")
    before = sorted(place.iterdir())
    monkeypatch.setattr("transformers.modeling_utils.safe_save_file", full)
    with pytest.raises(OSError, match=r"No space left.*Free some space"):
        own.model.save_pretrained(place)
    assert sorted(place.iterdir()) == before
    assert restyle.pipeline(place)(TEXTS, **POSITIVE) == own(TEXTS, **POSITIVE)


@pytest.mark.parametrize("name", ["tokenizer_config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(folder, tmp_path, capsys, name):
    (shutil.copytree(folder, tmp_path / "model") / name).unlink()
    assert main(["transfer", "x", "--to", "positive", "--model", str(tmp_path / "model")]) == 2
    assert name in capsys.readouterr().err


def test_hugging_face_habits_work_or_name_the_call_to_use(own):
    model = own.model
    inputs = own.tokenizer(
        TEXTS[::2], return_tensors="pt", padding=True, return_token_type_ids=True
    )
    assert model(**inputs).to_tuple()
    with pytest.raises(ValueError, match=r'Call pipeline\("style-transfer"'):
        model.generate(**inputs)
    with pytest.raises(ValueError, match="accelerate launch"):
        model._replicate_for_data_parallel()
    wrapper = torch.nn.ModuleDict({"base_model": model})
    wrapper.merge_and_unload = lambda: model
    with pytest.raises(ValueError, match=r"merge_and_unload\(\)"):
        restyle.TextStyleTransferPipeline(wrapper)


def test_mps_is_not_chosen_unasked(folder, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr("transformers.pipelines.base.is_torch_mps_available", lambda: True)
    assert pipeline("style-transfer", model=str(folder)).device.type != "mps"


def test_the_trainer_lowers_the_loss_on_a_new_style(folder, tmp_path):
    rows = [
        {"text": text, "style": "negative", "rewrite": rewrite, "target_style": "calm"}
        for text, rewrite in toy_pairs.pairs({"awful": "good", "rude": "good"})
    ]
    model = AutoModel.from_pretrained(folder, styles=["negative", "positive", "calm"])
    data = datasets.Dataset.from_list(rows)
    arguments = TrainingArguments(
        tmp_path,
        max_steps=20,
        learning_rate=3e-3,
        remove_unused_columns=False,
        use_cpu=True,
    )
    collator = restyle.DataCollatorForStyleTransfer(model, data)
    trainer = Trainer(model, arguments, collator, train_dataset=data)
    batch = collator(rows[::10])
    before = model(**batch).loss.item()
    trainer.train()
    assert model.eval()(**batch).loss.item() < before
    tuned = restyle.pipeline(tmp_path / "checkpoint-20")
    assert tuned(TEXTS[0], target_style="calm")["target_style"] == "calm"
    assert tuned(TEXTS[0], min_confidence=0, **POSITIVE)["edits"][0]["before"] == "awful"


def test_evaluate_runs_it(folder, toy_corpus, tmp_path, capsys):
    (tmp_path / "test.jsonl").write_text(json.dumps({"text": TEXTS[0], **POSITIVE}))
    flags = ["--data", toy_corpus, "--test", tmp_path / "test.jsonl", "--model", folder]
    assert main(["evaluate", *map(str, flags), "--fast", "--json"]) == 0
    assert [json.loads(line)["ACC"] for line in capsys.readouterr().out.splitlines()] == [100, 0]


def test_its_folder_ships_its_code_without_the_training_loop(folder):
    sources = [file.read_text("utf-8") for file in folder.glob("restyle_*.py")]
    assert sources and not any("Recipe" in source or "optim." in source for source in sources)
