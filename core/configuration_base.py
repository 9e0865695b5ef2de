"""The settings that every style transfer model has."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from ..text.errors import CheckpointError, InputError
from ..text.styles import check_target

FORMAT_VERSION = 2


class StyleTransferConfig(PreTrainedConfig):
    """
    Args:
        styles: The names of the styles.
        target_styles: The styles that the model may rewrite into. Empty means all of them.
        decoding: The decoder that a call gets unless it names one.
        license: The identifier of the model's licence, for its card.
        license_name: Its name, where the identifier is "other".
        terms: Conditions that come with its data, and with the models that it started from.
        backbone_revision: The commit of the Hub model that this one started from, if known.
        compact: In a compact checkpoint, its backbone's `name` and `sha256`.
    """

    styles: list[str] = field(default_factory=lambda: ["negative", "positive"])
    target_styles: list[str] = field(default_factory=list)
    decoding: str = "search"
    license: str | None = None
    license_name: str | None = None
    terms: list[str] = field(default_factory=list)
    backbone_revision: str | None = None
    compact: dict[str, str] | None = None
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise CheckpointError(
                f"This model has format version {self.format_version}, but this release of restyle "
                f"reads versions up to {FORMAT_VERSION}. Upgrade restyle."
            )
        self.format_version = FORMAT_VERSION  # each kind of config has migrated its own fields
        if not self.styles or len(set(self.styles)) < len(self.styles):
            raise InputError(f"A model needs one or more distinct styles, but got {self.styles}.")
        for style in self.target_styles:
            self.style_index(style)
        # With these, Transformers would run a folder's copy of the code instead of the package.
        if "transformers_modules" not in type(self).__module__:
            kwargs.pop("auto_map", None)
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Declined: stock saving would then copy only a part of the code."""

    @property
    def raw_by_default(self) -> bool:
        """The value of the `raw` option in a call that doesn't give it."""
        return False

    def least_confidence(self, target: int) -> float:
        """From which a rewrite towards this style counts as `rewritten`."""
        return 0.5

    def turns_opinions(self, target: int) -> bool:
        """Whether a rewrite towards this style changes the meaning by design."""
        return False

    def reads_only_english(self, target: int) -> bool:
        return True

    @property
    def targets(self) -> list[str]:
        return self.target_styles or self.styles

    def target_index(self, style: object) -> int:
        return self.styles.index(check_target(style, self.styles, self.targets))

    def style_index(self, style: object) -> int:
        choices = ", ".join(map(repr, self.styles))
        if not isinstance(style, str) or style not in self.styles:
            raise InputError(f"Unknown style {style!r}. This model's styles are {choices}.")
        return self.styles.index(style)
