"""Sentences that a trained model makes up, so that a small new corpus doesn't make it forget."""

from collections.abc import Callable

import torch
from torch import Tensor

from ...word_level.modeling_word_level import WordLevelModel
from ...word_level.vocabulary import BOUNDARY, PAD, UNKNOWN
from .word_level_examples import WordExample, known_styles

# A corpus is filled up to this many sentences, and to at most this many times its size.
ENOUGH, MOST_TIMES = 4000, 10
MOST_WORDS = 20


@torch.no_grad()
def rehearsal(
    model: WordLevelModel, next_logits: Callable[[Tensor, int], Tensor], corpus_size: int, seed: int
) -> list[WordExample]:
    """Samples from its language model of each style that it knows, and has learnt to write."""
    config = model.config
    styles = [style for style in known_styles(model) if config.styles[style] in config.targets]
    count = min(ENOUGH - corpus_size, MOST_TIMES * corpus_size) // max(1, len(styles))
    generator = torch.Generator(model.device).manual_seed(seed)
    # Words that the new corpus has just brought are as rare as can be, and not yet understood.
    table = model.guide.log_frequency
    unknown = table.amax(1) == table.min()
    unknown[[PAD, UNKNOWN, BOUNDARY]] = torch.tensor([True, True, False], device=model.device)
    examples = []
    for style in styles if count > 0 else ():
        written = torch.zeros(count, 0, dtype=torch.long, device=model.device)
        while len(written) and written.shape[1] <= MOST_WORDS:
            logits = next_logits(written, style).float().masked_fill(unknown, -torch.inf)
            drawn = logits.softmax(1).multinomial(1, generator=generator)
            ends = drawn[:, 0] == BOUNDARY
            for ids in filter(None, map(tuple, written[ends].tolist())):
                examples.append(WordExample(tuple(config.words[i] for i in ids), ids, style))
            written = torch.cat([written, drawn], 1)[~ends]
    return examples
