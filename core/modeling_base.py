"""The interface through which the pipeline, the training loop and the metrics use any model."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NoReturn, Self, TypeVar
from weakref import WeakKeyDictionary

from torch import Tensor

from ..text.errors import InputError
from ..text.protection import Protect
from ..text.sentences import Sentence, read_sentences
from .checkpoints import CheckpointedModel, file_options
from .configuration_base import StyleTransferConfig
from .rewrites import Assessment, Candidate, Case, DecodingOptions, Effort, Judgement, Request

T = TypeVar("T")
# Kept beside the models, so that copying, pickling or saving one never meets it.
_DERIVED: WeakKeyDictionary[Any, tuple[Any, dict[str, Any]]] = WeakKeyDictionary()


class StyleTransferModel(CheckpointedModel):
    config: StyleTransferConfig

    decodings: ClassVar[tuple[str, ...]]
    """The values of the `decoding` option that this model honours."""
    ranks_by_confidence: ClassVar[bool] = False
    """Whether the judge's favourite is the best attempt. Otherwise the decoder's is."""

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *args: Any,
        styles: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> Any:
        """With `styles`, the model is made ready to be fine-tuned on those instead of its own."""
        given = kwargs.get("config")
        if styles is None and isinstance(given, StyleTransferConfig):
            # AutoModel has already put its `styles` argument into the config.
            source = pretrained_model_name_or_path
            saved = given.get_config_dict(source, **file_options(kwargs))[0].get("styles")
            if saved and saved != list(given.styles):
                styles, kwargs["config"] = given.styles, copy.deepcopy(given)
                kwargs["config"].styles = saved
        loaded: Any = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        if styles is None:
            return loaded
        if isinstance(loaded, tuple):
            return loaded[0].adapted(styles=list(styles)), loaded[1]
        return loaded.adapted(styles=list(styles))

    def adapted(self, **changes: Any) -> Self:
        """A copy with these changes to its config, such as other `styles`."""
        raise NotImplementedError

    def derived(self, name: str, build: Callable[[], T]) -> T:
        """Something slow to work out from the weights, kept until they change or move."""
        tensors = [*self.parameters(), *self.buffers()]
        stamp = [(p.data_ptr(), 0 if p.is_inference() else p._version) for p in tensors]
        if self not in _DERIVED or _DERIVED[self][0] != stamp:
            _DERIVED[self] = stamp, {}
        known = _DERIVED[self][1]
        if name not in known:
            known[name] = build()
        return known[name]

    def train(self, mode: bool = True) -> Self:
        _DERIVED.pop(self, None)  # a fused optimiser changes weights without a trace
        return super().train(mode)

    @classmethod
    def can_generate(cls) -> bool:
        return False

    def generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(
            "This model rewrites texts, and doesn't generate tokens. Call "
            'pipeline("style-transfer", model=model)(texts, target_style=...).'
        )

    def _replicate_for_data_parallel(self) -> NoReturn:
        raise InputError(
            "This model can't run in DataParallel, which Trainer picks for several GPUs. Start the "
            "script with `accelerate launch`, or choose one GPU with CUDA_VISIBLE_DEVICES=0."
        )

    def check_labels(self, labels: Tensor | None, is_training_batch: bool) -> None:
        """Trainer takes the labels out of a batch when it means to compute the loss itself."""
        if labels is None and is_training_batch:
            raise InputError(
                "A training batch came without its labels. This model computes its own loss, so "
                "leave out Trainer's label_smoothing_factor and compute_loss_func."
            )

    def check_decoding(self, decoding: object) -> None:
        if decoding not in self.decodings:
            choices = ", ".join(map(repr, self.decodings))
            raise InputError(f"This model has no decoding {decoding!r}. Choose from {choices}.")

    def check_options(self, options: DecodingOptions) -> None:
        """Raise if the model can't honour these options."""
        self.check_decoding(options.decoding)

    def read(
        self, text: str, protect: Sequence[Protect], allow: Sequence[Protect], raw: bool
    ) -> Iterator[Sentence]:
        """A text's sentences. A model may choose where `read_sentences` parts the long ones."""
        return read_sentences(text, protect, allow, raw)

    def assess(self, requests: Sequence[Request], options: DecodingOptions) -> list[Assessment]:
        """Whether each sentence has to change to suit its target style."""
        raise NotImplementedError

    def efforts(self, options: DecodingOptions) -> Sequence[Effort]:
        """The rounds in which `propose` has something to offer, in order."""
        return [Effort.FIRST]

    def propose(
        self, cases: Sequence[Case], options: DecodingOptions, effort: Effort
    ) -> list[list[Candidate]]:
        """Rewrites of each sentence, best first; none where it finds none."""
        raise NotImplementedError

    def judge(
        self, candidates: Sequence[tuple[Case, Candidate]], options: DecodingOptions
    ) -> list[Judgement]:
        """How far each candidate can be trusted. What is applied is for the pipeline to decide."""
        raise NotImplementedError

    def content_vectors(self, texts: Sequence[str]) -> Tensor:
        """(texts, width): what the model takes to be each text's content, apart from its style."""
        raise InputError(f"A {self.config.model_type} model has no content vectors to probe.")
