"""The `style-transfer` pipeline."""

import copy
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import torch
from transformers import Pipeline

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import Request
from ..text.errors import InputError, InputTypeError
from .call_options import CallOptions
from .deciding import Outcome
from .results import TextResult
from .rewriting import rewrite
from .style_chains import apply_later_styles, checked_styles

MAX_CHARACTERS = 2_000_000
# Sentences are sorted by length within this many batches, across the texts that they came from.
BATCHES_READ_AHEAD = 8

_IMPORTING_PROCESS = os.getpid()


class TextStyleTransferPipeline(Pipeline):
    """Rewrites text into a target style, and leaves everything else as it was.

    One text gives one dict. A list, tuple or pandas Series gives a list of them, and any other
    iterable streams them, in order. An item may be `{"text": ..., "target_style": ...}`.
    docs/pipeline.md describes the options and the result.
    """

    model: StyleTransferModel
    # The model loads its own tokenizer.
    _load_tokenizer: Any = False
    _load_processor: Any = False
    _load_feature_extractor: Any = False
    _load_image_processor: Any = False
    _load_video_processor: Any = False

    def __init__(self, model: StyleTransferModel, tokenizer: Any = None, **kwargs: Any) -> None:
        if hasattr(model, "merge_and_unload"):
            raise InputError("PEFT's adapters have to be merged. Pass model.merge_and_unload().")
        if not isinstance(model, StyleTransferModel):
            raise InputError(
                f"A {type(model).__name__} can't transfer style. Use a model that `restyle train` "
                "made, or a bundled one."
            )
        if isinstance(tokenizer, str):
            raise InputError("A model brings its own tokenizer. Leave out tokenizer=.")
        if tokenizer is not None:
            model.tokenizer = tokenizer
        kwargs.pop("local_files_only", None)
        if kwargs.get("device") is None and torch.backends.mps.is_available():
            kwargs["device"] = model.device  # Transformers would pick MPS, which is untried
        super().__init__(model.eval(), tokenizer=model.tokenizer, **kwargs)
        self._sanitize_parameters(batch_size=self._batch_size)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        checked = CallOptions.checked(self.model, options)
        given = {name: getattr(checked, name) for name in options if options[name] is not None}
        return given, {}, {}

    def __call__(self, inputs: Any, **options: Any) -> Any:  # type: ignore[override]
        defaults = {"batch_size": self._batch_size, **self._preprocess_params}
        given = {name: value for name, value in options.items() if value is not None}
        checked = CallOptions.checked(self.model, options | defaults | given)
        if os.getpid() != _IMPORTING_PROCESS:
            # A forked worker inherits a thread pool without its threads, and would wait forever.
            torch.set_num_threads(1)
        if isinstance(inputs, str | Mapping):
            return next(self._stream([inputs], checked))
        is_table = hasattr(inputs, "columns") and hasattr(inputs, "iloc")
        if (not isinstance(inputs, Iterable) and not hasattr(inputs, "__getitem__")) or (
            is_table or isinstance(inputs, bytes | bytearray | Set)
        ):
            raise InputTypeError(
                f"Expected a text or a sequence of texts, but got {type(inputs).__name__}. Pass a "
                "str, or a list or column of them."
            )
        results = self._stream(inputs, checked)
        is_array = hasattr(inputs, "tolist")
        return list(results) if is_array or isinstance(inputs, list | tuple) else results

    def _stream(self, items: Iterable[Any], options: CallOptions) -> Iterator[dict[str, Any]]:
        for document in self._rewritten(items, options):
            yield self.postprocess(document, options)

    def _rewritten(self, items: Iterable[Any], options: CallOptions) -> Iterator[TextResult]:
        """Decode a window of sentences at a time, so that memory doesn't grow with the input."""
        size = BATCHES_READ_AHEAD * options.batch_size
        window: list[tuple[TextResult, Request]] = []
        read: deque[TextResult] = deque()

        def flush() -> Iterator[TextResult]:
            outcomes = self._forward([request for _, request in window], options)
            for (document, request), found in zip(window, outcomes, strict=True):
                document.add(found, request.sentence)
            window.clear()
            apply_later_styles(read, lambda drafts: self._rewritten(drafts, options))
            while read:
                yield read.popleft()

        for item in items:
            document, requests = self.preprocess(item, options)
            for request in requests:
                window.append((document, request))
                if len(window) == size:
                    yield from flush()
            read.append(document)
            if len(read) == size:
                yield from flush()
        yield from flush()

    def preprocess(  # type: ignore[override]
        self, item: Any, options: CallOptions
    ) -> tuple[TextResult, Iterable[Request]]:
        text = item
        style: Any = options.target_style
        if isinstance(item, Mapping):
            if "text" not in item:
                raise InputError(f'An item needs the key "text", but this one has {list(item)}.')
            text = item["text"]
            style = style if _is_missing(item.get("target_style")) else item["target_style"]
        versions = options.num_alternatives or 1
        if _is_missing(text):
            # A row without a text needs no style, so whatever it has there isn't checked.
            named = style.tolist() if hasattr(style, "tolist") else style
            styles = named if isinstance(named, list | tuple) else [named]
            return TextResult(None, styles, versions), ()
        if not isinstance(text, str):
            raise InputTypeError(
                f"Expected a text, but got the {type(text).__name__} {text!r:.40}. Convert it to "
                "str first."
            )
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"A text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. Pass "
                "it as a list of chapters or paragraphs."
            )
        styles = checked_styles(self.model.config, style)
        target = self.model.config.target_index(styles[0])
        document = TextResult(str(text), styles, versions)
        sentences = self.model.read(str(text), options.protect, options.allow, options.raw)
        return document, (Request(sentence, target) for sentence in sentences)

    def _forward(  # type: ignore[override]
        self, requests: Sequence[Request], options: CallOptions
    ) -> list[list[Outcome]]:
        """Each sentence's rewrites, best first."""
        with self.device_placement(), torch.inference_mode():
            return rewrite(self.model, requests, options)

    def postprocess(  # type: ignore[override]
        self, document: TextResult, options: CallOptions
    ) -> dict[str, Any]:
        results = document.results()
        if options.num_alternatives is None:
            return results[0]
        alternatives = [] if document.text is None else results
        return copy.deepcopy(results[0]) | {"alternatives": alternatives}

    def save_pretrained(self, save_directory: str | os.PathLike[str], **kwargs: Any) -> None:
        # The stock method would copy this one source file, and write local paths into the config.
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        return self.model.push_to_hub(repo_id, **options)


def _is_missing(value: Any) -> bool:
    """None, NaN or pandas.NA."""
    pandas_na = getattr(sys.modules.get("pandas"), "NA", None)
    return value is None or value is pandas_na or (isinstance(value, float) and value != value)
