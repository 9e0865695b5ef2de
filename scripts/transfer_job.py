"""Streaming a file through a pipeline, with progress, counts and a journal to resume from."""

import argparse
import hashlib
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import tee
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm
from transformers.utils import cached_file

from ..corpora.resuming import Journal, resumable_output
from ..corpora.sources import Result, Text
from ..corpora.table_base import style_key
from ..pipelines.loading import load_pipeline
from ..pipelines.style_transfer import MAX_CHARACTERS
from ..text.errors import InputError
from . import display
from .options import call_options
from .transfer_inputs import TABLE_FLAGS, Input, open_input, output_path


def transfer_file(args: argparse.Namespace, pipe: Any = None) -> Counter[str | None]:
    """Rewrite `--input` or stdin, and count the statuses."""
    with open_input(args, MAX_CHARACTERS) as opened:
        pipe = pipe or load_pipeline(args.model, args.device, args.dtype)
        return _Job(args, opened, pipe, MAX_CHARACTERS).run()


class _Job:
    def __init__(self, args: argparse.Namespace, opened: Input, pipe: Any, limit: int) -> None:
        self._args, self._input, self._pipe, self._limit = args, opened, pipe, limit
        self._styles: list[str] = pipe.model.config.styles
        self._targets: list[str] = pipe.model.config.targets
        self._options = call_options(args) | ({} if args.to is None else {"target_style": args.to})
        if links := opened.source.protected():
            self._options["protect"] = [*self._options.get("protect", []), *links]
        self._statuses: Counter[str | None] = Counter()

    def run(self) -> Counter[str | None]:
        args, source = self._args, self._input.source
        self._pipe([], **{"target_style": self._targets[0]} | self._options)
        # A first pass finds a bad row now instead of hours from now, and sizes the progress bar.
        total = sum(1 for _ in map(self._request, source.texts())) if self._input.path else None
        # A bar would be drawn over results that go to the same terminal.
        hidden = sys.stdout.isatty() and (args.diff or not output_path(args))
        with (
            self._open_output() as (stream, journal),
            tqdm(
                total=total,
                initial=journal.saved if journal else 0,
                unit=" texts",
                disable=hidden or None,
            ) as bar,
        ):

            def rewrite(texts: Iterator[Text]) -> Iterator[Result]:
                for text, result in self._results(texts, journal, bar):
                    self._statuses[result["status"]] += 1
                    if args.diff:
                        for one in display.versions(result):
                            if one["edits"]:
                                display.show(f"{text.place}: {display.diff(one)}")
                    for failure in display.failures(text, result):
                        with bar.external_write_mode():
                            (display.show if args.diff else display.report)(failure)
                    yield result

            if args.json:
                for result in rewrite(source.texts()):
                    stream.write(display.json_line(result))
                    stream.flush()
            elif args.diff and not output_path(args):
                for _ in rewrite(source.texts()):
                    pass
            else:
                source.write(stream, rewrite)
            stream.flush()
        for note in source.notes:
            display.report(note)
        return self._statuses

    def _results(
        self, texts: Iterator[Text], journal: Journal | None, bar: tqdm
    ) -> Iterator[tuple[Text, Result]]:
        for result in journal.replay() if journal else ():
            yield next(texts), result
        texts, ahead = tee(texts)
        results = self._pipe(map(self._request, ahead), **self._options)
        for result, text in zip(results, texts, strict=True):
            if journal:
                journal.record(result)
            bar.update()
            yield text, result

    def _style(self, text: Text) -> str | None:
        """The model's name for the style that a text is to get, if it has that style."""
        target = text.target or ""
        alike = (style for style in self._styles if style_key(style) == style_key(target))
        return target if target in self._styles else next(alike, None)

    def _request(self, text: Text) -> dict[str, str | None]:
        where = f"{self._input.name}, {text.place}"
        if len(text.text or "") > self._limit:
            raise InputError(
                f"{where} is over the limit of {self._limit:,} characters for one text; split it"
            )
        if self._args.to:
            return {"text": text.text}
        if style := self._style(text):
            if style not in self._targets:
                raise InputError(
                    f"{where} asks for {style!r}, and this model only rewrites towards "
                    f"{', '.join(self._targets)}"
                )
            return {"text": text.text, "target_style": style}
        if not (text.text or "").strip():  # Such as a row of totals, which needs no style.
            return {"text": None}
        found = f"the style {text.target[:40]!r}" if text.target else "no style"
        raise InputError(
            f"{where} has {found} in {self._args.to_column!r}; put one of "
            f"{', '.join(self._targets)} there, or use --to for all rows"
        )

    @contextmanager
    def _open_output(self) -> Iterator[tuple[IO[bytes], Journal | None]]:
        output, path = output_path(self._args), self._input.path
        if output is None or path is None:
            yield sys.stdout.buffer, None
        elif output.exists() and not output.is_file():  # A device or a pipe can't be replaced.
            with output.open("wb") as device:
                yield device, None
        else:
            identity = {"input": _digest(path), "model": self._model(), "options": self._settings()}
            with resumable_output(output, identity) as (stream, journal):
                if journal.saved:
                    display.report(f"Continuing after {journal.saved:,} texts.")
                elif journal.changed:
                    changed = " and ".join(journal.changed)
                    display.report(f"Starting over: the {changed} changed since the last run.")
                try:
                    yield stream, journal
                except (StopIteration, RuntimeError, ValueError):
                    # Rows that came or went show up as any of these.
                    self._check_unchanged(path, identity["input"], journal)
                    raise
                self._check_unchanged(path, identity["input"], journal)

    def _check_unchanged(self, path: Path, digest: str, journal: Journal) -> None:
        if _digest(path) != digest:
            journal.discard()
            raise InputError(f"{self._input.name} changed while it was read; run the command again")

    def _model(self) -> str:
        """A model's files identify it; its name stays the same when it is trained again."""
        config = cached_file(self._pipe.model.name_or_path, "config.json", local_files_only=True)
        files = Path(str(config)).parent.iterdir()
        needed = ("config.json", "tokenizer.json", ".safetensors")
        digests = [_digest(file) for file in sorted(files) if file.name.endswith(needed)]
        return repr([version("restyle"), *digests])

    def _settings(self) -> str:
        """What decides the results. The batch size and device don't, so a rerun can lower them."""
        names = ["encoding", "dtype", *TABLE_FLAGS]
        settings = self._options | {name: getattr(self._args, name) for name in names}
        settings.pop("batch_size", None)
        # The repr of a long pattern is cut short.
        patterns = [getattr(item, "pattern", None) for item in settings.get("protect", [])]
        return repr([self._input.kind, sorted(settings.items()), patterns])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
