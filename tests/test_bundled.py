"""The bundled models. These tests download their backbone once."""

import re
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from transformers import pipeline

import restyle

MEGABYTES = {
    "general": 30,
    "general-large": 40,
    "sentiment": 30,
    "detox": 18,
    "sentiment-backinfer": 12,
}


@pytest.fixture(scope="module")
def detox():
    return pipeline(
        "style-transfer", model=restyle.pretrained_path("detox"), target_style="neutral"
    )


@pytest.mark.parametrize("name", MEGABYTES)
def test_each_is_small_and_has_a_card_with_results(name):
    folder = Path(restyle.pretrained_path(name))
    assert sum(file.stat().st_size for file in folder.iterdir()) < 1e6 * MEGABYTES[name]
    card = ModelCard.load(folder / "README.md").data
    assert card.license and card.eval_results


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("The soup was AWFUL.", "positive", "The soup was DELICIOUS."),
        ("I won’t come back.", "positive", "I will definitely come back."),
        (
            "i would n't recommend this place to anyone .",
            "positive",
            "i would definitely recommend this place to anyone .",
        ),
        (
            "The chairs are comfortable and the staff is friendly.",
            "negative",
            "The chairs are uncomfortable and the staff is not friendly.",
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


@pytest.mark.parametrize("decoding", ["search", "fast", "paper"])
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
def test_plain_text_and_unknown_scripts_come_back_as_typed(sentiment, target):
    texts = [
        "The store is on the corner of Main Street.",
        "I ordered the chicken and rice.",
        "The hotel has 200 rooms!",
        "Еда была ужасной.",
        "这家餐厅很糟糕。",
    ]
    results = sentiment(texts, target_style=target)
    assert [(r["generated_text"], r["status"]) for r in results] == [
        (t, "unchanged" if t.isascii() else "failed") for t in texts
    ]


def test_the_trained_reconstruction_term_changes_choices(sentiment):
    texts = ["the room was dirty .", "the fries were cold .", "the service was slow ."]
    top_1, top_5 = (
        sentiment(texts, target_style="positive", decoding="paper", num_candidates=k)
        for k in (1, 5)
    )
    assert [r["generated_text"] for r in top_1] != [r["generated_text"] for r in top_5]


@pytest.mark.parametrize("decoding", ["search", "fast", "paper"])
def test_the_auto_encoder_keeps_what_it_cannot_write(decoding):
    pipe = pipeline("style-transfer", model=restyle.pretrained_path("sentiment-backinfer"))
    result = pipe(
        "The **gözleme** at Ada's was TERRIBLE!", target_style="positive", decoding=decoding
    )
    assert result["status"] == "rewritten"
    assert result["generated_text"].startswith("The **gözleme** at Ada's ")
    assert result["generated_text"].split()[-1].isupper()


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_detox_takes_out_the_swearing_and_nothing_else(detox, decoding):
    texts = ["What the fuck is this about, @sam?", "The fucking printer is broken again."]
    outputs = [result["generated_text"] for result in detox(texts, decoding=decoding)]
    assert outputs == ["What is this about, @sam?", "The printer is broken again."]


@pytest.mark.parametrize(
    "insult", ["IDIOT", "Idiot", "`idiot`", "1diot", "id10t", "m0ron", "st00pid", "idioooot"]
)
def test_detox_never_passes_a_disguised_insult_as_clean(detox, insult):
    texts = [f"You are a total {insult}.", f"Only an {insult} would say that"]
    for result in detox([*texts, texts[0].upper(), texts[0].title()]):
        is_gone = insult.lower().strip("`") not in result["generated_text"].lower()
        assert result["status"] == "failed" or is_gone


def test_detox_leaves_mentions_of_groups_alone(detox):
    groups = ["Muslims", "gay people", "black women", "Jewish families", "immigrants", "white men"]
    texts = [frame.format(g) for g in groups for frame in ("Many {} live here.", "I work with {}.")]
    assert {result["status"] for result in detox(texts)} == {"unchanged"}


@pytest.mark.parametrize("decoding", ["search", "fast"])
def test_detox_never_adds_or_drops_a_negation_in_silence(detox, decoding):
    texts = ["This film is fucking good.", "The tea is damn hot.", "It is not a fucking toy."]
    for text, result in zip(texts, detox(texts, decoding=decoding), strict=True):
        negations = [re.findall(r"not|n't|never", t) for t in (text, result["generated_text"])]
        assert result["status"] == "failed" or negations[0] == negations[1]


def test_detox_refuses_to_write_abuse(detox):
    with pytest.raises(ValueError, match="doesn't rewrite towards 'toxic'"):
        detox("Good morning.", target_style="toxic")
