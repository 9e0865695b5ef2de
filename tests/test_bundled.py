"""The bundled sentiment model. These tests download its backbone once."""

from pathlib import Path

import pytest
from huggingface_hub import ModelCard

import restyle

FOLDER = Path(restyle.pretrained_path("sentiment"))


def test_it_is_small_and_has_a_card():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 30e6
    assert ModelCard.load(FOLDER / "README.md").data.base_model.endswith("distilbert-base-uncased")


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("The soup was AWFUL.", "positive", "The soup was AMAZING."),
        ("I won’t come back.", "positive", "I will definitely come back."),
        (
            "i would n't recommend this place to anyone .",
            "positive",
            "i would recommend this place to anyone .",
        ),
        (
            "The chairs are comfortable and the staff is friendly.",
            "negative",
            "The chairs are uncomfortable and the staff is rude.",
        ),
        (
            "<p>The <b>worst</b> hotel I've ever stayed at.</p>",
            "positive",
            "<p>The <b>best</b> hotel I've ever stayed at.</p>",
        ),
    ],
)
def test_pinned_rewrites(sentiment, text, target, expected):
    result = sentiment(text, target_style=target)
    assert (result["generated_text"], result["status"]) == (expected, "rewritten")


@pytest.mark.parametrize("decoding", ["search", "paper"])
@pytest.mark.parametrize(
    ("text", "keeps", "drops"),
    [
        ("Our waiter at Lucky Star was rude to Joy.", ["Lucky Star", "Joy."], ["rude"]),
        ("Hi {user}, order #41 was horrible 😡", ["{user},", "#41", "😡"], ["horrible"]),
        (
            "## Dinner\r\n\r\n* **Terrible** pasta, see <https://example.org/awful>\r\n",
            ["## Dinner\r\n\r\n* **", "<https://example.org/awful>\r\n"],
            ["Terrible"],
        ),
        (
            "The bread was stale, the tea was weak and the host was rude.",
            ["bread", "tea", "host"],
            ["stale", "weak", "rude"],
        ),
        (
            "The gâteau at 東京 Bakery was awful [CLS]",
            ["gâteau", "東京 Bakery", "[CLS]"],
            ["awful"],
        ),
        (
            "The box has 2 lids. " * 150 + "It was terrible.",
            ["The box has 2 lids. " * 150],
            ["terrible"],
        ),
    ],
    ids=["names", "placeholders", "markdown", "clauses", "scripts", "long"],
)
def test_real_text(sentiment, decoding, text, keeps, drops):
    output = sentiment(text, target_style="positive", decoding=decoding)["generated_text"]
    assert [part for part in keeps if part not in output] == []
    assert [part for part in drops if part in output] == []


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_plain_text_and_unknown_scripts_come_back_unchanged(sentiment, target):
    texts = [
        "The store is on the corner of Main Street.",
        "I ordered the chicken and rice.",
        "The hotel has 200 rooms!",
        "Еда была ужасной.",
        "这家餐厅很糟糕。",
    ]
    results = sentiment(texts, target_style=target)
    assert [(r["generated_text"], r["status"]) for r in results] == [
        (t, "unchanged") for t in texts
    ]


def test_the_trained_reconstruction_term_changes_choices(sentiment):
    texts = ["the room was dirty .", "the fries were cold .", "the service was slow ."]
    top_1, top_5 = (
        sentiment(texts, target_style="positive", decoding="paper", num_candidates=k)
        for k in (1, 5)
    )
    assert [r["generated_text"] for r in top_1] != [r["generated_text"] for r in top_5]
