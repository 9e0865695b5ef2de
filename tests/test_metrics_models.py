"""Judges, language models and the probe, through the `evaluate` modules."""

import math
import random
import shutil
import zlib

import evaluate
import pytest
import torch
import transformers as tf
from datasets import Dataset, DatasetDict
from safetensors import safe_open

from restyle.metrics import modules
from restyle.metrics.ngram_judge import NgramJudge
from restyle.metrics.scorer import Scorer
from restyle.text.errors import InputError

ADJECTIVES = {
    "formal": ["satisfactory", "adequate", "acceptable"],
    "casual": ["awesome", "cool", "rad"],
    "pirate": ["salty", "scurvy", "shipshape"],
}
NOUNS = ["food", "staff", "room", "service", "coffee", "music", "view", "price"]


def split(styles, nouns=NOUNS):
    rows = [
        {"text": f"the {noun} {verb} {adjective} .", "style": style}
        for style in styles
        for adjective in ADJECTIVES[style]
        for noun in nouns
        for verb in ("was", "is")
    ]
    return Dataset.from_list(rows)


CORPUS = DatasetDict(train=split(["formal", "casual"]), dev=split(["formal", "casual"], ["tea"]))
# Right; right but raw; in the wrong style; in style but unrelated; empty.
ROWS = {
    "predictions": ["the food was cool .", "The room is RAD.", "the view is adequate", "cool", ""],
    "sources": ["the food was adequate ."] * 5,
    "target_styles": ["casual"] * 5,
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RESTYLE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save_tiny(model, folder):
    words = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]", ".", "the", "was", "is", *NOUNS]
    vocabulary = {word: index for index, word in enumerate([*words, "cool", "rad", "adequate"])}
    tf.BertTokenizer(vocabulary, bos_token="[CLS]").save_pretrained(folder)
    model.save_pretrained(folder)
    return str(folder)


