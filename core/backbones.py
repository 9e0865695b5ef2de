"""Loading the pretrained model that one of ours starts from, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import cached_file, extract_commit_hash

from ..text.errors import CheckpointError, InputError, first_line


@contextmanager
def loading_backbone(name: str) -> Iterator[None]:
    """Blame the backbone for whatever goes wrong. Each file format has errors of its own."""
    try:
        yield
    except (CheckpointError, InputError):
        raise
    except Exception as error:
        fix = (
            "Copy its whole folder again."
            if Path(name).is_dir()
            else "Check its name, and connect to the Hugging Face Hub once. If its files are "
            "damaged, delete it from the Hugging Face cache."
        )
        raise CheckpointError(
            f"Could not load the backbone {name}: {first_line(error).rstrip('.')}. {fix}"
        ) from error


def current_commit(name: str) -> str | None:
    """Where a Hub model's main branch stands. A folder has no commit."""
    with loading_backbone(name):
        if Path(name).exists():
            return None
        return extract_commit_hash(cached_file(name, "config.json"), None)


def load_weights(loader: Any, name: str, *, with_head: bool = True, **options: Any) -> Any:
    """Transformers would fill what is missing with random numbers, and only log that."""
    with loading_backbone(name):
        model, info = loader.from_pretrained(
            name,
            dtype=torch.float32,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            **options,
        )
    absent = [*info["missing_keys"], *(key[0] for key in info["mismatched_keys"])]
    prefix = "" if with_head else f"{model.base_model_prefix}."
    if needed := [key for key in absent if key.startswith(prefix)]:
        raise CheckpointError(
            f"The backbone {name} lacks {len(needed)} of the weights that its config.json calls "
            f"for, such as {min(needed)}. Choose one that was saved whole, as a "
            f"{type(model).__name__}."
        )
    return model


def load_tokenizer(name: str, revision: str | None = None) -> Any:
    with loading_backbone(name):
        tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise InputError(
            f"The backbone {name} has a {type(tokenizer).__name__}, which doesn't say where its "
            "tokens stand in a text. Choose a backbone with a tokenizer.json."
        )
    # Given only a config.json, Transformers makes a tokenizer that knows no word.
    if not any(map(str.isalpha, set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens))):
        raise CheckpointError(f"The backbone {name} has no tokenizer. Save one in its folder.")
    return tokenizer
