"""Rewrite a text, a document or a table's column in another style."""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path

from ..corpora.sources import Text
from ..pretrained import DEFAULT_MODEL
from ..text.errors import InputError
from . import display
from .options import add_call_options, add_layout_options, call_options
from .transfer_inputs import FORMATS, TABLE_FLAGS, refuse_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("text", nargs="?", metavar="TEXT", help="what to rewrite (default: --input, or stdin)")
    add("--model", default=DEFAULT_MODEL, help="a bundled name, folder or Hub id (%(default)s)")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--to", action="append", metavar="STYLE", help="the target style; repeat for several")
    add("--to-column", metavar="NAME", help="the column with each row's target style")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--diff", action="store_true", help="print the edits, in colour")
    add("--json", action="store_true", help="give whole results, a line of JSON for each text")

    add = parser.add_argument_group("files").add_argument
    add("--input", type=Path, metavar="FILE", help="a document or a table (default: stdin)")
    add("--output", type=Path, metavar="FILE", help="in the input's format (default: stdout)")
    add("--column", metavar="NAME", help="the column to rewrite (default: text)")
    add("--format", choices=FORMATS, help="the input's format (default: by its extension)")
    add("--encoding", help="such as cp1251 (default: UTF-8, UTF-16 or Windows-1252, as found)")
    add_layout_options(parser, "the input table")
    add_call_options(parser)


def run(args: argparse.Namespace) -> None:
    from .sharing import SharedPipeline, is_shared
    from .transfer_job import transfer_file

    if args.text is not None:
        if os.environ.get("RANK", "0") != "0":
            return
        statuses = _transfer_text(args)
    elif is_shared():
        pipe = SharedPipeline(args.model, args.device, args.dtype)
        if not pipe.is_main:
            pipe.serve()
            return
        with pipe.leading():
            statuses = transfer_file(args, pipe)
    else:
        statuses = transfer_file(args)
    display.report(display.summary(statuses))


def _transfer_text(args: argparse.Namespace) -> Counter[str | None]:
    from ..pipelines.loading import load_pipeline

    refuse_flags(args, ["input", "output", "format", "encoding", *TABLE_FLAGS], "a TEXT argument")
    if _names_a_file(args.text):
        display.report("TEXT is the text itself. To rewrite the file of that name, use --input.")
    if not args.text.isascii() and any("\udc80" <= char <= "\udcff" for char in args.text):
        raise InputError("TEXT isn't in the locale's encoding; pass it on stdin or with --input")
    pipe = load_pipeline(args.model, args.device, args.dtype)
    result = pipe(args.text, target_style=args.to, **call_options(args))
    if args.json:
        sys.stdout.buffer.write(display.json_line(result))
    else:
        for version in display.versions(result):
            display.show(display.diff(version) if args.diff else version["generated_text"])
    sys.stdout.flush()
    for failure in display.failures(Text("", args.text, line=1), result):
        (display.show if args.diff else display.report)(failure)
    return Counter([result["status"]])


def _names_a_file(text: str) -> bool:
    try:
        return "." in text and Path(text).is_file()
    except OSError:  # Too long for a name.
        return False
