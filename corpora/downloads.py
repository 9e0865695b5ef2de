"""Public files at pinned commits, checked by their SHA-256."""

import hashlib
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ..text.errors import InputError, first_line

GITHUB = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 60
MOST_BYTES = 50_000_000


def fetch(file: Mapping[str, str], mirror: str = GITHUB) -> str:
    """`mirror` is a URL or a folder, laid out as GitHub's raw files: OWNER/REPO/COMMIT/PATH."""
    place = "/".join([mirror.rstrip("/"), file["repo"], file["commit"], file["path"]])
    is_url = mirror.startswith(("http://", "https://"))
    try:
        with (
            urlopen(place, timeout=TIMEOUT_SECONDS) if is_url else Path(place).open("rb") as stream
        ):
            content = stream.read(MOST_BYTES)
    except (OSError, HTTPException) as error:
        raise InputError(
            f"Couldn't get {place} ({first_line(error)}); try again, or name a copy with --mirror"
        ) from error
    if hashlib.sha256(content).hexdigest() != file["sha256"]:
        raise InputError(
            f"{place} was cut off or has been altered: its SHA-256 isn't {file['sha256']}; try "
            "again, or name another copy with --mirror"
        )
    return content.decode("utf-8")
