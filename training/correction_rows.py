"""A table of corrections, and the sentences in it that a model can be taught."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..core.configuration_base import StyleTransferConfig
from ..corpora.columns import load_columns, shown_names, source_name
from ..corpora.table_base import Layout, Row, fold, style_key
from ..corpora.tables import open_table, table_format
from ..pipelines.results import shifted
from ..text.alignment import align
from ..text.checks import keeps_protected
from ..text.edits import apply_edits
from ..text.errors import InputError
from ..text.sentences import Sentence, read_sentences
from .arguments import TrainArguments
from .corpus import Pair
from .recipes.rewriter_pairs import by_sentence

COLUMNS = ("text", "rewrite")


class Correction(NamedTuple):
    place: str
    """Where a user finds it, such as "line 12"."""
    text: str
    rewrite: str
    style: str


def read_corrections(args: TrainArguments) -> list[Correction]:
    name, found = source_name(args.corrections), []
    for place, values in _rows(args):
        cells = {key: _cell(values.get(key)) for key in (*COLUMNS, "target_style")}
        if not any(cells.values()):
            continue
        if not cells["text"]:
            raise InputError(f"{name}, {place} has no text; fill it in, or remove the row")
        if not cells["rewrite"]:
            raise InputError(
                f"{name}, {place} has no rewrite; fill it in, or repeat the text to have it left "
                "alone"
            )
        if not (style := cells["target_style"] or args.target_style):
            raise InputError(f"{name}, {place} has no target_style; fill it in, or give --to")
        found.append(Correction(place, cells["text"], cells["rewrite"], style))
    if not found:
        raise InputError(f"{name} has no rows; it needs a text and its rewrite")
    return found


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _rows(args: TrainArguments) -> Iterator[Row]:
    source, layout = (
        args.corrections,
        Layout(args.encoding, args.delimiter, args.sheet, args.header_row),
    )
    if isinstance(source, str | os.PathLike):
        if not (path := Path(source)).is_file():
            raise InputError(f"{path} is no file; give a table with the columns text and rewrite")
        yield from open_table(path, str(path), table_format(path), COLUMNS, layout).rows(
            all_columns=True
        )
        return
    table = {fold(k): cells for k, cells in load_columns(source, (), layout)["train"].items()}
    if missing := [name for name in COLUMNS if name not in table]:
        raise InputError(
            f"The corrections have no column {missing[0]!r}, only {shown_names(table)}"
        )
    for number, cells in enumerate(zip(*table.values(), strict=True), 1):
        yield Row(f"row {number}", dict(zip(table, cells, strict=True)))


def for_model(rows: list[Correction], config: StyleTransferConfig) -> list[Correction]:
    """Without repeats, and with each style as the model spells it."""
    spellings = {style_key(style): style for style in config.targets}
    found: dict[tuple[str, str], Correction] = {}
    for row in rows:
        if row.style not in config.targets:
            row = row._replace(style=spellings.get(style_key(row.style), row.style))
        config.target_index(row.style)
        first = found.setdefault((row.text, row.style), row)
        if first.rewrite != row.rewrite:
            raise InputError(
                f"The corrections in {first.place} and {row.place} give two rewrites of "
                f"{row.text!r:.60}. Remove one."
            )
    return list(found.values())


def sentence_pairs(row: Correction) -> list[tuple[Sentence, Sentence]]:
    """Each sentence as the pipeline reads it, and what it should become."""
    found = []
    for part in by_sentence(Pair(row.text, None, row.rewrite, row.style)):
        edits = align(part.text, part.rewrite, case_apart=True)
        for sentence in read_sentences(part.text):
            start, end = sentence.start, sentence.start + len(sentence.text)
            touching = [edit for edit in edits if edit["start"] <= end and edit["end"] >= start]
            if all(start <= edit["start"] and edit["end"] <= end for edit in touching):
                sentence = sentence._replace(start=0)
                found.append((sentence, sentence.edited(shifted(touching, -start))))
    return found


def obstacle(sentence: Sentence, rewrite: Sentence, config: StyleTransferConfig, style: str) -> str:
    """Why the pipeline would never give this rewrite, whatever it learnt. Empty if it may."""
    target = config.style_index(style)
    if sentence.unreadable == "length":
        return "it is too long to be read"
    if sentence.unreadable and config.reads_only_english(target):
        return "it isn't read as English"
    if not rewrite.text.strip():
        return "a whole sentence can't be removed"
    if not keeps_protected(sentence, rewrite.text, config.turns_opinions(target)):
        return "it changes a number, an address or something else that is protected"
    is_surface = style in getattr(config, "surface_styles", ())
    if sentence.fragment and is_surface and sentence.text != rewrite.text:
        return "this style leaves headings, greetings and short list items alone"
    return ""


def why_not(row: Correction, config: StyleTransferConfig) -> str:
    """The first obstacle to a whole row, if there is one."""
    pairs = sentence_pairs(row)
    if reasons := [why for pair in pairs if (why := obstacle(*pair, config, row.style))]:
        return reasons[0]
    text, position, edits = row.text, 0, []
    for sentence, rewrite in pairs:
        start = text.find(sentence.text, position)
        edits += shifted(align(sentence.text, rewrite.text), start)
        position = start + len(sentence.text)
    if apply_edits(text, edits) != row.rewrite:
        return "it joins or removes sentences, or changes text that isn't read as prose"
    return ""
