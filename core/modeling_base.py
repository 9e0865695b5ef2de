"""The interface through which the pipeline, the training loop and the metrics use any model."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from .assessment import Assessor
from .checkpoints import CheckpointedModel
from .configuration_base import StyleTransferConfig
from .errors import InputError
from .guide import Guide
from .rewrites import DecodingOptions, Rewrite, Sentence
from .stages import Example, Stage
from .vocabulary import Vocabulary


class StyleTransferModel(CheckpointedModel):
    config: StyleTransferConfig

    decodings: ClassVar[tuple[str, ...]]
    """The values of the `decoding` option that this model honours."""
    ungated_decodings: ClassVar[tuple[str, ...]] = ()
    """Those that get every sentence, whatever the guide makes of it."""
    presets: ClassVar[dict[str, Any]]
    """Training recipes by name: dataclasses, whose `config` holds settings for a new model."""

    def __init__(self, config: StyleTransferConfig) -> None:
        super().__init__(config)
        self.vocabulary = Vocabulary(config.words)
        self.guide = Guide(len(config.words), len(config.styles), config.guide_size)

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

    def training_stages(self, examples: Sequence[Example], recipe: Any) -> Iterator[Stage]:
        """The stages in order. Each is built only once those before it have been trained."""
        raise NotImplementedError
