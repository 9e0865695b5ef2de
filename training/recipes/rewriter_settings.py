"""What --set may change in a rewriter's run."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RewriterSettings:
    """The defaults suit two CPU cores. docs/training.md describes each field."""

    backbone: str = "facebook/bart-base"
    vocabulary_size: int = 8000
    spare_words: int = 0
    shared_adapters: bool = False
    epochs: float = 1.0
    min_steps: int = 300
    evaluations: int = 5
    batch_size: int = 24
    learning_rate: float = 6e-4
    head_learning_rate: float = 2e-3
    reference_share: float = 1.0
    copied_share: float = 0.15
    half_done_share: float = 0.3
    pseudo_pairs: int = 16_000
    writer: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
