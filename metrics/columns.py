"""The definition of each column of the table, for one system's outputs."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version

import numpy as np

from ..text.errors import InputError
from .bleu import corpus_bleu, rlm_bleu
from .content_rules import clauses, shared_words
from .corpus_lms import StyleLMs
from .examples import Example
from .judges import Judge
from .normalising import normalise
from .panel import Panel
from .resampling import Array, Statistic, geometric_mean, percentage, perplexity
from .settings import Settings

_VERSION = version("restyle")
# A clause is clearly in another style if the target has no more than this chance.
_CLAUSE_CHANCE = 0.1
_WORDS_KEPT = 0.5
_PERPLEXITY_RATIO = 2


def is_sentiment(targets: Sequence[str]) -> bool:
    return {style.casefold() for style in targets} <= {"negative", "positive"}


def sign(statistic: Statistic, settings: Settings, text: bool = True) -> Statistic:
    """Add to a signature what all scores depend on; `text` if the score reads normalised text."""
    parts = [statistic.signature]
    if text:
        parts += ["tok:penn", f"case:{'mixed' if settings.cased else 'lc'}"]
    parts += [f"bs:{settings.resamples}", f"seed:{settings.seed}", f"restyle:{_VERSION}"]
    return replace(statistic, signature="|".join(parts))


class Columns:
    """`columns["ACC"]` is that score's statistic. Nothing is computed until it is asked for."""

    def __init__(self, panel: Panel, examples: Sequence[Example], outputs: Sequence[str]) -> None:
        self._panel, self._settings, self._examples = panel, panel.settings, examples
        self._cased = bool(self._settings.cased)
        self.outputs = [normalise(text, self._cased) for text in outputs]
        self.sources = [normalise(example.text, self._cased) for example in examples]
        self._targets = [example.target_style for example in examples]

    def __getitem__(self, column: str) -> Statistic:
        definitions = {
            "ACC": lambda: self._accuracy(self._settings.judge),
            "ACC-SST2": lambda: self._accuracy(self._settings.sentiment_judge),
            "ACC-CNN": lambda: self._accuracy("cnn"),
            "S-BLEU": lambda: self._self_bleu,
            "R-BLEU": lambda: self._reference_bleu,
            "R-BLEU2": lambda: self._with_references(rlm_bleu(self.outputs, self._references)),
            "GM": self._geometric_mean,
            "PPL": self._perplexity,
            "PPL-NGRAM": lambda: self._style_perplexity(self._panel.ngram_lms),
            "PPL-NEURAL": lambda: self._style_perplexity(self._panel.neural_lms),
            "MEANING": self._meaning,
            "JOINT": self._joint,
        }
        return sign(definitions[column](), self._settings)

    def checks(self, fluency: bool = True, style: bool = True) -> dict[str, Array]:
        """Whether each row passes each of JOINT's rules.

        `fluency` includes the pretrained models, and `style` the rules that need a judge.
        """
        judges = self._joint_judges if fluency else [self._settings.judge]
        parts = [clauses(text) for text in self.outputs]
        checks = {}
        if style:
            checks["style"] = np.all([self._in_style(name) for name in judges], axis=0)
            checks["clause"] = self._clauses_in_style(parts)
        checks["words"] = self._shared_words >= _WORDS_KEPT
        before_clauses = [len(clauses(text)) for text in self.sources]
        checks["added"] = np.array([len(part) for part in parts]) <= before_clauses
        if fluency:
            losses = np.array(self._panel.causal_lm.losses(self.outputs + self.sources))
            after, before = np.split(losses[:, 0] / losses[:, 1], 2)
            checks["fluency"] = after < before + math.log(_PERPLEXITY_RATIO)
        return checks

    def _judge(self, name: str) -> Judge:
        return self._panel.judge(name, self._targets)

    @cached_property
    def _shared_words(self) -> Array:
        return np.array(list(map(shared_words, self.outputs, self.sources)))

    def _in_style(self, judge: str) -> Array:
        # An empty or unrelated output is no rewrite, whatever style it is in.
        return self._judge(judge).agrees(self.outputs, self._targets) & (self._shared_words > 0)

    def _accuracy(self, judge: str) -> Statistic:
        return percentage(self._in_style(judge), f"judge:{self._judge(judge).signature}")

    @cached_property
    def _self_bleu(self) -> Statistic:
        statistic = corpus_bleu(self.outputs, [[text] for text in self.sources])
        return replace(statistic, signature=f"refs:input|{statistic.signature}")

    @cached_property
    def _references(self) -> list[list[str]]:
        for number, example in enumerate(self._examples, 1):
            if not example.references:
                raise InputError(f"row {number} has no reference; this score needs one in each row")
        return [[normalise(text, self._cased) for text in row.references] for row in self._examples]

    def _with_references(self, statistic: Statistic) -> Statistic:
        digest = hashlib.sha256(json.dumps(sorted(self._references)).encode()).hexdigest()[:8]
        return replace(statistic, signature=f"refs:{digest}|{statistic.signature}")

    @cached_property
    def _reference_bleu(self) -> Statistic:
        return self._with_references(corpus_bleu(self.outputs, self._references))

    def _geometric_mean(self) -> Statistic:
        """The RLM paper's overall quality (section 5.2)."""
        accuracy, bleu = self._accuracy(self._settings.judge), self._reference_bleu
        signature = f"{accuracy.signature}|{bleu.signature}"
        return geometric_mean([accuracy, self._self_bleu, bleu], signature)

    def _perplexity(self) -> Statistic:
        model = self._panel.causal_lm
        return perplexity(model.losses(self.outputs), f"lm:{model.signature}")

    def _style_perplexity(self, models: StyleLMs) -> Statistic:
        return perplexity(models.losses(self.outputs, self._targets), f"lm:{models.signature}")

    def _meaning(self) -> Statistic:
        encoder = self._panel.encoder
        cosines = encoder.similarities(self.outputs, self.sources)
        return percentage(cosines, f"encoder:{encoder.signature}|pool:mean")

    @property
    def _joint_judges(self) -> list[str]:
        # Extra judges stay out, so that asking for another column never changes JOINT.
        second = [self._settings.sentiment_judge] if is_sentiment(self._targets) else []
        return list(dict.fromkeys([self._settings.judge, *second]))

    def _clauses_in_style(self, parts: list[list[str]]) -> Array:
        sizes = [len(part) for part in parts]
        texts = [clause for part in parts for clause in part]
        targets = np.repeat(self._targets, sizes).tolist()
        chances = self._judge(self._settings.judge).chances(texts, targets)
        return np.minimum.reduceat(chances, np.cumsum([0, *sizes[:-1]])) > _CLAUSE_CHANCE

    def _joint(self) -> Statistic:
        judges = "+".join(self._judge(name).signature for name in self._joint_judges)
        passed = np.all(list(self.checks().values()), axis=0)
        return percentage(passed, f"judge:{judges}|lm:{self._panel.causal_lm.signature}")
