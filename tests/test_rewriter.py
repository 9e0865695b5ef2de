import json
import math
import shutil
from pathlib import Path

import pytest
import torch
import toy_pairs
from transformers import AutoModel, AutoModelForSeq2SeqLM

import restyle
from restyle.core import int8
from restyle.modeling_rewriter.backbones_rewriter import joined
from restyle.modeling_rewriter.batches_rewriter import Batch, EncodedSentence
from restyle.modeling_rewriter.beams_rewriter import beam_search
from restyle.modeling_rewriter.evidence_rewriter import _repetitions
from restyle.modeling_rewriter.search_rewriter import FAR
from restyle.modeling_rewriter.stacks_rewriter import Packing

POSITIVE = {"target_style": "positive"}


@pytest.mark.parametrize("family", toy_pairs.FAMILIES)
def test_each_backbone_runs_as_in_transformers_and_learns(family, pairs_file, tmp_path):
    folder = toy_pairs.write_backbone(tmp_path / "backbone", family)
    options = {"pairs": pairs_file, "backbone": folder, "settings": toy_pairs.FAST}
    model = restyle.train(None, tmp_path / "model", **options)
    result = restyle.pipeline(tmp_path / "model")("The coffee was awful.", **POSITIVE)
    assert (result["generated_text"], result["status"]) == ("The coffee was great.", "rewritten")

    inputs = model.tokenizer([" The soup was bad.", " bad"], return_tensors="pt", padding=True)
    ids, written = inputs.input_ids, torch.tensor([[2, 7, 9], [2, 8, 5]])
    with torch.no_grad():
        expected = AutoModelForSeq2SeqLM.from_pretrained(folder)(
            ids, inputs.attention_mask, decoder_input_ids=written
        ).logits
        encoder, decoder = model.stacks(lambda name, layers: joined(*layers))
        source, whole = Packing(inputs.attention_mask.bool()), Packing(written > 0)
        memory = decoder.remember(encoder.encode(ids, source), source)
        hidden = decoder.decode(written, whole, torch.zeros(2, 32 * len(decoder.layers)), [memory])
    torch.testing.assert_close(
        whole.unpack(hidden @ model.output_weight.T), expected, atol=1e-4, rtol=1e-4
    )
    assert_drafts_change_no_choice(model.eval())


@torch.inference_mode()
def assert_drafts_change_no_choice(model):
    """Against one token a step, whether the draft is right, wrong or cut short."""
    target = model.config.style_index("positive")
    network = model.network(target)
    texts = [text for text, _ in toy_pairs.pairs()[::25]] + ["bad", "The room was bad. " * 5]
    readings = sorted(network.read(texts), key=lambda reading: len(reading.ids))
    for chance in (0.0, 1.0):
        sources = [
            EncodedSentence(
                r.ids, r.encoded, [chance] * len(r.ids), frozenset(r.ids), {}, target, -math.inf
            )
            for r in readings
        ]
        styles = network.styles[[target] * len(sources)]
        stepwise = beam_search(
            Batch(network.decoder, network.output, sources, styles), sources, 1, 0
        )
        drafted = network.write(sources, 1, 64, FAR)
        assert any(stepwise) and list(map(len, drafted)) == list(map(len, stepwise))
        for (one,), (other,) in zip(filter(None, drafted), filter(None, stepwise), strict=True):
            assert one.ids == other.ids
            torch.testing.assert_close(one[1:], other[1:], atol=1e-3, rtol=0)


@pytest.mark.parametrize("width", [1, 3])
@torch.inference_mode()
def test_the_search_gives_the_surprise_that_a_second_pass_would(rewriter, width):
    target = rewriter.model.config.style_index("positive")
    network = rewriter.model.network(target)
    readings = network.read([text for text, _ in toy_pairs.pairs()[::25]])
    sources = [
        EncodedSentence(
            r.ids, r.encoded, [0] * len(r.ids), frozenset(r.ids), {r.ids[2]: 2}, target, -math.inf
        )
        for r in readings
    ]
    for old, found in zip(readings, network.write(sources, width, 64, FAR), strict=True):
        assert found
        new = [old._replace(ids=(*one.ids, network.output.end)) for one in found]
        forced = network.surprise([old] * len(new), new, target)
        torch.testing.assert_close([one.surprise for one in found], forced, atol=1e-3, rtol=0)


@pytest.mark.parametrize("family", toy_pairs.FAMILIES)
def test_each_backbone_decodes_in_half_precision(family, pairs_file, tmp_path, monkeypatch):
    folder = toy_pairs.write_backbone(tmp_path / "backbone", family)
    if family != "bart":
        # As in the real T5s, embeddings' squares and the hidden states are beyond float16.
        backbone = AutoModelForSeq2SeqLM.from_pretrained(folder)
        backbone.shared.weight.data[:, 0] = 300
        backbone.encoder.block[-1].layer[-1].DenseReluDense.wo.weight.data[0] = 2e4
        backbone.save_pretrained(folder)
    restyle.train(None, tmp_path / "model", pairs=pairs_file, backbone=folder, max_steps=1)
    monkeypatch.setattr(int8, "int8_works", lambda: False)

    @torch.inference_mode()
    def first_step(dtype, merges):
        model = AutoModel.from_pretrained(tmp_path / "model", dtype=dtype, int8=merges)
        network = model.network(0)
        (read,) = network.read(["The soup was bad."])
        source = EncodedSentence(
            read.ids, read.encoded, [0.0] * len(read.ids), frozenset(read.ids), {}, 0, -math.inf
        )
        batch = Batch(network.decoder, network.output, [source], network.styles[:1])
        ids, batch.past.length = torch.tensor([[network.output.start]]), 1
        states = batch.states(ids, Packing(ids > 0), torch.zeros_like(ids))
        return batch.following(states, Packing(ids > 0)).exp()

    for merges in (True, False):
        expected = first_step(torch.float32, merges)
        torch.testing.assert_close(first_step(torch.float16, merges), expected, atol=0.05, rtol=0)


