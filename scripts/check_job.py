"""One run of `restyle check`: every file in turn, whatever goes wrong with one of them."""

import argparse
import os
import stat
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..corpora.destinations import refuse_read_only
from ..corpora.resuming import resumable_output
from ..pipelines.loading import load_pipeline
from ..text.errors import InputError
from . import check_output, display
from .check_findings import Checker, Finding
from .check_paths import Finder, absolute
from .check_prose import Prose, format_of
from .check_settings import Projects, Settings

_STDIN = Path("-")


class _File(NamedTuple):
    path: Path
    pipe: Any
    settings: Settings


def check(args: argparse.Namespace) -> int:
    """Check the paths, print the findings, and give the exit status."""
    return _Job(args).run()


class _Job:
    def __init__(self, args: argparse.Namespace) -> None:
        self._args, self._is_stdin = args, _reads_stdin(args)
        self._piped = sys.stdin.buffer.read() if self._is_stdin else b""
        self._checked = self._fixed = self._errors = 0

    def run(self) -> int:
        args, findings = self._args, list[Finding]()
        files = self._files()
        # An editor puts what it gets in place of what it sent, so stdout then has only the text.
        is_filter = self._is_stdin and args.fix
        with redirect_stdout(sys.stderr if is_filter else sys.stdout):
            for file in files:
                for finding in self._findings(file):
                    findings.append(finding)
                    if args.output_format == "text":
                        display.show(check_output.as_text(finding))
                    elif args.output_format == "github":
                        display.show(check_output.as_annotation(finding))
            if args.output_format == "json":
                sys.stdout.buffer.write(check_output.as_json(findings))
        if is_filter:
            sys.stdout.buffer.write(self._piped)
        sys.stdout.flush()
        if not files and not self._errors:
            self._warn("found no text or Markdown file that isn't ignored or excluded")
        display.report(check_output.summary(self._checked, findings, self._fixed, self._errors))
        return 2 if self._errors else 1 if findings else 0

    def _files(self) -> list[_File]:
        """A mistake in the settings stops the run here, before any file has been fixed."""
        args, projects = self._args, Projects()
        finder = Finder(projects, args.force_exclude, self._fail)
        if self._is_stdin:
            name = args.stdin_filename or _STDIN
            paths = [] if args.stdin_filename and finder.is_excluded(name, name) else [name]
        else:
            paths = finder.files(args.paths or [Path()])
        # A worktree's commit message lies in another checkout.
        is_message = args.format == "commit-message"
        settings = [projects.settings(None if is_message else absolute(p), args) for p in paths]
        load = cache(lambda model: load_pipeline(model, args.device))
        for own in dict.fromkeys(settings):
            load(own.model)([], **own.call_options())
        return [_File(p, load(own.model), own) for p, own in zip(paths, settings, strict=True)]

    def _findings(self, file: _File) -> list[Finding]:
        """Those of the file as it is afterwards: a fix is checked like any other text."""
        args, path, findings = self._args, file.path, list[Finding]()
        checker = Checker(file.pipe, file.settings)
        try:
            data = self._piped if self._is_stdin else path.read_bytes()
            kind = args.format or format_of(path)
            prose = Prose(data, str(path), kind, args.encoding)
            findings, edits = checker.check(prose)
            self._checked += 1
            for note in prose.notes:
                self._warn(f"{path}: {note}")
            if args.fix and edits:
                fixed = prose.edited(edits)
                left, _ = checker.check(Prose(fixed, str(path), kind, prose.codec))
                self._write(path, data, fixed)
                self._fixed += sum(finding.fixable for finding in findings)
                return left
        except InputError as error:
            self._fail(error)
        except OSError as error:
            self._fail(InputError(f"{path}: {error.strerror or error}"))
        return findings

    def _write(self, path: Path, before: bytes, after: bytes) -> None:
        if self._is_stdin:
            self._piped = after
            return
        if not path.is_file():
            raise InputError(f"{path} is not a regular file, so it can't be fixed; pipe it to -")
        refuse_read_only(path)
        with resumable_output(path, {}) as (stream, _):
            stream.write(after)
            if path.read_bytes() != before:
                raise InputError(f"{path} changed while it was checked; run the command again")

    def _fail(self, error: Exception) -> None:
        self._errors += 1
        self._warn(str(error))

    def _warn(self, message: str) -> None:
        display.report(check_output.one_line(f"restyle check: {message}"))


def _reads_stdin(args: argparse.Namespace) -> bool:
    if _STDIN in args.paths or args.stdin_filename:
        if set(args.paths) - {_STDIN}:
            raise InputError("stdin is checked alone; check the other paths in a run of their own")
        return True
    mode = 0
    with suppress(OSError, AttributeError):  # There may be no stdin at all.
        mode = os.fstat(sys.stdin.fileno()).st_mode
    if not args.paths and (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        raise InputError("say what to check: - for what is piped in, or . for this folder")
    return False
