"""The inputs as the search sees them: numeric scales with places for peaks, and sets of levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.learn.rows import Shard, Training
from clearfis.system import CategoricalInput, NumericInput
from clearfis.system.variables import Input

_KNOTS = 17
_MOST_DISCRETE_VALUES = 25
_MOST_LEVELS = 256
_LEAST_MISSING_ROWS = 5
_LEAST_GAP, _LEAST_RATIO = 0.04, 0.25
_FARTHEST = 1e4
_GRID = 2.0**32


@dataclass(frozen=True)
class Scale:
    """A numeric input, scaled so that its ordinary values, outliers aside, run from 0 to 1.

    New peaks start at `knots`, and neighbouring peaks stay at least one knot apart. `values` are the
    distinct values, in the user's units, of an input that has few. An expert's terms have `fixed` peaks.
    """

    column: int
    variable: NumericInput
    low: float
    span: float
    knots: Floats
    values: tuple[float, ...] = ()
    fixed: tuple[float, ...] = ()
    direction: int = 0

    def scaled(self, values: Floats | Sequence[float]) -> Floats:
        unit = np.clip((np.asarray(values) - self.low) / self.span, -_FARTHEST, _FARTHEST)
        # The last bits depend on the user's units, and could tip a close choice.
        return np.rint(unit * _GRID) / _GRID

    def read(self, x: Floats) -> Floats:
        return self.scaled(self.variable.effective(x[:, self.column]))


@dataclass(frozen=True)
class Levels:
    """A category. `codes` gives each level's code; rare levels share the last. An expert's groups are `fixed`."""

    column: int
    variable: CategoricalInput
    codes: Integers
    size: int
    fixed: tuple[frozenset[int], ...] = ()

    def read(self, x: Floats) -> Floats:
        return self.codes[self.variable.effective(x[:, self.column]).astype(np.intp)].astype(float)


@dataclass(frozen=True)
class Gaps:
    """Whether a numeric input is missing, as a category of two levels."""

    column: int
    variable: NumericInput
    size: int = 2
    fixed: tuple[frozenset[int], ...] = (frozenset({0}), frozenset({1}))

    def read(self, x: Floats) -> Floats:
        return np.isnan(x[:, self.column]).astype(float)


Axis: TypeAlias = Scale | Levels | Gaps


class Points(NamedTuple):
    """Rows on the axes: `x` is (axes, rows) and `y` is (outputs, rows)."""

    x: Floats
    y: Floats
    weight: Floats


def axes_of(data: Training, vocabulary: Mapping[str, Input], directions: Mapping[str, int]) -> list[Axis]:
    axes: list[Axis] = []
    sample = data.sample
    for column in data.usable:
        variable = vocabulary.get(data.inputs[column].name, data.inputs[column])
        if isinstance(variable, CategoricalInput):
            axes.append(_levels(column, variable, sample))
            continue
        missing = np.isnan(sample.x[:, column])
        if scale := _scale(column, variable, sample, directions.get(variable.name, 0)):
            axes.append(scale)
        if sample.count[missing].sum() >= _LEAST_MISSING_ROWS and not missing.all():
            axes.append(Gaps(column, variable))
    return axes


def _levels(column: int, variable: CategoricalInput, sample: Shard) -> Levels:
    if variable.terms:
        n_levels = len(variable.levels)
        groups = [frozenset(map(variable.levels.index, term.shape.levels)) for term in variable.terms]
        return Levels(column, variable, np.arange(n_levels + 1), n_levels + 1, tuple(groups))
    seen = variable.effective(sample.x[:, column]).astype(np.intp)
    weights = np.bincount(seen, sample.weight, len(variable.levels) + 1)
    common = np.sort(np.argsort(-weights, kind="stable")[: min(_MOST_LEVELS, len(variable.levels))])
    codes = np.full(len(weights), len(common))
    codes[common] = np.arange(len(common))
    return Levels(column, variable, codes, int(codes[:-1].max()) + 1)


def _scale(column: int, variable: NumericInput, sample: Shard, direction: int) -> Scale | None:
    if variable.terms:
        peaks = np.array([term.shape.center for term in variable.terms])
        scale = Scale(column, variable, peaks[0], np.ptp(peaks), peaks, direction=direction)
        return replace(scale, knots=scale.scaled(peaks), fixed=tuple(scale.scaled(peaks).tolist()))
    known = ~np.isnan(sample.x[:, column])
    values, which = np.unique(sample.x[known, column], return_inverse=True)
    if len(values) < 2:
        return None
    inner_low, inner_high = np.quantile(values, [0.05, 0.95], method="nearest")
    fence = inner_high - inner_low
    ordinary = (values >= inner_low - fence) & (values <= inner_high + fence)
    low, high = values[ordinary][[0, -1]]
    scale = Scale(column, variable, float(low), float(high - low), values, direction=direction)
    unit = scale.scaled(values)
    # Knots are evenly spaced in a blend of rank and range, so a skewed input gets them where it is dense.
    weights = np.bincount(which, sample.weight[known])[ordinary]
    ranks = np.cumsum(weights) - weights / 2
    blend = (unit[ordinary] + (ranks - ranks[0]) / (ranks[-1] - ranks[0])) / 2
    if len(values) <= _MOST_DISCRETE_VALUES:
        knots = values[ordinary]
        scale = replace(scale, values=tuple(values.tolist()))
    else:
        knots = values[ordinary][np.abs(blend - np.linspace(0, 1, _KNOTS)[:, None]).argmin(axis=1)]
    return replace(scale, knots=np.unique(scale.scaled([values[0], *_thinned(knots), values[-1]])))


def _thinned(knots: Floats) -> list[float]:
    """Drop knots too close to tell apart. 609 kg is too close to 614, but 3 days is far from 7."""

    def are_apart(a: float, b: float) -> bool:
        return b - a >= _LEAST_GAP * (knots[-1] - knots[0]) or (a >= 0 and b - a > _LEAST_RATIO * b)

    kept = [knots[0]]
    for knot in knots[1:-1]:
        if are_apart(kept[-1], knot) and are_apart(knot, knots[-1]):
            kept.append(knot)
    return [*kept, knots[-1]]
