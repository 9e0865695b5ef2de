"""The terms of eq. 16, as the paper's appendix estimates them."""

from torch import Tensor
from torch.nn import functional


def likelihood_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Eq. 24 and 27, negated: the mean of -log P(label)."""
    return functional.cross_entropy(logits.float(), labels)


def club_bound(logits: Tensor, labels: Tensor) -> Tensor:
    """Eq. 25 and 26: log P of each vector's own label, less its mean over the batch's labels.

    It is a bound only while its head is fitted by likelihood, so the logits must come from a frozen
    head: one that could lower the bound itself would learn to miss its labels.
    """
    pairs = logits.float().log_softmax(1)[:, labels]  # (vectors, labels)
    return pairs.diagonal().mean() - pairs.mean()


def insertion_loss(logits: Tensor, continues: Tensor) -> Tensor:
    """Section 3.4: whether the slot held more than one word. 0 if there are no slots."""
    total = functional.binary_cross_entropy_with_logits(
        logits.float(), continues.float(), reduction="sum"
    )
    return total / max(1, len(continues))
