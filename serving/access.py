"""Who may use the server: anyone on its machine, or else whoever has the API key."""

import ipaddress
import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

KEY_VARIABLE = "RESTYLE_API_KEY"

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def is_loopback(host: str) -> bool:
    """No name is looked up, since what it stands for can change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(api_key: str | None) -> Callable[..., Awaitable[None]]:
    """A dependency that turns away everyone else."""

    async def has_key(bearer: Bearer) -> None:
        given = bearer.credentials if bearer else ""
        if not secrets.compare_digest(given.encode(), str(api_key).encode()):
            raise HTTPException(
                401,
                "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.",
                {"WWW-Authenticate": "Bearer"},
            )

    async def is_local(request: Request) -> None:
        # A web page can point its own name at 127.0.0.1, but can't choose the Host header.
        if not is_loopback(request.url.hostname or ""):
            raise HTTPException(
                403,
                "The Host header isn't localhost or a loopback address. To serve under another "
                f"name, start the server with {KEY_VARIABLE} set.",
            )

    return has_key if api_key else is_local
