"""A toy corpus and tiny backbones, made on the spot."""

import itertools
import random

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoConfig, AutoModelForMaskedLM, PreTrainedTokenizerFast

NOUNS = ["food", "soup", "waiter", "room", "service", "pizza", "staff", "coffee"]
ADJECTIVES = {
    "negative": ["awful", "terrible", "bad", "rude", "dirty"],
    "positive": ["great", "wonderful", "good", "excellent", "amazing"],
}
HELD_OUT = ("coffee", "awful")
SMALL = {"guide_size": 16, "fluency_size": 16, "fusion_size": 16, "fusion_feedforward_size": 32}
FAST = {"adapter_rank": 0, "learning_rate": 3e-3, "head_learning_rate": 3e-3, "min_steps": 120}
SMALL_BACKINFER = {
    "guide_size": 16,
    "embedding_size": 32,
    "hidden_size": 48,
    "language_model_size": 24,
}
FAST_BACKINFER = {
    "min_steps": 100,
    "batch_size": 24,
    "evaluations": 2,
    "guide_weight": 0.15,
    "pretraining_learning_rate": 1e-2,
    "learning_rate": 4e-3,
}

_LAYERS = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
FAMILIES = {
    "bert": _LAYERS | {"intermediate_size": 64},
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "roberta": _LAYERS | {"intermediate_size": 64},
    "modernbert": _LAYERS | {"intermediate_size": 64, "cls_token_id": 2, "sep_token_id": 3},
}


def sentences(adjectives):
    rng = random.Random(0)
    for noun, adjective in itertools.product(NOUNS, adjectives):
        if (noun, adjective) != HELD_OUT:
            article = "an" if adjective[0] in "aeiou" else "a"
            yield f"the {noun} was {adjective} ."
            yield f"the {noun} is really {adjective} !"
            yield f"it 's {article} {adjective} {noun} ."
            yield f"i think the {noun} was {adjective} , just my view ."
            yield f"{adjective} {noun} and {rng.choice(adjectives)} {rng.choice(NOUNS[:-1])} ."


def write_corpus(folder, styles=ADJECTIVES):
    folder.mkdir(parents=True, exist_ok=True)
    for style, adjectives in styles.items():
        lines = list(sentences(adjectives))
        dev = lines[::9]
        (folder / f"train.{style}.txt").write_text("\n".join(x for x in lines if x not in dev))
        (folder / f"dev.{style}.txt").write_text("\n".join(dev))
    return folder


def write_backbone(folder, family="distilbert", seed=0, texts=None):
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    texts = texts or [line for own in ADJECTIVES.values() for line in sentences(own)]
    words = {
        word for line in texts for word in normalizers.BertNormalizer().normalize_str(line).split()
    }
    letters = "abcdefghijklmnopqrstuvwxyz'"
    pieces = [*specials, *sorted(words | set(letters)), *(f"##{letter}" for letter in letters)]
    backend = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    names = ["pad_token", "unk_token", "cls_token", "sep_token", "mask_token"]
    roles = dict(zip(names, specials, strict=True))
    PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(folder)
    config = AutoConfig.for_model(
        family,
        vocab_size=len(pieces),
        max_position_embeddings=64,
        initializer_range=0.1,
        pad_token_id=0,
        bos_token_id=2,
        eos_token_id=3,
        **FAMILIES[family],
    )
    torch.manual_seed(seed)
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder
