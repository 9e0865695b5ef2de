"""Every choice that changes a score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..text.errors import InputError

FITTED_JUDGES = ("ngram", "cnn")
EXTRAS = {
    "cnn": "ACC-CNN",
    "ngram-lm": "PPL-NGRAM",
    "neural-lm": "PPL-NEURAL",
    "meaning": "MEANING",
    "probe": "PROBE",
}


@dataclass(frozen=True)
class Settings:
    """The defaults are the protocol; docs/evaluation.md describes each field as a flag."""

    judge: str = "ngram"
    label_map: Mapping[str, str] = field(default_factory=dict)
    sentiment_judge: str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    lm: str = "distilbert/distilgpt2"
    meaning_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    extras: Collection[str] = ()
    fast: bool = False
    cased: bool | None = None
    """None keeps case only where it is the style."""
    resamples: int = 1000
    seed: int = 0
    device: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.extras, str):
            raise InputError(f"extras is a list of names, such as [{self.extras!r}]")
        if unknown := sorted(set(self.extras) - set(EXTRAS)):
            raise InputError(f"unknown extra {unknown[0]!r}; choose from {', '.join(EXTRAS)}")
        if self.label_map and self.judge in FITTED_JUDGES:
            raise InputError("a label map is for a pretrained judge; name one with --judge")
        if self.resamples < 100:
            raise InputError(f"a 95% interval needs at least 100 resamples, not {self.resamples}")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")
