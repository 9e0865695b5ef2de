"""Backbones that can't be used as they are, and those that change after training."""

import json
import shutil

import pytest
import torch
import toy
import toy_pairs
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from transformers import AutoModel, ByT5Tokenizer

import restyle
from restyle.text.errors import CheckpointError, InputError

WRITERS = {"rlm": toy.write_backbone, "rewriter": toy_pairs.write_backbone}


@pytest.fixture(params=list(WRITERS))
def arch(request):
    return request.param


@pytest.fixture
def backbone(arch, tmp_path):
    return WRITERS[arch](tmp_path / "backbone")


@pytest.fixture
def train(arch, backbone, toy_corpus, pairs_file, tmp_path):
    def run(name=backbone, **options):
        data = toy_corpus if arch == "rlm" else None
        options |= {"settings": toy.SMALL} if data else {"pairs": pairs_file}
        return restyle.train(data, tmp_path / "model", backbone=name, max_steps=1, **options)

    return run


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def drop_weights(backbone, part):
    weights = load_file(backbone / "model.safetensors")
    kept = {name: weight for name, weight in weights.items() if part not in name}
    save_file(kept, backbone / "model.safetensors", metadata={"format": "pt"})


@pytest.mark.parametrize(
    ("arch", "part"), [("rlm", "ffn.lin1"), ("rlm", "vocab_transform"), ("rewriter", "fc1")]
)
def test_missing_weights_are_named(train, backbone, part):
    drop_weights(backbone, part)
    with pytest.raises(CheckpointError, match=f"backbone .* lacks .*{part}"):
        train()


def test_weights_of_another_size_are_named(train, backbone):
    edit(backbone / "config.json", hidden_dim=48, encoder_ffn_dim=48)
    with pytest.raises(CheckpointError, match=r"lacks .*(lin1|fc1)"):
        train()


def test_a_missing_tokenizer_is_named(train, backbone):
    for file in backbone.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(CheckpointError, match="has no tokenizer"):
        train()


@pytest.mark.parametrize(
    ("arch", "file", "change", "message"),
    [
        ("rewriter", "tokenizer.json", {"post_processor": None}, "doesn't add the end token"),
        ("rewriter", "config.json", {"eos_token_id": 5}, "doesn't add the end token"),
        ("rewriter", "config.json", {"decoder_start_token_id": None}, "no decoder_start_token_id"),
        ("rlm", "tokenizer_config.json", {"mask_token": None}, "has no mask_token"),
    ],
)
def test_a_missing_special_token_is_named(train, backbone, file, change, message):
    edit(backbone / file, **change)
    with pytest.raises(InputError, match=message):
        train()


@pytest.mark.parametrize("arch", ["rewriter"])
def test_byt5_is_refused(train, tmp_path):
    folder = toy_pairs.write_backbone(tmp_path / "byt5", "t5")
    (folder / "tokenizer.json").unlink()
    ByT5Tokenizer().save_pretrained(folder)
    with pytest.raises(InputError, match=r"ByT5Tokenizer.*tokenizer\.json"):
        train(folder)


@pytest.mark.parametrize("arch", ["rewriter"])
def test_pickled_weights_are_named(train, backbone):
    torch.save(load_file(backbone / "model.safetensors"), backbone / "pytorch_model.bin")
    (backbone / "model.safetensors").unlink()
    with pytest.raises(CheckpointError, match=r"only as pytorch_model\.bin.*save_pretrained"):
        train()


@pytest.fixture
def release(backbone, tmp_path, monkeypatch):
    """Makes the backbone, as it now is, the main branch of team/base in a cache of its own."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "cache/models--team--base"
    (repository / "refs").mkdir(parents=True)

    def commit(name):
        (repository / "refs/main").write_text(name)
        return shutil.copytree(backbone, repository / "snapshots" / name)

    return commit


def test_a_compact_model_outlives_a_change_to_its_backbone(train, backbone, release, tmp_path):
    release("a" * 40)
    trained = train("team/base", compact=True)
    weights = load_file(backbone / "model.safetensors")
    changed = {name: weight + 1 for name, weight in weights.items()}
    save_file(changed, backbone / "model.safetensors", metadata={"format": "pt"})
    release("b" * 40)
    model = AutoModel.from_pretrained(tmp_path / "model")
    torch.testing.assert_close(model.state_dict(), trained.state_dict(), rtol=0, atol=0)
    model.save_pretrained(tmp_path / "again", compact=True)
    assert AutoModel.from_pretrained(tmp_path / "again").config.backbone_revision == "a" * 40


def test_a_model_without_a_revision_opens_and_is_pinned_when_saved(train, release, tmp_path):
    release("a" * 40)
    train("team/base", compact=True)
    edit(tmp_path / "model/config.json", backbone_revision=None)
    AutoModel.from_pretrained(tmp_path / "model").save_pretrained(tmp_path / "again", compact=True)
    assert AutoModel.from_pretrained(tmp_path / "again").config.backbone_revision == "a" * 40


@pytest.mark.parametrize("arch", ["rlm"])
def test_opening_a_compact_rlm_needs_no_head_of_its_backbone(train, release, tmp_path):
    snapshot = release("a" * 40)
    trained = train("team/base", compact=True)
    drop_weights(snapshot, "vocab_")
    model = AutoModel.from_pretrained(tmp_path / "model")
    torch.testing.assert_close(model.state_dict(), trained.state_dict())


def test_damage_in_the_cache_is_blamed_on_the_backbone(train, release, tmp_path):
    snapshot = release("a" * 40)
    train("team/base", compact=True)
    for name in ("model.safetensors", "config.json"):
        (snapshot / name).write_bytes((snapshot / name).read_bytes()[:100])
        with pytest.raises(CheckpointError, match=r"^Could not load the backbone team/base.*cache"):
            restyle.pipeline(tmp_path / "model")
