"""Saving and loading a model together with its tokenizer, whole or compact."""

import contextlib
import copy
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Self

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.utils import cached_file

from ..text.errors import CheckpointError, InputError, first_line
from .backbones import current_commit
from .compact import WEIGHTS_NAME, compress, expand, fingerprint
from .model_folders import CARD_NAME, Publisher, replacing

# How to reach the Hub applies to the backbone too; where in a repository to look does not.
_ACCESS_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "token")
_LOCATION_OPTIONS = ("revision", "subfolder")
_OPTIONAL_FILE = {
    "_raise_exceptions_for_missing_entries": False,
    "_raise_exceptions_for_connection_errors": False,
}


def file_options(given: dict[str, Any]) -> dict[str, Any]:
    """Those arguments of `from_pretrained` that say where a model's files are."""
    access = {key: given[key] for key in _ACCESS_OPTIONS if key in given}
    return access | {key: given[key] for key in _LOCATION_OPTIONS if given.get(key)}


def unreadable_model(source: str, cause: BaseException) -> CheckpointError:
    return CheckpointError(
        f"The model {source} is missing or damaged: {first_line(cause).rstrip('.')}. "
        "Check the name, or copy or download the whole folder again."
    )


class CheckpointedModel(PreTrainedModel):
    """A model that carries its tokenizer, and that never loads in part."""

    publisher: ClassVar[Publisher] = Publisher()
    tokenizer: Any = None
    card: str | None = None
    """The model card that came with these weights. Training drops it, as its scores go stale."""
    was_compact: bool = False
    """Whether it was loaded from a compact checkpoint."""
    _loaded_backbone: tuple[tuple[str, ...], str | None] = (), None
    """If so, the names of its backbone's tensors, and their fingerprint."""

    def train(self, mode: bool = True) -> Self:
        self.card = None if mode else self.card
        return super().train(mode)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Declined: stock saving would then copy only a part of the code."""

    @classmethod
    def backbone_state(cls, name: str, **access: Any) -> dict[str, Tensor]:
        """The public backbone's weights, under the names that they have in this model."""
        raise NotImplementedError

    def backbone_name(self) -> str | None:
        """The Hub id of the model that this one started from."""
        return None

    def save_pretrained(  # type: ignore[override]
        self, save_directory: str | os.PathLike[str], *, compact: bool = False, **kwargs: Any
    ) -> None:
        """Write the config, the weights, the tokenizer, the card and the code that loads them.

        With `compact`, the weights are stored as a rounded difference from the public backbone,
        which loading then downloads.
        """
        folder = Path(save_directory)
        if folder.is_file():
            raise InputError(f"{folder} is a file. Name a folder to save the model in.")
        if not kwargs.get("is_main_process", True):
            return
        if kwargs.pop("push_to_hub", False):
            raise InputError("save_pretrained doesn't upload. Call push_to_hub(repo_id) after it.")
        state = kwargs.pop("state_dict", None) or self.state_dict()
        with replacing(folder, keep_weights=bool(kwargs.get("variant"))) as draft:
            if compact:
                self._save_compact(draft, state)
            else:
                kwargs.setdefault("save_original_format", False)
                super().save_pretrained(draft, state_dict=state, **kwargs)
            if self.tokenizer is not None:
                # These record how the tokenizer was found on this machine.
                for key in ("is_local", "local_files_only", "name_or_path"):
                    self.tokenizer.init_kwargs.pop(key, None)
                self.tokenizer.save_pretrained(draft)
            self.publisher.add_code_and_card(self, draft, folder.resolve().name)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the whole model in one commit, and return that commit's URL.

        The options are those of Transformers' own method.
        """
        return self.publisher.upload(self, repo_id, **options)

    def _save_compact(self, folder: Path, state: dict[str, Tensor]) -> None:
        name = self.backbone_name()
        config = copy.deepcopy(self.config)
        config.architectures = [type(self).__name__]
        if name and not config.backbone_revision:
            config.backbone_revision = current_commit(name)
        base, config.compact = dict[str, Tensor](), {}
        if name:
            base, digest = self._public_backbone(name, config.backbone_revision, state)
            config.compact = {"name": name, "sha256": digest}
        config.save_pretrained(folder)
        save_file(compress(state, base), folder / WEIGHTS_NAME, metadata={"format": "pt"})

    def _public_backbone(
        self, name: str, revision: str | None, state: dict[str, Tensor]
    ) -> tuple[dict[str, Tensor], str]:
        """Its weights and their fingerprint. If it has stayed frozen, it isn't loaded again."""
        names, digest = self._loaded_backbone
        own = {key: state[key] for key in names if key in state}
        if digest and fingerprint(own) == digest:
            return own, digest
        base = self.backbone_state(name, revision=revision)
        return base, fingerprint(base)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, pretrained_model_name_or_path: str | os.PathLike[str], *args: Any, **kwargs: Any
    ) -> Self | tuple[Self, dict[str, Any]]:
        source = os.fspath(pretrained_model_name_or_path)
        access = {key: kwargs[key] for key in _ACCESS_OPTIONS if key in kwargs}
        where = file_options(kwargs)
        wants_info = kwargs.pop("output_loading_info", False)
        kwargs.update(output_loading_info=True, ignore_mismatched_sizes=True)
        try:
            config = kwargs.pop("config", None)
            if not isinstance(config, PreTrainedConfig):
                cached_file(config or source, "config.json", **where)
                config = cls.config_class.from_pretrained(config or source, **where)  # type: ignore[union-attr]
            config = copy.deepcopy(config)
            for key in [key for key in kwargs if key != "dtype" and key in vars(config)]:
                setattr(config, key, kwargs.pop(key))
            # A model in memory is whole, however it was stored.
            compact, config.compact = config.compact, None
            loaded: Any
            if compact is None:
                kwargs["use_safetensors"] = True
                loaded = super().from_pretrained(source, *args, config=config, **kwargs)
            else:
                stored = load_file(str(cached_file(source, WEIGHTS_NAME, **where)))
                pinned = access | {"revision": config.backbone_revision}
                with cls._checked_backbone(compact, pinned) as base:
                    loaded = super().from_pretrained(
                        None, *args, config=config, state_dict=expand(stored, base), **kwargs
                    )
                loaded[0]._loaded_backbone = tuple(base), compact.get("sha256")
            model, info = loaded
            if absent := [*info["missing_keys"], *(key[0] for key in info["mismatched_keys"])]:
                raise ValueError(
                    f"{len(absent)} weights, such as {min(absent)}, are missing or don't match "
                    "config.json"
                )
            for name in ("tokenizer.json", "tokenizer_config.json"):
                cached_file(source, name, **where)
            model.tokenizer = AutoTokenizer.from_pretrained(
                source, config=config, trust_remote_code=False, **where
            )
        except (CheckpointError, InputError):
            raise
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise unreadable_model(source, error) from error
        card = cached_file(source, CARD_NAME, **where, **_OPTIONAL_FILE)
        model.card = Path(card).read_text("utf-8", errors="replace") if card else None
        model.was_compact = compact is not None
        model.name_or_path = model.config.name_or_path = source
        return (model, info) if wants_info else model

    @classmethod
    @contextlib.contextmanager
    def _checked_backbone(
        cls, compact: dict[str, str], access: dict[str, Any]
    ) -> Iterator[dict[str, Tensor]]:
        """Hashing takes a second, so it runs while the model is being built."""
        base = cls.backbone_state(compact["name"], **access) if compact else {}
        with ThreadPoolExecutor(1) as pool:
            found = pool.submit(fingerprint, base)
            try:
                yield base
            finally:
                if compact and found.result() != compact["sha256"]:
                    raise CheckpointError(
                        f"The weights of {compact['name']} differ from those that this compact "
                        "model was trained on. Delete it from the Hugging Face cache to download "
                        "it again, or use a whole copy of the model."
                    )
