"""The round values that an input can be set to, and a typical row to start from."""

import math
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.system.core import System
from clearfis.system.firing import degree
from clearfis.system.inference import evaluate
from clearfis.system.novelty import unfamiliar
from clearfis.system.rules import Rule
from clearfis.system.variables import CategoricalInput, Input

# A range has at least so many steps. One with a long tail gets more, so that its middle half has the last figure.
_LEAST_STEPS, _MOST_STEPS, _STEPS_IN_THE_MIDDLE = 200, 20_000, 20
# The corners of terms are among a distribution's values, so not all are whole where the input is.
_WHOLE_SHARE = 0.6
_MOST_TRIED = 25


class Grid(NamedTuple):
    """Encoded values from `low` to `high` that are `origin` plus a multiple of `step`, and those two ends."""

    low: float
    high: float
    step: float
    origin: float = 0.0

    def nearest(self, value: float) -> float:
        value = significant(self.origin + round((value - self.origin) / self.step) * self.step, 12)
        return min(max(value, self.low), self.high)


def grid_of(system: System, variable: Input) -> Grid:
    if isinstance(variable, CategoricalInput):
        return Grid(0.0, len(variable.levels) - 1.0, 1.0)
    (low, high), seen = variable.range, system.distribution_of.get(variable.name)
    span = high - low or 1.0
    if seen is None:
        return Grid(low, high, _power_of_ten(span / _LEAST_STEPS))
    if seen.values == (low, high):
        return Grid(low, high, span, low)
    middle = float(np.ptp(seen.quantiles([0.25, 0.75]))) or span
    step = _power_of_ten(max(min(span / _LEAST_STEPS, middle / _STEPS_IN_THE_MIDDLE), span / _MOST_STEPS))
    is_whole = low % 1 == high % 1 == 0 and np.mean(np.mod(seen.values, 1) == 0) > _WHOLE_SHARE
    return Grid(low, high, max(step, 1.0) if is_whole else step)


def _power_of_ten(most: float) -> float:
    return 10.0 ** math.floor(math.log10(most) + 1e-9)


def typical_row(system: System) -> Floats:
    """Encoded: medians and commonest levels. Where no row is like that, the middle of the largest cluster of rows.

    Where that has no prediction, it is a row on which some rule fires.
    """
    grids = [grid_of(system, variable) for variable in system.inputs]
    row = np.array([grid.nearest(_typical(system, v)) for v, grid in zip(system.inputs, grids, strict=True)])
    if any(unfamiliar(system, np.array([row, without_watched(system, row)]))):
        mixture = system.mixtures[0]
        middle = mixture.middles[np.argmax(mixture.shares)]
        for name, value in zip(mixture.inputs, middle, strict=True):
            column = system.inputs.index(system.input(name))
            row[column] = grids[column].nearest(value)
    if np.isnan(evaluate(system, row[None])).any():
        rows = np.array([row, *(_at_the_peaks(system, rule, row, grids) for rule in system.rules[:_MOST_TRIED])])
        row = rows[np.isnan(evaluate(system, rows)).sum(axis=1).argmin()]
    return row


def _at_the_peaks(system: System, rule: Rule, row: Floats, grids: list[Grid]) -> Floats:
    """The row, moved to where the rule's conditions hold best."""
    row = row.copy()
    for condition in rule.conditions:
        column = system.inputs.index(variable := system.input(condition.input))
        places = np.array([grids[column].nearest(place) for place in np.linspace(*grids[column][:2], _LEAST_STEPS)])
        row[column] = places[degree(variable, condition, places).argmax()]
    return row


def without_watched(system: System, row: Floats) -> Floats:
    """With NaN for the inputs that no rule uses."""
    return np.where([variable in system.used_inputs for variable in system.inputs], row, np.nan)


def _typical(system: System, variable: Input) -> float:
    seen = system.distribution_of.get(variable.name)
    if isinstance(variable, CategoricalInput):
        return 0.0 if seen is None else seen.values[int(np.argmax(seen.shares))]
    if seen is not None:
        return float(seen.quantiles([0.5])[0])
    return sum(variable.range) / 2 if variable.fill is None else variable.fill
