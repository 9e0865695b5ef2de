"""What --set and --preset choose for an RLM."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RLMSettings:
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
    "default": RLMSettings(
        config={"visit_threshold": 0.3, "visit_goal": -2.0, "style_prior_weight": 1.5}
    ),
    "paper": RLMSettings(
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


# A model that has seen people's own edits is trusted further. Tuned on the ParaDetox dev set.
AFTER_PAIRS = {
    "sentence_goal": 2.5,
    "sentence_weight": 4.5,
    "residue_weight": 3.0,
    "style_preference": 0.0,
    "rarity": 0.5,
    "fluency_weight": 1.0,
    "word_bonus": 3.0,
    "fit_weight": 2.0,
    "unread_fit": -2.0,
    "nearness_weight": 0.0,
    "edit_cost": 0.0,
    "second_edit_cost": 0.0,
    "removal_cost": 0.5,
    "meaning_cost": 0.6,
    "addition_cost": 5.2,
    "guess_cost": 5.0,
    "invention_cost": 0.0,
    "insertion_cost": 8.0,
}
