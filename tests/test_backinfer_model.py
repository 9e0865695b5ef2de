import copy
import json
import math
import random
from collections import Counter

import pytest
import torch
import toy
from transformers import pipeline

import restyle
from restyle import BackInferConfig, BackInferForStyleTransfer
from restyle.modeling_backinfer.alignment_backinfer import allowed_edits
from restyle.modeling_backinfer.beams_backinfer import AutoEncoder, beam_search
from restyle.modeling_backinfer.configuration_backinfer import GENERATORS
from restyle.modeling_backinfer.objective_backinfer import discriminator_loss, entropy
from restyle.modeling_backinfer.words_backinfer import SoftWords
from restyle.text.errors import InputError
from restyle.text.words import split_words
from restyle.training.arguments import TrainArguments
from restyle.training.batches import BatchOrder
from restyle.training.recipes import backinfer as recipe
from restyle.training.recipes.backinfer import PHASES
from restyle.training.recipes.word_level_examples import WordExample
from restyle.training.recipes.word_level_scores import balance
from restyle.word_level.vocabulary import BOUNDARY, SPECIAL_WORDS, Vocabulary
from restyle.word_level.word_edits import WordEdit, WordSentence, apply_rewrite

PAPER = recipe.BackInferRecipe(TrainArguments(preset="paper"))
AUTO_ENCODER = {"words", "encoder", "style_embeddings", "generators"}
IDS, STYLES = torch.tensor([[3, 4, 5, 6], [7, 8, 9, 0], [5, 3, 0, 0]]), torch.tensor([0, 1, 2])


def untrained(**settings):
    torch.manual_seed(0)
    words = [*SPECIAL_WORDS, *"abcdefghij"]
    config = BackInferConfig(styles=list("xyz"), words=words, **toy.SMALL_BACKINFER | settings)
    model = BackInferForStyleTransfer(config)
    torch.nn.init.normal_(model.discriminator.verdict.weight)  # at zero it passes nothing back
    return model


def reached(model, loss):
    """The parts of the model that get a gradient."""
    names, weights = zip(*model.named_parameters(), strict=True)
    gradients = torch.autograd.grad(loss, weights, allow_unused=True, retain_graph=True)
    pairs = zip(names, gradients, strict=True)
    return {name.partition(".")[0] for name, found in pairs if found is not None and found.any()}


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize(
    ("phase", "others"),
    [
        ("pretraining", {"language_models"}),
        ("training", set()),
        ("back-inference", {"discriminator"}),
    ],
)
def test_each_phase_has_gradients_for_what_it_trains_and_nothing_else(generator, phase, others):
    model = untrained(generator=generator, attention=False)
    assert reached(model, model(IDS, STYLES, IDS, phase=phase).loss) == AUTO_ENCODER | others
    examples = [WordExample(("a",), (3,), style) for style in range(3)]
    stage = next(s for s in PAPER.word_stages(model, examples, examples) if s.name == phase)
    optimised = {id(weight) for group in stage.parameter_groups for weight in group["params"]}
    parts = {name.partition(".")[0] for name, p in model.named_parameters() if id(p) in optimised}
    assert parts == AUTO_ENCODER | others


def test_the_frozen_parts_come_out_of_each_phase_as_they_went_in(backinfer_dir):
    states = [
        BackInferForStyleTransfer.from_pretrained(backinfer_dir / "stages" / name).state_dict()
        for name in ("guide", *PHASES)
    ]
    changed = [
        {name.partition(".")[0] for name in old if not torch.equal(old[name], new[name])}
        for old, new in zip(states, states[1:], strict=False)  # noqa: RUF007
    ]
    others = [{"language_models"}, set(), {"discriminator"}]
    assert changed == [AUTO_ENCODER | own for own in others]


@pytest.mark.parametrize("attention", [False, True])
def test_gradients_reach_the_generator_through_the_samples_alone(attention):
    model = untrained(attention=attention)
    content = model.encode(SoftWords.of(IDS))
    sample = model.sample(content, (STYLES + 1) % 3, 0.5)
    assert reached(model, model.surprisal(sample, STYLES, fixed=True)) == AUTO_ENCODER
    terms = model._back_inference(content, sample, STYLES, 0.5)
    assert reached(model, terms["entropy"]) == AUTO_ENCODER
    assert reached(model, terms["discriminator"]) == {"discriminator"}
    cut = sample._replace(weights=sample.weights.detach())
    assert not model.surprisal(cut, STYLES, fixed=True).requires_grad


