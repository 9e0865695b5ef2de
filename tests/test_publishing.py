import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
import toy
import toy_pairs
import transformers
from hub import OWNER, TOKEN, Hub, card_faults
from huggingface_hub import ModelCard, constants
from markdown_it import MarkdownIt
from transformers import AutoModel, pipeline

import restyle
from restyle.__main__ import main
from restyle.training import preparation

TEXTS = ["The coffee was AWFUL.", "Rude staff and a dirty room!"]
# Everything that restyle installs beyond torch, transformers and their own requirements.
ABSENT = """restyle accelerate datasets evaluate matplotlib openpyxl pandas pyarrow sacrebleu scipy
sklearn"""
WITHOUT_RESTYLE = f"""
import json, sys
sys.modules.update(dict.fromkeys({ABSENT.split()!r}))
import torch
del torch.cpu.get_capabilities  # as in older releases
from transformers import pipeline
for source in sys.argv[2:]:
    pipe = pipeline("style-transfer", model=source, trust_remote_code=True)
    print(json.dumps(pipe({TEXTS!r}, target_style="positive")))
exec(sys.argv[1])
"""


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = Hub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    settings = {"HF_ENDPOINT": server.url, "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1"}
    for name, value in (settings | {"NO_PROXY": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    # The client read its settings when it was imported.
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
    yield server
    server.shutdown()
    server.server_close()


def snippet(markdown):
    return re.search(r"```python\n(.*?)```", markdown, re.DOTALL)[1]


def test_folders_and_published_models_load_without_restyle(
    hub,
    pipe,
    backinfer,
    rewriter,
    tiny_model_dir,
    backinfer_dir,
    rewriter_dir,
    tmp_path,
    tmp_path_factory,
):
    assert main(["publish", str(tiny_model_dir), "team/rlm"]) == 0
    backinfer.model.push_to_hub("backinfer", private=True)
    assert hub.commits == ["team/rlm", f"{OWNER}/backinfer"]
    assert hub.private == {"team/rlm": False, f"{OWNER}/backinfer": True}
    for files in hub.files.values():
        assert {"model.safetensors", "tokenizer.json", "README.md", "restyle_entry.py"} <= set(
            files
        )
        assert not any(str(tmp_path_factory.getbasetemp()).encode() in c for c in files.values())

    usage = snippet(hub.files[f"{OWNER}/backinfer"]["README.md"].decode())
    sources = [tiny_model_dir, backinfer_dir, *hub.commits, rewriter_dir]
    env = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
    printed = subprocess.check_output(
        [sys.executable, "-c", WITHOUT_RESTYLE, usage, *sources], env=env
    )
    *results, from_the_card = printed.decode().splitlines()
    expected = [own(TEXTS, target_style="positive") for own in (pipe, backinfer)]
    assert list(map(json.loads, results)) == [
        *expected * 2,
        rewriter(TEXTS, target_style="positive"),
    ]
    assert "'target_style': 'positive'" in from_the_card

    model = AutoModel.from_pretrained("team/rlm", cache_dir=tmp_path / "cache")
    assert type(model) is restyle.RLMForStyleTransfer


def test_a_dry_run_lists_the_files_and_needs_no_token(hub, tiny_model_dir, monkeypatch, capsys):
    monkeypatch.delenv("HF_TOKEN")
    assert main(["publish", str(tiny_model_dir), "team/model", "--dry-run"]) == 0
    assert {"model.safetensors", "README.md", "config.json"} <= set(capsys.readouterr().out.split())
    assert not hub.private


@pytest.mark.parametrize(
    ("token", "drop_at", "message"),
    [
        ("", None, "needs a token"),
        ("hf_read", None, "403: This token may only read."),
        (TOKEN, "/repos/create", "connection to the Hub failed"),
        (TOKEN, "/commit/", "connection to the Hub failed"),
    ],
)
def test_failures_get_one_line(hub, tiny_model_dir, monkeypatch, capsys, token, drop_at, message):
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    hub.drop_at = drop_at
    assert main(["publish", str(tiny_model_dir), "team/model"]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not hub.commits


def test_a_private_upload_never_goes_to_a_public_repository(hub, tiny_model_dir, capsys):
    hub.private["team/model"] = False
    assert main(["publish", str(tiny_model_dir), "team/model", "--private"]) == 2
    assert "is public" in capsys.readouterr().err
    assert not hub.commits


def test_an_upload_replaces_the_old_weights_and_no_other_file(hub, pipe):
    for size in (None, "40KB", None):
        pipe.model.push_to_hub("team/model", max_shard_size=size)
        files = hub.files["team/model"]
        assert ("model.safetensors" in files) == (size is None)
        assert any("-of-" in name or "index" in name for name in files) == bool(size)
        files.setdefault("notes.txt", b"mine")
    assert files["notes.txt"] == b"mine" and len(hub.commits) == 3


def test_the_options_of_push_to_hub(hub, pipe):
    pipe.push_to_hub("team/model", revision="v2", commit_description="Why", tags=["soup"])
    assert (hub.headers[0]["revision"], hub.headers[0]["description"]) == ("v2", "Why")
    assert "soup" in ModelCard(hub.files["team/model"]["README.md"].decode()).data.tags
    pipe.push_to_hub("team/model", create_pr=True)
    assert hub.headers[1]["create_pr"] == ["1"]
    with pytest.raises(OSError, match="token=False"):
        pipe.push_to_hub("team/other", token=False)
    assert "team/other" not in hub.private


def test_a_card_is_checked_before_its_repository_is_made(hub, tiny_model_dir, tmp_path, capsys):
    card = shutil.copytree(tiny_model_dir, tmp_path / "model") / "README.md"
    original = card.read_text()
    card.write_text(original.replace("license: unknown", "license: apache2"))
    for flags in ([], ["--dry-run"]):
        assert main(["publish", str(card.parent), "team/model", *flags]) == 2
        assert re.search("licen[cs]e", capsys.readouterr().err)
    assert not hub.private
    card.write_text(re.sub(r"type: corpus\d+", "type: my résumés (1).xlsx", original))
    assert main(["publish", str(card.parent), "team/model"]) == 2
    assert "type" in capsys.readouterr().err and not hub.private


def test_a_licence_is_checked_and_its_name_is_inherited(hub, toy_corpus, tiny_settings, tmp_path):
    with pytest.raises(ValueError, match=r"like apache-2\.0"):
        restyle.train(toy_corpus, tmp_path / "a", license="apache2")
    named = {"license": "other", "license_name": "our-terms", "settings": tiny_settings}
    restyle.train(toy_corpus, tmp_path / "a", max_steps=1, **named)
    data = pd.DataFrame(toy_pairs.pairs(), columns=["negative", "positive"])
    model = restyle.train(data, tmp_path / "b", max_steps=1, start_from=tmp_path / "a")
    assert ModelCard(model.card).data.license_name == "our-terms"
    assert not list(card_faults(model.card))


def test_the_card_has_results_and_quotes_the_corpus_only_when_asked(tiny_settings, tmp_path):
    tail = "<img src=x> [a](https://example.org) | **b** `c`"
    names = {"negative": "<b>bad</b> | ```", "positive": "good"}
    rows = [
        (f"{t[:-1]} {tail}", names[s]) for s, a in toy.ADJECTIVES.items() for t in toy.sentences(a)
    ]
    data = pd.DataFrame(rows, columns=["text", "style"])
    options = {"settings": tiny_settings, "max_steps": 1, "license": "mit", "raw": True}
    quiet, quoting = (
        ModelCard(restyle.train(data, tmp_path / str(count), card_examples=count, **options).card)
        for count in (0, 2)
    )
    assert quiet.data.license == "mit"
    assert {result.metric_name for result in quiet.data.eval_results} == {"ACC", "S-BLEU"}
    assert "fake reviews" in quiet.text
    assert f"transformers {transformers.__version__}" in quiet.text
    assert "img" not in quiet.text
    page = MarkdownIt().enable("table").render(quoting.text)
    assert "&lt;img src=x&gt; [a](https://example.org) | **b** `c`" in page
    assert not re.search(r"<(img|a|b|strong)\b", page)


def test_the_tutorial(hub, rewriter_dir, tmp_path, monkeypatch, capsys):
    tutorial = (Path(__file__).parent.parent / "docs/tutorial.md").read_text(encoding="utf-8")
    tutorial = tutorial.partition("## From a sheet of pairs")[2]
    tutorial = tutorial.replace("You can keep the box.", "The soup was good.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    asked = []
    monkeypatch.setattr(preparation, "pretrained_path", lambda n: asked.append(n) or rewriter_dir)
    table = toy_pairs.frame({"good": "great", "bad": "awful"}, columns=["before", "after"])
    table.to_excel("pairs.xlsx", index_label="id")
    small = ["--set", *(f"{key}={value}" for key, value in toy_pairs.FAST.items())]
    commands = re.findall(r"^restyle (.*)", tutorial.replace("\\\n", ""), re.MULTILINE)
    assert {command.split()[0] for command in commands} == {"train", "transfer", "publish"}
    for command in commands:
        assert main(shlex.split(command) + small * command.startswith("train")) == 0
    assert asked == ["general"] and "exact matches" in capsys.readouterr().err
    names = {}
    exec(snippet(tutorial), names)
    assert names["result"]["generated_text"] == "The soup was great."
    assert isinstance(names["pipe"], type(pipeline("style-transfer", model="my-model")))
