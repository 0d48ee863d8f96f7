"""Learning how wide an interval must be for each row, from errors on rows that the model never saw.

The size of an error is taken as exponential around the row's scale, which is a product of factors that are straight
between a few knots. A factor's values are found by multiplicative updates, and are shrunk toward no effect.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from clearfis.arrays import Floats, Integers
from clearfis.digits import rounded, significant
from clearfis.learn.rows import Shard
from clearfis.system import CategoricalInput
from clearfis.system.core import System
from clearfis.system.fitted.calibration import Calibration, Factor
from clearfis.system.fitted.dispersion import Dispersion
from clearfis.system.fitted.scorecard import COVERAGE
from clearfis.system.inference import columns_of, evaluate
from clearfis.system.variables import Input

# A factor has a knot for each so many rows, up to the second figure. Each knot starts with the third's worth of rows
# that show no effect.
_ROWS_PER_KNOT, _MOST_KNOTS, _PRIOR_ROWS = 60, 5, 8.0
# So many inputs may widen an interval, each if it gains this much log-likelihood for each knot and for each row.
_MOST_INPUTS, _GAIN_PER_KNOT, _GAIN_PER_ROW = 2, 2.0, 0.01
_MOST_LEVELS, _MOST_ROWS, _UPDATES = 12, 5000, 3
# Equal tails make a long interval where errors are skewed, so it leans this share of the way.
_LEAN, _TAIL = 0.5, 0.05
_LEAST_ROWS_FOR_A_SHAPE = 200
# Fewer rows that lack an input cannot show how wide their intervals must be.
_LEAST_BLANK_ROWS = 20
# Amounts such as costs are counted in this many units to a typical event, which gives about the right share of zeros.
_UNITS_IN_AN_EVENT = 2


class _Basis(NamedTuple):
    """`hats` (knots + 1, rows) divides each row between the knots around it. The last is for a missing value."""

    input: str | None
    knots: Floats
    hats: Floats


class _Fitted(NamedTuple):
    basis: _Basis
    values: Floats
    gain: float


def _basis(variable: Input | None, places: Floats) -> _Basis | None:
    is_known = ~np.isnan(places)
    known = places[is_known]
    if isinstance(variable, CategoricalInput):
        knots = np.arange(len(variable.levels) + 1.0)
    elif len(known):
        count = int(np.clip(len(known) // _ROWS_PER_KNOT, 2, _MOST_KNOTS))
        knots = np.quantile(known, np.linspace(0.02, 0.98, count), method="nearest")
        gaps = np.diff(np.unique(knots))
        knots = np.unique([rounded(knot, gaps.min() / 10 if len(gaps) else 0.0) for knot in knots])
    if not len(known) or len(knots) > _MOST_LEVELS + 1:
        return None
    position = np.interp(np.where(is_known, places, knots[0]), knots, np.arange(len(knots)))
    hats = np.maximum(1 - np.abs(position - np.arange(len(knots))[:, None]), 0.0) * is_known
    return _Basis(variable.name if variable else None, knots, np.vstack([hats, ~is_known]))


def _fitted(basis: _Basis, sizes: Floats, weight: Floats) -> _Fitted:
    """For error sizes whose mean is about 1."""
    weighted = basis.hats * weight
    values, counts = np.ones(len(weighted)), weighted.sum(axis=1) + _PRIOR_ROWS
    for _ in range(_UPDATES):
        scales = values @ basis.hats
        # The prior's rows count for a knot's own scale only in part, so that a small one can still be reached.
        values = values * (weighted @ (sizes / scales) + _PRIOR_ROWS * values**-0.5) / counts
    scales = values @ basis.hats
    return _Fitted(basis, values, float(weight @ (sizes - sizes / scales - np.log(scales))))


def _factor(fitted: _Fitted, variable: Input | None, unit: float = 1.0) -> Factor:
    *values, missing = (significant(unit * value, 3) for value in fitted.values)
    factor = Factor(fitted.basis.input, tuple(fitted.basis.knots), tuple(values), missing)
    if variable is None or fitted.basis.hats[-1].any():
        return factor
    return factor.replace(missing=significant(factor.at(variable.effective(np.array([np.nan])))[0], 3))


def _factors(
    system: System, sizes: Floats, predicted: Floats, columns: Mapping[str, Floats], weight: Floats
) -> list[Factor]:
    mean = float(np.average(sizes, weights=weight))
    if not mean or (by_prediction := _basis(None, predicted)) is None:
        return []
    factors = [_factor(_fitted(by_prediction, sizes / mean, weight), None, mean)]
    sizes = sizes / factors[0].at(predicted)
    bases = {v.name: basis for v in system.used_inputs if (basis := _basis(v, columns[v.name]))}
    while bases and len(factors) <= _MOST_INPUTS:
        # One wild error must not pass for a pattern.
        tamed = np.minimum(sizes, np.quantile(sizes, 0.99)) + 1e-12
        options = [_fitted(basis, tamed / np.average(tamed, weights=weight), weight) for basis in bases.values()]
        best = max(options, key=lambda option: option.gain - _GAIN_PER_KNOT * len(option.basis.knots))
        if best.gain < _GAIN_PER_KNOT * len(best.basis.knots) + _GAIN_PER_ROW * weight.sum():
            break
        name = str(best.basis.input)
        factors.append(_factor(best, system.input(name)))
        sizes = sizes / factors[-1].at(columns[name])
        del bases[name]
    return factors


def shape(
    system: System, matrix: Floats, actual: Floats, predicted: Floats, weight: Floats, floor: float | None
) -> Calibration:
    """The factors and the lean that fit these errors, in a calibration that has yet to be measured."""
    matrix, actual, predicted, weight = (values[:_MOST_ROWS] for values in (matrix, actual, predicted, weight))
    rule, columns = Calibration(1, (0.0,), floor=floor), columns_of(system, matrix)
    errors = actual - rule.centers(predicted)
    if weight.sum() < _ROWS_PER_KNOT:
        return rule
    rule = rule.replace(factors=_factors(system, np.abs(errors), predicted, columns, weight))
    if floor is not None and np.average(actual == floor, weights=weight) >= _TAIL:
        # The floor cuts the lower tail off already, and a lower bound just above it would miss all those rows.
        return rule
    low, high = np.quantile(
        errors / rule.scales(predicted, columns), [_TAIL, 1 - _TAIL], weights=weight, method="inverted_cdf"
    )
    trust = weight.sum() / (weight.sum() + _LEAST_ROWS_FOR_A_SHAPE)
    return rule.replace(lean=round(_LEAN * trust * float(np.clip((high + low) / (high - low or 1.0), -1, 1)), 2))


def _with_blanks(rule: Calibration, system: System, unseen: Shard, predicted: Floats) -> Calibration:
    """Where an input is often missing, such rows get the width that they need."""
    columns = columns_of(system, unseen.x)
    blanks = {variable.name: np.isnan(columns[variable.name]) for variable in system.used_inputs}
    n_blanks = np.sum([np.zeros(len(predicted)), *blanks.values()], axis=0)
    is_fullest = n_blanks <= np.quantile(n_blanks, 0.1)
    for name, is_blank in blanks.items():
        if unseen.weight[is_blank].sum() < _LEAST_BLANK_ROWS:
            continue
        rule = rule.replace(blanks=(*rule.blanks, name))
        blank, known = (
            rule.measured(unseen.y, predicted, columns, unseen.weight * own) for own in (is_blank, is_fullest)
        )
        if blank and known and known.supports(COVERAGE) and (usual := sum(known.reaches(COVERAGE))):
            widening = significant(sum(blank.reaches(COVERAGE)) / usual, 3)
            if widening > 1:
                rule = rule.replace(factors=(*rule.factors, Factor(name, (0.0,), (1.0,), widening)))
    return rule


def _of_rates(system: System, unseen: Shard, predicted: Floats) -> Calibration:
    """The parts of the totals' variance, by reweighted least squares on the squared errors."""
    assert unseen.exposure is not None and system.loss is not None
    exposure, rows = unseen.exposure, int(unseen.count.sum())
    total, mean = unseen.y * exposure, np.maximum(predicted * exposure, 1e-100)
    is_gamma = system.loss.name == "gamma"
    parts = np.column_stack([mean**2 / exposure if is_gamma else mean, mean**2])
    variance, least = parts[:, 0], 0.0 if is_gamma else 1.0
    for _ in range(_UPDATES):
        # A count's squared error varies by about its variance, and twice the square of that.
        root = np.sqrt(unseen.count / (variance * (least + 2 * variance)))
        first, by_square = nnls(parts * root[:, None], (total - mean) ** 2 * root)[0]
        variance, least = np.maximum(parts @ [first, by_square], 1e-6 * parts[:, 0]), 0.0 if is_gamma else first
    first, by_square = significant(first, 3), significant(by_square, 3)
    if is_gamma:
        dispersion = Dispersion(by_square=by_square, by_rate=first)
    else:
        unit = first / _UNITS_IN_AN_EVENT
        unit = max(np.floor(unit), 1.0) if np.allclose(total, np.rint(total), rtol=1e-9) else significant(unit, 3)
        dispersion = Dispersion(max(first, unit), by_square, unit=unit)
    low, high = dispersion.bounds(predicted, exposure, COVERAGE).T
    is_covered, columns = (
        (low <= unseen.y * (1 + 1e-12)) & (unseen.y * (1 - 1e-12) <= high),
        columns_of(system, unseen.x),
    )
    when_blank = {variable.name: is_covered[np.isnan(columns[variable.name])] for variable in system.used_inputs}
    blanks = [name for name, own in when_blank.items() if len(own) >= _LEAST_BLANK_ROWS and own.mean() >= COVERAGE]
    return Calibration(rows, (0.0,), floor=0.0, blanks=tuple(blanks), dispersion=dispersion)


