"""What the models that edit whole words share: a vocabulary, a guide, and the way to text."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

import torch
from torch import Tensor

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import Assessment, Candidate, Case, DecodingOptions, Effort, Judgement, Request
from ..text.checks import changes_negation, has_negation
from ..text.edits import apply_edits
from ..text.protection import Protect
from ..text.sentences import Sentence, read_sentences
from .assessment import Assessor, Verdict
from .carrying_over import carry_over
from .configuration_word_level import WordLevelConfig
from .guide import Guide
from .rendering import render
from .segments import Segment, Segmenter
from .vocabulary import Vocabulary
from .word_edits import Rewrite, WordSentence, apply_rewrite


class WordLevelModel(StyleTransferModel):
    config: WordLevelConfig

    ungated_decodings: ClassVar[tuple[str, ...]] = ()
    """The decodings that get every sentence, whatever the guide makes of it."""
    style_axes: ClassVar[dict[str, int]] = {
        "guide.classifier.weight": 0,
        "guide.classifier.bias": 0,
        "guide.log_frequency": 1,
    }
    """For each tensor with a slice for each style, the axis along which they lie."""

    def __init__(self, config: WordLevelConfig) -> None:
        super().__init__(config)
        self.vocabulary = Vocabulary(config.words, config.aliases)
        self.guide = Guide(len(config.words), len(config.styles), config.guide_size)

    def writable_words(self, raw: bool) -> list[bool]:
        """For each word, whether a rewrite may bring it in."""
        vocabulary, keeps = self.vocabulary, self.config.keeps_negation

        def build() -> list[bool]:
            kinds = zip(
                vocabulary.words, vocabulary.is_plain, vocabulary.is_punctuation, strict=True
            )
            return [
                (plain or (raw and mark)) and not (keeps and has_negation(word))
                for word, plain, mark in kinds
            ]

        return self.derived(f"writable {raw} {keeps}", build)

    def assessor(self) -> Assessor:
        return self.derived("assessor", lambda: Assessor(self.guide, self.vocabulary, self.config))

    def read(
        self, text: str, protect: Sequence[Protect], allow: Sequence[Protect], raw: bool
    ) -> Iterator[Sentence]:
        return read_sentences(text, protect, allow, raw, clause_words=self.config.clause_words)

    def _segments(self, requests: Sequence[Request], raw: bool) -> list[Segment]:
        segmenter = Segmenter(self.assessor())
        return [segmenter(*request, raw) for request in requests]

    @torch.inference_mode()
    def assess(self, requests: Sequence[Request], options: DecodingOptions) -> list[Assessment]:
        sentences = [segment.sentence for segment in self._segments(requests, options.raw)]
        verdicts = self.assessor()([s.words for s in sentences], [s.target for s in sentences])
        gated = self._gate(sentences, options)
        return [
            Assessment(verdict.off_style or index in gated, verdict.probability)
            for index, verdict in enumerate(verdicts)
        ]

    @torch.inference_mode()
    def propose(
        self, cases: Sequence[Case], options: DecodingOptions, effort: Effort
    ) -> list[list[Candidate]]:
        segments = self._segments([case.request for case in cases], options.raw)
        found = self.rewrite_words([segment.sentence for segment in segments], options)

        def candidate(segment: Segment, rewrite: Rewrite) -> Candidate:
            edits = render(segment, rewrite, self.vocabulary, options.raw)
            return Candidate(edits, memo=apply_rewrite(segment.sentence.words, rewrite))

        return [
            [candidate(segment, rewrite) for rewrite in own]
            for segment, own in zip(segments, found, strict=True)
        ]

    @torch.inference_mode()
    def judge(
        self, candidates: Sequence[tuple[Case, Candidate]], options: DecodingOptions
    ) -> list[Judgement]:
        """By the guide alone, which sees style, and neither grammar nor meaning."""
        words = [candidate.memo for _, candidate in candidates]
        verdicts = self.assessor()(words, [case.request.target for case, _ in candidates])

        def judgement(text: str, candidate: Candidate, verdict: Verdict) -> Judgement:
            score = verdict.probability
            result = apply_edits(text, candidate.edits)
            if self.config.keeps_negation and changes_negation(text, result):
                return Judgement(0.0, "meaning", score)
            if verdict.off_style:
                return Judgement(verdict.weakest_probability, "style", score)
            # People turn rewrites into labelled data, so an edit has to have reached its style.
            return Judgement(score if candidate.edits else 1.0, "style", score)

        return [
            judgement(case.request.sentence.text, candidate, verdict)
            for (case, candidate), verdict in zip(candidates, verdicts, strict=True)
        ]

    def _gate(
        self, sentences: Sequence[WordSentence], options: DecodingOptions
    ) -> dict[int, WordSentence]:
        """The sentences with style to move, by index, as a decoder should see them."""
        free = {i: s for i, s in enumerate(sentences) if options.strength and not all(s.locked)}
        if options.decoding in self.ungated_decodings:
            return free
        assessor = self.assessor()
        shown = [assessor.without_locked_markers(sentence) for sentence in free.values()]
        verdicts = assessor([s.words for s in shown], [s.target for s in shown])
        return {i: s for i, s, v in zip(free, shown, verdicts, strict=True) if v.off_style}

    @torch.inference_mode()
    def rewrite_words(
        self, sentences: Sequence[WordSentence], options: DecodingOptions
    ) -> list[list[Rewrite]]:
        """Up to `options.num_rewrites` distinct rewrites of each sentence, best first.

        A sentence with no style to move gets only the empty rewrite, and never reaches a decoder.
        """
        results: list[list[Rewrite]] = [[()] for _ in sentences]
        gated = self._gate(sentences, options)
        pending = sorted(gated, key=lambda index: len(gated[index].words))
        if pending:
            decoder = self.make_decoder(options)
            for start in range(0, len(pending), options.batch_size):
                batch = pending[start : start + options.batch_size]
                for index, found in zip(batch, decoder([gated[i] for i in batch]), strict=True):
                    results[index] = found[: options.num_rewrites]
        return results

    def make_decoder(
        self, options: DecodingOptions
    ) -> Callable[[Sequence[WordSentence]], list[list[Rewrite]]]:
        """A function from a batch of sentences to each one's rewrites, best first."""
        raise NotImplementedError

    def adapted(self, **changes: Any) -> Self:
        """New `words` must come after the old ones."""
        old, styles = self.config, changes.get("styles", self.config.styles)
        if set(styles) != set(old.styles):
            barred = set(old.styles) - set(old.targets)
            targets = [style for style in styles if style not in barred]
            changes.setdefault("target_styles", targets if barred else [])
        known = old.evidence_by_target
        changes.setdefault("evidence_by_target", {s: known[s] for s in styles if s in known})
        counted = set(old.styles) - set(old.uncounted_styles)
        changes["uncounted_styles"] = sorted(set(styles) - counted)
        model = type(self)(type(old)(**old.to_dict() | changes))
        carry_over(self, model, self.style_axes, (len(self.vocabulary), len(model.vocabulary)))
        model.tokenizer, model.name_or_path = self.tokenizer, self.name_or_path
        return model.to(self.device, self.dtype).eval()

    def perplexity(self, word_ids: Tensor, style_ids: Tensor) -> float:
        """Of padded sentences, by the model's own language model of each one's style."""
        raise NotImplementedError
