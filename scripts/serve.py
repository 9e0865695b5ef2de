"""Serve a model over HTTP, in the shape of Hugging Face's inference API."""

import argparse
import os
import signal
import sys
from importlib.util import find_spec

from ..pretrained import DEFAULT_MODEL
from ..text.errors import InputError
from .options import add_call_options, call_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The rewriting flags are defaults, which a request's parameters replace."
    add = parser.add_argument
    add("--model", default=DEFAULT_MODEL, help="a bundled name, folder or Hub id (%(default)s)")
    add("--host", default="127.0.0.1", help="any but loopback needs RESTYLE_API_KEY (%(default)s)")
    add("--port", type=int, default=8000, help="0 takes a free one (%(default)s)")
    add("--to", action="append", metavar="STYLE", help="for requests that name none; repeatable")
    add = parser.add_argument_group("limits").add_argument
    add("--max-bytes", type=int, default=100_000, metavar="N", help="of a body (%(default)s)")
    add("--max-requests", type=int, default=64, metavar="N", help="in progress (%(default)s)")
    add_call_options(parser)
    parser.set_defaults(batch_size=32)


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port < 2**16:
        raise InputError(f"there is no port {args.port}; give one from 0 to 65535")
    for flag, limit in [("--max-bytes", args.max_bytes), ("--max-requests", args.max_requests)]:
        if limit < 1:
            raise InputError(f"{flag} must be at least 1, but is {limit}")
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError('the server needs FastAPI and uvicorn; pip install "restyle[serve]"')
    from ..pipelines.loading import load_pipeline
    from ..serving.access import KEY_VARIABLE
    from ..serving.app import create_app
    from ..serving.batching_pipeline import BatchingPipeline
    from ..serving.listening import listen, server_for, url_of

    api_key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} must be printable ASCII, to fit in an HTTP header")
    # A port that is taken shows before the model loads.
    with listen(args.host, args.port, api_key) as listener:
        loaded = load_pipeline(args.model, args.device, args.dtype)
        target = args.to[0] if args.to and len(args.to) == 1 else args.to
        pipe = BatchingPipeline(loaded, target_style=target, **call_options(args))
        # The first call packs the weights, which no client should wait for.
        pipe("This is terrible.", target_style=pipe.model.config.targets[-1])
        server = server_for(create_app(pipe, args.max_bytes, args.max_requests, api_key))
        # Uvicorn finishes what is in flight, then raises the signal again for this handler.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        print(f"Serving on {url_of(listener)} (see /docs). Ctrl+C stops the server.", flush=True)
        server.run([listener])
