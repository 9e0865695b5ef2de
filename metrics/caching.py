"""Fitted judges and language models on disk, as safetensors files: no pickle is ever read."""

import logging
import os
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_ASSETS_CACHE
from safetensors import SafetensorError
from safetensors.numpy import load, save

from .resampling import Array

logger = logging.getLogger(__name__)

Arrays = dict[str, Array]


def fit_once(name: str, fit: Callable[[], Arrays]) -> Arrays:
    """The arrays cached under `name`, which must cover both the recipe and the data."""
    folder = Path(os.environ.get("RESTYLE_CACHE") or Path(HF_ASSETS_CACHE, "restyle"))
    path = folder / f"{name}.safetensors"
    try:
        return load(path.read_bytes())
    except (OSError, SafetensorError):
        logger.info("Fitting %s", name)
    arrays = {key: np.ascontiguousarray(array) for key, array in fit().items()}
    # Renaming keeps a parallel run from reading half a file.
    draft = folder / f"{uuid.uuid4().hex}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(save(arrays))
        draft.replace(path)
    except OSError as error:
        logger.warning("Couldn't cache %s (%s); set RESTYLE_CACHE to another folder", name, error)
    return arrays


def pack_words(words: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(words).encode(), dtype=np.uint8)


def unpack_words(packed: Array) -> list[str]:
    return packed.tobytes().decode().splitlines()
