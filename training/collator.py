"""Batches for the stock `transformers.Trainer`."""

import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core.modeling_base import StyleTransferModel
from ..core.stages import Example
from ..corpora.labelled import label_names
from ..text.errors import InputError
from ..text.words import split_words


class DataCollatorForStyleTransfer:
    """Turns rows of `text` and `style` into the arguments of either model's `forward`.

    Args:
        model: The model to train.
        dataset: The training rows. Given them, the model counts which words go with which style,
            as it must if it is new or has new styles, and a `ClassLabel`'s names are used.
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
        self._config, self._vocabulary = model.config, model.vocabulary
        self._columns = text_column, style_column
        self._names = label_names(dataset, style_column) or model.config.styles
        if dataset is not None:
            model.count_words([self._example(row) for row in dataset])
        elif not model.guide.leanings().ne(0).any(1).all():
            raise InputError("This model hasn't counted its styles' words. Pass the dataset too.")
        self._collate = model.collator(phase)

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        examples = [self._example(row) for row in rows]
        # The Trainer reads a batch ahead, so a shared generator wouldn't survive resuming.
        return self._collate(examples, random.Random(ascii(examples)))

    def _example(self, row: Mapping[str, Any]) -> Example:
        if missing := [name for name in self._columns if name not in row]:
            raise InputError(
                f"A row has no {missing[0]!r}. Set remove_unused_columns=False in the Trainer's "
                "arguments, and check text_column and style_column."
            )
        text, style = (row[name] for name in self._columns)
        if type(style) is int and 0 <= style < len(self._names):
            style = self._names[style]
        words = split_words(text, self._config.lowercase) if isinstance(text, str) else ()
        if not words:
            raise InputError(f"A row has the text {text!r}. Filter out the rows without words.")
        return Example(words, self._vocabulary.encode(words), self._config.style_index(style))
