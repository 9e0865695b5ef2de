"""What the small networks fitted on a corpus share: a vocabulary of their own, and a loop."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import torch
from torch import nn
from tqdm.auto import tqdm

from ..text.batches import equal_length_batches
from .caching import Arrays, pack_words, unpack_words

BOUNDARY, UNKNOWN = 0, 1


class WordIds:
    """Word ids by falling frequency, after the ids of a text's boundary and of unknown words."""

    def __init__(self, words: Iterable[str]) -> None:
        self.ids = {word: index for index, word in enumerate(words, start=2)}

    @classmethod
    def count(cls, texts: Iterable[str]) -> "WordIds":
        """Words seen once stay unknown, so that a model learns what to do with unknown words."""
        counts = Counter(word for text in texts for word in text.split())
        return cls(word for word, count in counts.most_common(30_000) if count > 1)

    def __len__(self) -> int:
        return len(self.ids) + 2

    def encode(self, text: str, margin: int = 1) -> list[int]:
        """The ids of the first 1,024 words, between `margin` boundaries on each side."""
        ids = [self.ids.get(word, UNKNOWN) for word in text.split()[:1024]]
        return [BOUNDARY] * margin + ids + [BOUNDARY] * margin


def fit_network(
    build: Callable[[], nn.Module],
    vocabulary: WordIds,
    sequences: Sequence[list[int]],
    loss: Callable[[nn.Module, torch.Tensor, list[int]], torch.Tensor],
    *,
    learning_rate: float,
    steps: int,
) -> Arrays:
    """Train for about `steps` batches, in one to eight whole epochs, from a fixed seed.

    `loss` gets the network, a batch of ids and the indices of its sequences, and returns a sum.
    """
    rng = random.Random(0)
    order = list(range(len(sequences)))
    # A small corpus gets small batches, or it would have too few steps to learn anything.
    tokens = min(768, max(64, sum(map(len, sequences)) // 250))

    def epoch() -> list[list[int]]:
        rng.shuffle(order)
        batches = list(equal_length_batches([sequences[i] for i in order], tokens))
        rng.shuffle(batches)
        return [[order[i] for i in batch] for batch in batches]

    plan = epoch()
    for _ in range(min(8, round(steps / len(plan))) - 1):
        plan += epoch()
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        network = build().train()
        optimiser = torch.optim.AdamW(network.parameters(), learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(plan))
        for batch in tqdm(plan, "Fitting", leave=False, disable=None):
            optimiser.zero_grad()
            ids = torch.tensor([sequences[i] for i in batch])
            # A fixed divisor keeps the lone texts of a rare length from outweighing the others.
            (loss(network, ids, batch) / tokens).backward()
            optimiser.step()
            schedule.step()
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return {"words": pack_words(vocabulary.ids), **weights}


def restore_network(build: Callable[[int], nn.Module], arrays: Arrays) -> tuple[WordIds, nn.Module]:
    """Undo `fit_network`'s packing. `build` gets the vocabulary's size."""
    vocabulary = WordIds(unpack_words(arrays["words"]))
    with torch.random.fork_rng(devices=[]):
        network = build(len(vocabulary))
    network.load_state_dict({k: torch.tensor(v) for k, v in arrays.items() if k != "words"})
    return vocabulary, network.eval()
