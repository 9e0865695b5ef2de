"""Flags shared by the commands that call a pipeline."""

import argparse
import re
from typing import Any


def _pattern(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except re.error as error:
        message = f"{source!r} is not a regular expression: {error}"
        raise argparse.ArgumentTypeError(message) from error


def add_call_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each of the pipeline's call options, and for where the model runs."""
    group = parser.add_argument_group("rewriting")
    add = group.add_argument
    add("--decoding", help="a decoder that the model has, such as search or paper")
    add("--num-candidates", type=int, metavar="K", help="candidates weighed for each edit")
    add("--strength", type=float, help="0 changes nothing, 1 the most (default 0.5)")
    add("--protect", action="append", metavar="TEXT", help="never edit this; repeatable")
    add(
        "--protect-pattern",
        action="append",
        dest="protect",
        type=_pattern,
        metavar="REGEX",
        help="never edit what this matches; repeatable",
    )
    add("--num-alternatives", type=int, metavar="N", help="also give up to N distinct rewrites")
    add("--raw", action="store_true", default=None, help="no splitting, protection or repair")
    add("--batch-size", type=int, metavar="N", help="sentences decoded together")
    add("--device", help="such as cpu or cuda:0")
    add("--dtype", choices=["float32", "bfloat16", "float16"], help="precision of the weights")


def call_options(args: argparse.Namespace) -> dict[str, Any]:
    """The call options that the user set, as keyword arguments for the pipeline."""
    names = [
        "decoding",
        "num_candidates",
        "strength",
        "protect",
        "num_alternatives",
        "raw",
        "batch_size",
    ]
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
