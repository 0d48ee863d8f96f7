"""The target as the search sees it: standardised numbers, or class indicators."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.compact.axes import Axis, Points
from clearfis.learn.rows import Shard, Training, weighted_quantiles

_FAR_SPREADS, _GAP = 3.0, 3.0
_GRID = 2.0**24


@dataclass(frozen=True)
class Target:
    """Rows whose target lies outside `bounds` are left out."""

    n_classes: int = 0
    mean: float = 0.0
    spread: float = 1.0
    bounds: tuple[float, float] = (-inf, inf)

    @classmethod
    def numeric(cls, sample: Shard, bounds: tuple[float, float] = (-inf, inf)) -> "Target":
        weight = sample.weight * cls(bounds=bounds).keeps(sample.y)
        mean = float(np.average(sample.y, weights=weight))
        spread = float(np.sqrt(np.average((sample.y - mean) ** 2, weights=weight)))
        return cls(0, mean, spread if spread > 1e-14 * abs(mean) else 1.0, bounds)

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    def keeps(self, y: Floats) -> Floats:
        return ((self.bounds[0] <= y) & (y <= self.bounds[1])).astype(float)

    def encoded(self, y: Floats) -> Floats:
        if self.n_classes:
            return (y == np.arange(self.n_classes)[-self.n_outputs :, None]).astype(float)
        return np.rint((np.clip(y, *self.bounds)[None] - self.mean) / self.spread * _GRID) / _GRID


def on_axes(shard: Shard, axes: Sequence[Axis], target: Target) -> Points:
    x = np.empty((len(axes), len(shard.y)))
    for row, axis in zip(x, axes, strict=True):
        row[:] = axis.read(shard.x)
    return Points(x, target.encoded(shard.y), shard.weight * target.keeps(shard.y))


def wild_bounds(data: Training) -> tuple[float, float] | None:
    """Bounds that exclude targets which lie far out and across a wide gap from all the others, if any do."""
    values = np.unique(np.append(data.sample.y, data.target_range))
    low, middle, high = weighted_quantiles(data.sample.y, data.sample.weight, [0.05, 0.5, 0.95])
    if low == high:
        return None
    bounds = []
    for sign in (-1, 1):
        distances = np.sort(sign * (values - middle))
        wild = (distances[1:] > _FAR_SPREADS * (high - low)) & (distances[1:] > _GAP * distances[:-1])
        bounds.append(middle + sign * distances[1:][wild][0] / 2 if wild.any() else sign * inf)
    return None if bounds == [-inf, inf] else (float(bounds[0]), float(bounds[1]))
