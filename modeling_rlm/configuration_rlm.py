"""Configuration of the Replacing Language Model."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig

from ..word_level.configuration_word_level import WordLevelConfig
from .search_settings_rlm import SearchSettings


class RLMConfig(WordLevelConfig):
    """Adds to `WordLevelConfig`:

    Args:
        encoder_config: The configuration of the masked language model that is the encoder.
        backbone: That model's Hub id.
        mask_token_id: The encoder's id for `[MASK]`.
        fusion_size: The width of the attention that fuses style and content.
        fusion_feedforward_size: The width of a feed-forward block after it; 0 for none.
        fluency_size: The embedding width of the small language model that decoders consult.
        style_information_weight: The weight of I(s; c) in eq. 16.
        content_information_weight: Lambda, the weight of I(x; c') in eq. 16.
        reconstruction_weight: The exponent of the reconstruction term in eq. 13.
        visit_threshold: The log-odds from which `paper` decoding visits a word.
        visit_goal: If given, it visits only as many of those words as have to be hidden for the
            guide to give the target style these log-odds.
        style_prior_weight: How much it adds each word's log-odds of the target style to eq. 10.
        max_span_words: The most words written into one slot; 1 turns insertion off.
        allow_deletion: Whether a slot may be left empty.
        int8: Whether decoding runs the large layers in 8-bit integers, on a CPU that gains by it.
        search: Changes to the fields of `SearchSettings`.
    """

    model_type = "restyle-rlm"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    encoder_config: Any = None
    backbone: str | None = None
    mask_token_id: int = 103
    fusion_size: int = 256
    fusion_feedforward_size: int = 1024
    fluency_size: int = 192
    style_information_weight: float = 1.0
    content_information_weight: float = 0.75
    reconstruction_weight: float = 1.0
    visit_threshold: float = 0.8
    visit_goal: float | None = None
    style_prior_weight: float = 0.75
    max_span_words: int = 3
    allow_deletion: bool = True
    int8: bool = True
    search: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self, **kwargs: Any) -> None:
        SearchSettings.of(self.search)
        if self.encoder_config is None:
            self.encoder_config = {"model_type": "distilbert"}
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**kwargs)
