"""What a run's flags name as its data: labelled texts, pairs, and text to leave alone."""

import itertools
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..corpora.columns import load_columns, source_name
from ..corpora.labelled import (
    as_datasets,
    choose_columns,
    headers,
    is_folder,
    labelled_rows,
    load_corpus,
)
from ..corpora.paired import find_pair_columns, named_pair_columns, paired_rows
from ..corpora.table_base import Layout, style_spellings
from ..corpora.text_files import read_lines
from ..metrics.examples import check_styles, read_examples
from ..text.errors import InputError
from ..text.sentences import read_sentences
from .arguments import TrainArguments
from .corpus import Pair

Report = Callable[[str], None]


class TrainingData(NamedTuple):
    splits: Mapping[str, Any]
    """Labelled texts, as "train" and perhaps "dev". Empty if there are only pairs."""
    pairs: list[Pair]
    plain: list[str]
    styles: list[str]


def read_data(source: Any, args: TrainArguments, report: Report) -> TrainingData:
    if source is None and not args.pairs:
        raise InputError("There is nothing to train on. Give --data, --pairs or --corrections.")
    if args.pair_columns and (source is None or is_folder(source)):
        raise InputError("--pair-columns names columns of a table. Give one as --data.")
    splits, pairs = ({}, []) if source is None else _read_source(source, args, report)
    styles = sorted(splits["train"].unique("style")) if splits else []
    pairs += [pair for path in args.pairs for pair in _read_pairs(path, styles, args.encoding)]
    if not splits:
        names = style_spellings(s for pair in pairs for s in (pair.style, pair.target_style) if s)
        pairs = [
            p._replace(style=p.style and names[p.style], target_style=names[p.target_style])
            for p in pairs
        ]
        styles = sorted(set(names.values()))
    if unknown := set(args.target_styles) - set(styles):
        raise InputError(f"The data has no style {min(unknown)!r}, only {', '.join(styles)}.")
    plain = [text for path in args.plain for text in _read_plain(path, args.encoding)]
    return TrainingData(splits, pairs, plain, styles)


def _read_source(source: Any, args: TrainArguments, report: Report) -> tuple[Any, list[Pair]]:
    """A table that can be read as labelled texts is, unless a flag or --arch asks for pairs."""
    layout = {name: getattr(args, name) for name in ("delimiter", "sheet", "header_row")}
    if is_folder(source) or args.text_column or args.style_column:
        columns: Any = {"text_column": args.text_column, "style_column": args.style_column}
        return load_corpus(source, args.encoding, report=report, **columns, **layout), []
    name, wanted = source_name(source), [args.pair_columns] if args.pair_columns else None
    tables = load_columns(source, wanted or headers(None, None), Layout(args.encoding, **layout))
    if args.pair_columns:
        styles = named_pair_columns(tables["train"], args.pair_columns, name)
    else:
        styles, notes = find_pair_columns(tables["train"]), list[str]()
        try:
            chosen = choose_columns(tables["train"], None, None, name)
            rows = labelled_rows(tables, chosen, name, notes.append)
        except InputError as error:
            if not styles:
                raise InputError(
                    f"{error}. If its columns are styles, and each row is one text in all of them, "
                    "name them with --pair-columns"
                ) from error
        else:
            if not styles or not (chosen[1] in styles or args.arch == "rewriter"):
                if styles:
                    notes.append(f"To train on {styles} as pairs instead, give --pair-columns.")
                for note in notes:
                    report(note)
                return as_datasets(rows), []
    report(f"Reading pairs from {' and '.join(map(repr, styles))}.")
    return {}, [
        Pair(row[first], first, row[second], second, reversible=True)
        for table in tables.values()
        for row in paired_rows(table, styles, report)
        for first, second in itertools.combinations(row, 2)
    ]


def _read_plain(path: str | os.PathLike[str], encoding: str | None) -> list[str]:
    found = [one.text for line in read_lines(path, encoding) for one in read_sentences(line)]
    if not found:
        raise InputError(f"{path} is empty; put a text on each line, or leave out --plain")
    return found


def _read_pairs(
    path: str | os.PathLike[str], styles: list[str], encoding: str | None
) -> list[Pair]:
    rows = read_examples(path, encoding=encoding)
    for used in ([row.style for row in rows], [row.target_style for row in rows]):
        if styles:
            check_styles(used, styles, path, "the data")
    for number, row in enumerate(rows, 1):
        if not (row.references or row.check_only):
            raise InputError(
                f"{path}, row {number} has no reference; fill it in, or remove the row"
            )
    return [
        Pair(r.text, r.style, rewrite, r.target_style, r.reversible and bool(rewrite), r.check_only)
        for r in rows
        for rewrite in r.references or [""]
    ]
