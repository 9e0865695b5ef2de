import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import toy
from safetensors.torch import load_file, save_file
from transformers import AutoModel, pipeline

import restyle
from restyle import RLMForStyleTransfer, pretrained_path
from restyle.core.compact import compress, expand
from restyle.modeling_rlm.search_settings_rlm import SearchSettings
from restyle.pipelines.loading import load_model
from restyle.text.errors import CheckpointError

TEXTS = ["The coffee was AWFUL.", "Rude staff and a dirty room!", "the pizza is really bad !"]
RELEASED = Path(__file__).parent / "checkpoints"


def rewrites(model):
    return pipeline("style-transfer", model=model)(TEXTS, target_style="positive")


@pytest.fixture
def folder(tiny_model_dir, tmp_path):
    return shutil.copytree(tiny_model_dir, tmp_path / "copy")


@pytest.fixture
def compact(tiny_model_dir, tmp_path):
    model = RLMForStyleTransfer.from_pretrained(tiny_model_dir)
    model.config.backbone = str(toy.write_backbone(tmp_path / "backbone"))
    model.save_pretrained(tmp_path / "compact", compact=True)
    return tmp_path / "compact"


def test_round_trips_keep_weights_and_outputs(pipe, tmp_path):
    pipe.model.save_pretrained(tmp_path / "model")
    pipe.save_pretrained(tmp_path / "pipeline")
    for loader, name in [(AutoModel, "model"), (RLMForStyleTransfer, "pipeline")]:
        model = loader.from_pretrained(tmp_path / name)
        torch.testing.assert_close(model.state_dict(), pipe.model.state_dict(), rtol=0, atol=0)
        assert rewrites(model) == rewrites(pipe.model)


def test_a_compact_model_saved_whole_loads_with_no_network_cache_or_backbone(compact, tmp_path):
    model = AutoModel.from_pretrained(compact)
    model.save_pretrained(tmp_path / "whole")
    shutil.rmtree(tmp_path / "backbone")
    moved = shutil.move(tmp_path / "whole", tmp_path / "moved")
    code = (
        "import json, sys, restyle, transformers\n"
        "pipe = transformers.pipeline('style-transfer', model=sys.argv[1])\n"
        "print(json.dumps(pipe(sys.argv[2:], target_style='positive')))"
    )
    env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    printed = subprocess.check_output([sys.executable, "-c", code, moved, *TEXTS], env=env)
    assert json.loads(printed) == rewrites(model)


def test_saved_files_hold_no_local_path_and_no_pickle(tiny_model_dir, tmp_path_factory):
    for file in tiny_model_dir.iterdir():
        assert file.suffix in {".json", ".jsonl", ".md", ".png", ".py", ".safetensors", ".txt"}
        assert str(tmp_path_factory.getbasetemp()).encode() not in file.read_bytes()


def test_compact_storage_keeps_only_differences():
    generator = torch.Generator().manual_seed(0)
    same, adapted, new = torch.randn(3, 256, 256, generator=generator)
    change = 0.01 * new[:, :4] @ new[:4]
    base = {"same": same, "adapted": adapted}
    state = {"same": same, "adapted": adapted + change, "new": new, "bias": new[0]}
    stored = compress(state, base)
    assert set(stored) == {"adapted:up", "adapted:down", "new:int8", "new:scale", "bias"}
    assert stored["adapted:up"].shape == (256, 4)
    restored = expand(stored, base)
    assert torch.equal(restored["same"], same)
    torch.testing.assert_close(restored["adapted"], state["adapted"], rtol=0, atol=5e-4)
    torch.testing.assert_close(restored["new"], new, rtol=0, atol=0.02)


def test_a_compact_model_loads_close_to_the_whole_one(compact, pipe):
    model = AutoModel.from_pretrained(compact)
    torch.testing.assert_close(model.state_dict(), pipe.model.state_dict(), rtol=1e-3, atol=1e-3)
    assert model.name_or_path == str(compact)


def test_a_frozen_backbone_is_not_loaded_again_to_save(tmp_path, monkeypatch):
    model = load_model("general")
    with monkeypatch.context() as patch:
        patch.setattr(type(model), "backbone_state", None)
        model.save_pretrained(tmp_path / "frozen", compact=True)
    model.embeddings.weight.data[0] += 1
    model.save_pretrained(tmp_path / "changed", compact=True)
    for name, has_embeddings in [("frozen", False), ("changed", True)]:
        stored = load_file(tmp_path / name / "compact.safetensors")
        assert any(key.startswith("embeddings.") for key in stored) == has_embeddings
        config = json.loads((tmp_path / name / "config.json").read_text())
        assert config["compact"]["sha256"] == model._loaded_backbone[1]