def calibration(
    system: System, unseen: Shard, predicted: Floats, floor: float | None, periods: Integers | None = None
) -> Calibration | None:
    """From predictions for these rows by models like this one that never saw them. `periods` are their times."""
    if unseen.exposure is not None:
        return _of_rates(system, unseen, predicted)
    matrix, actual, weight, *_ = unseen
    rule = _with_blanks(shape(system, matrix, actual, predicted, weight, floor), system, unseen, predicted)
    columns = columns_of(system, matrix)
    blind = rule.measured(actual, predicted, columns, weight)
    own = rule.measured(actual, evaluate(system, matrix)[:, 0], columns, weight)
    if blind is None or own is None:
        return None
    # Where there is little noise, this model may miss in other places than those did. It will do no better on new rows
    # than on these, which it has seen.
    errors = np.maximum(blind.errors, own.errors)
    # Errors come in spells, so the next period is taken to be as bad as the worst that was tested.
    for period in () if periods is None else np.unique(periods):
        one = rule.measured(actual, predicted, columns, weight * (periods == period))
        if one is not None and one.supports(COVERAGE) and (usual := sum(blind.reaches(COVERAGE))):
            errors = np.maximum(errors, np.multiply(blind.errors, sum(one.reaches(COVERAGE)) / usual))
    return blind.replace(errors=tuple(significant(error, 4) for error in errors))


def recalibrated(system: System, matrix: Floats, actual: Floats, exposure: Floats | None) -> Calibration | None:
    """With the conformal guarantee, so the rows that are measured play no part in the rule for the width."""
    predicted, ones = evaluate(system, matrix)[:, 0], np.ones(len(matrix))
    every = Shard(matrix, actual, ones, ones.astype(np.int64), exposure=exposure)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(predicted)))
    if exposure is not None and len(rows):
        return _of_rates(system, every.take(rows), predicted[rows])
    floor = 0.0 if len(rows) and actual.min() >= 0 else None
    rule = system.calibration or Calibration(1, (0.0,), floor=floor)
    if not rule.factors and len(rows) >= _LEAST_ROWS_FOR_A_SHAPE:
        first, rows = np.array_split(rows, 2)
        rule = shape(system, matrix[first], actual[first], predicted[first], ones[first], floor)
        rule = _with_blanks(rule, system, every.take(first), predicted[first])
    rule = rule if floor is not None else rule.replace(floor=None)
    return rule.measured(actual[rows], predicted[rows], columns_of(system, matrix[rows]), ones[rows])
