import json

import pytest
import torch
import toy
from huggingface_hub import ModelCard
from transformers import pipeline

import restyle
from restyle.__main__ import main
from restyle.text.errors import InputError
from restyle.training import loop

STEPS = 5


def log(folder):
    return [json.loads(line) for line in (folder / "training_log.jsonl").read_text().splitlines()]


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_the_log_has_each_term_and_the_card_parses(tiny_model_dir):
    records = log(tiny_model_dir)
    assert [record["stage"] for record in records[::5]] == ["guide", "fluency", "rlm"]
    terms = {"prediction", "style_information", "content_information", "reconstruction"}
    assert terms <= set(records[-1]["train"])
    assert terms | {"guide_accuracy", "self_bleu"} <= set(records[-1]["dev"])
    card = ModelCard.load(tiny_model_dir / "README.md")
    assert card.data.library_name == "transformers"
    assert "restyle train --data corpus0" in card.text


@pytest.mark.parametrize("arch", ["rlm", "backinfer"])
def test_a_run_killed_in_any_stage_or_in_a_save_resumes_to_the_same_weights(
    toy_corpus, settings_for, tmp_path, monkeypatch, arch
):
    def run(name, **options):
        settings = (
            settings_for[arch] | {"evaluations": 2} | ({"adapter_rank": 2} if arch == "rlm" else {})
        )
        return restyle.train(
            toy_corpus, tmp_path / name, arch=arch, settings=settings, max_steps=STEPS, **options
        )

    unbroken = run("a")
    assert not same_weights(unbroken, run("b", seed=1))
    stages = list(dict.fromkeys(record["stage"] for record in log(tmp_path / "a")))
    save = torch.save
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    for number, step in [(n, step) for n in range(len(stages)) for step in (2, 4)]:

        def killed(state, file, place=(number, step)):
            if (state["stage"], state["progress"]["step"]) == place:
                file.write(b"half a file")
                raise KeyboardInterrupt
            save(state, file)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(torch, "save", killed)
            run("killed", resume=(number, step) != (0, 2))
    with pytest.raises(InputError, match="--resume"):
        run("killed")
    with pytest.raises(InputError, match="other arguments"):
        run("killed", resume=True, seed=2)
    resumed = run("killed", resume=True)
    assert same_weights(unbroken, resumed)
    assert resumed.config.evidence_by_target == unbroken.config.evidence_by_target
    assert [r["dev"] for r in log(tmp_path / "killed")] == [r["dev"] for r in log(tmp_path / "a")]


def test_the_best_checkpoint_is_kept_not_the_last(toy_corpus, tiny_settings, tmp_path, monkeypatch):
    snapshots = []

    def dev_terms(stage, device):
        snapshots.append(stage.module.classifier.weight.detach().clone())
        return {"loss": abs(len(snapshots) - 2)}

    monkeypatch.setattr(loop, "dev_terms", dev_terms)
    settings = tiny_settings | {"fluency_epochs": 0, "epochs": 0}
    model = restyle.train(toy_corpus, tmp_path, settings=settings, max_steps=STEPS)
    matches = [torch.equal(model.guide.classifier.weight, weight) for weight in snapshots]
    assert matches == [False, True, False, False, False]


def test_max_minutes_is_shared_among_the_stages(toy_corpus, tiny_settings, tmp_path, monkeypatch):
    seconds, step = [0.0], loop.StageLoop._step

    def slow_step(self, done):
        seconds[0] += 2
        step(self, done)

    monkeypatch.setattr(loop.StageLoop, "_step", slow_step)
    monkeypatch.setattr(loop.Run, "elapsed", property(lambda self: seconds[0]))
    restyle.train(toy_corpus, tmp_path, settings=tiny_settings, max_minutes=1)
    assert {r["stage"]: r["step"] for r in log(tmp_path)} == {"guide": 3, "fluency": 6, "rlm": 21}
    assert [record["stage"] for record in log(tmp_path)].count("rlm") == 1


def test_bf16_is_used_where_the_cpu_has_it(toy_corpus, tiny_settings, tmp_path, monkeypatch):
    from accelerate.state import AcceleratorState

    monkeypatch.delenv("ACCELERATE_MIXED_PRECISION")
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    seen, linear = set(), torch.nn.Linear.forward

    def spy(self, inputs):
        outputs = linear(self, inputs)
        seen.add(outputs.dtype)
        return outputs

    monkeypatch.setattr(torch.nn.Linear, "forward", spy)
    AcceleratorState._reset_state(True)
    try:
        model = restyle.train(toy_corpus, tmp_path, settings=tiny_settings, max_steps=1)
    finally:
        AcceleratorState._reset_state(True)
    assert torch.bfloat16 in seen
    assert model.dtype == torch.float32


def test_the_command_with_the_paper_preset_and_no_dev_files(tiny_settings, tmp_path):
    data = toy.write_corpus(tmp_path / "data")
    for file in data.glob("dev.*"):
        file.unlink()
    command = ["train", "--data", str(data), "--max-steps", "1", "--keep-stages", "--output"]
    settings = ["--set", f"backbone={tiny_settings['backbone']}", "fusion_size=8"]
    assert main([*command, str(tmp_path / "a"), "--preset", "paper", *settings]) == 0
    config = pipeline("style-transfer", model=str(tmp_path / "a")).model.config
    assert (config.decoding, config.fusion_size, config.fusion_feedforward_size) == ("paper", 8, 0)

    start = ["--from", str(tmp_path / "a/stages/fluency"), "--set", "guide_epochs=0"]
    assert main([*command, str(tmp_path / "b"), *start, "style_information_weight=0"]) == 0
    assert [record["stage"] for record in log(tmp_path / "b")] == ["fluency", "rlm"]
    assert restyle.RLMConfig.from_pretrained(tmp_path / "b").style_information_weight == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--preset", "huge"], "Unknown preset 'huge'"),
        (["--arch", "gpt"], "Unknown arch 'gpt'"),
        (["--set", "epoch=1"], "Unknown setting 'epoch'"),
        (["--set", "epochs=many"], "epochs must be a value like"),
        (["--set", "batch_size=0"], "at least 1"),
        (["--max-minutes", "0"], "above 0"),
        (["--resume"], "no unfinished run"),
    ],
)
def test_mistakes_get_one_line(toy_corpus, tmp_path, capsys, flags, message):
    assert main(["train", "--data", str(toy_corpus), "--output", str(tmp_path / "o"), *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "o").exists()


def test_too_few_sentences_and_a_used_folder_are_refused(toy_corpus, tmp_path):
    for style in ("a", "b"):
        (tmp_path / f"train.{style}.txt").write_text("one\ntwo\n")
    with pytest.raises(InputError, match="has 2 distinct sentences"):
        restyle.train(tmp_path, tmp_path / "out")
    with pytest.raises(InputError, match="isn't empty"):
        restyle.train(toy_corpus, tmp_path)
