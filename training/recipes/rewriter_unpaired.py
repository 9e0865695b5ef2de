"""The rewriter's recipe for an RLM's pairs, which lead from its rewrite to a real sentence."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ..corpus import Pair
from .rewriter import RewriterRecipe
from .rewriter_settings import RewriterSettings

# Having learnt mostly backwards, it copies too much of a real sentence. Its check doesn't see bad
# grammar, so only a likely rewrite may pass. Tuned on the Yelp dev set.
DECODING = {"copy_bonus": -0.6, "gate_threshold": 0.1, "least_score": -2.5, "repetition_cost": 2.0}


class UnpairedRecipe(RewriterRecipe):
    presets: ClassVar[Mapping[str, Any]] = {"default": RewriterSettings(config=DECODING)}

    def check_only(self, pairs: Sequence[Pair], targets: Sequence[str]) -> list[Pair]:
        """A clumsy rewrite still shows which words of a real sentence have to change."""
        return [
            Pair(pair.rewrite, pair.target_style, pair.text, pair.style)
            for pair in pairs
            if pair.style and pair.style in targets and not pair.reversible
        ]
