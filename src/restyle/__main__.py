"""The commands' parser and exit statuses, for `restyle` and `python -m restyle`."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

from .scripts import check, data, demo, evaluate, publish, serve, train, transfer
from .scripts.early import refuse_early
from .scripts.options import Parser
from .text.errors import InputError

COMMANDS = {
    "transfer": transfer,
    "check": check,
    "train": train,
    "evaluate": evaluate,
    "publish": publish,
    "data": data,
    "demo": demo,
    "serve": serve,
}


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="restyle", description="Text style transfer.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    return run(build_parser().parse_args(argv))


def run(args: argparse.Namespace, finish_importing: Callable[[], None] = lambda: None) -> int:
    try:
        refuse_early(args)
        finish_importing()
        return _without_loading_bars(args)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again while flushing.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"restyle {args.command}: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _without_loading_bars(args: argparse.Namespace) -> int:
    """Reading or writing weights takes a moment, and its bar would bury a one-line error.

    Downloads keep theirs.
    """
    from transformers.utils.logging import set_tqdm_hook

    hook = set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        return COMMANDS[args.command].run(args) or 0
    finally:
        set_tqdm_hook(hook)


if __name__ == "__main__":
    sys.exit(main())
