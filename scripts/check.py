"""Point at the sentences that need a change. Exits 0 if none do, 1 if any do, 2 on an error."""

import argparse
import traceback
from pathlib import Path

from ..pretrained import DEFAULT_MODEL
from ..text.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files, folders, or - for stdin (.)")
    add("--fix", action="store_true", help="apply the trusted edits in place")
    add(
        "--output-format",
        choices=["text", "json", "github"],
        default="text",
        help="github gives annotations in GitHub Actions (%(default)s)",
    )
    add("--device", help="such as cpu or cuda:0")

    add = parser.add_argument_group("settings, with defaults in [tool.restyle]").add_argument
    add("--to", action="append", metavar="STYLE", help="the target style; repeatable")
    add("--model", help=f"a bundled name, folder or Hub id ({DEFAULT_MODEL})")
    add("--allow", action="append", metavar="TEXT", help="don't count or edit this; repeatable")
    add("--min-confidence", type=float, metavar="P", help="fix only what is at least this sure")

    add = parser.add_argument_group("files").add_argument
    add(
        "--format",
        choices=["text", "markdown", "commit-message"],
        help="how to read the files (default: by their extensions)",
    )
    add("--encoding", help="such as cp1251 (default: UTF-8, UTF-16 or Windows-1252, as found)")
    add("--stdin-filename", type=Path, metavar="PATH", help="check stdin as if it were this file")
    add("--force-exclude", action="store_true", help="skip excluded files even if they are named")


def run(args: argparse.Namespace) -> int:
    from .check_job import check

    try:
        return check(args)
    except (InputError, OSError):
        raise
    except Exception:
        # Python would exit with 1, which here says that everything was checked.
        traceback.print_exc()
        return 2
