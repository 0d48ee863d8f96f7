"""The target as the search sees it: standardised numbers, or class indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.compact.axes import Axis, Points
from clearfis.learn.rows import Shard

_GRID = 2.0**24


@dataclass(frozen=True)
class Target:
    n_classes: int = 0
    mean: float = 0.0
    spread: float = 1.0

    @classmethod
    def numeric(cls, sample: Shard) -> "Target":
        weight = sample.weight
        mean = float(np.average(sample.y, weights=weight))
        spread = float(np.sqrt(np.average((sample.y - mean) ** 2, weights=weight)))
        return cls(0, mean, spread if spread > 1e-14 * abs(mean) else 1.0)

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    def encoded(self, y: Floats) -> Floats:
        if self.n_classes:
            return (y == np.arange(self.n_classes)[-self.n_outputs :, None]).astype(float)
        return np.rint((y[None] - self.mean) / self.spread * _GRID) / _GRID


def on_axes(shard: Shard, axes: Sequence[Axis], target: Target) -> Points:
    x = np.empty((len(axes), len(shard.y)))
    for row, axis in zip(x, axes, strict=True):
        row[:] = axis.read(shard.x)
    return Points(x, target.encoded(shard.y), shard.weight)
