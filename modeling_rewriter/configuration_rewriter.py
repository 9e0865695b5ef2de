"""The rewriter's settings."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from ..core.configuration_base import StyleTransferConfig


class RewriterConfig(StyleTransferConfig):
    """
    Args:
        backbone_config: Of the encoder-decoder, a BART or a T5.
        backbone: Its Hub id, if it came from there.
        separate_output: Whether the backbone has output embeddings of their own.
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
        least_score: A rewrite fails below this: its log-probability, less penalties for style that
            is left and for meaning that is lost.
        least_by_target: Other limits for some target styles, by name.
        copy_bonus: What is added to the logits of the input's own tokens, at the default strength.
        repetition_cost: What a rewrite loses each time that it repeats a word of its own.
        int8: Whether a CPU with fast 8-bit kernels decodes with them.
    """

    model_type = "restyle-rewriter"
    sub_configs = {"backbone_config": AutoConfig}  # noqa: RUF012

    backbone_config: Any = None
    backbone: str | None = None
    separate_output: bool = False
    adapter_rank: int = 32
    own_adapters: list[list[str]] = field(default_factory=list)
    own_adapter_rank: int = 16
    surface_styles: list[str] = field(default_factory=list)
    polar_styles: list[str] = field(default_factory=list)
    gate_threshold: float = 0.5
    gate_by_target: dict[str, float] = field(default_factory=dict)
    early_margins: dict[str, float] = field(default_factory=dict)
    early_layers: int = 2
    least_score: float = -8.0
    least_by_target: dict[str, float] = field(default_factory=dict)
    copy_bonus: float = 0.0
    repetition_cost: float = 0.0
    int8: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        if not isinstance(self.backbone_config, PreTrainedConfig):
            settings = dict(self.backbone_config or {"model_type": "bart"})
            self.backbone_config = AutoConfig.for_model(settings.pop("model_type"), **settings)
        super().__post_init__(**kwargs)
        for style in [*self.gate_by_target, *self.least_by_target, *self.early_margins]:
            self.style_index(style)

    def adapter_group(self, target: int) -> int | None:
        """The index in `own_adapters` of a style's group, if it has one."""
        groups = enumerate(self.own_adapters)
        return next((index for index, own in groups if self.styles[target] in own), None)
