"""What a run lends to a recipe that has to make some of its own data."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .outputs import OutputFolder


class Job(NamedTuple):
    output: OutputFolder
    command: str
    """The command that repeats the run. A resumed run has to have the same."""
    train: Callable[..., Any]
    """`restyle.train`, for a model that has to be trained first."""