SIZES = {"vocab_size": 20, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def constant_classifier(folder, logits, **config):
    labels = dict(enumerate(logits))
    config = tf.BertConfig(**SIZES, max_position_embeddings=32, id2label=labels, **config)
    model = tf.BertForSequenceClassification(config)
    model.classifier.weight.data.zero_()
    model.classifier.bias.data = torch.tensor(list(logits.values()))
    return save_tiny(model, folder)


@pytest.mark.parametrize("judge", ["ngram", "cnn"])
def test_fitted_judges_read_style_and_report_dev_accuracy(judge):
    metric = modules.StyleAccuracy(data=CORPUS, judge=judge)
    result = metric.compute(**ROWS)
    assert (result["ACC"], result["ACC_judge_dev_accuracy"]) == (40, 100)
    assert result["ACC_signature"].startswith(f"judge:{judge}1@")
    long = metric.compute(
        predictions=["cool " * 20_000], sources=["cool"], target_styles=["casual"]
    )
    assert long["ACC"] == 100


def test_three_styles_and_no_dev_split():
    metric = modules.StyleAccuracy(data=DatasetDict(train=split(ADJECTIVES)))
    texts = ["the tea is salty", "the tea is rad", "the tea is adequate", "the tea is rad"]
    targets = ["pirate", "casual", "formal", "pirate"]
    result = metric.compute(predictions=texts, sources=texts, target_styles=targets)
    assert (result["ACC"], result["ACC_judge_dev_accuracy"]) == (75, 100)


def test_dev_accuracy_without_a_dev_split_is_not_training_accuracy():
    # Each text has a word of its own, twice over, and nothing else tells the styles apart.
    rows = [{"text": f"w{n}", "style": "ab"[n % 2]} for n in range(100)] * 2
    metric = modules.StyleAccuracy(data=DatasetDict(train=Dataset.from_list(rows)))
    texts = [row["text"] for row in rows]
    result = metric.compute(predictions=texts, sources=texts, target_styles=["a", "b"] * 100)
    assert (result["ACC"], result["ACC_judge_dev_accuracy"]) == (100, 50)


def test_judges_are_cached_by_their_data_and_refitted_if_damaged(cache, monkeypatch):
    fits, fit = [], NgramJudge._fit
    monkeypatch.setattr(NgramJudge, "_fit", lambda *args: fits.append(1) or fit(*args))

    def score(train):
        return modules.StyleAccuracy(data=DatasetDict(CORPUS, train=train)).compute(**ROWS)

    first = score(CORPUS["train"])
    assert score(CORPUS["train"].shuffle(seed=1)) == first
    assert len(fits) == 1
    (path,) = cache.iterdir()
    with safe_open(path, "np") as stored:
        assert "weights" in list(stored.keys())
    path.write_bytes(path.read_bytes()[:-9])
    assert score(CORPUS["train"]) == first
    assert score(CORPUS["train"].select(range(95)))["ACC_signature"] != first["ACC_signature"]
    assert len(fits) == 3


def test_a_cache_that_cannot_be_written_is_only_a_warning(cache, caplog):
    cache.write_text("a file where the folder should be")
    assert modules.StyleAccuracy(data=CORPUS).compute(**ROWS)["ACC"] == 40
    assert "RESTYLE_CACHE" in caplog.text


def test_labels_that_map_to_one_style_add_up(tmp_path):
    judge = constant_classifier(tmp_path, {"Formal": 1.0, "slang": 0.5, "chatty": 0.5})

    def accuracy(**label_map):
        rows = ROWS | {"predictions": [*ROWS["predictions"][:2], "the " * 900, "cool", ""]}
        return modules.StyleAccuracy(judge=judge, label_map=label_map).compute(**rows)["ACC"]

    assert accuracy(slang="casual") == 0
    assert accuracy(slang="casual", chatty="casual") == 60
    assert modules.StyleAccuracy(judge=judge).compute(**ROWS | {"target_styles": ["formal"] * 5})[
        "ACC"
    ] == pytest.approx(60)
    with pytest.raises(InputError, match=r"no label for the style 'casual'.*Formal, slang, chatty"):
        accuracy()
    with pytest.raises(InputError, match="no label 'slung'"):
        accuracy(slung="casual")


@pytest.mark.parametrize(("insult", "expected"), [(-1.0, 60), (1.0, 0)])
def test_independent_labels_leave_the_rest_to_the_unlabelled_style(tmp_path, insult, expected):
    logits = {"toxic": -2.0, "insult": insult}
    judge = constant_classifier(tmp_path, logits, problem_type="multi_label_classification")
    assert modules.StyleAccuracy(judge=judge).compute(**ROWS)["ACC"] == expected


def test_a_model_of_the_wrong_kind_is_refused(tmp_path):
    encoder = save_tiny(tf.BertForMaskedLM(tf.BertConfig(**SIZES)), tmp_path)
    with pytest.raises(InputError, match="not a text classifier"):
        modules.StyleAccuracy(judge=encoder).compute(**ROWS)
    with pytest.raises(InputError, match="not a causal language model"):
        modules.Perplexity(lm=encoder).compute(predictions=["the food"])


@pytest.mark.parametrize("config", [tf.GPT2Config, tf.LlamaConfig])
def test_perplexity_equals_the_models_own_loss_text_by_text(tmp_path, config):
    torch.manual_seed(0)
    sizes = SIZES | {"max_position_embeddings": 32, "initializer_range": 0.4}
    model = tf.AutoModelForCausalLM.from_config(config(**sizes, bos_token_id=1, eos_token_id=2))
    folder = save_tiny(model.eval(), tmp_path)
    tokenizer, rng = tf.AutoTokenizer.from_pretrained(folder), random.Random(0)
    # Enough shared beginnings for several prefix trees, and a text longer than the model reads.
    texts = [" ".join(rng.choices(NOUNS[:3], k=rng.randint(1, 12))) for _ in range(150)]
    texts.append("the food " * 500)
    total = count = 0
    for text in texts:
        ids = torch.tensor([[1, *tokenizer.encode(text, add_special_tokens=False)][:30]])
        total += model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)
        count += ids.shape[1] - 1
    result = modules.Perplexity(lm=folder).compute(predictions=texts)
    assert result["PPL"] == pytest.approx(math.exp(total / count), rel=1e-4)


@pytest.mark.parametrize("kind", ["ngram", "neural"])
def test_corpus_lms_know_their_own_style_and_word_order(kind, cache):
    def score(text, style):
        result = metric.compute(predictions=[text], target_styles=[style])
        return result[f"PPL-{kind.upper()}"]

    metric = modules.StylePerplexity(kind=kind, data=CORPUS)
    natural = score("The food was cool.", "casual")
    # The corpus draws 1 of 48 texts of six tokens, counting the end.
    assert natural == pytest.approx(48 ** (1 / 6), rel=0.25)
    assert score("the food was cool .", "formal") > 1.5 * natural
    assert score("cool the . was food", "casual") > 3 * natural
    shutil.rmtree(cache, ignore_errors=True)
    metric = modules.StylePerplexity(kind=kind, data=CORPUS)
    assert score("the food was cool .", "casual") == natural


