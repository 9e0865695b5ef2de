"""The entry point of the `restyle` command.

Importing `restyle` registers its models with Transformers, which takes seconds. This module lies
outside the package, so that `--help` and a wrong argument are answered before that.
"""

import importlib.util
import sys
from typing import Any


def main() -> int:
    # The package without its `__init__`, which is enough to import the modules with the flags.
    spec: Any = importlib.util.find_spec("restyle")
    package = sys.modules["restyle"] = importlib.util.module_from_spec(spec)
    from restyle.__main__ import build_parser, run

    return run(build_parser().parse_args(), lambda: spec.loader.exec_module(package))
