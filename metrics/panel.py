"""The judges and language models of one evaluation, each fitted or loaded when first needed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..text.errors import InputError
from .causal_lm import CausalLM
from .cnn_judge import CnnJudge
from .corpus_lms import NeuralLMs, NgramLMs
from .embeddings import SentenceEncoder
from .examples import Example
from .hub_judge import HubJudge
from .judges import FittedJudge, Judge
from .letter_case import only_case_changes
from .ngram_judge import NgramJudge
from .settings import Settings
from .style_corpus import CorpusSource, StyleCorpus, read_splits

_FITTED: dict[str, type[FittedJudge]] = {"ngram": NgramJudge, "cnn": CnnJudge}
TRUSTED_ACCURACY = 80


class Panel:
    def __init__(self, data: CorpusSource | None, settings: Settings) -> None:
        self.settings = settings
        self.case_is_stated = settings.cased is not None
        self._corpus: StyleCorpus | None = None
        self._dev: StyleCorpus | None = None
        if data is not None:
            self._corpus, self._dev = read_splits(data, settings.cased, settings.encoding)
            self.settings = replace(settings, cased=self._corpus.cased)
        self._judges: dict[tuple[str, frozenset[str]], Judge] = {}

    def settle_case(self, examples: Sequence[Example]) -> None:
        """With no corpus to show whether case is the style, a test set's references do."""
        if not (self.case_is_stated or self.has_corpus):
            rows = [row for row in examples if row.references]
            cased = only_case_changes([r.text for r in rows], [r.references[0] for r in rows])
            self.settings = replace(self.settings, cased=cased)

    @property
    def has_corpus(self) -> bool:
        return self._corpus is not None

    @property
    def has_judge(self) -> bool:
        """The default judge is done without if it can't be fitted. One that was asked for isn't."""
        return self.has_corpus or self.settings.judge != Settings.judge

    @property
    def corpus(self) -> StyleCorpus:
        if self._corpus is None:
            raise InputError(
                "fitted judges, corpus language models and the probe need a corpus; give one with "
                "--data (data= in Python)"
            )
        return self._corpus

    def judge(self, name: str, targets: Collection[str]) -> Judge:
        # A pretrained judge's labels are matched to the targets; a fitted one's are the corpus's.
        key = name, frozenset(() if name in _FITTED else targets)
        if key not in self._judges:
            if name in _FITTED:
                self._judges[key] = _FITTED[name](self.corpus)
            else:
                labels = self.settings.label_map if name == self.settings.judge else {}
                self._judges[key] = HubJudge(name, labels, key[1], self.settings.device)
        return self._judges[key]

    def describe(self, name: str, targets: Collection[str]) -> dict[str, Any]:
        """A judge's identity and, if it is fitted, its accuracy on texts that it hasn't seen."""
        judge, dev = self.judge(name, targets), self._dev
        description: dict[str, Any] = {"judge": judge.signature}
        if name not in _FITTED:
            return description
        if dev is None:
            # The judge itself keeps the whole corpus, so a twin stands in for it.
            rest, dev = self.corpus.hold_out()
            if not dev.pairs:
                return description
            judge = _FITTED[name](rest)
        return description | {
            "dev_accuracy": judge.accuracy(dev),
            "dev_texts": len(dev.pairs),
            "dev_split": "dev" if self._dev else "held-out",
        }

    @cached_property
    def causal_lm(self) -> CausalLM:
        return CausalLM(self.settings.lm, self.settings.device)

    @cached_property
    def ngram_lms(self) -> NgramLMs:
        return NgramLMs(self.corpus)

    @cached_property
    def neural_lms(self) -> NeuralLMs:
        return NeuralLMs(self.corpus)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self.settings.meaning_model, self.settings.device)


def judge_warning(judge: Mapping[str, Any], column: str, scores: Sequence[str]) -> str | None:
    """What to say of the `scores` that rest on `column`'s judge, if it is too often wrong."""
    if judge.get("dev_accuracy", 100) >= TRUSTED_ACCURACY:
        return None
    return (
        f"Don't rely on {', '.join(scores)}: the judge of {column} is right on only "
        f"{judge['dev_accuracy']:.1f}% of {judge['dev_texts']:,} {judge['dev_split']} texts. "
        "Give it more text with --data, or name a pretrained --judge."
    )
