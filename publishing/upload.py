"""Uploading a model to the Hugging Face Hub in one commit."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx, validate_repo_id

from ..core.checkpoints import CARD_NAME
from ..text.errors import InputError, first_line
from .cards import model_card, renamed


class UploadError(OSError):
    """The Hub refused an upload, or couldn't be reached."""


@contextmanager
def staged(model: Any, repo_id: str) -> Iterator[list[Path]]:
    """The files of a repository: whole weights, the tokenizer, the card and the code."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(
            f"{repo_id!r} isn't a repository id. Give one like owner/model."
        ) from error
    with tempfile.TemporaryDirectory() as name:
        model.save_pretrained(name)
        _write_card(model, repo_id, Path(name))
        yield sorted(Path(name).iterdir())


def _write_card(model: Any, repo_id: str, folder: Path) -> None:
    card = renamed(model.card, repo_id) if model.card else model_card(model, repo_id)
    (folder / CARD_NAME).write_text(card, encoding="utf-8", errors="replace")


def publish(
    model: Any,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | None = None,
    commit_message: str = "Upload a style transfer model",
) -> str:
    token = token if isinstance(token, str) else get_token()
    if not token:
        raise UploadError("Publishing needs a token. Run `hf auth login`, or set HF_TOKEN.")
    api = HfApi(token=token)
    with staged(model, repo_id) as files, _explained(repo_id):
        # A name without an owner gets the user's.
        full_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if private and not api.model_info(full_id).private:
            raise InputError(
                f"{full_id} exists and is public, so nothing was uploaded. Make it private in its "
                "settings, or choose another name."
            )
        _write_card(model, full_id, files[0].parent)
        additions = [CommitOperationAdd(file.name, file) for file in files]
        return api.create_commit(full_id, additions, commit_message=commit_message).commit_url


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
