"""The unit cube in which training happens, and rows laid out there for the kernels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.anfis.blocks import BLOCK, aligned
from clearfis.learn.rows import Shard, Training
from clearfis.system.variables import CategoricalInput, Input, NumericInput

VALIDATION_FOLDS = 8
_LEVEL_PRIOR_ROWS = 5.0
_GRID = 2.0**24


class Blocks(NamedTuple):
    x: Floats
    y: Floats
    weight: Floats


@dataclass(frozen=True)
class Space:
    """Numeric inputs come first. A category's levels sit in [0, 1] in the order of their mean first target.

    `places` has those by axis. With `n_classes`, each class is a target that is 1 on its rows.
    """

    columns: tuple[int, ...]
    inputs: tuple[Input, ...]
    places: dict[int, Floats]
    target_low: Floats
    target_span: Floats
    n_classes: int = 0

    @classmethod
    def of(cls, data: Training, columns: Sequence[int], n_classes: int = 0) -> "Space":
        columns = sorted(sorted(columns), key=lambda column: isinstance(data.inputs[column], CategoricalInput))
        low, high = np.transpose([(0.0, 1.0)] * n_classes or [output.range for output in data.outputs])
        places = {
            axis: _level_places(variable, data.sample, column)
            for axis, column in enumerate(columns)
            if isinstance(variable := data.inputs[column], CategoricalInput)
        }
        return cls(
            tuple(columns),
            tuple(data.inputs[c] for c in columns),
            places,
            low,
            np.where(low < high, high - low, 1.0),
            n_classes,
        )

    @property
    def numeric(self) -> list[NumericInput]:
        return [variable for variable in self.inputs if isinstance(variable, NumericInput)]

    def scaled(self, x: Floats, axis: int) -> Floats:
        variable = self.inputs[axis]
        values = variable.effective(x[:, self.columns[axis]])
        if isinstance(variable, CategoricalInput):
            return self.places[axis][values.astype(np.intp)]
        return _snapped((values - variable.range[0]) / span(variable))

    def matrix(self, x: Floats) -> Floats:
        return np.array([self.scaled(x, axis) for axis in range(len(self.inputs))]).reshape(-1, len(x)).T

    def scaled_targets(self, shard: Shard) -> Floats:
        """Shape (rows, outputs)."""
        if self.n_classes:
            return (shard.targets == np.arange(self.n_classes)).astype(float)
        return _snapped((shard.targets - self.target_low) / self.target_span)


def _snapped(values: Floats) -> Floats:
    """Drop the last bits, which depend on the user's units and which training would amplify."""
    return np.rint(values * _GRID) / _GRID


def span(variable: NumericInput) -> float:
    return (variable.range[1] - variable.range[0]) or 1.0


def level_means(codes: Integers, target: Floats, weight: Floats, size: int) -> Floats:
    """How far each level's mean lies above that of all rows, shrunk where its rows are few."""
    excess = weight * (target - np.average(target, weights=weight))
    return np.bincount(codes, excess, size) / (np.bincount(codes, weight, size) + _LEVEL_PRIOR_ROWS)


def _level_places(variable: CategoricalInput, sample: Shard, column: int) -> Floats:
    """A place for each level and, last, for an unseen one: that of the overall mean."""
    codes = variable.effective(sample.x[:, column]).astype(np.intp)
    means = level_means(codes, sample.targets[:, 0], sample.weight, len(variable.levels) + 1)
    # Ranks keep levels apart even where their means agree, so that interactions can still be learned.
    order = np.argsort(means[:-1], kind="stable")
    ranks = np.linspace(0, 1, len(order))
    return np.append(ranks[np.argsort(order)], np.interp(0.0, means[order], ranks))


def blocks(shard: Shard, space: Space, part: str, precision: type) -> Blocks:
    """The "fitting" seven eighths of a shard, its "validation" eighth, or "all" of it."""
    weight = shard.weight
    if part != "all":
        held_out = shard.fold_weight(0, VALIDATION_FOLDS)
        weight = held_out if part == "validation" else weight - held_out
    rows = np.flatnonzero(weight > 0)

    def padded(values: Floats) -> Floats:
        result: Floats = np.zeros(len(rows) + -len(rows) % BLOCK, precision)
        result[: len(rows)] = values if len(rows) == len(values) else values[rows]
        return result.reshape(-1, BLOCK)

    y = np.stack([padded(values) for values in space.scaled_targets(shard).T], axis=1)
    x = aligned(y, len(y) * len(space.inputs)).reshape(len(y), len(space.inputs), BLOCK)
    for axis in range(len(space.inputs)):
        x[:, axis] = padded(space.scaled(shard.x, axis))
    return Blocks(x, y, padded(weight))
