"""The rewriter's settings."""

import itertools
import math
from dataclasses import field
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from ..core.configuration_base import StyleTransferConfig
from .prior_rewriter import PLAIN, POLAR

NEVER_EARLY = 100.0
"""A margin at which every sentence is read in full."""


class RewriterConfig(StyleTransferConfig):
    """
    Args:
        backbone_config: Of the encoder-decoder, a BART or a T5.
        backbone: Its Hub id, if it came from there.
        separate_output: Whether the backbone has output embeddings of their own.
        kept_layers: The layers of the decoder that are used, if not all are.
        adapter_rank: The rank of the adapters that all styles share.
        own_adapters: Groups of styles that were taught later. Each has adapters of its own too.
        own_adapter_rank: Their rank.
        surface_styles: The styles of which case and punctuation are a part.
        polar_styles: The styles whose rewrites may add or drop a negation.
        gate_threshold: The probability of needing a change from which a sentence is rewritten.
        gate_by_target: Other thresholds for some target styles, by name.
        early_margins: For the styles that have an early gate, the log-odds by which it must be
            below the threshold to leave a sentence alone.
        early_layers: How many of the encoder's layers that gate reads.
        judges: The judge's weights for each style that has been calibrated.
        confidence_threshold: The confidence from which a rewrite counts as `rewritten`.
        confidence_by_target: Other thresholds for some target styles, by name.
        harmless_by_target: For some of `surface_styles`, the chance of doing no harm from which
            the edits of a failed sentence are applied. Other styles apply none.
        known_edits: For each style, hashes of the edits that its pairs made.
        corrections: For each style that was corrected, the neurons that it gained.
        foreign_styles: The styles that learnt from a language other than English.
        copy_bonus: What is added to the logits of the input's own tokens, at the default strength.
        int8: Whether a CPU with fast 8-bit kernels decodes with them.
    """

    model_type = "restyle-rewriter"
    sub_configs = {"backbone_config": AutoConfig}  # noqa: RUF012

    backbone_config: Any = None
    backbone: str | None = None
    separate_output: bool = False
    kept_layers: list[int] = field(default_factory=list)
    adapter_rank: int = 32
    own_adapters: list[list[str]] = field(default_factory=list)
    own_adapter_rank: int = 16
    surface_styles: list[str] = field(default_factory=list)
    polar_styles: list[str] = field(default_factory=list)
    gate_threshold: float = 0.5
    gate_by_target: dict[str, float] = field(default_factory=dict)
    early_margins: dict[str, float] = field(default_factory=dict)
    early_layers: int = 2
    judges: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    confidence_threshold: float = 0.6
    confidence_by_target: dict[str, float] = field(default_factory=dict)
    harmless_by_target: dict[str, float] = field(default_factory=dict)
    known_edits: dict[str, str] = field(default_factory=dict)
    corrections: dict[str, str] = field(default_factory=dict)
    foreign_styles: list[str] = field(default_factory=list)
    copy_bonus: float = 0.0
    int8: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.backbone_config, PreTrainedConfig):
            settings = dict(self.backbone_config or {"model_type": "bart"})
            self.backbone_config = AutoConfig.for_model(settings.pop("model_type"), **settings)
        if self.format_version == 1:
            self._migrate_from_format_1(kwargs)
        super().__post_init__(**kwargs)
        named = self.gate_by_target, self.confidence_by_target, self.harmless_by_target
        for style in itertools.chain(*named, self.early_margins):
            self.style_index(style)

    def _migrate_from_format_1(self, others: dict[str, Any]) -> None:
        """Its limits were for a score that is gone, so its styles get the prior judge."""
        for name in ("least_score", "least_by_target", "repetition_cost"):
            others.pop(name, None)
        if self.decoding in ("paper", "paper-every-word"):
            self.decoding = "fast"  # what those names stood for in a rewriter
        # It has no record of its language. Only the styles that came with `general` are English.
        english = [style for style in self.gate_by_target if self._group_of(style) is None]
        self.foreign_styles = [style for style in self.styles if style not in english]
        # It kept the early gate of a style that was taught again, whose lower layers had changed.
        stale = [style for style in self.early_margins if self._group_of(style) is not None]
        self.early_margins = self.early_margins | dict.fromkeys(stale, NEVER_EARLY)

    def least_confidence(self, target: int) -> float:
        return self.confidence_by_target.get(self.styles[target], self.confidence_threshold)

    def gate_log_odds(self, target: int) -> float:
        gate = self.gate_by_target.get(self.styles[target], self.gate_threshold)
        return math.log(gate / (1 - gate))

    def turns_opinions(self, target: int) -> bool:
        return self.styles[target] in self.polar_styles

    def reads_only_english(self, target: int) -> bool:
        return self.styles[target] not in self.foreign_styles

    def judge_weights(self, target: int) -> dict[str, dict[str, float]]:
        return self.judges.get(self.styles[target], POLAR if self.turns_opinions(target) else PLAIN)

    def adapter_group(self, target: int) -> int | None:
        """The index in `own_adapters` of a style's group, if it has one."""
        return self._group_of(self.styles[target])

    def _group_of(self, style: str) -> int | None:
        return next((index for index, own in enumerate(self.own_adapters) if style in own), None)
