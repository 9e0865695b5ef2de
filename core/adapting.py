"""Opening a model in order to teach it other styles."""

import copy
import os
from collections.abc import Sequence
from typing import Any, Self

from .checkpoints import file_options
from .configuration_base import StyleTransferConfig
from .modeling_base import StyleTransferModel


class AdaptableModel(StyleTransferModel):
    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *args: Any,
        styles: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """With `styles`, the model is made ready to be fine-tuned on those instead of its own."""
        given = kwargs.get("config")
        if styles is None and isinstance(given, StyleTransferConfig):
            # AutoModel has already put its `styles` argument into the config.
            source = pretrained_model_name_or_path
            saved = given.get_config_dict(source, **file_options(kwargs))[0].get("styles")
            if saved and saved != list(given.styles):
                styles, kwargs["config"] = given.styles, copy.deepcopy(given)
                kwargs["config"].styles = saved
        loaded: Any = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        if styles is None:
            return loaded
        if isinstance(loaded, tuple):
            return loaded[0].adapted(styles=list(styles)), loaded[1]
        return loaded.adapted(styles=list(styles))

    def adapted(self, **changes: Any) -> Self:
        """A copy with these changes to its config, such as other `styles`."""
        raise NotImplementedError
