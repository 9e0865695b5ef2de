"""What is trained, in which order and how fast: the guide, the fluency model, then the RLM."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ..core.adapters import add_adapters
from ..core.batching import pad
from ..core.guide import guide_stage
from ..core.stages import Example, Stage
from .backbones_rlm import encoder_layers
from .examples_rlm import SlotCollator
from .search_settings_rlm import AFTER_PAIRS

if TYPE_CHECKING:
    from .modeling_rlm import RLMForStyleTransfer


@dataclass(frozen=True)
class RLMRecipe:
    """The defaults suit two CPU cores. docs/training.md describes each field."""

    backbone: str = "distilbert/distilbert-base-uncased"
    vocabulary_size: int = 8000
    guide_epochs: float = 2.0
    fluency_epochs: float = 2.0
    epochs: float = 1.0
    min_steps: int = 300
    evaluations: int = 5
    batch_size: int = 32
    adapter_rank: int = 32
    adapted_layers: int = 4
    learning_rate: float = 8e-4
    head_learning_rate: float = 4e-4
    bias_learning_rate: float = 3e-3
    max_slots: int = 3
    prompted_share: float = 0.2
    mixed_context_share: float = 0.3
    config: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "default": RLMRecipe(),
    "paper": RLMRecipe(
        backbone="google-bert/bert-base-uncased",
        vocabulary_size=30000,
        epochs=5.0,
        adapter_rank=0,
        learning_rate=2e-5,
        head_learning_rate=2e-5,
        bias_learning_rate=2e-5,
        max_slots=1,
        prompted_share=1.0,
        mixed_context_share=0.0,
        config={
            "decoding": "paper",
            "fusion_size": 768,
            "fusion_feedforward_size": 0,
            "style_prior_weight": 0.0,
        },
    ),
}


def rlm_stages(
    model: "RLMForStyleTransfer", examples: Sequence[Example], recipe: RLMRecipe
) -> Iterator[Stage]:
    targets = _targets(model)
    paired = [example.source is not None for example in examples if example.style in targets]
    if 2 * sum(paired) > len(paired):
        model.config.search = AFTER_PAIRS | model.config.search
    yield guide_stage(model.guide, examples, recipe.guide_epochs, recipe.min_steps)
    yield _fluency_stage(model, recipe)
    yield _replacing_stage(model, recipe)


def _targets(model: "RLMForStyleTransfer") -> frozenset[int]:
    """A model that never writes a style needn't learn to."""
    return frozenset(map(model.config.style_index, model.config.targets))


def _fluency_stage(model: "RLMForStyleTransfer", recipe: RLMRecipe) -> Stage:
    def collate(batch: Sequence[Example], rng: random.Random) -> dict[str, Tensor]:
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
        epochs=recipe.fluency_epochs,
        min_steps=recipe.min_steps,
        time_share=0.2,
        styles=_targets(model),
    )


def _replacing_stage(model: "RLMForStyleTransfer", recipe: RLMRecipe) -> Stage:
    if recipe.adapter_rank:
        layers = encoder_layers(model.encoder)
        top = list(layers)[max(0, len(layers) - recipe.adapted_layers) :]
        encoder = [weight for layer in top for weight in add_adapters(layer, recipe.adapter_rank)]
    else:
        encoder = list(model.encoder.parameters())
    heads = [model.content, model.style_embeddings, model.fusion, model.head, model.insertion_head]
    biases = [model.head.decoder.bias, model.style_bias.weight]
    weights = [p for head in heads for p in head.parameters() if p is not model.head.decoder.bias]
    return Stage(
        name="rlm",
        module=model,
        collate=SlotCollator(model, recipe),
        parameter_groups=[
            {"params": encoder, "lr": recipe.learning_rate},
            {"params": weights, "lr": recipe.head_learning_rate},
            {"params": biases, "lr": recipe.bias_learning_rate, "weight_decay": 0.0},
            # The critic has to keep up with the encoder, or its bound means nothing.
            {"params": list(model.style_critic.parameters()), "lr": 2e-3},
        ],
        batch_size=recipe.batch_size,
        epochs=recipe.epochs,
        min_steps=recipe.min_steps,
        time_share=1.0,
        select_by="prediction",
        evaluations=recipe.evaluations,
        styles=_targets(model),
        decoding=model.config.decoding,
        # Adapters have too few weights to overfit, and dropout is slow on a CPU.
        without_dropout=(model.encoder,) if recipe.adapter_rank else (),
    )
