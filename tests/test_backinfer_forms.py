"""The ways in which the content reaches the generator, and the sampled softmax."""

import random

import pytest
import torch
import toy
from transformers import pipeline

import restyle
from restyle import BackInferConfig, BackInferForStyleTransfer
from restyle.modeling_backinfer.beams_backinfer import AutoEncoder, beam_search
from restyle.modeling_backinfer.configuration_backinfer import CONTENTS, GENERATORS, SLOTS
from restyle.modeling_backinfer.words_backinfer import SoftWords, Words
from restyle.text.errors import InputError
from restyle.training.arguments import TrainArguments
from restyle.training.recipes.backinfer import BackInferRecipe
from restyle.training.recipes.word_level_examples import WordExample
from restyle.word_level.vocabulary import BOUNDARY, SPECIAL_WORDS, UNKNOWN

IDS, STYLES = torch.tensor([[3, 4, 5, 6], [7, 8, 9, 5]]), torch.tensor([0, 1])


def untrained(**settings):
    torch.manual_seed(0)
    words = [*SPECIAL_WORDS, *"abcdefghij"]
    config = BackInferConfig(words=words, attention=False, **toy.SMALL_BACKINFER | settings)
    return BackInferForStyleTransfer(config).eval()


@pytest.mark.parametrize("generator", GENERATORS)
@pytest.mark.parametrize("content", CONTENTS)
def test_a_generator_writes_step_by_step_what_it_reads_at_once(content, generator):
    model, words = untrained(content=content, generator=generator), SoftWords.of(IDS)
    own, style, network = model.encode(words), model.style_embeddings(STYLES), model.generators[0]
    inputs, state = model.words.shifted(words), network.start(own, style)
    whole = network(inputs, state, own, style)[0]
    for step in range(inputs.shape[1]):
        features, state = network(inputs[:, step : step + 1], state, own, style, step)
        torch.testing.assert_close(features[:, 0], whole[:, step])
    assert model.train()(IDS, STYLES, IDS, phase="back-inference").loss.isfinite()


def test_the_strict_generator_sees_the_content_only_as_its_first_state():
    model, words = untrained(content="first-state", label_size=8), SoftWords.of(IDS)
    own, style, network = model.encode(words), model.style_embeddings(STYLES), model.generators[0]
    inputs, state = model.words.shifted(words), network.start(own, style)
    assert torch.equal(state[0][0], torch.cat([style, own.vector], 1))
    other = own.rows(torch.tensor([1, 0]))
    assert torch.equal(*(network(inputs, state, content, style)[0] for content in (own, other)))


def test_slots_are_noisy_in_training_alone_and_make_a_vector_of_one_width():
    model = untrained(content="slots")
    words = SoftWords.of(torch.randint(3, 12, (50, 2 * SLOTS)))
    clean = model.encode(words)
    assert torch.equal(clean.states, model.encode(words).states)
    assert clean.vector.shape[1] == model.encode(SoftWords.of(IDS)).vector.shape[1] == SLOTS * 12
    noise = model.train().encode(words).states - clean.states
    assert noise.std().item() == pytest.approx(model.config.slot_noise, abs=0.02)


@pytest.mark.parametrize("bias", [-50, 50])
@torch.no_grad()
def test_slots_are_decoded_at_the_inputs_length(bias):
    model = untrained(content="slots")
    model.words.bias[BOUNDARY] = bias
    parts = model.encode, model.generators, model.style_embeddings.weight, model.words
    found = beam_search(AutoEncoder(*parts, keeps_length=True), IDS, 1, 3)
    assert [[len(beam.ids) for beam in beams] for beams in found] == [[4] * 3] * 2


@pytest.mark.parametrize("candidates", [1, 3])
@pytest.mark.parametrize("size", [130, 2000])
def test_the_sampled_softmax_estimates_the_whole_one(candidates, size):
    torch.manual_seed(0)
    layer = Words(BackInferConfig(words=list(map(str, range(size))), sampled_words=128))
    ids, weights = torch.randint(size, (8, 9, candidates)), torch.randn(8, 9, candidates).softmax(2)
    words, features = SoftWords(ids, weights, torch.rand(8, 9) < 0.8), torch.randn(8, 9, 128)
    exact = layer.eval().surprisals(features, words)
    estimates = torch.stack([layer.train().surprisals(features, words) for _ in range(40)])
    torch.testing.assert_close(estimates.mean(0), exact, atol=0.1, rtol=0)
    assert size == 130 or not torch.equal(estimates[0], estimates[1])


def test_only_pretraining_hides_words():
    examples = [WordExample(("a",), (3,) * 1000, style) for style in range(2)]
    recipe = BackInferRecipe(TrainArguments(preset="paper"))
    stages = list(recipe.word_stages(untrained(), examples, examples))[1:]
    batches = [stage.collate(examples, random.Random(0)) for stage in stages]
    shares = [(batch["input_ids"] == UNKNOWN).float().mean().item() for batch in batches]
    assert shares == pytest.approx([recipe.settings.word_dropout, 0, 0], abs=0.03)
    assert all((batch["labels"] == 3).all() for batch in batches)


@pytest.mark.parametrize(("strict", "content"), [(False, "slots"), (True, "first-state")])
def test_both_forms_of_the_paper_preset_train_and_rewrite(strict, content, toy_corpus, tmp_path):
    settings = toy.SMALL_BACKINFER | {"strict": strict, "evaluations": 1}
    model = restyle.train(
        toy_corpus, tmp_path, arch="backinfer", preset="paper", settings=settings, max_steps=3
    )
    assert (model.config.content, model.config.layer_dropout) == (content, 0.5 * strict)
    pipe = pipeline("style-transfer", model=model)
    result = pipe("The soup was bad, " * 9 + "see `x`.", target_style="positive", min_confidence=0)
    assert "`x`" in result["generated_text"]
    assert model.content_vectors(["Bad soup."]).shape == (1, model.config.content_size)


def test_settings_that_dont_go_together_are_refused():
    with pytest.raises(InputError, match="Add --preset paper"):
        BackInferRecipe(TrainArguments(settings={"strict": True}))
    with pytest.raises(InputError, match="Set attention=false"):
        BackInferConfig(content="slots")
    with pytest.raises(InputError, match="Unknown content 'bag'"):
        BackInferConfig(content="bag")
    with pytest.raises(InputError, match="would change the layer"):
        untrained(content="slots").adapted(content="every-step")
