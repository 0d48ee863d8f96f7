"""Fitting the effects of the calendar and of the known inputs together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded
from clearfis.forecast.effects import curves, delays, regression
from clearfis.forecast.effects.calendar import Calendar, Dates
from clearfis.forecast.effects.curves import Bend
from clearfis.forecast.effects.delays import Delay
from clearfis.forecast.effects.regression import Belief
from clearfis.system import FuzzySystem, NumericInput, inference
from clearfis.system.variables import Input

# Effects are rounded to this share of the noise, and a factor to at most the second figure.
_ROUNDING, _COARSEST_FACTOR = 0.1, 0.005


class Effects(NamedTuple):
    """`totals` are their sum at each step, and `charge` what choosing them cost.

    `beliefs` are what another series could learn from them, as shares of this one's size.
    """

    totals: Floats
    charge: float = 0.0
    rules: FuzzySystem | None = None
    delays: tuple[Delay, ...] = ()
    calendar: Calendar | None = None
    beliefs: Mapping[Any, Belief] = {}


@dataclass(frozen=True)
class Drivers:
    """All that may move the series `name`. `matrix` holds the known `inputs`, and `lent` what other series showed."""

    name: str
    inputs: Sequence[Input]
    matrix: Floats
    dates: Dates | None
    max_delay: int
    max_rules: int
    lent: Mapping[Any, Belief] = field(default_factory=dict)

    @cached_property
    def _by_date(self) -> dict[Any, tuple[float, Floats]]:
        """Each candidate's charge and column."""
        if self.dates is None:
            return {}
        charges = dict(self.dates.candidates()) | {key: 0.0 for key in self.lent if self.dates.knows(key)}
        columns = ((key, charge, self.dates.column(key)) for key, charge in charges.items())
        return {key: (charge, column) for key, charge, column in columns if column.any() or key in self.lent}

    def __bool__(self) -> bool:
        return bool(self.inputs or self._by_date)

    def _delayed(self, series: Floats) -> tuple[list[Delay], Floats]:
        """The delays, and the inputs as they act. A number that no delay makes helpful is all missing."""
        columns = zip(self.inputs, self.matrix.T, strict=True)
        numbers = {v.name: own for v, own in columns if isinstance(v, NumericInput) and not np.isnan(own).all()}
        if not self.max_delay or not numbers:
            return [], self.matrix
        found, matrix = {own.input: own for own in delays.found(numbers, series, self.max_delay)}, self.matrix.copy()
        for variable, values in zip(self.inputs, matrix.T, strict=True):
            if variable.name in numbers:
                values[:] = found[variable.name].acting(values) if variable.name in found else np.nan
        return list(found.values()), matrix

    def fitted(self, series: Floats, seasonal: Floats, in_logs: bool, unforeseen: Callable[..., Floats]) -> Effects:
        """By generalised least squares: only what the level and the seasons cannot foresee of an effect counts.

        `unforeseen` gives that part of each row of a matrix, at the steps with a reading. It takes what is to stand
        in for the level's smoothing, if anything is.
        """
        seen = np.flatnonzero(~np.isnan(series))
        found, matrix = self._delayed(series - seasonal)
        inputs = [curves.measured(v, values[seen]) for v, values in zip(self.inputs, matrix.T, strict=True)]
        # The first column is a free slope, which the level's drift will take over.
        columns = {None: (0.0, np.linspace(0, 1, len(series)))} | self._by_date
        for variable, values in zip(inputs, matrix.T, strict=True):
            bends = curves.candidates(variable, values[seen], len(inputs))
            columns |= {bend: (charge, bend.column(variable, values)) for bend, charge in bends}
        keys, charges = list(columns), np.array([charge for charge, _ in columns.values()])
        whole = np.array([series, *(column for _, column in columns.values())])
        whole = unforeseen(whole, delays.high_pass(seen, self.max_delay) if found else None)
        goal, design, unit = whole[0], whole[1:], 1.0 if in_logs else float(np.nanmean(np.abs(series))) or 1.0
        lent = {n: _scaled(self.lent[key], unit) for n, key in enumerate(keys) if key in self.lent}
        is_bend = np.array([isinstance(key, Bend) for key in keys])
        estimate = regression.selected(design, goal, charges, lent, is_bend, self.max_rules)
        sizes = {key: float(size) for key, size in zip(keys, estimate.sizes, strict=True) if size}
        step = _ROUNDING * np.sqrt(estimate.noise)

        def short(effect: float) -> float:
            if not in_logs:
                return rounded(effect, step)
            return float(np.log(rounded(factor := np.exp(effect), factor * min(step, _COARSEST_FACTOR))))

        rules = curves.rules_of(self.name, inputs, matrix, sizes, short, in_logs)
        calendar = self.dates.calendar(sizes, short) if self.dates else None
        totals = np.zeros(len(series)) if rules is None else inference.totals(rules, matrix)[:, 0]
        totals += self.dates.effects(calendar) if self.dates and calendar else 0.0
        used = {variable.name for variable in rules.used_inputs} if rules else set()
        # Where a curve bends is this series' own affair, but others can learn from its slope.
        shared = [n for n, key in enumerate(keys) if (not key.side if isinstance(key, Bend) else key in sizes)]
        beliefs = zip(shared, regression.beliefs_in(design[shared], goal, estimate.noise), strict=True)
        return Effects(
            totals,
            float(charges[estimate.sizes != 0].sum()),
            rules,
            tuple(own for own in found if own.input in used),
            calendar,
            {keys[n]: _scaled(belief, 1 / unit) for n, belief in beliefs if n and not found},
        )


def _scaled(belief: Belief, factor: float) -> Belief:
    return Belief(factor * belief.mean, factor**2 * belief.variance)
