"""Choosing a few effects among many, each of which must pay a charge in units of its own noise."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Flags, Floats

# An effect must hold across so many stretches of time. That discounts a lone outlier, and errors that run together.
_BLOCKS = 24
_MOST_ROUNDS = 6
# The sizes are settled by Huber's weights, which fall beyond so many times the median error.
_HUBER, _ROBUST_ROUNDS = 2.0, 4
# Effects drift, so the oldest row has this share of the newest's weight.
_OLDEST = 0.1
# A column with less than this share of its own is a mix of those already kept.
_LEAST_OWN = 1e-6


class Belief(NamedTuple):
    mean: float
    variance: float


class Estimate(NamedTuple):
    """`sizes` are 0 for the columns left out, and `noise` is the variance of what remains."""

    sizes: Floats
    noise: float


def noise_by_column(design: Floats, residuals: Floats) -> Floats:
    """The variance of the residuals as each row of `design` meets them: a sandwich estimate over blocks."""
    starts = np.unique(np.linspace(0, len(residuals), _BLOCKS, endpoint=False).astype(int))
    scores, squares = (np.add.reduceat(design * other, starts, axis=1) for other in (residuals, design))
    totals = squares.sum(axis=1) + 1e-300
    scores -= squares * (scores.sum(axis=1) / totals)[:, None]
    return (scores**2).sum(axis=1) / totals


def selected(
    design: Floats, goal: Floats, charges: Floats, beliefs: Mapping[int, Belief], is_limited: Flags, most: int
) -> Estimate:
    """For a `design` (columns, rows). A column with no charge, or with a belief, is always kept.

    At `most` so many of those that are limited are chosen.
    """
    gram, cross = design @ design.T, design @ goal
    means, precisions = np.zeros((2, len(design)))
    for column, belief in beliefs.items():
        means[column], precisions[column] = belief.mean, 1 / belief.variance
    charges = np.where(precisions > 0, 0.0, charges)
    is_kept, residuals = (charges == 0) & (gram.diagonal() + precisions > 0), goal
    for done in range(_MOST_ROUNDS):
        noise = _usual_variance(residuals) * len(goal) / max(len(goal) - is_kept.sum(), 1) + 1e-12 * goal.var() + 1e-300
        own = np.maximum(noise_by_column(design, residuals), noise)
        normal, right, before = gram + np.diag(noise * precisions), cross + noise * precisions * means, is_kept.copy()
        sizes = _stepwise(normal, right, charges * own, is_kept, is_limited, most)
        residuals = goal - sizes @ design
        if done and (is_kept == before).all():
            break
    # Each effect is shrunk as by a prior of its own size, which leaves a large one as it is.
    ridge = (np.where(charges > 0, own / (sizes**2 + 1e-100), 0.0) + noise * precisions)[is_kept]
    kept, pulls = design[is_kept], (noise * precisions * means)[is_kept]
    for _ in range(_ROBUST_ROUNDS):
        weights = 1 / np.maximum(np.abs(residuals) / (_HUBER * np.median(np.abs(residuals)) + 1e-6 * noise**0.5), 1.0)
        weights *= np.linspace(_OLDEST, 1.0, len(goal))
        weighted = kept * (weights / weights.mean())
        sizes[is_kept] = np.linalg.solve(weighted @ kept.T + np.diag(ridge), weighted @ goal + pulls)
        residuals = goal - sizes[is_kept] @ kept
    return Estimate(sizes, float(np.mean(residuals**2) * len(goal) / max(len(goal) - is_kept.sum(), 1)))


def _usual_variance(residuals: Floats) -> float:
    """Which the few largest do not decide."""
    squares = residuals**2
    return float(np.minimum(squares, np.quantile(squares, 0.99)).mean())


def _stepwise(normal: Floats, right: Floats, prices: Floats, is_kept: Flags, is_limited: Flags, most: int) -> Floats:
    """Add or drop the column that gains most, while one does. It changes `is_kept`, and returns the sizes."""
    while True:
        rows = normal[is_kept]
        inverse = np.linalg.inv(rows[:, is_kept])
        sizes = inverse @ right[is_kept]
        own = normal.diagonal() - (rows * (inverse @ rows)).sum(axis=0)
        is_open = (own > _LEAST_OWN * normal.diagonal()) & ~(is_limited & ((is_kept & is_limited).sum() >= most))
        gains = np.where(is_open, (right - sizes @ rows) ** 2 / np.where(is_open, own, 1.0), 0.0) - prices
        # Leaving takes a little less than entering, so that rounding cannot make a column go in and out.
        gains[is_kept] = 0.99 * prices[is_kept] - sizes**2 / np.abs(inverse.diagonal())
        if not gains.max() > 0:
            result = np.zeros(len(right))
            result[is_kept] = sizes
            return result
        is_kept[gains.argmax()] ^= True


def beliefs_in(design: Floats, goal: Floats, noise: float) -> list[Belief]:
    """What the rows alone say of each column, when all are fitted together."""
    gram = design @ design.T
    inverse = np.linalg.inv(gram + np.diag(_LEAST_OWN * gram.diagonal() + 1e-100))
    return list(map(Belief, inverse @ (design @ goal), noise * inverse.diagonal()))
