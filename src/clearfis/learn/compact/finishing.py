"""Making a fitted rule base pleasant to read without changing what it predicts by much."""

from math import floor, log10
from typing import TypeAlias

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.compact.axes import Scale
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.structure import Among, Structure, opposite, slopes_by_axis, with_corners

# For each axis, its peaks in the user's units, by their scaled values.
Peaks: TypeAlias = dict[int, dict[float, float]]

# How far a peak may move, as a share of the gap to its nearer neighbour: the first that costs little.
_LEEWAYS = (0.1, 0.03, 0.01, 0.002, 1e-5)
_TOLERATED_LOSS = 0.003
_MAJORITY = 0.6


def tidied(objective: Objective, fit: Fit) -> tuple[Fit, Peaks]:
    """The fit with its rules turned the natural way and its peaks rounded."""
    fit = objective.fit(*_oriented(objective, fit))
    for leeway in _LEEWAYS:
        structure, peaks = _rounded(objective, fit.structure, leeway)
        trial = objective.fit(structure, fit.effects)
        wrong = objective.wrong_signs(trial.structure, trial.effects)
        if not wrong and trial.loss <= fit.loss * (1 + _TOLERATED_LOSS) + objective.unit / 2:
            break
    return objective.without(trial, wrong[:1]), peaks


def _oriented(objective: Objective, fit: Fit) -> tuple[Structure, Floats]:
    """A rule on one condition can be said either way round. Name the exception, and otherwise the high side."""
    rules, effects = list(fit.structure), fit.effects.copy()
    for index, (clause, *more) in enumerate(fit.structure):
        other = None if more else opposite(clause, objective.axes[clause.axis])
        share = fit.moments[0, 1 + index] / fit.moments[0, 0]
        is_low = 0 in clause.codes if isinstance(clause, Among) else clause.a == -np.inf
        if other is not None and share > (1 - _MAJORITY if is_low else _MAJORITY):
            rules[index] = (other,)
            effects[0] += effects[1 + index]
            effects[1 + index] *= -1
    return tuple(rules), effects


def _rounded(objective: Objective, structure: Structure, leeway: float) -> tuple[Structure, Peaks]:
    peaks: Peaks = {}
    moved: dict[tuple[int, float], float] = {}
    for index, slopes in slopes_by_axis(structure).items():
        axis = objective.axes[index]
        assert isinstance(axis, Scale)
        if axis.fixed:
            peaks[index] = dict(zip(axis.fixed, (term.shape.center for term in axis.variable.terms), strict=True))
            continue
        scaled = sorted({corner for slope in slopes for corner in slope})
        gaps = np.diff([-np.inf, *scaled, np.inf])
        reaches = leeway * axis.span * np.minimum(np.minimum(gaps[:-1], gaps[1:]), 0.5)
        values = [_nice(axis, axis.low + axis.span * peak, reach) for peak, reach in zip(scaled, reaches, strict=True)]
        peaks[index] = dict(zip(axis.scaled(values).tolist(), values, strict=True))
        moved |= {(index, old): new for old, new in zip(scaled, peaks[index], strict=True)}
    return with_corners(structure, moved), peaks


def _nice(axis: Scale, value: float, reach: float) -> float:
    """The number with the fewest digits within reach and within the data, or a short value that occurs."""
    low, high = max(value - reach, axis.variable.range[0]), min(value + reach, axis.variable.range[1])
    nearest = min(axis.values, key=lambda known: abs(known - value), default=np.inf)
    if abs(nearest - value) <= reach and (len(axis.values) == 2 or float(f"{nearest:.4g}") == nearest):
        return nearest
    for decimals in range(-floor(log10(max(abs(low), abs(high), reach))) - 1, 17 - floor(log10(reach))):
        step = 10.0**-decimals
        options = [round(float(value + shift), decimals) + 0.0 for shift in (0.0, -step, step)]
        if fitting := [option for option in options if low <= option <= high]:
            return fitting[0]
    return float(value)