@pytest.mark.parametrize("favourite", range(len(SPECIAL_WORDS)))
def test_strict_samples_keep_their_length_and_hold_only_known_words(favourite):
    model, words = untrained(strict_samples=True), SoftWords.of(IDS)
    model.words.bias.data[favourite] = 50
    sample = model.sample(model.encode(words), STYLES, 1.0)
    assert torch.equal(sample.present, words.present)
    assert (sample.ids[:, :-1][IDS != 0] >= len(SPECIAL_WORDS)).all()
    assert (sample.ids[words.ids[..., 0] == BOUNDARY] == BOUNDARY).all()
    assert reached(model, model.surprisal(sample, STYLES, fixed=True)) == AUTO_ENCODER


def test_the_temperature_anneals_and_sharpens_the_samples():
    model = untrained()
    examples = [WordExample(("a",), (3,), style) for style in range(3)]
    stage = list(recipe.BackInferRecipe().word_stages(model, examples, examples))[2]
    hot, middle, cold = (stage.schedule(done)["temperature"] for done in (0, 0.5, 1))
    assert hot > middle > cold
    content = model.encode(SoftWords.of(IDS))
    peaks = [model.sample(content, STYLES, t).weights[..., 0].mean() for t in (hot, cold)]
    assert peaks[0] < peaks[1]


def test_eq_8_on_known_numbers():
    loss = discriminator_loss(torch.tensor([0.8]).logit(), torch.tensor([0.3]).logit())
    assert loss.item() == pytest.approx(-math.log(0.8) - math.log(1 - 0.3))
    assert entropy(torch.zeros(4, 1)).item() == pytest.approx(math.log(2))
    assert entropy(torch.tensor([-200.0, 200.0])).item() == 0


