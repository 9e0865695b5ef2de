"""The settings of the models that edit whole words under a guide."""

import functools
from dataclasses import field
from typing import Any

from ..core.configuration_base import StyleTransferConfig
from ..text.errors import InputError
from ..text.languages import is_foreign
from .vocabulary import SPECIAL_WORDS

_is_foreign = functools.lru_cache(16)(is_foreign)


class WordLevelConfig(StyleTransferConfig):
    """Adds to `StyleTransferConfig`:

    Args:
        words: The model's whole-word vocabulary.
        aliases: Stylistic words outside that vocabulary, each with the word that it is read as.
        lowercase: Whether words are read without their case. Turn it off if case is the style.
        clause_words: Words that join clauses, as punctuation does.
        marker_threshold: The log-odds from which a word counts as marking a style.
        evidence_threshold: The evidence of another style from which a sentence is rewritten.
        evidence_by_target: Other thresholds for some target styles, by name. Plain text tends to
            read as one of the styles, and only rewriting out of that one needs a high bar.
        keeps_negation: Whether a rewrite that adds or drops a negation has failed. Training sets it
            if the model's pairs seldom do.
        uncounted_styles: The styles that were added, and whose words haven't been counted yet.
        guide_size: The width of the guide's embeddings and filters.
    """

    words: list[str] = field(default_factory=lambda: list(SPECIAL_WORDS))
    aliases: dict[str, str] = field(default_factory=dict)
    lowercase: bool = True
    clause_words: list[str] = field(default_factory=lambda: ["and", "but"])
    marker_threshold: float = 1.5
    evidence_threshold: float = 2.25
    evidence_by_target: dict[str, float] = field(default_factory=dict)
    keeps_negation: bool = False
    uncounted_styles: list[str] = field(default_factory=list)
    guide_size: int = 96

    def __post_init__(self, **kwargs: Any) -> None:
        if len(set(self.styles)) < 2:
            raise InputError(
                f"This kind of model needs two or more distinct styles, but got {self.styles}."
            )
        super().__post_init__(**kwargs)
        for style in self.evidence_by_target:
            self.style_index(style)

    def reads_only_english(self, target: int) -> bool:
        """The vocabulary starts with its corpus's commonest words."""
        return not _is_foreign(" ".join(self.words[len(SPECIAL_WORDS) :][:100]))

    @property
    def raw_by_default(self) -> bool:
        return not self.lowercase
