"""What a file offers for rewriting, whether it is a document or a table."""

from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple, Protocol

Result = dict[str, Any]


class Text(NamedTuple):
    place: str
    text: str | None
    """None where a cell is missing or holds something else, such as a number."""
    target: str | None = None
    """The style that its row asks for."""
    line: int | None = None
    """In a document, the number of the line on which it starts."""


Rewriter = Callable[[Iterator[Text]], Iterator[Result]]


class Source(Protocol):
    notes: list[str]
    """What the user should know about how the file was read or written."""

    def protected(self) -> list[str]:
        """Phrases that the rest of the file depends on."""

    def texts(self) -> Iterator[Text]: ...

    def write(self, stream: IO[bytes], rewrite: Rewriter) -> None:
        """Write the file again, with the results of one call to `rewrite`."""
