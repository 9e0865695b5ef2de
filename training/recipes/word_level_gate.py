"""Setting how much evidence of another style a sentence needs before it is rewritten."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...word_level.modeling_word_level import WordLevelModel
from .word_level_examples import WordExample

CAUGHT = 0.9
SPARED, PLAIN_SPARED = 0.97, 0.95
LOWEST = 1.0


def calibrate_gate(
    model: WordLevelModel, dev: Sequence[WordExample], known: Mapping[str, float]
) -> dict[str, float]:
    """A threshold for each target style, by name.

    A small corpus gives weak evidence. So the threshold falls from the config's until it catches
    most dev sentences that the guide finds in another style, as long as it spares the target's own.
    A `known` one, from a model's earlier corpus, stays. Either rises to spare text that is plain.
    """
    config, assessor = model.config, model.assessor()
    thresholds = {}
    for style in config.targets:
        target = config.style_index(style)
        found = assessor([example.words for example in dev], [target] * len(dev))
        own = [a.evidence for a, e in zip(found, dev, strict=True) if e.style == target]
        others = [
            a.evidence
            for a, e in zip(found, dev, strict=True)
            if e.style != target and not e.is_plain
        ]
        plain = [a.evidence for a, e in zip(found, dev, strict=True) if e.is_plain]
        seen = [evidence for evidence in others if evidence > -math.inf]
        catching = np.quantile(seen, 1 - CAUGHT) if seen else LOWEST
        sparing = np.quantile(np.maximum(own, 0), SPARED)
        lowered = min(config.evidence_threshold, max(LOWEST, catching, sparing))
        least = np.quantile(np.maximum(plain, 0), PLAIN_SPARED) if plain else 0
        thresholds[style] = round(float(max(known.get(style, lowered), least)), 2)
    return thresholds
