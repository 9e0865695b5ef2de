"""What --set and --preset choose for the auto-encoder."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class BackInferSettings:
    """The defaults suit two CPU cores. docs/training.md describes each field."""

    vocabulary_size: int = 5000
    guide_epochs: float = 1.0
    pretraining_epochs: float = 0.6
    training_epochs: float = 0.25
    back_inference_epochs: float = 0.1
    min_steps: int = 300
    evaluations: int = 8
    batch_size: int = 64
    pretraining_learning_rate: float = 4e-3
    learning_rate: float = 1e-3
    back_inference_rate_factor: float = 1.0
    encoder_rate_factor: float = 1.0
    style_rate_factor: float = 1.0
    first_temperature: float = 1.0
    last_temperature: float = 0.3
    noise: float = 0.9
    word_dropout: float = 0.0
    pretraining_time_share: float = 0.4
    strict: bool = False
    config: dict[str, Any] = field(default_factory=dict)


# Tuned on Yelp's dev set with benchmarks/backinfer_stages.py.
_PAPER = BackInferSettings(
    guide_epochs=0.5,
    pretraining_epochs=1.5,
    training_epochs=0.06,
    back_inference_epochs=0.04,
    min_steps=100,
    evaluations=6,
    learning_rate=2e-3,
    back_inference_rate_factor=0.5,
    style_rate_factor=20.0,
    first_temperature=1.5,
    last_temperature=0.7,
    noise=0.0,
    word_dropout=0.15,
    pretraining_time_share=0.7,
    config={
        "decoding": "paper",
        "generator": "initial-state",
        "content": "slots",
        "attention": False,
        "hidden_size": 160,
        "language_model_size": 160,
        "language_model_weight": 1.0,
        "adversarial_weight": 1.0,
        "language_model_contrast": 0.2,
        "guide_weight": 0.0,
        "back_translation_weight": 0.0,
        "strict_samples": True,
    },
)
PRESETS = {"default": BackInferSettings(), "paper": _PAPER}
STRICT = replace(
    _PAPER,
    word_dropout=0.0,
    config=_PAPER.config
    | {
        "content": "first-state",
        "hidden_size": 500,
        "label_size": 200,
        "layer_dropout": 0.5,
        "language_model_contrast": 0.0,
    },
)
