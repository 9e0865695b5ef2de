"""Batches for the stock `transformers.Trainer`."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core.modeling_base import StyleTransferModel
from ..corpora.columns import label_names
from ..text.errors import InputError
from .corpus import Labelled, Pair
from .recipes.registry import recipe_for


class DataCollatorForStyleTransfer:
    """Turns rows of `text` and `style` into the arguments of a model's `forward`.

    A row that also has a `rewrite` and a `target_style` is a pair, and may lack a `style`.

    Args:
        model: The model to train.
        dataset: The training rows. Given them, a `ClassLabel`'s names are used, and the model takes
            what statistics it needs from them, as it must if it is new or has new styles.
        text_column: The column of sentences.
        style_column: The column of style names, or of indices into `model.config.styles`.
        phase: For the auto-encoder, "pretraining" (the default), "training" or "back-inference".
    """

    def __init__(
        self,
        model: StyleTransferModel,
        dataset: Iterable[Mapping[str, Any]] | None = None,
        *,
        text_column: str = "text",
        style_column: str = "style",
        phase: str | None = None,
    ) -> None:
        self._config = model.config
        self._text, self._style = text_column, style_column
        self._names = {
            column: label_names(dataset, column) or model.config.styles
            for column in (style_column, "target_style")
        }
        rows = None if dataset is None else [self._read(row) for row in dataset]
        self._collate = recipe_for(model)().trainer_collate(model, rows, phase)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        read = [self._read(row) for row in rows]
        # The Trainer reads a batch ahead, so a shared generator wouldn't survive resuming.
        return self._collate(read, random.Random(ascii(read)))

    def _read(self, row: Mapping[str, Any]) -> Labelled | Pair:
        if row.get("rewrite") is None or row.get("target_style") is None:
            return Labelled(_text(row, self._text), self._style_name(row, self._style))
        style = None if row.get(self._style) is None else self._style_name(row, self._style)
        target = self._style_name(row, "target_style")
        return Pair(_text(row, self._text), style, _text(row, "rewrite"), target)

    def _style_name(self, row: Mapping[str, Any], column: str) -> str:
        style, names = _cell(row, column), self._names[column]
        if type(style) is int and 0 <= style < len(names):
            style = names[style]
        return self._config.styles[self._config.style_index(style)]


def _cell(row: Mapping[str, Any], column: str) -> Any:
    if column not in row:
        raise InputError(
            f"A row has no {column!r}. Set remove_unused_columns=False in the Trainer's "
            "arguments, and check text_column and style_column."
        )
    return row[column]


def _text(row: Mapping[str, Any], column: str) -> str:
    text = _cell(row, column)
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"A row has the text {text!r}. Filter out the rows without words.")
    return text
