"""The two ways in which training spares a rewriter arithmetic: early gates, and fewer layers."""

import json

import pytest
import torch
import toy_pairs

import restyle
from restyle.modeling_rewriter.configuration_rewriter import NEVER_EARLY, RewriterConfig
from restyle.training.recipes import rewriter_early_gates

BAD, PLAIN = "The coffee was awful.", "The soup is here."


@pytest.fixture(scope="module", autouse=True)
def few_sentences_are_enough():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rewriter_early_gates, "LEAST_FLAGGED", 5)
        patch.setattr(rewriter_early_gates, "EPOCHS", 30)
        patch.setattr(rewriter_early_gates, "LEARNING_RATE", 0.05)
        patch.setattr(rewriter_early_gates, "LEAST_MARGIN", 1.0)
        yield


@pytest.fixture(scope="module")
def deep(tmp_path_factory, pairs_file):
    folder = tmp_path_factory.mktemp("deep")
    backbone = toy_pairs.write_backbone(folder / "backbone", encoder_layers=3, decoder_layers=3)
    settings = toy_pairs.FAST | {"learning_rate": 4e-3}
    restyle.train(None, folder / "model", pairs=pairs_file, backbone=backbone, settings=settings)
    return folder / "model"


def positive_pairs(folder):
    rows = [{"text": old, "references": [new]} for old, new in toy_pairs.pairs()]
    file = folder / "pairs.jsonl"
    file.write_text("\n".join(json.dumps(row | {"target_style": "positive"}) for row in rows))
    return file


def test_each_taught_style_gets_an_early_gate_that_changes_no_rewrite(deep, monkeypatch):
    pipe, texts = restyle.pipeline(deep), [PLAIN, *(text for text, _ in toy_pairs.pairs()[::9])]
    assert sorted(pipe.model.config.early_margins) == ["negative", "positive"]
    network, read = pipe.model.network(0), []
    readings = network._readings
    monkeypatch.setattr(network, "_readings", lambda *a: read.extend(a[0]) or readings(*a))
    gated = pipe(texts, target_style="positive")
    assert PLAIN not in read and texts[1] in read
    pipe.model.set_early_gates({})
    full = pipe(texts, target_style="positive")
    assert gated[1:] == full[1:] and gated[0]["status"] == full[0]["status"] == "unchanged"


def test_a_style_that_is_taught_again_gets_a_new_gate_and_the_others_keep_theirs(deep, tmp_path):
    pairs = positive_pairs(tmp_path)
    options = {"pairs": pairs, "start_from": deep, "settings": toy_pairs.FAST, "max_steps": 20}
    new = restyle.train(None, tmp_path / "model", **options).early_gates()
    old = restyle.pipeline(deep).model.early_gates()
    same = {s: torch.equal(old[s][0].tokens.weight, new[s][0].tokens.weight) for s in old}
    assert same == {"negative": True, "positive": False}


def test_format_1_never_uses_the_gate_of_a_style_that_was_taught_again():
    margins = {"civil": 3.0, "formal": 3.0}
    config = RewriterConfig(
        styles=list(margins), early_margins=margins, own_adapters=[["civil"]], format_version=1
    )
    assert config.early_margins == {"civil": NEVER_EARLY, "formal": 3.0}


def test_a_shorter_decoder_learns_the_styles_and_leaves_the_check_alone(deep, pairs_file, tmp_path):
    options = {"pairs": pairs_file, "settings": toy_pairs.FAST | {"decoder_layers": 2}}
    short = restyle.train(None, tmp_path / "short", start_from=deep, **options)
    assert short.config.kept_layers == [0, 2] and len(short.network(0).decoder.layers) == 2
    pipe = restyle.pipeline(tmp_path / "short", min_confidence=0)
    assert pipe(BAD, target_style="positive")["generated_text"] == "The coffee was great."
    full = restyle.pipeline(deep).model
    assert short.network(0).read([BAD])[0].log_odds == full.network(0).read([BAD])[0].log_odds
    assert short.config.early_margins == full.config.early_margins

    options["settings"]["decoder_layers"] = 1
    again = restyle.train(
        None, tmp_path / "again", start_from=tmp_path / "short", max_steps=2, **options
    )
    assert again.config.kept_layers == [0]


@pytest.mark.parametrize("layers", [0, 3])
def test_a_shorter_decoder_has_some_layers_but_not_all(deep, pairs_file, tmp_path, layers):
    settings = {"decoder_layers": layers}
    with pytest.raises(ValueError, match="The decoder has 3 layers"):
        restyle.train(None, tmp_path / "m", pairs=pairs_file, start_from=deep, settings=settings)


def test_only_a_trained_model_is_shortened(deep, pairs_file, tmp_path):
    options = {"backbone": deep.parent / "backbone", "settings": {"decoder_layers": 1}}
    with pytest.raises(ValueError, match="shortens a trained model"):
        restyle.train(None, tmp_path / "m", pairs=pairs_file, **options)


def test_with_no_learning_rate_only_the_check_learns(deep, tmp_path):
    settings = {"shared_adapters": True, "learning_rate": 0}
    options = {"pairs": positive_pairs(tmp_path), "start_from": deep, "settings": settings}
    new = restyle.train(None, tmp_path / "model", max_steps=3, **options).state_dict()
    old = restyle.pipeline(deep).model.state_dict()
    # The taught style's rows have moved to the front.
    same = {n for n in old if torch.equal(*(s[n].flatten().sort().values for s in (old, new)))}
    changed = {name.rsplit(".", 2)[0] for name in old.keys() - same}
    assert changed == {"change_head", "early_heads.1"}