@pytest.mark.parametrize("num_styles", [2, 3])
@pytest.mark.parametrize("shown", ["style", "transfer"])
def test_the_discriminator_learns_what_was_transferred_and_not_the_style(num_styles, shown):
    """The generator is swapped for one that shows either a sample's style or how it was made."""
    model, styles = untrained(), torch.arange(num_styles)
    ids = torch.full((num_styles, 2), 3)

    def sample(content, style_ids, temperature):
        own = styles.repeat(len(style_ids) // num_styles)
        marks = style_ids if shown == "style" else (style_ids != own).long()
        return SoftWords.of(4 + marks.unsqueeze(1).expand(-1, 2))

    model.sample = sample
    optimizer = torch.optim.Adam(model.discriminator.parameters(), 0.03)
    for _ in range(60):
        output = model(ids, styles, ids, (styles + 1) % num_styles, phase="back-inference")
        optimizer.zero_grad()
        output.loss.backward()
        optimizer.step()
    at_chance = {"discriminator": 2 * math.log(2), "entropy": math.log(2)}
    for name, value in at_chance.items():
        assert output.terms[name].item() == pytest.approx(value * (shown == "style"), abs=0.05)


@pytest.mark.parametrize("sizes", [(410, 590), (30, 700, 270)])
def test_every_batch_draws_equally_from_the_styles(sizes):
    examples = [
        WordExample((str(n),), (3,) * (1 + n % 9), style)
        for style, size in enumerate(sizes)
        for n in range(size)
    ]
    for stage in list(PAPER.word_stages(untrained(), examples, examples))[1:]:
        order = BatchOrder(stage.train, stage, "seed")
        batches = [order[number] for number in range(20 * order.per_epoch)]
        shares = dict.fromkeys(range(len(sizes)), stage.batch_size // len(sizes))
        assert all(Counter(example.style for example in batch) == shares for batch in batches)
        assert {example for batch in batches for example in batch} == set(examples)


def test_the_three_variants_differ_as_the_paper_says():
    plain, fed, several = (untrained(generator=name).generators for name in GENERATORS)
    assert (len(plain), len(fed), len(several)) == (1, 1, 3)
    assert fed[0].lstm.input_size == 2 * plain[0].lstm.input_size
    with pytest.raises(InputError, match="Unknown generator 'gan'"):
        BackInferConfig(generator="gan")


@pytest.mark.parametrize("decoding", ["search", "fast", "paper"])
def test_a_tiny_model_learns_the_toy_corpus(backinfer, decoding):
    noun, adjective = toy.HELD_OUT
    for source, target in [(adjective, "positive"), ("great", "negative")]:
        result = backinfer(f"The {noun} was {source}.", target_style=target, decoding=decoding)
        assert result["generated_text"] in [f"The {noun} was {w}." for w in toy.ADJECTIVES[target]]


@torch.no_grad()
def test_beams_are_scored_as_the_generator_scores_them_whatever_the_batch(backinfer):
    model = backinfer.model
    texts = ["the soup was bad .", "the room was dirty ."]
    ids = torch.tensor([model.vocabulary.encode(text.split()) for text in texts])
    network = AutoEncoder(
        model.encode, model.generators, model.style_embeddings.weight, model.words
    )
    together = beam_search(network, ids, 1, 3)
    assert [beam.ids for beam in together[1]] == [
        b.ids for b in beam_search(network, ids[1:], 1, 3)[0]
    ]
    assert len({beam.ids for beam in together[0]}) == 3
    for beam in together[0]:
        written = SoftWords.of(torch.tensor([beam.ids]))
        loss = model.reconstruction(model.encode(SoftWords.of(ids[:1])), torch.tensor([1]), written)
        assert beam.log_prob == pytest.approx(-loss.item() * (len(beam.ids) + 1), abs=1e-3)
        assert BOUNDARY not in beam.ids


def test_paper_decoding_never_asks_the_guide(backinfer):
    model = copy.deepcopy(backinfer.model)
    texts, call = list(toy.sentences(["bad"]))[:10], {"target_style": "positive"}
    call["min_confidence"] = 0
    model.guide.classifier.weight.detach().neg_()
    misled = pipeline("style-transfer", model=model)(texts, decoding="paper", **call)
    usual = backinfer(texts, decoding="paper", **call)
    assert [r["edits"] for r in misled] == [r["edits"] for r in usual]
    assert any(r["edits"] for r in usual)
    with pytest.raises(InputError, match="no strength to set"):
        backinfer(texts, decoding="paper", strength=0.9, **call)


@pytest.mark.parametrize("decoding", ["search", "paper"])
def test_formatting_protected_spans_and_unknown_words_survive(backinfer, decoding):
    text = "# Notes\r\n\r\n- The **quinoa** was bad, see <https://example.org/bad>\n" + "x " * 90
    options = {"decoding": decoding, "protect": ["was"], "min_confidence": 0}
    result = backinfer(text, target_style="positive", **options)
    assert result["edits"]
    for part in ("# Notes\r\n\r\n- ", "**quinoa**", "was", "<https://example.org/bad>\n"):
        assert part in result["generated_text"]
    assert result["generated_text"].split().count("x") == 90


def test_alignment_gives_the_written_sentence_as_far_as_locks_allow():
    vocabulary, rng = Vocabulary([*SPECIAL_WORDS, *"abcdef"]), random.Random(0)
    for _ in range(200):
        old, new = (tuple(rng.choices("abcdef", k=rng.randrange(1, 7))) for _ in range(2))
        free = WordSentence(old, (False,) * len(old), 0)
        assert (
            apply_rewrite(old, allowed_edits(free, vocabulary.encode(new), vocabulary, False))
            == new
        )
        held = free._replace(locked=tuple(rng.random() < 0.4 for _ in old))
        assert all(map(held.allows, allowed_edits(held, vocabulary.encode(new), vocabulary, False)))
    stranger = WordSentence(("a", "zebra", "b"), (False,) * 3, 0)
    edits = allowed_edits(stranger, vocabulary.encode("acd"), vocabulary, False)
    assert edits == (WordEdit(2, 3, ("d",)),)


def test_its_fast_tokenizer_is_saved_and_reads_raw_text_as_the_model_does(backinfer):
    model, text = backinfer.model, "It 's a GREAT soup... 12.5 zebras, didn’t it?"
    assert model.tokenizer.is_fast
    assert tuple(model.tokenizer(text).input_ids) == model.vocabulary.encode(split_words(text))


def test_dev_scores_are_logged_and_plotted(backinfer_dir):
    lines = (backinfer_dir / "training_log.jsonl").read_text().splitlines()
    records = [record for record in map(json.loads, lines) if record["stage"] != "guide"]
    assert list(dict.fromkeys(record["stage"] for record in records)) == list(PHASES)
    assert all({"guide_accuracy", "self_bleu", "perplexity"} <= set(r["dev"]) for r in records)
    assert (backinfer_dir / "training_curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_phase_starts_from_the_one_before_and_a_collapse_is_passed_over_with_a_warning(
    backinfer_dir, toy_corpus, tmp_path, monkeypatch, capsys
):
    scores = iter([(80, 60), (99, 2), (10, 95)])

    def dev_transfer(*arguments):
        accuracy, bleu = next(scores)
        figures = {"guide_accuracy": accuracy, "self_bleu": bleu, "perplexity": 9}
        return figures | {"balance": balance(accuracy, bleu)}

    monkeypatch.setattr(recipe, "dev_transfer", dev_transfer)
    skipped = dict.fromkeys(["guide_epochs", "pretraining_epochs", "training_epochs"], 0)
    model = restyle.train(
        toy_corpus,
        tmp_path,
        start_from=backinfer_dir / "stages/training",
        settings=skipped | {"evaluations": 3},
        max_steps=3,
    )
    assert capsys.readouterr().err.count("the model has collapsed") == 1
    assert "| back-inference | 1 |" in model.card
