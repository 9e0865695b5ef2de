"""The socket, and the server that answers on it."""

import socket

import uvicorn
from fastapi import FastAPI

from ..text.errors import InputError
from .access import KEY_VARIABLE, is_loopback


def listen(host: str, port: int, api_key: str | None) -> socket.socket:
    if not api_key and not is_loopback(host):
        raise InputError(
            f"{host!r} isn't a loopback address, so it needs an API key. Set {KEY_VARIABLE} to a "
            "secret, or leave out --host."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}, port {port}: {error.strerror}. Give another --host or --port."
        ) from error
    # Connections inherit this, which asyncio sets only on sockets that name their protocol.
    # Without it, a reply's body would wait for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    # An access log would hold whatever a client put in the URL.
    return uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", ws="none"))
