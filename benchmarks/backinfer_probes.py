"""The back-inference paper's table 5, with the labels of its eq. 8."""

import random
from collections.abc import Sequence

import numpy as np
import torch

from restyle import BackInferForStyleTransfer
from restyle.core.batching import pad
from restyle.metrics.probe import post_fit_hits
from restyle.modeling_backinfer.words_backinfer import SoftWords
from restyle.training.recipes.backinfer_settings import PRESETS
from restyle.training.recipes.word_level_examples import WordExample

# Each sentence gives two vectors, so these are the paper's 8,000, 1,000 and 1,000.
SPLITS = (4000, 500, 500)


@torch.no_grad()
def table_5(model: BackInferForStyleTransfer, train: Sequence[WordExample]) -> dict[str, float]:
    """How often a reconstructed sample is told from a transferred one, once both are encoded again:
    by the model's discriminator, and by a classifier that is fitted afterwards."""
    torch.manual_seed(0)
    rng, num_styles = random.Random(0), len(model.config.styles)
    groups = ([e for e in train if e.style == style] for style in range(num_styles))
    drawn = [rng.sample(group, sum(SPLITS) // num_styles) for group in groups]
    examples = [example for turn in zip(*drawn, strict=True) for example in turn]
    pairs = []
    for start in range(0, len(examples), 250):
        batch = examples[start : start + 250]
        content = model.encode(SoftWords.of(pad([model.vocabulary.encode(e.words) for e in batch])))
        styles = torch.tensor([example.style for example in batch])
        samples = (
            model.sample(content, own, PRESETS["paper"].last_temperature)
            for own in (styles, (styles + 1) % num_styles)
        )
        pairs.append(torch.stack([model.encode(sample).vector for sample in samples], 1))
    splits = torch.cat(pairs).tensor_split([SPLITS[0], SPLITS[0] + SPLITS[1]])
    vectors = [split.flatten(0, 1) for split in splits]
    is_reconstructed = [np.tile([True, False], len(split)) for split in splits]
    own = (model.discriminator(vectors[2])[:, 0] > 0).numpy() == is_reconstructed[2]
    fitted = post_fit_hits([split.numpy() for split in vectors], is_reconstructed, seed=0)
    return {"discriminator": 100 * float(own.mean()), "post_fit": 100 * float(fitted.mean())}