def test_meaning_ranks_a_paraphrase_between_a_copy_and_another_topic():
    metric = modules.Meaning()
    copy, paraphrase, other, empty = (
        metric.compute(predictions=[text], sources=["The meal was tasty."])["MEANING"]
        for text in ["the meal was tasty .", "The food was delicious.", "The bus was late.", ""]
    )
    assert copy == pytest.approx(100, abs=1e-3)
    assert 95 > paraphrase > 70 > 40 > other
    assert empty == 0


class Encoder:
    """Noise fixed by the text, with the style in its first dimension if `leak`."""

    def __init__(self, leak):
        self.leak, self.seen = leak, []

    def content_vectors(self, texts):
        self.seen += texts
        rngs = [random.Random(zlib.crc32(text.encode())) for text in texts]
        vectors = torch.tensor([[rng.random() for _ in range(8)] for rng in rngs])
        vectors[:, 0] += self.leak * torch.tensor([text[0] == "a" for text in texts])
        return vectors


def test_probe_finds_leaked_style_and_only_that():
    styles = ["a"] * 9000 + ["b"] * 5500
    texts = [style + "x" * (n % 7) + str(n) for n, style in enumerate(styles)]
    clean = Encoder(leak=0)
    corpus = DatasetDict(train=Dataset.from_dict({"text": texts, "style": styles}))
    result = Scorer(corpus).probe(clean)
    assert result["PROBE"] == pytest.approx(50, abs=5)
    assert "split:8000/1000/1000|chance:50" in result["signatures"]["PROBE"]
    assert (len(set(clean.seen)), sum(text[0] == "a" for text in clean.seen)) == (10_000, 5000)

    metric = evaluate.load(modules.metric_path("post_fit_probe"), model=Encoder(leak=2))
    result = metric.compute(sources=texts[8800:9200], source_styles=styles[8800:9200])
    assert result["PROBE"] == 100
    with pytest.raises(InputError, match="'b' has 4"):
        metric.compute(sources=texts[8800:9004], source_styles=styles[8800:9004])


def test_modules_load_locally_and_combine():
    combined = evaluate.combine(
        [
            evaluate.load(modules.metric_path("style_accuracy"), data=CORPUS),
            modules.metric_path("self_bleu"),
            modules.metric_path("reference_bleu"),
            evaluate.load(modules.metric_path("geometric_mean"), data=CORPUS),
        ]
    )
    rows = {
        "predictions": ["i think the food was cool", "the room is adequate today ."],
        "sources": ["i think the food was adequate", "the room is adequate today ."],
        "target_styles": ["casual", "casual"],
    }
    result = combined.compute(**rows, references=rows["predictions"])
    self_bleu = 100 * (11 / 12 * 9 / 10 * 7 / 8 * 5 / 6) ** 0.25
    assert (result["ACC"], result["R-BLEU"]) == (50, 100)
    assert result["S-BLEU"] == pytest.approx(self_bleu)
    assert result["GM"] == pytest.approx((50 * self_bleu * 100) ** (1 / 3))

    for row in range(2):
        batch = {name: values[row : row + 1] for name, values in rows.items()}
        combined.add_batch(**batch, references=[["no", rows["predictions"][row]]])
    assert combined.compute()["GM"] == result["GM"]


@pytest.mark.parametrize("first_is_list", [True, False])
def test_references_may_mix_strings_and_lists(first_is_list):
    texts = ["i think the food was cool", "the room is cool today ."]
    references = [["no", texts[0]], texts[1]] if first_is_list else [texts[0], ["no", texts[1]]]
    rows = {"predictions": texts, "references": references}
    bleu = modules.ReferenceBleu()
    assert bleu.compute(**rows)["R-BLEU"] == 100
    mean = modules.GeometricMean(data=CORPUS)
    assert mean.compute(**rows, sources=texts, target_styles=["casual"] * 2)["GM"] == pytest.approx(
        100
    )
    for text, reference in zip(texts, references, strict=True):
        bleu.add(prediction=text, reference=reference)
    assert bleu.compute()["R-BLEU"] == 100


def test_modules_refuse_what_they_would_ignore():
    with pytest.raises(InputError, match="no option 'judge'"):
        modules.SelfBleu(judge="cnn")
    with pytest.raises(InputError, match="'cased' is not an input"):
        modules.SelfBleu().compute(predictions=["a"], sources=["a"], cased=True)
    with pytest.raises(InputError, match=r"predictions holds \['b'\]"):
        modules.SelfBleu().compute(predictions=["a", ["b"]], sources=["a", "b"])
    with pytest.raises(InputError, match="unknown style 'pirate'"):
        modules.StyleAccuracy(data=CORPUS).compute(**ROWS | {"target_styles": ["pirate"] * 5})
    with pytest.raises(InputError, match="need a corpus"):
        modules.Joint().compute(**ROWS)
