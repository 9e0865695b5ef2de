"""The rewriter's recipe without pairs: it learns from an RLM's rewrites, and then from its own."""

import dataclasses
import random
from collections.abc import Callable, Iterator, Sequence

from ...modeling_rewriter.modeling_rewriter import RewriterForStyleTransfer
from ..arguments import TrainArguments
from ..corpus import Corpus, Pair
from ..stages import Stage
from .rewriter import MIN_PAIRS, RewriterRecipe

FIRST_TIME_SHARE = 0.5
SECOND_RATE = 0.5


class UnpairedRecipe(RewriterRecipe):
    """Its pairs lead from a model's rewrite to a real sentence."""

    def __init__(
        self,
        args: TrainArguments,
        back_translate: Callable[[RewriterForStyleTransfer], list[Pair]],
    ) -> None:
        super().__init__(args)
        self.back_translate = back_translate

    def stages(self, model: RewriterForStyleTransfer, corpus: Corpus) -> Iterator[Stage]:
        (first,) = super().stages(model, corpus)
        if not self.settings.back_translations:
            return iter([first])
        return self._rounds(model, corpus, first)

    def check_only(self, pairs: Sequence[Pair], targets: Sequence[str]) -> list[Pair]:
        """A clumsy rewrite still shows which words of a real sentence have to change."""
        return [
            Pair(pair.rewrite, pair.target_style, pair.text, pair.style)
            for pair in pairs
            if pair.style and pair.style in targets and not pair.reversible
        ]

    def _rounds(
        self, model: RewriterForStyleTransfer, corpus: Corpus, first: Stage
    ) -> Iterator[Stage]:
        # The optimiser writes into the groups that it is given.
        groups = [group | {"lr": SECOND_RATE * group["lr"]} for group in first.parameter_groups]
        yield dataclasses.replace(first, time_share=FIRST_TIME_SHARE)
        pairs = self.back_translate(model)
        if len(pairs) < MIN_PAIRS:
            return
        split, rng = corpus.train._replace(pairs=pairs), random.Random(self.args.seed + 1)
        # The dev pairs are the RLM's, so their loss can't choose among these checkpoints.
        yield dataclasses.replace(
            first,
            name="back-translation",
            train=self.examples(model, split, rng),
            parameter_groups=groups,
            evaluations=1,
        )
