"""Opening a model by what a user calls it: a bundled name, a folder or a Hub id."""

import os
from typing import Any

import torch
from transformers import AutoConfig, AutoModel

from ..core.checkpoints import unreadable_model
from ..core.modeling_base import StyleTransferModel
from ..pretrained import DEFAULT_MODEL, model_source
from ..text.errors import CheckpointError, InputError, first_line
from .registration import ARCHITECTURES, TASK
from .style_transfer import TextStyleTransferPipeline


def load_model(name: str | os.PathLike[str], dtype: str | None = None) -> StyleTransferModel:
    source = model_source(name)
    try:
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    except (CheckpointError, InputError):
        raise
    except (OSError, ValueError) as error:
        raise unreadable_model(source, error) from error
    if type(config) not in [model.config_class for model in ARCHITECTURES.values()]:
        raise CheckpointError(
            f"{source} is a {config.model_type} model, not a style transfer model. Make one with "
            "`restyle train`."
        )
    return AutoModel.from_pretrained(source, config=config, dtype=dtype or "auto")


def load_pipeline(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    device: str | None = None,
    dtype: str | None = None,
    **options: Any,
) -> TextStyleTransferPipeline:
    """The pipeline of a bundled model's name, a folder or a Hub id.

    `options`, such as `target_style`, become the defaults of every call.
    """
    if device is not None:
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"Can't use the device {device!r}: {first_line(error).rstrip('.')}. Try cpu."
            ) from error
    return TextStyleTransferPipeline(load_model(model, dtype), task=TASK, device=device, **options)
