"""What is trained, in which order and how fast: the guide, then the phases of section 4.4."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ...modeling_backinfer.configuration_backinfer import BackInferConfig
from ...modeling_backinfer.modeling_backinfer import PHASES, BackInferForStyleTransfer, check_phase
from ...modeling_backinfer.words_backinfer import SoftWords
from ...text.errors import InputError
from ...word_level.vocabulary import BOUNDARY
from ..stages import Collate, Stage
from .backinfer_batches import SentenceCollator
from .backinfer_settings import PRESETS, STRICT, BackInferSettings
from .backinfer_tokenizer import train_tokenizer, word_tokenizer
from .word_level import Examples, WordLevelRecipe, stage_examples
from .word_level_examples import WordExample, set_frequencies
from .word_level_scores import BALANCE, collapse_warning, dev_transfer

TRAINING_TIME_SHARE = 0.6


class BackInferRecipe(WordLevelRecipe):
    model_class = BackInferForStyleTransfer
    presets = PRESETS

    def preset(self) -> BackInferSettings:
        preset = super().preset()
        if self.given.get("strict") is not True:
            return preset
        if self.args.preset != "paper":
            raise InputError("strict is a form of the paper's model. Add --preset paper.")
        return STRICT

    def build(
        self, sentences: Sequence[Sequence[str]], styles: Sequence[str]
    ) -> BackInferForStyleTransfer:
        lowercase = self.settings.config.get("lowercase", True)
        tokenizer = train_tokenizer(sentences, self.settings.vocabulary_size, lowercase)
        words = list(tokenizer.convert_ids_to_tokens(list(range(len(tokenizer)))))
        lengths = sorted(map(len, sentences))
        settings: dict[str, Any] = {"max_words": max(4, lengths[len(lengths) * 995 // 1000] + 1)}
        model = BackInferForStyleTransfer(
            BackInferConfig(styles=list(styles), words=words, **settings | self.settings.config)
        )
        model.tokenizer = tokenizer
        return model

    def initialise_words(self, model: BackInferForStyleTransfer, first: int) -> None:
        model.tokenizer = word_tokenizer(model.config.words, model.config.lowercase)
        for rows in (model.words.weight.detach(), model.guide.embeddings.weight.detach()):
            rows[first:] += torch.randn_like(rows[first:]) * rows[:first].std()

    @torch.no_grad()
    def count_words(
        self, model: BackInferForStyleTransfer, examples: Sequence[WordExample]
    ) -> None:
        """The biases of an untrained model start from the counts."""
        set_frequencies(model, examples)
        if not model.words.bias.any():
            table = model.guide.log_frequency.clone()
            table[BOUNDARY] = table.amax(0)
            model.words.bias.copy_(table.exp().mean(1).log())
            for style, language_model in enumerate(model.language_models):
                language_model.get_parameter("words.bias").copy_(table[:, style])

    def next_word_logits(
        self, model: BackInferForStyleTransfer, word_ids: Tensor, style: int
    ) -> Tensor:
        language_model: Any = model.language_models[style]
        return language_model.words(language_model.features(SoftWords.of(word_ids))[:, -1])

    def word_collate(self, model: BackInferForStyleTransfer, phase: str | None) -> Collate:
        config, phase = model.config, phase or PHASES[0]
        check_phase(phase)
        paper = PRESETS["paper"] if config.content == "slots" else STRICT
        sentences = _collator(model, PRESETS["default"] if config.attention else paper, phase)
        return lambda batch, rng: sentences(batch, rng) | {"phase": phase, "train_guide": True}

    def word_stages(
        self, model: BackInferForStyleTransfer, train: Examples, dev: Examples
    ) -> Iterator[Stage]:
        yield self.guide_stage(model, train, dev)
        for phase in PHASES:
            yield phase_stage(model, self.settings, phase, train, dev)


def _collator(
    model: BackInferForStyleTransfer, settings: BackInferSettings, phase: str
) -> SentenceCollator:
    return SentenceCollator(model, settings.noise, settings.word_dropout * (phase == "pretraining"))


def phase_stage(
    model: BackInferForStyleTransfer,
    settings: BackInferSettings,
    phase: str,
    train: Examples,
    dev: Examples,
) -> Stage:
    first, last = settings.first_temperature, settings.last_temperature
    factors: dict[nn.Module, float] = {
        model.words: 1.0,
        model.encoder: settings.encoder_rate_factor,
        model.style_embeddings: settings.style_rate_factor,
        model.generators: 1.0,
    }
    number, pretraining = PHASES.index(phase), phase == "pretraining"
    if pretraining:
        factors = dict.fromkeys([*factors, model.language_models], 1.0)
    rate = settings.pretraining_learning_rate if pretraining else settings.learning_rate
    rate *= settings.back_inference_rate_factor if phase == "back-inference" else 1.0
    groups = [{"params": list(m.parameters()), "lr": f * rate} for m, f in factors.items()]
    if phase == "back-inference":  # real sentences have neither of eq. 8's labels, so D starts here
        weights = list(model.discriminator.parameters())
        groups.append({"params": weights, "lr": settings.pretraining_learning_rate})
    epochs = settings.pretraining_epochs, settings.training_epochs, settings.back_inference_epochs
    time_share = settings.pretraining_time_share if pretraining else TRAINING_TIME_SHARE

    def schedule(done: float) -> dict[str, Any]:
        """The temperature falls through the second phase, and stays down in the third."""
        temperature = first * (last / first) ** done if phase == "training" else last
        return {"phase": phase, "temperature": temperature}

    return Stage(
        name=phase,
        module=model,
        **stage_examples(train, dev),
        collate=_collator(model, settings, phase),
        parameter_groups=groups,
        group=lambda example: example.style,
        batch_size=settings.batch_size,
        epochs=epochs[number],
        min_steps=settings.min_steps,
        time_share=time_share if any(epochs[number + 1 :]) else 1.0,
        select_by="reconstruction" if pretraining else BALANCE,
        maximise=not pretraining,
        dev_scores=lambda: dev_transfer(model, dev, "paper", 500),
        warning=lambda scores: None if pretraining else collapse_warning(scores),
        evaluations=settings.evaluations,
        schedule=schedule,
    )
