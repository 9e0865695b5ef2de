"""What is trained, in which order and how fast: the guide, the fluency model, then the RLM."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ...core.backbones import current_commit
from ...core.batching import pad
from ...modeling_rlm.backbones_rlm import load_masked_lm, load_masking_tokenizer
from ...modeling_rlm.configuration_rlm import RLMConfig
from ...modeling_rlm.modeling_rlm import RLMForStyleTransfer
from ...text.errors import InputError
from ...word_level.vocabulary import SPECIAL_WORDS, Vocabulary
from ..adapters import add_adapters
from ..corpus import Corpus
from ..stages import Collate, Stage
from .rlm_batches import SlotCollator
from .rlm_lexicon import Lexicon
from .rlm_settings import AFTER_PAIRS, PRESETS, RLMSettings
from .rlm_start import encoder_layers, initialise_from, initialise_words
from .word_level import Examples, WordLevelRecipe, stage_examples
from .word_level_examples import WordExample, known_styles, set_frequencies
from .word_level_scores import dev_transfer


class RLMRecipe(WordLevelRecipe):
    model_class = RLMForStyleTransfer
    presets = PRESETS
    not_settings = WordLevelRecipe.not_settings | {"encoder_config", "mask_token_id"}

    def build(
        self, sentences: Sequence[Sequence[str]], styles: Sequence[str]
    ) -> RLMForStyleTransfer:
        settings = self.settings
        revision = current_commit(settings.backbone)
        masked_lm = load_masked_lm(settings.backbone, revision=revision)
        tokenizer = load_masking_tokenizer(settings.backbone, revision)
        masked_lm.config.name_or_path = ""
        counts = Counter(word for sentence in sentences for word in sentence)
        common = sorted(counts, key=lambda word: (-counts[word], word))
        config = RLMConfig(
            styles=list(styles),
            words=[*SPECIAL_WORDS, *common][: settings.vocabulary_size],
            encoder_config=masked_lm.config,
            backbone=None if Path(settings.backbone).exists() else settings.backbone,
            backbone_revision=revision,
            mask_token_id=tokenizer.mask_token_id,
            **settings.config,
        )
        model = RLMForStyleTransfer(config)
        model.tokenizer = tokenizer
        initialise_from(model, masked_lm)
        return model

    @torch.no_grad()
    def count_words(self, model: RLMForStyleTransfer, examples: Sequence[WordExample]) -> None:
        """Each style's bias follows its counts, whether the model is new or trained on others."""
        before, is_trained = model.guide.log_frequency.clone(), known_styles(model)
        lexicon = Lexicon(model, examples)
        prior = lexicon.prior()
        set_frequencies(model, examples, prior)
        model.config.aliases = model.config.aliases if is_trained else lexicon.aliases()
        model.vocabulary = Vocabulary(model.config.words, model.config.aliases)
        table = model.guide.log_frequency
        overall = table.exp().mean(1).log()
        model.style_bias.weight.add_((_centred(table) - _centred(before)).T)
        if not before.any():
            model.fluency.decoder.bias.copy_(overall)
            model.fluency.decoder.bias[: len(SPECIAL_WORDS)] = overall.max()
            # So the guide learns to read the prior, which also holds for words that it hardly sees.
            features = _centred(prior.log()).repeat(1, 4)[:, : model.config.guide_size // 2]
            model.guide.embeddings.weight[:, : features.shape[1]] = features

    def next_word_logits(self, model: RLMForStyleTransfer, word_ids: Tensor, style: int) -> Tensor:
        features, _ = model.fluency.features(word_ids, word_ids.new_full((len(word_ids),), style))
        return model.fluency.decoder(features[:, -1])

    def warnings(self, model: RLMForStyleTransfer, corpus: Corpus) -> list[str]:
        prompts = model.prompt_encoder()
        pairs = zip(model.config.words[:300], model.vocabulary.is_plain, strict=False)
        common = [prompts.pieces(word) for word, plain in pairs if plain]
        strange = sum(len(pieces) > 1 or prompts.unknown in pieces for pieces in common)
        if 2 * strange <= len(common):
            return []
        return [
            "Warning: the backbone knows few of this corpus's commonest words. Choose one for its "
            "language with --backbone, such as google-bert/bert-base-multilingual-cased."
        ]

    def initialise_words(self, model: RLMForStyleTransfer, first: int) -> None:
        initialise_words(model, first)

    def word_collate(self, model: RLMForStyleTransfer, phase: str | None) -> Collate:
        if phase is not None:
            raise InputError("An RLM has no phases. Leave out phase.")
        slots = SlotCollator(model, self.settings)
        return lambda batch, rng: slots(batch, rng) | {"word_ids": pad([e.ids for e in batch])}

    def word_stages(
        self, model: RLMForStyleTransfer, train: Examples, dev: Examples
    ) -> Iterator[Stage]:
        # A model that never writes a style needn't learn to.
        targets = set(map(model.config.style_index, model.config.targets))
        own, own_dev = ([e for e in split if e.style in targets] for split in (train, dev))
        if 2 * sum(example.source is not None for example in own) > len(own):
            model.config.search = AFTER_PAIRS | model.config.search
        examples = stage_examples(own, own_dev)
        yield self.guide_stage(model, train, dev)
        yield _fluency_stage(model, self.settings, examples)
        yield _replacing_stage(model, self.settings, examples, dev)


def _centred(table: Tensor) -> Tensor:
    """(words, styles) of log-probabilities, less each word's over all the styles."""
    return table - table.exp().mean(1, keepdim=True).log()


def _fluency_stage(
    model: RLMForStyleTransfer, settings: RLMSettings, examples: dict[str, Any]
) -> Stage:
    def collate(batch: Sequence[WordExample], rng: random.Random) -> dict[str, Tensor]:
        return {
            "word_ids": pad([example.ids for example in batch]),
            "style_ids": torch.tensor([example.style for example in batch]),
        }

    return Stage(
        name="fluency",
        module=model.fluency,
        collate=collate,
        parameter_groups=[{"params": list(model.fluency.parameters()), "lr": 4e-3}],
        batch_size=128,
        epochs=settings.fluency_epochs,
        min_steps=settings.min_steps,
        time_share=0.2,
        **examples,
    )


def _replacing_stage(
    model: RLMForStyleTransfer, settings: RLMSettings, examples: dict[str, Any], dev: Examples
) -> Stage:
    if settings.adapter_rank:
        layers = encoder_layers(model.encoder)
        top = list(layers)[max(0, len(layers) - settings.adapted_layers) :]
        encoder = [weight for layer in top for weight in add_adapters(layer, settings.adapter_rank)]
    else:
        encoder = list(model.encoder.parameters())
    heads = [model.content, model.style_embeddings, model.fusion, model.head, model.insertion_head]
    biases = [model.head.decoder.bias, model.style_bias.weight]
    weights = [p for head in heads for p in head.parameters() if p is not model.head.decoder.bias]
    return Stage(
        name="rlm",
        module=model,
        collate=SlotCollator(model, settings),
        parameter_groups=[
            {"params": encoder, "lr": settings.learning_rate},
            {"params": weights, "lr": settings.head_learning_rate},
            {"params": biases, "lr": settings.bias_learning_rate, "weight_decay": 0.0},
            # The critic has to keep up with the encoder, or its bound means nothing.
            {"params": list(model.style_critic.parameters()), "lr": 2e-3},
        ],
        batch_size=settings.batch_size,
        epochs=settings.epochs,
        min_steps=settings.min_steps,
        time_share=1.0,
        select_by="prediction",
        evaluations=settings.evaluations,
        **examples,
        dev_scores=lambda: dev_transfer(model, dev, model.config.decoding, 100),
        # Adapters have too few weights to overfit, and dropout is slow on a CPU.
        without_dropout=(model.encoder,) if settings.adapter_rank else (),
    )
