"""Train a model on unpaired sentences of two or more styles."""

import argparse
import json
from typing import Any

from ..training.train import train


def _setting(argument: str) -> tuple[str, Any]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, but got {argument!r}")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except json.JSONDecodeError:
        return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", required=True, metavar="DIR", help="holds train.<style>.txt and dev.<style>.txt")
    add("--output", required=True, metavar="DIR", help="where the model is saved")
    add("--arch", default="rlm", help="the kind of model (default rlm)")
    add("--preset", default="default", help="default, for two CPU cores, or paper")
    add(
        "--set",
        dest="settings",
        action="extend",
        nargs="+",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="change a setting of the preset or the model",
    )
    add("--from", dest="start_from", metavar="M", help="continue from a model of the same styles")
    add("--seed", type=int, default=0, metavar="N")
    add("--max-minutes", type=float, metavar="N", help="share this much time among the stages")
    add("--max-steps", type=int, metavar="N", help="the most steps in any one stage")
    add("--compact", action="store_true", help="save only what differs from the public backbone")
    add("--keep-stages", action="store_true", help="also save the model after each stage")
    add("--resume", action="store_true", help="continue the unfinished run in --output")
    add("--overwrite", action="store_true", help="replace the model in --output")
    add("--encoding", help="of the files, where it can't be told")


def run(args: argparse.Namespace) -> None:
    options: dict[str, Any] = vars(args) | {"settings": dict(args.settings)}
    del options["command"]
    train(options.pop("data"), options.pop("output"), **options)
    print(args.output)
