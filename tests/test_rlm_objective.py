"""Each term of the objective, against arithmetic done without torch."""

import math
import random

import pytest
import torch

from restyle import RLMForStyleTransfer
from restyle.modeling_rlm.objective_rlm import club_bound, insertion_loss, likelihood_loss
from restyle.training.recipes.rlm_batches import IGNORED, SlotCollator
from restyle.training.recipes.rlm_settings import RLMSettings
from restyle.training.recipes.word_level_examples import WordExample


def log_softmax(row):
    total = math.log(sum(map(math.exp, row)))
    return [value - total for value in row]


def likelihood(logits, labels):
    rows = zip(logits.tolist(), labels.tolist(), strict=True)
    return -sum(log_softmax(row)[label] for row, label in rows) / len(labels)


def club(logits, labels):
    rows = [log_softmax(row) for row in logits.tolist()]
    unpaired = sum(row[label] for row in rows for label in labels.tolist()) / len(labels) ** 2
    return -likelihood(logits, labels) - unpaired


@pytest.fixture
def model(tiny_model_dir):
    return RLMForStyleTransfer.from_pretrained(tiny_model_dir)


def collate(model, lines, seed=0, **recipe):
    examples = [
        WordExample(
            tuple(line.split()), model.vocabulary.encode(line.split()), int("great" in line)
        )
        for line in lines
    ]
    return SlotCollator(model, RLMSettings(**recipe))(examples, random.Random(seed))


@pytest.fixture
def batch(model):
    lines = ["the food was awful .", "the soup is really great !", "bad room and rude staff ."] * 4
    return collate(model, lines, prompted_share=0.5)


def test_terms_on_known_probabilities():
    logits = torch.tensor([[0.9, 0.1], [0.2, 0.8]]).log()
    labels = torch.tensor([0, 1])
    assert likelihood_loss(logits, labels).item() == pytest.approx(-math.log(0.9 * 0.8) / 2)
    assert club_bound(logits, labels).item() == pytest.approx(math.log(9 * 4) / 4)
    odds = torch.tensor([3.0, 0.25]).log()
    expected = -math.log(0.75 * 0.8) / 2
    assert insertion_loss(odds, torch.tensor([1, 0])).item() == pytest.approx(expected)


def test_club_is_zero_when_vectors_say_nothing_about_labels():
    logits = torch.tensor([[2.0, -1.0]]).expand(4, 2)
    assert club_bound(logits, torch.tensor([0, 1, 1, 1])).item() == pytest.approx(0, abs=1e-6)


@torch.no_grad()
def test_forward_reports_every_term_and_sums_them_as_eq_16(model, batch):
    model.config.style_information_weight = 2.0
    slots = batch["labels"] != IGNORED
    words, styles = batch["labels"][slots], batch["style_ids"][slots.nonzero()[:, 0]]
    # A critic that does read the style, so that its bound is above zero and counts.
    content = model(**batch).content
    model.style_critic.weight.copy_(torch.stack([content[styles == s].mean(0) for s in (0, 1)]))
    output = model(**batch)

    prompted = model.encode(batch["prompted_input_ids"], batch["prompted_attention_mask"])
    again = model.head(prompted[batch["prompted_input_ids"] == model.config.mask_token_id])
    odds = model.continues(output.fused, words).tolist()
    slot_facts = zip(odds, batch["insertion_labels"][slots].tolist(), words.tolist(), strict=True)
    insertion = [math.log1p(math.exp(-x if more else x)) for x, more, word in slot_facts if word]
    expected = {
        "prediction": likelihood(output.logits, words),
        "style_information": club(model.style_critic(content), styles),
        "style_critic": likelihood(model.style_critic(content), styles),
        "insertion": sum(insertion) / len(insertion),
        "reconstruction": likelihood(again, batch["prompted_labels"]),
        "content_information": club(again, batch["prompted_labels"]),
    }
    assert {k: v.item() for k, v in output.terms.items()} == pytest.approx(expected, abs=1e-4)
    assert expected["style_information"] > 0
    total = (
        expected["prediction"]
        + expected["insertion"]
        + expected["style_critic"]
        + 2.0 * expected["style_information"]
        + 0.5 * (expected["reconstruction"] + 0.75 * max(0, expected["content_information"]))
    )
    assert output.loss.item() == pytest.approx(total, abs=1e-4)


def test_the_bounds_move_the_encoder_and_never_their_own_heads(model, batch):
    model.requires_grad_(True)
    with torch.no_grad():
        slots = batch["labels"] != IGNORED
        content, styles = model(**batch).content, batch["style_ids"][slots.nonzero()[:, 0]]
        model.style_critic.weight.copy_(torch.stack([content[styles == s].mean(0) for s in (0, 1)]))

    def gradients(style, content):
        model.config.style_information_weight = style
        model.config.content_information_weight = content
        watched = [model.content.change, model.style_critic, model.head.decoder]
        return torch.autograd.grad(model(**batch).loss, [layer.weight for layer in watched])

    without = gradients(0.0, 0.0)
    for weights in [(5.0, 0.0), (0.0, 5.0)]:
        encoder, critic, head = gradients(*weights)
        assert not torch.allclose(encoder, without[0], atol=1e-5)
        assert torch.allclose(critic, without[1], atol=1e-6)
        assert torch.allclose(head, without[2], atol=1e-6)


def test_examples_teach_deletion_replacement_and_insertion(model):
    line = "i think the food was awful , just my view ."
    batch = collate(model, [line] * 200, max_slots=1, mixed_context_share=0.0)
    prompts, words = model.prompt_encoder(), line.split()
    whole, kinds = prompts(words), set()
    for ids, labels, more in zip(
        batch["input_ids"], batch["labels"], batch["insertion_labels"], strict=True
    ):
        position = ids.tolist().index(prompts.mask)
        hidden = len(whole) - int((ids != prompts.padding).sum()) + 1
        first = model.vocabulary.encode([words[position - 1]])[0] if hidden else 0
        assert (labels[position], more[position]) == (first, hidden > 1)
        kinds.add(hidden)
    assert kinds == {0, 1, 2, 3}


@torch.no_grad()
def test_guide_and_fluency_losses(model):
    ids, styles = torch.tensor([[5, 6, 7], [8, 9, 0]]), torch.tensor([0, 1])
    rows = [log_softmax(row) for row in model.guide.logits(ids).tolist()]
    loss = model.guide(ids, styles, torch.tensor([1.0, 3.0])).loss
    assert loss.item() == pytest.approx(-(rows[0][0] + 3 * rows[1][1]) / 4, abs=1e-5)

    fluency, total = model.fluency, 0.0
    for sentence, style in [([2, 5, 6, 7, 2], 0), ([2, 8, 9, 2], 1)]:
        inputs = 4 * fluency.decoder.weight[sentence[:-1]] + fluency.styles.weight[style]
        logits = fluency.decoder(fluency.projection(fluency.lstm(inputs)[0]))
        total += likelihood(logits, torch.tensor(sentence[1:])) * (len(sentence) - 1)
    assert fluency(ids, styles).terms["surprisal"].item() == pytest.approx(total / 7, abs=1e-5)
