"""The interface through which the pipeline, the training loop and the metrics use any model."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeVar
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from ..text.errors import InputError
from .adapters import merged_state_dict
from .adapting import carry_over
from .assessment import Assessor
from .checkpoints import CheckpointedModel, file_options
from .configuration_base import StyleTransferConfig
from .guide import Guide
from .rewrites import DecodingOptions, Rewrite, Sentence
from .stages import Collator, Example, Stage
from .vocabulary import Vocabulary

T = TypeVar("T")
# Kept beside the models, so that copying, pickling or saving one never meets it.
_DERIVED: WeakKeyDictionary[Any, tuple[Any, dict[str, Any]]] = WeakKeyDictionary()


class StyleTransferModel(CheckpointedModel):
    config: StyleTransferConfig

    decodings: ClassVar[tuple[str, ...]]
    """The values of the `decoding` option that this model honours."""
    ungated_decodings: ClassVar[tuple[str, ...]] = ()
    """Those that get every sentence, whatever the guide makes of it."""
    presets: ClassVar[dict[str, Any]]
    """Training recipes by name: dataclasses, whose `config` holds settings for a new model."""
    style_axes: ClassVar[dict[str, int]] = {
        "guide.classifier.weight": 0,
        "guide.classifier.bias": 0,
        "guide.log_frequency": 1,
    }
    """For each tensor with a slice for each style, the axis along which they lie."""

    def __init__(self, config: StyleTransferConfig) -> None:
        super().__init__(config)
        self.vocabulary = Vocabulary(config.words, config.aliases)
        self.guide = Guide(len(config.words), len(config.styles), config.guide_size)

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
        """A copy with these changes to its config. New `words` must come after the old ones."""
        settings = self.config.to_dict() | changes
        styles = settings["styles"]
        if "target_styles" not in changes and set(styles) != set(self.config.styles):
            barred = set(self.config.styles) - set(self.config.targets)
            settings["target_styles"] = [s for s in styles if s not in barred] if barred else []
        if "evidence_by_target" not in changes:
            thresholds = self.config.evidence_by_target
            settings["evidence_by_target"] = {s: thresholds[s] for s in styles if s in thresholds}
        model = type(self)(type(self.config)(**settings))
        carry_over(self, merged_state_dict(self), model)
        model.tokenizer, model.name_or_path = self.tokenizer, self.name_or_path
        if len(model.vocabulary) > len(self.vocabulary):
            model.initialise_words(len(self.vocabulary))
        return model.to(self.device, self.dtype).eval()

    def initialise_words(self, first: int) -> None:
        """Finish taking in the words from this id on, which are new."""
        raise NotImplementedError

    def derived(self, name: str, build: Callable[[], T]) -> T:
        """Something slow to work out from the weights, kept until they change or move."""
        stamp = [(p.data_ptr(), 0 if p.is_inference() else p._version) for p in self.parameters()]
        if self not in _DERIVED or _DERIVED[self][0] != stamp:
            _DERIVED[self] = stamp, {}
        known = _DERIVED[self][1]
        if name not in known:
            known[name] = build()
        return known[name]

    def train(self, mode: bool = True) -> Self:
        _DERIVED.pop(self, None)  # a fused optimiser changes weights without a trace
        return super().train(mode)

    def check_decoding(self, decoding: object) -> None:
        if decoding not in self.decodings:
            choices = ", ".join(map(repr, self.decodings))
            raise InputError(f"This model has no decoding {decoding!r}. Choose from {choices}.")

    def check_options(self, options: DecodingOptions) -> None:
        """Raise if the model can't honour these options."""
        self.check_decoding(options.decoding)

    def assessor(self) -> Assessor:
        return Assessor(self.guide, self.vocabulary, self.config)

    @torch.inference_mode()
    def propose(
        self, sentences: Sequence[Sentence], options: DecodingOptions
    ) -> list[list[Rewrite]]:
        """Up to `options.num_rewrites` distinct rewrites of each sentence, best first.

        A sentence with no style to move gets only the empty rewrite, and never reaches a decoder.
        """
        results: list[list[Rewrite]] = [[()] for _ in sentences]
        if options.strength == 0 or not sentences:
            return results
        pending = [index for index, sentence in enumerate(sentences) if not all(sentence.locked)]
        if options.decoding not in self.ungated_decodings:
            assessor = self.assessor()
            sentences = [assessor.without_locked_markers(sentence) for sentence in sentences]
            assessments = assessor([s.words for s in sentences], [s.target for s in sentences])
            pending = [index for index in pending if assessments[index].off_style]
        pending.sort(key=lambda index: len(sentences[index].words))
        if pending:
            decoder = self.make_decoder(options)
            for start in range(0, len(pending), options.batch_size):
                batch = pending[start : start + options.batch_size]
                for index, found in zip(batch, decoder([sentences[i] for i in batch]), strict=True):
                    results[index] = found[: options.num_rewrites]
        return results

    def make_decoder(
        self, options: DecodingOptions
    ) -> Callable[[Sequence[Sentence]], list[list[Rewrite]]]:
        """A function from a batch of sentences to each one's rewrites, best first."""
        raise NotImplementedError

    def content_vectors(self, texts: Sequence[str]) -> Tensor:
        """(texts, width): what the model takes to be each text's content, apart from its style."""
        raise NotImplementedError

    def perplexity(self, word_ids: Tensor, style_ids: Tensor) -> float:
        """Of padded sentences, by the model's own language model of each one's style."""
        raise NotImplementedError

    @classmethod
    def for_corpus(
        cls, sentences: Sequence[Sequence[str]], styles: Sequence[str], recipe: Any
    ) -> Self:
        """An untrained model with the vocabulary of these sentences."""
        raise NotImplementedError

    def misgivings(self) -> list[str]:
        """Warnings about this model's fit to its corpus, for the start of a run."""
        return []

    def count_words(self, examples: Sequence[Example]) -> None:
        """Learn which words go with which style. Training starts with this."""
        raise NotImplementedError

    def collator(self, stage: str | None = None) -> Collator:
        """Batches for `forward` that train the guide too, for a loop that has no stages."""
        raise NotImplementedError

    def training_stages(self, examples: Sequence[Example], recipe: Any) -> Iterator[Stage]:
        """The stages in order. Each is built only once those before it have been trained."""
        raise NotImplementedError
