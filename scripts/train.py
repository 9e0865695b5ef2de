"""Train a model on pairs or on unpaired texts of two or more styles, or correct one."""

import argparse
import json
import os
from typing import Any

from .options import add_layout_options, as_mapping


def _setting(argument: str) -> tuple[str, Any]:
    name, equals, value = argument.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, but got {argument!r}")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except json.JSONDecodeError:
        return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add = parser.add_argument
    add("--data", metavar="SOURCE", help="a folder, a table or a Hub dataset's id")
    add("--output", required=True, metavar="DIR", help="where the model is saved")
    add("--resume", action="store_true", help="continue the unfinished run in --output")
    add("--overwrite", action="store_true", help="replace the model in --output")

    add = parser.add_argument_group("data").add_argument
    add("--text-column", metavar="NAME", help="where it isn't obvious")
    add("--style-column", metavar="NAME", help="where it isn't obvious")
    add(
        "--pair-columns",
        **many,
        metavar="NAME",
        help="two or more, each a style, in a table of pairs",
    )
    add("--pairs", **many, metavar="FILE", help="rows of text, target_style and references")
    add("--corrections", metavar="FILE", help="rows of text and rewrite, for the model in --from")
    add("--to", dest="target_style", metavar="STYLE", help="of the corrections that name none")
    add("--plain", **many, metavar="FILE", help="text files of what must be left alone")
    add("--raw", action="store_true", help="case and punctuation are part of the styles")
    add("--encoding", help="of the files, where it can't be told")
    add_layout_options(parser, "the table")

    add = parser.add_argument_group("model").add_argument
    add("--arch", help="rewriter (the default for pairs), rlm (for other data) or backinfer")
    add("--backbone", metavar="M", help="the pretrained model to start from: a Hub id or folder")
    add("--from", dest="start_from", metavar="M", help="continue from this model")
    add("--target-styles", **many, metavar="STYLE", help="refuse to rewrite into any other")
    add("--preset", default="default", help="default, for two CPU cores, or paper")
    add("--set", dest="settings", **many, type=_setting, metavar="KEY=VALUE", help="any setting")

    add = parser.add_argument_group("training").add_argument
    add("--seed", type=int, default=0, metavar="N")
    add("--max-minutes", type=float, metavar="N", help="share this much time among the stages")
    add("--max-steps", type=int, metavar="N", help="the most steps in any one stage")
    add("--gradient-accumulation-steps", type=int, metavar="N", help="batches in each step")
    add("--report-to", **many, metavar="TRACKER", help="such as tensorboard, wandb or mlflow")

    add = parser.add_argument_group("what is saved").add_argument
    add("--license", metavar="ID", help="for the card, such as mit or cc-by-4.0")
    add("--license-name", metavar="NAME", help="with --license other")
    add("--terms", **many, metavar="TEXT", help="conditions that come with the data, for the card")
    add("--card-examples", type=int, default=0, metavar="N", help="quote N rewrites of your data")
    add(
        "--compact",
        action=argparse.BooleanOptionalAction,
        help="save only what differs from the public backbone (default: as the model in --from)",
    )
    add("--keep-stages", action="store_true", help="also save the model after each stage")


def run(args: argparse.Namespace) -> None:
    from ..training.train import train

    options: dict[str, Any] = vars(args) | {"settings": as_mapping(args.settings, "--set")}
    del options["command"]
    train(options.pop("data"), options.pop("output"), **options)
    if os.environ.get("RANK", "0") == "0":
        print(args.output)
