"""The rewriter's recipe for an RLM's pairs, which lead from its rewrite to a real sentence."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ..corpus import Pair
from ..job import Job
from ..pseudo_pairs import pseudo_pairs
from ..reading import TrainingData
from .rewriter import RewriterRecipe
from .rewriter_settings import RewriterSettings

# Having learnt mostly backwards, it copies too much of a real sentence. Tuned on the Yelp dev set.
DECODING = {"copy_bonus": -0.6, "gate_threshold": 0.1}


class UnpairedRecipe(RewriterRecipe):
    presets: ClassVar[Mapping[str, Any]] = {"default": RewriterSettings(config=DECODING)}

    def completed(self, data: TrainingData, job: Job) -> tuple[TrainingData, float | None]:
        writer, most = self.settings.writer, self.settings.pseudo_pairs
        pairs, minutes = pseudo_pairs(data, self.args, writer, most, job)
        return data._replace(pairs=pairs), minutes

    def calibrate(self, model: Any, held_out: Sequence[Pair]) -> None:
        """An RLM's rewrites are no right answers, so its styles keep the prior judge."""

    def check_only(self, pairs: Sequence[Pair], targets: Sequence[str]) -> list[Pair]:
        """A clumsy rewrite still shows which words of a real sentence have to change."""
        return [
            Pair(pair.rewrite, pair.target_style, pair.text, pair.style)
            for pair in pairs
            if pair.style and pair.style in targets and not pair.reversible
        ]
