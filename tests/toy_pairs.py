"""Toy pairs and tiny encoder-decoders, made on the spot."""

import json

import pandas as pd
import torch
import toy
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

OPPOSITES = dict(zip(*toy.ADJECTIVES.values(), strict=True))
FRAMES = ["The {} was {}.", "The {} is really {}!", "I think the {} was {}.", "the {} was {} ."]
PLAIN = ["The {} is here.", "I think the {} is there.", "The {} was on the table."]
FAST = {"learning_rate": 1e-2, "head_learning_rate": 2e-2, "min_steps": 200, "evaluations": 1}

_T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2}
FAMILIES = {
    "bart": {"model_type": "bart", "d_model": 32, "init_std": 0.2, "decoder_start_token_id": 2}
    | {f"{side}_layers": 1 for side in ("encoder", "decoder")}
    | {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}
    | {f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")},
    "t5": _T5 | {"model_type": "t5", "decoder_start_token_id": 1},
    "flan-t5": _T5
    | {"model_type": "t5", "decoder_start_token_id": 1, "num_layers": 2}
    | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False},
}


def pairs(opposites=OPPOSITES):
    return [
        (pattern.format(noun, old), pattern.format(noun, new))
        for noun in [*toy.NOUNS, "X"]
        for old, new in opposites.items()
        for pattern in FRAMES
        if (noun, old) != toy.HELD_OUT
    ]


def frame(opposites=OPPOSITES, columns=("negative", "positive")):
    return pd.DataFrame(pairs(opposites), columns=list(columns))


def write_pairs(path):
    style = {"style": "negative", "target_style": "positive", "reversible": True}
    rows = [{"text": text, "references": [rewrite]} | style for text, rewrite in pairs()]
    plain = [pattern.format(noun) for pattern in PLAIN for noun in toy.NOUNS]
    rows += [
        {"text": text, "references": [text], "target_style": target}
        for text in plain
        for target in toy.ADJECTIVES
    ]
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def write_backbone(folder, family="bart", **changes):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    texts = [*(side for pair in pairs() for side in pair), *PLAIN]
    texts += [text for words in toy.ADJECTIVES.values() for text in toy.sentences(words)]
    backend.train_from_iterator([f" {text}" for text in texts], trainer)
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>" if family == "bart" else "$A </s>",
        special_tokens=[("<s>", 0), ("</s>", 2)],
    )
    roles = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}
    PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(folder)
    settings = FAMILIES[family] | changes
    config = AutoConfig.for_model(
        **settings, vocab_size=backend.get_vocab_size(), pad_token_id=1, eos_token_id=2
    )
    torch.manual_seed(0)
    backbone = AutoModelForSeq2SeqLM.from_config(config)
    if family == "flan-t5":
        backbone.lm_head.weight = torch.nn.Parameter(torch.randn_like(backbone.lm_head.weight))
    backbone.save_pretrained(folder)
    return folder
