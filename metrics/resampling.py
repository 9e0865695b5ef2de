"""Per-row statistics kept apart from their aggregation, so that any score can be resampled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Statistic:
    """A score as a function of column totals.

    `rows` is (test rows, k), and `aggregate` maps totals of shape (samples, k) to (samples,).
    """

    rows: Array
    aggregate: Callable[[Array], Array]
    signature: str

    @property
    def value(self) -> float:
        return float(self.aggregate(self.rows.sum(0, keepdims=True))[0])

    def select(self, indices: Sequence[int]) -> "Statistic":
        return replace(self, rows=self.rows[list(indices)])

    def interval(self, resamples: int, seed: int) -> list[float]:
        """The 95% percentile bootstrap interval, over test rows."""
        rng, size = np.random.default_rng(seed), len(self.rows)
        values = []
        for count in _chunks(resamples, size):
            draws = [np.bincount(row, minlength=size) for row in rng.choice(size, (count, size))]
            values.append(self.aggregate(np.array(draws, dtype=float) @ self.rows))
        return np.percentile(np.concatenate(values), [2.5, 97.5]).tolist()

    def p_value(self, other: "Statistic", resamples: int, seed: int) -> float:
        """Two-sided paired approximate randomisation: each trial swaps rows between the systems."""
        rng, gaps = np.random.default_rng(seed), other.rows - self.rows
        ours, theirs = self.rows.sum(0), other.rows.sum(0)
        # Ties count as extreme, and rounding must not break them.
        observed = abs(self.value - other.value) * (1 - 1e-9) - 1e-9
        extreme = 0
        for count in _chunks(resamples, len(gaps)):
            moved = (rng.random((count, len(gaps))) < 0.5) @ gaps
            differences = self.aggregate(ours + moved) - self.aggregate(theirs - moved)
            extreme += int((np.abs(differences) >= observed).sum())
        return (extreme + 1) / (resamples + 1)


def _chunks(resamples: int, size: int) -> Iterator[int]:
    """Split the resamples, so that memory doesn't grow with their number times the test's size."""
    step = max(1, 2_000_000 // size)
    for start in range(0, resamples, step):
        yield min(step, resamples - start)


def percentage(shares: ArrayLike, signature: str) -> Statistic:
    """100 times the mean of one number a row."""
    column = np.asarray(shares, dtype=float)
    rows = np.column_stack([column, np.ones_like(column)])
    return Statistic(rows, lambda totals: 100 * totals[:, 0] / totals[:, 1], signature)


def perplexity(losses: ArrayLike, signature: str) -> Statistic:
    """Corpus perplexity, from each row's negative log-likelihood and number of tokens."""
    rows = np.asarray(losses, dtype=float)
    return Statistic(rows, lambda totals: np.exp(totals[:, 0] / totals[:, 1]), signature)


def geometric_mean(parts: Sequence[Statistic], signature: str) -> Statistic:
    """The geometric mean of corpus scores, all of which are resampled on the same rows."""
    borders = np.cumsum([part.rows.shape[1] for part in parts])[:-1]

    def aggregate(totals: Array) -> Array:
        blocks = zip(parts, np.split(totals, borders, axis=1), strict=True)
        return np.prod([part.aggregate(block) for part, block in blocks], 0) ** (1 / len(parts))

    return Statistic(np.hstack([part.rows for part in parts]), aggregate, signature)
