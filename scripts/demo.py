"""Serve a page on this machine for rewriting a text and reviewing the result."""

import argparse
import os
from importlib.util import find_spec

from ..pretrained import DEFAULT_MODEL
from ..text.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default=DEFAULT_MODEL, help="a bundled name, folder or Hub id (%(default)s)")
    add("--port", type=int, help="default: the first free one from 7860")
    add("--device", help="such as cpu or cuda:0")


def run(args: argparse.Namespace) -> None:
    if args.port is not None and not 0 < args.port < 2**16:
        raise InputError(f"there is no port {args.port}; give one from 1 to 65535")
    if find_spec("gradio") is None:
        raise InputError('the page needs Gradio; install it with pip install "restyle[demo]"')
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # Parts of Gradio look only here.
    from .demo_page import build_page, serve

    page = build_page(args.model, args.device)
    print(f"Open {serve(page, args.port)} in a browser. Ctrl+C stops the server.", flush=True)
    page.block_thread()