def test_it_is_told_when_there_is_nothing_to_do(rewriter):
    plain = rewriter("The soup is here.", **POSITIVE)
    assert plain["status"] == "unchanged" and plain["style_score"] > 0.9
    both = rewriter("The soup is here. The room was bad.", **POSITIVE)
    assert both["generated_text"] == "The soup is here. The room was good."
    assert both["style_score"] > 0.9


@pytest.mark.parametrize("span", ["a.com/bad", "{name}", "北京饭店", "`bad`"])
def test_what_it_cannot_spell_is_copied(rewriter, span):
    result = rewriter(f"The {span} was bad.", **POSITIVE)
    assert result["generated_text"] == f"The {span} was good."


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ("honest, friendly and quick", "rude, rude and rude", 2),
        ("good food and good wine", "awful food and awful wine", 0),
        ("very very good", "very very poor", 0),
    ],
)
def test_only_new_repetitions_count(before, after, count):
    assert _repetitions(before, after) == count


def test_a_copy_bonus_can_outweigh_a_change(rewriter, monkeypatch):
    assert "good" in rewriter("The soup was bad.", **POSITIVE)["generated_text"]
    monkeypatch.setattr(rewriter.model.config, "copy_bonus", 50.0)
    assert "good" not in rewriter("The soup was bad.", **POSITIVE)["generated_text"]


def test_each_target_may_have_a_threshold_of_its_own(rewriter_dir):
    pipe = restyle.pipeline(rewriter_dir)
    pipe.model.config.confidence_by_target = {"positive": 1.01}
    assert pipe("The soup was bad.", **POSITIVE)["status"] == "failed"
    assert pipe("The soup was good.", target_style="negative")["status"] == "rewritten"


@pytest.mark.parametrize("decoding", ["paper", "paper-every-word"])
def test_the_papers_decodings_are_refused_but_a_stored_one_opens(decoding, tmp_path):
    released = Path(__file__).parent / "checkpoints/format-1-rewriter"
    config = shutil.copytree(released, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"decoding": decoding}))
    pipe = restyle.pipeline(config.parent, **POSITIVE)
    assert pipe.model.config.decoding == "fast"
    assert pipe("The coffee was awful.")["generated_text"] == "The coffee was great."
    with pytest.raises(ValueError, match="Choose from 'search', 'fast'"):
        pipe("The coffee was awful.", decoding=decoding)


def test_pairs_need_no_style_of_their_own_on_a_bare_backbone(settings_for, tmp_path):
    rows = [{"text": text, "references": [new]} | POSITIVE for text, new in toy_pairs.pairs()]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = {"pairs": tmp_path / "pairs.jsonl", "settings": settings_for["rewriter"]}
    assert restyle.train(None, tmp_path / "model", **options).config.styles == ["positive"]
    result = restyle.pipeline(tmp_path / "model")("The coffee was awful.", **POSITIVE)
    assert result["generated_text"] == "The coffee was great."


def test_an_unknown_styles_error_offers_only_targets():
    config = restyle.RewriterConfig(styles=["civil", "rude"], target_styles=["civil"])
    with pytest.raises(ValueError, match=r"Unknown style 'kind'.* towards 'civil'\.$"):
        config.target_index("kind")


def test_a_later_style_leaves_the_earlier_ones_exactly_as_they_were(
    rewriter, rewriter_dir, tmp_path
):
    table = toy_pairs.frame({"good": "great", "bad": "awful"}, columns=["mild", "strong"])
    restyle.train(table, tmp_path, start_from=rewriter_dir, settings=toy_pairs.FAST)
    pipe = restyle.pipeline(tmp_path)
    result = pipe("The soup was good.", target_style="strong")
    assert result["generated_text"] == "The soup was great."
    texts = [text for text, _ in toy_pairs.pairs()[::7]]
    assert pipe(texts, **POSITIVE) == rewriter(texts, **POSITIVE)
    assert AutoModel.from_pretrained(tmp_path).config.own_adapters == [["mild", "strong"]]


def test_teaching_one_direction_keeps_the_earlier_targets(rewriter_dir, tmp_path):
    table = toy_pairs.frame({"good": "great", "bad": "awful"}, ("mild", "strong"))
    options = {"start_from": rewriter_dir, "target_styles": ["strong"], "max_steps": 1}
    model = restyle.train(table, tmp_path, settings=toy_pairs.FAST, **options)
    assert model.config.targets == ["strong", "negative", "positive"]


def test_another_kind_of_backbone_is_refused(pairs_file, tiny_settings, tmp_path):
    with pytest.raises(ValueError, match="a BART or a T5"):
        restyle.train(None, tmp_path, pairs=pairs_file, backbone=tiny_settings["backbone"])
