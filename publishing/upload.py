"""Uploading a model to the Hugging Face Hub in one commit."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoCard, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx, validate_repo_id

from ..core.model_folders import CARD_NAME, is_weights_or_code
from ..text.errors import InputError, first_line
from .cards import model_card, renamed
from .metadata import with_metadata


class UploadError(OSError):
    """The Hub refused an upload, or couldn't be reached."""


@contextmanager
def staged(
    model: Any, repo_id: str, tags: Sequence[str] = (), **saving: Any
) -> Iterator[list[Path]]:
    """The files of a repository: whole weights, the tokenizer, the card and the code."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(
            f"{repo_id!r} isn't a repository id. Give one like owner/model."
        ) from error
    with tempfile.TemporaryDirectory() as name:
        _write_card(model, repo_id, tags, Path(name))  # a bad one fails before the slow part
        model.save_pretrained(name, **saving)
        _write_card(model, repo_id, tags, Path(name))
        yield sorted(Path(name).iterdir())


def _write_card(model: Any, repo_id: str, tags: Sequence[str], folder: Path) -> None:
    card = renamed(model.card, repo_id) if model.card else model_card(model, repo_id)
    card = with_metadata(card, {"tags": [*(model.model_tags or ()), *tags]})
    (folder / CARD_NAME).write_text(card, encoding="utf-8", errors="replace")


def publish(
    model: Any,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    tags: str | Sequence[str] | None = None,
    max_shard_size: int | str | None = None,
) -> str:
    if token is False:
        raise UploadError("Publishing needs a token, and token=False withholds it. Leave that out.")
    token = token if isinstance(token, str) else get_token()
    if not token:
        raise UploadError("Publishing needs a token. Run `hf auth login`, or set HF_TOKEN.")
    api, tags = HfApi(token=token), [tags] if isinstance(tags, str) else tags or ()
    saving = {"max_shard_size": max_shard_size} if max_shard_size else {}
    with staged(model, repo_id, tags, **saving) as files, _explained(repo_id):
        folder = files[0].parent
        # The commit would check the card too, but only once the repository exists.
        RepoCard.load(folder / CARD_NAME).validate("model")
        # A name without an owner gets the user's.
        full_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if private and not api.model_info(full_id).private:
            raise InputError(
                f"{full_id} exists and is public, so nothing was uploaded. Make it private in its "
                "settings, or choose another name."
            )
        if revision and not create_pr and not revision.startswith("refs/pr/"):
            api.create_branch(full_id, branch=revision, exist_ok=True)
        _write_card(model, full_id, tags, folder)
        stale = [
            CommitOperationDelete(name)
            for name in api.list_repo_files(full_id, revision=revision)
            if is_weights_or_code(name) and not (folder / name).exists()
        ]
        return api.create_commit(
            full_id,
            [*(CommitOperationAdd(file.name, file) for file in files), *stale],
            commit_message=commit_message or "Upload a style transfer model",
            commit_description=commit_description,
            revision=revision,
            create_pr=create_pr,
        ).commit_url


@contextmanager
def _explained(repo_id: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (httpx.HTTPError, OfflineModeIsEnabled, RuntimeError, ValueError) as error:
        # The client wraps what goes wrong while it sends a large file, or checks the card.
        cause = error.__cause__ if isinstance(error.__cause__, httpx.HTTPError) else error
        cause = error if isinstance(error, httpx.HTTPError) else cause
        if isinstance(cause, httpx.TransportError | OfflineModeIsEnabled):
            raise UploadError(
                f"The connection to the Hub failed ({first_line(cause).rstrip('.')}). {repo_id} "
                "has either the whole upload or none of it, so it is safe to publish again."
            ) from error
        if not isinstance(cause, HfHubHTTPError):
            raise UploadError(
                f"The Hub refused {repo_id}: {' '.join(str(error).split())}"
            ) from error
        status = cause.response.status_code
        reason = " ".join((cause.server_message or cause.response.reason_phrase).split())
        fix = (
            "Check that the token may write to it." if status in (401, 403) else "Try again later."
        )
        raise UploadError(f"The Hub refused {repo_id} ({status}: {reason}). {fix}") from error
