"""What the recipes of the word-level models share: the vocabulary, and the guide's stage."""

import functools
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from ...core.batching import pad
from ...text.errors import InputError
from ...text.words import split_words
from ...word_level.modeling_word_level import WordLevelModel
from ..corpus import Corpus, Labelled, Pair
from ..job import Job
from ..reading import TrainingData
from ..stages import Collate, Stage
from .recipe_base import Recipe
from .rewriter_pairs import style_traits
from .word_level_examples import (
    WordExample,
    balanced,
    check_examples,
    encode,
    known_styles,
    plain_examples,
    row_examples,
    split_examples,
)
from .word_level_gate import calibrate_gate
from .word_level_rehearsal import rehearsal

Examples = Sequence[WordExample]


def stage_examples(train: Examples, dev: Examples) -> dict[str, Any]:
    """The arguments of `Stage` that say what it trains on."""
    return {"train": balanced(train), "dev": dev, "length": lambda example: len(example.ids)}


class WordLevelRecipe(Recipe):
    not_settings = frozenset({"words", "aliases", "uncounted_styles"})
    raw_settings: ClassVar[Mapping[str, Any]] = {"lowercase": False}
    learnt_config = ("evidence_by_target",)

    def build(self, sentences: Sequence[Sequence[str]], styles: Sequence[str]) -> Any:
        """An untrained model with the vocabulary of these sentences."""
        raise NotImplementedError

    def initialise_words(self, model: Any, first: int) -> None:
        """Finish taking in the words from this id on, which are new."""
        raise NotImplementedError

    def count_words(self, model: Any, examples: Examples) -> None:
        """Learn which words go with which style. Training starts with this."""
        raise NotImplementedError

    def next_word_logits(self, model: Any, word_ids: Tensor, style: int) -> Tensor:
        """(batch, words), after unpadded beginnings, by the model's language model of a style."""
        raise NotImplementedError

    def word_stages(self, model: Any, train: Examples, dev: Examples) -> Iterator[Stage]:
        raise NotImplementedError

    def word_collate(self, model: Any, phase: str | None) -> Collate:
        """Batches for `forward` that train the guide too."""
        raise NotImplementedError

    def completed(self, data: TrainingData, job: Job) -> tuple[TrainingData, float | None]:
        if any(pair.check_only for pair in data.pairs):
            raise InputError(
                "Only a rewriter learns from rows with check_only. Remove them from --pairs, or "
                "add --arch rewriter."
            )
        return super().completed(data, job)

    def reads_raw(self, start: Any) -> bool:
        return not (
            start.config.lowercase if start else self.settings.config.get("lowercase", True)
        )

    def _read(self, corpus: Corpus, lowercase: bool) -> None:
        self._train = split_examples(corpus.train, corpus.styles, lowercase)
        self._dev = split_examples(corpus.dev, corpus.styles, lowercase)
        check_examples(self._train, self._dev, corpus.styles, lowercase)

    def new_model(self, corpus: Corpus) -> Any:
        self._read(corpus, not self.reads_raw(None))
        return self.build([example.words for example in self._train], corpus.styles)

    def continued_model(self, start: Any, corpus: Corpus, changes: dict[str, Any]) -> Any:
        """The corpus's frequent words are added to the vocabulary."""
        self._read(corpus, start.config.lowercase)
        size = self.settings.vocabulary_size
        counts = Counter(word for example in self._train for word in example.words)
        frequent = counts.most_common(size)
        # Which of the words that tie at the end of a full vocabulary made it in is chance.
        floor = frequent[-1][1] if len(counts) > size else 0
        added = [word for word, count in frequent if count > floor and word not in start.vocabulary]
        model = start.adapted(styles=corpus.styles, words=start.config.words + added, **changes)
        if added:
            self.initialise_words(model, len(start.vocabulary))
            model.guide.log_frequency[len(start.vocabulary) :] = start.guide.log_frequency.min()
        return model

    def stages(self, model: WordLevelModel, corpus: Corpus) -> Iterator[Stage]:
        train, dev = (encode(own, model.vocabulary) for own in (self._train, self._dev))
        config, pairs = model.config, [p for p in corpus.train.pairs if p.text != p.rewrite]
        targets = list(map(config.style_index, config.targets))
        for own, split in ((train, corpus.train), (dev, corpus.dev)):
            own += encode(plain_examples(split.plain, targets, config.lowercase), model.vocabulary)
        if pairs and "keeps_negation" not in self.given:
            config.keeps_negation = not style_traits(pairs)[1]
        kept = [config.styles[style] for style in known_styles(model)]
        self._thresholds = {s: t for s, t in config.evidence_by_target.items() if s in kept}
        remembered = self._remembered(model, len(train), self.args.seed)
        self.count_words(model, train)
        return self.word_stages(model, train + remembered, dev)

    def _remembered(self, model: WordLevelModel, corpus_size: int, seed: int) -> list[WordExample]:
        return rehearsal(model, functools.partial(self.next_word_logits, model), corpus_size, seed)

    def guide_stage(self, model: WordLevelModel, train: Examples, dev: Examples) -> Stage:
        """Every style counts alike, however few sentences it has."""
        examples = stage_examples(train, dev)
        class_weights = 1 / torch.bincount(torch.tensor([e.style for e in examples["train"]]))

        def collate(batch: Examples, rng: random.Random) -> dict[str, Tensor]:
            return {
                "word_ids": pad([example.ids for example in batch]),
                "labels": torch.tensor([example.style for example in batch]),
                "class_weights": class_weights,
            }

        def calibrate() -> None:
            given = self.given.get("evidence_by_target", {})
            model.config.evidence_by_target = calibrate_gate(model, dev, self._thresholds) | given

        return Stage(
            name="guide",
            module=model.guide,
            **examples,
            collate=collate,
            parameter_groups=[{"params": list(model.guide.parameters()), "lr": 3e-3}],
            batch_size=128,
            epochs=self.settings.guide_epochs,
            min_steps=self.settings.min_steps,
            time_share=0.1,
            finish=calibrate,
        )

    def trainer_collate(
        self, model: WordLevelModel, rows: Sequence[Labelled | Pair] | None, phase: str | None
    ) -> Collate:
        config, vocabulary = model.config, model.vocabulary

        def examples(rows: Sequence[Labelled | Pair]) -> list[WordExample]:
            found: list[WordExample] = []
            for row in rows:
                own = list(row_examples(row, config.styles, config.lowercase))
                if not own:  # marks alone, which the pipeline would pass over
                    style = row.style if isinstance(row, Labelled) else row.target_style
                    own = [WordExample(split_words(row.text), (), config.style_index(style))]
                found += own
            return encode(found, vocabulary)

        remembered = [] if rows is None else self._remembered(model, len(rows), 0)
        if rows is not None:
            self.count_words(model, examples(rows))
        elif config.uncounted_styles or not model.guide.log_frequency.any():
            raise InputError("This model hasn't counted its styles' words. Pass the dataset too.")
        collate = self.word_collate(model, phase)
        return lambda batch, rng: collate(
            examples(batch) + rng.sample(remembered, min(len(batch), len(remembered))), rng
        )
