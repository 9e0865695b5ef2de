"""The parser and the flags that several commands share."""

import argparse
import re
from collections.abc import Iterable
from typing import Any

from ..text.errors import InputError


class _StoreOnce(argparse.Action):
    def __call__(
        self, parser: Any, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        if self in parser.stored:
            raise argparse.ArgumentError(self, "was given twice, but takes one value")
        parser.stored.add(self)
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """Refuses a second value for a flag that takes one, where argparse would drop the first."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreOnce)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.stored: set[argparse.Action] = set()
        return super().parse_known_args(args, namespace)


def as_mapping(pairs: Iterable[tuple[str, Any]], flag: str) -> dict[str, Any]:
    """The KEY=VALUE arguments of a repeatable flag."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise InputError(f"{flag} gives {key!r} two values; leave one out")
    return mapping


def _pattern(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except re.error as error:
        message = f"{source!r} is not a regular expression: {error}"
        raise argparse.ArgumentTypeError(message) from error


def _delimiter(value: str) -> str:
    value = "\t" if value.lower() in ("tab", r"\t") else value
    if len(value) != 1 or value in '"\r\n':
        raise argparse.ArgumentTypeError("give one character, such as ';', or the word tab")
    return value


def _row_number(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError("give a whole number; the first row is 1")
    return int(value)


def add_layout_options(parser: argparse.ArgumentParser, table: str) -> None:
    """Add the flags that settle an ambiguous table, which the readers' errors name."""
    add = parser.add_argument_group(f"layout of {table}").add_argument
    add("--delimiter", type=_delimiter, metavar="CHAR", help="between cells: a character, or tab")
    add("--sheet", metavar="NAME", help="the workbook's sheet (default: the one with the column)")
    add("--header-row", type=_row_number, metavar="N", help="the row of column names, from 1")


def add_call_options(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each of the pipeline's call options, and for where the model runs."""
    group = parser.add_argument_group("rewriting")
    add = group.add_argument
    add("--decoding", help="a decoder that the model has, such as search or paper")
    add("--num-candidates", type=int, metavar="K", help="candidates weighed for each edit")
    add("--strength", type=float, help="0 changes nothing, 1 the most (default 0.5)")
    add(
        "--min-confidence",
        type=float,
        metavar="P",
        help="apply rewrites that are at least this sure; 0 applies every best attempt",
    )
    add("--protect", action="append", metavar="TEXT", help="never edit this; repeatable")
    add(
        "--protect-pattern",
        action="append",
        dest="protect",
        type=_pattern,
        metavar="REGEX",
        help="never edit what this matches; repeatable",
    )
    add("--allow", action="append", metavar="TEXT", help="protect this, and don't count it")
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
        "min_confidence",
        "protect",
        "allow",
        "num_alternatives",
        "raw",
        "batch_size",
    ]
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