def test_a_changed_or_missing_backbone_is_named(compact, tmp_path):
    toy.write_backbone(tmp_path / "backbone", seed=1)
    with pytest.raises(CheckpointError, match="differ from those that this compact model"):
        AutoModel.from_pretrained(compact)
    config = json.loads((compact / "config.json").read_text())
    config["compact"]["name"] = "nobody/no-backbone"
    (compact / "config.json").write_text(json.dumps(config))
    with pytest.raises(CheckpointError, match=r"backbone nobody/no-backbone.*connect"):
        AutoModel.from_pretrained(compact, local_files_only=True)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
@pytest.mark.parametrize("cut_short", [True, False])
def test_a_missing_or_damaged_file_is_an_error(folder, name, cut_short):
    if cut_short:
        (folder / name).write_bytes((folder / name).read_bytes()[:200])
    else:
        (folder / name).unlink()
    for load in (RLMForStyleTransfer.from_pretrained, load_model):
        with pytest.raises(CheckpointError, match=r"missing or damaged|holds no config\.json"):
            load(folder)


def test_a_model_never_loads_in_part(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["head.dense.weight"]
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    with pytest.raises(CheckpointError, match=r"head\.dense\.weight"):
        AutoModel.from_pretrained(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(CheckpointError, match="Upgrade restyle"):
        load_model(folder)


def test_other_names_and_models_are_refused(tiny_settings):
    with pytest.raises(CheckpointError, match=r"bundled models: .*sentiment"):
        load_model("sentimant")
    with pytest.raises(CheckpointError, match="distilbert model, not a style transfer model"):
        load_model(tiny_settings["backbone"])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_dtype_and_device(tiny_model_dir, compact, dtype):
    for source in (tiny_model_dir, compact):
        pipe = pipeline("style-transfer", model=str(source), dtype=dtype, device="cpu")
        assert {parameter.dtype for parameter in pipe.model.parameters()} == {dtype}
        for decoding in ("search", "fast", "paper"):
            result = pipe(TEXTS[0], target_style="positive", decoding=decoding)
            assert result["status"] == "rewritten"


@pytest.mark.parametrize(
    "name", ["format-1", "format-1-compact", "format-1-backinfer", "format-2-backinfer"]
)
def test_every_format_version_still_opens(name, monkeypatch):
    monkeypatch.chdir(RELEASED)  # where the compact one finds its backbone
    model = AutoModel.from_pretrained(name)
    expected = json.loads(Path("expected.json").read_text())[name]
    output = model(torch.tensor(expected["input_ids"]), torch.tensor([1]))
    assert output[0][0].tolist() == pytest.approx(expected["output"], abs=0.02)
    assert [result["status"] for result in rewrites(model)] == ["rewritten"] * len(TEXTS)


def test_search_settings_open_under_their_former_names(tmp_path):
    file = shutil.copytree(RELEASED / "format-1", tmp_path / "model") / "config.json"
    search = {"least_leaning": 0.25, "jolt_weight": 3.5}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"search": search}))
    settings = SearchSettings.of(load_model(file.parent).config.search)
    assert (settings.least_log_odds, settings.disfluency_weight) == (0.25, 3.5)


def test_the_default_path_is_the_default_models():
    assert pretrained_path() == pretrained_path("general")


def test_a_saved_rewriter_still_opens():
    pipe = pipeline("style-transfer", model=str(RELEASED / "format-1-rewriter"))
    expected = json.loads((RELEASED / "expected.json").read_text())["format-1-rewriter"]
    # This style has adapters of its own, so all kinds of weights are read.
    ids, style = torch.tensor(expected["input_ids"]), pipe.model.config.style_index("shifted")
    output = pipe.model(ids, style_ids=torch.tensor([style]), labels=ids)
    found = [*output.change_logits[0].tolist(), output.terms["rewrite"].item()]
    assert found == pytest.approx(expected["output"], abs=0.02)
    result = pipe("The coffee was awful.", target_style="positive")
    assert result["generated_text"] == "The coffee was great."


def test_a_saved_rewriter_keeps_its_judge_and_its_corrections():
    pipe = restyle.pipeline(RELEASED / "format-2-rewriter", target_style="positive")
    taught, corrected = (
        pipe(text)["findings"][0] for text in ("The coffee was awful.", "The soup was dirty.")
    )
    assert taught["suggestion"] == "The coffee was great."
    assert taught["confidence"] == pytest.approx(0.49, abs=0.03)
    assert (corrected["suggestion"], corrected["status"]) == ("The soup was spotless.", "rewritten")
