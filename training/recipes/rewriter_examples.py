"""The rewriter's examples and batches."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import regex
import torch
from torch import Tensor

from ...core.batching import pad
from ...modeling_rewriter.modeling_rewriter import IGNORED, RewriterForStyleTransfer
from ...modeling_rewriter.views_rewriter import STAND_IN
from ...text.alignment import align
from ...text.sentences import read_sentences
from ..corpus import Pair
from .rewriter_pairs import half_done, nearly_done
from .rewriter_settings import RewriterSettings

STAND_IN_SHARE, LOWERCASE_SHARE = 0.04, 0.08
# Of the half-done sentences, those that the decoder learns to finish. The rest train the check.
FINISHED_SHARE = 0.35


class RewriterExample(NamedTuple):
    ids: tuple[int, ...]
    target: int
    rewrite: tuple[int, ...]
    """Empty in an example that trains only the check, which costs less than half as much."""
    changed: tuple[bool, ...]
    """For each token, whether it changes towards `target`. Empty if none does."""
    suits: tuple[int, ...]
    """The styles for which it needs no change."""


class ExampleMaker:
    def __init__(self, model: RewriterForStyleTransfer, settings: RewriterSettings) -> None:
        self.config, self.reader, self.settings = model.config, model.reader(), settings

    def __call__(
        self, pairs: Sequence[Pair], rng: random.Random, check_only: Sequence[Pair] = ()
    ) -> list[RewriterExample]:
        """`pairs` are of single sentences, each in the one direction in which it is used.

        The rewrites of `check_only` say what has to change, but aren't trusted to suit their style.
        """
        config, settings = self.config, self.settings
        taught = {pair.target_style for pair in pairs}
        changes: list[tuple[str, str, str]] = []
        suits: dict[str, set[str]] = defaultdict(set)
        alone: dict[str, None] = {}
        doubtful = {pair.rewrite for pair in check_only}
        for pair in pairs:
            style = pair.target_style
            text, rewrite = self._read(pair.text, style), self._read(pair.rewrite, style)
            if not (text and rewrite):
                continue
            suits[rewrite].add(style)
            if pair.style in taught and pair.style != style and pair.text not in doubtful:
                suits[text].add(pair.style)
            if text != rewrite:
                changes.append((text, rewrite, style))
            if text == rewrite or rng.random() < settings.reference_share:
                alone[rewrite] = None
        examples = []
        for text, rewrite, style in changes:
            alone.pop(text, None)
            own = suits[text] - {style}
            examples.append(self._example(text, rewrite, style, own, True, rng))
            if rng.random() < settings.half_done_share:
                is_surface = style in config.surface_styles
                half = (nearly_done if is_surface else half_done)(text, rewrite, rng)
                decodes = rng.random() < FINISHED_SHARE and not is_surface
                examples += (
                    [self._example(half, rewrite, style, set(), decodes, rng)] if half else []
                )
        for pair in check_only:
            style = pair.target_style
            text, rewrite = self._read(pair.text, style), self._read(pair.rewrite, style)
            if text and text != rewrite:
                alone.pop(text, None)
                own = suits[text] - {style}
                examples.append(self._example(text, rewrite, style, own, False, rng))
        for text in alone:
            style, decodes = rng.choice(sorted(suits[text])), rng.random() < settings.copied_share
            examples.append(self._example(text, text, style, suits[text], decodes, rng))
        return examples

    def _read(self, text: str, style: str) -> str:
        as_typed = style in self.config.surface_styles
        return " ".join(self.reader.view(s, as_typed).text for s in read_sentences(text))

    def _example(
        self,
        text: str,
        rewrite: str,
        style: str,
        suits: set[str],
        decodes: bool,
        rng: random.Random,
    ) -> RewriterExample:
        if rng.random() < LOWERCASE_SHARE and style not in self.config.surface_styles:
            text, rewrite = text.lower(), rewrite.lower()
            suits = suits - set(self.config.surface_styles)
        if rng.random() < STAND_IN_SHARE:
            text, rewrite = _with_stand_in(text, rewrite, rng)
        encoding = self.reader.encode(text)
        # The offsets count the space in front. An insertion marks the token that follows it.
        spans = [(e["start"] + 1, max(e["end"], e["start"] + 1) + 1) for e in align(text, rewrite)]
        changed = [any(a < end and b > start for start, end in spans) for a, b in encoding.offsets]
        if spans and spans[-1][0] > len(text):
            changed[-1] = True
        return RewriterExample(
            tuple(encoding.ids),
            self.config.style_index(style),
            tuple(self.reader.encode(rewrite).ids) if decodes else (),
            tuple(changed) if spans else (),
            tuple(sorted(map(self.config.style_index, suits))),
        )


def _with_stand_in(text: str, rewrite: str, rng: random.Random) -> tuple[str, str]:
    """A noun that both sides have is hidden, as an address or a placeholder would be."""
    nouns = regex.findall(r"\b(?:the|a|my|at|for|with|in|on) (\p{L}{4,})\b", text)
    shared = [noun for noun in nouns if text.count(noun) == rewrite.count(noun) == 1]
    if not shared:
        return text, rewrite
    noun = rf"\b{rng.choice(shared)}\b"
    return regex.sub(noun, STAND_IN, text), regex.sub(noun, STAND_IN, rewrite)


def collate(examples: Sequence[RewriterExample], num_styles: int) -> dict[str, Tensor]:
    ids = pad([example.ids for example in examples], -1)
    sentences = torch.full((len(examples), num_styles), IGNORED)
    tokens = torch.full((*ids.shape, num_styles), IGNORED)
    for row, example in enumerate(examples):
        sentences[row, list(example.suits)] = 0
        tokens[row, : len(example.ids), list(example.suits)] = 0
        if example.changed:
            sentences[row, example.target] = 1
            tokens[row, : len(example.ids), example.target] = torch.tensor(example.changed)
    return {
        "input_ids": ids.clamp(min=0),
        "attention_mask": (ids >= 0).long(),
        "style_ids": torch.tensor([example.target for example in examples]),
        "labels": pad([example.rewrite for example in examples], IGNORED),
        "change_labels": sentences,
        "token_labels": tokens,
    }
