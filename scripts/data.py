"""Download the public files behind the documented scores, and build their corpus."""

import argparse
import sys
from pathlib import Path

from ..corpora.downloads import GITHUB
from ..corpora.named_sets import BUILDERS, build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", choices=BUILDERS, help="the corpus")
    add("folder", type=Path, metavar="DIR", help="a new or empty folder for it")
    add("--mirror", default=GITHUB, metavar="URL_OR_FOLDER", help="laid out as GitHub's raw files")


def run(args: argparse.Namespace) -> None:
    print(build(args.name, args.folder, args.mirror), file=sys.stderr)
    print(args.folder)
