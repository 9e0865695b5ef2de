"""The options of one call, checked against the model before any text is read."""

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import regex

from ..core.modeling_base import StyleTransferModel
from ..core.rewrites import DecodingOptions
from ..text.errors import InputError
from .style_chains import checked_styles

LIMITS = {"num_alternatives": 100, "num_candidates": 100}


@dataclass(frozen=True)
class CallOptions:
    """docs/pipeline.md describes each."""

    target_style: str | Sequence[str] | None = None
    decoding: str | None = None
    num_candidates: int | None = None
    strength: float = 0.5
    min_confidence: float | None = None
    protect: Any = ()
    allow: Any = ()
    num_alternatives: int | None = None
    raw: bool = False
    batch_size: int = 256

    @classmethod
    def checked(cls, model: StyleTransferModel, given: Mapping[str, Any]) -> "CallOptions":
        names = [field.name for field in fields(cls)]
        if unknown := sorted(set(given) - set(names)):
            raise InputError(f"Unknown option {unknown[0]!r}. The options are {', '.join(names)}.")
        values = {name: value for name, value in given.items() if value is not None}
        for name in ("protect", "allow"):
            values[name] = _phrases(name, values.get(name, ()))
        values.setdefault("raw", model.config.raw_by_default)
        options = cls(**values)
        if options.target_style is not None:
            checked_styles(model.config, options.target_style)
        for name in ("num_candidates", "num_alternatives", "batch_size"):
            value = values.get(name, 1)
            if isinstance(value, bool) or not isinstance(value, numbers.Integral) or value < 1:
                raise InputError(f"{name} must be a whole number of at least 1, but is {value!r}.")
        for name in ("strength", "min_confidence"):
            share: Any = values.get(name, 0)
            if isinstance(share, bool) or not isinstance(share, numbers.Real):
                raise InputError(f"{name} must be a number from 0 to 1, but is {share!r}.")
            if not 0 <= float(share) <= 1:
                raise InputError(f"{name} must be from 0 to 1, but is {share!r}.")
        if not isinstance(options.raw, bool):
            raise InputError(f"raw must be True or False, but is {options.raw!r}.")
        for name in ("protect", "allow"):
            if options.raw and values[name]:
                raise InputError(
                    f"raw switches protection off, so {name} can't hold. Leave one out."
                )
        for name, limit in LIMITS.items():
            if values.get(name, 1) > limit:
                raise InputError(f"{name} can be at most {limit}, but is {values[name]}.")
        model.check_options(options.for_model(model))
        return options

    def for_model(self, model: StyleTransferModel) -> DecodingOptions:
        return DecodingOptions(
            decoding=model.config.decoding if self.decoding is None else self.decoding,
            num_candidates=self.num_candidates,
            strength=self.strength,
            num_rewrites=self.num_alternatives or 1,
            raw=self.raw,
            batch_size=self.batch_size,
        )


def _phrases(name: str, protect: Any) -> tuple[Any, ...]:
    is_many = isinstance(protect, Iterable) and not isinstance(protect, str | bytes)
    items = tuple(protect) if is_many else (protect,)
    for item in items:
        is_pattern = isinstance(item, re.Pattern | regex.Pattern)
        if not isinstance(item.pattern if is_pattern else item, str):
            raise InputError(f"{name} takes strings and compiled text patterns, not {item!r}.")
    return items
