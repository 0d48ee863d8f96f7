"""The filtering fuzzifier: a bank of Kalman filters, one for each level of noise, mixed by recent likelihood.

A filter's state is the last few true values, newest first, less the series' mean. It predicts the next change
with a linear model or with compact rules. Rules are linearised in the mean: memberships and their slopes are
averaged over the filter's uncertainty.

A rule's input is a `source`: lag k for k below the memory; the linear model's change at the memory; and
after that, the recent values of the extra series.
"""

import math
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel

FORGETTING = 0.97
# The head start, in log likelihood, of the level of noise that training showed.
FAVOUR = 2.0
TAILS = 8.0
MISFIT_MEMORY = 20.0
LOST_CORRELATION = 0.75


class Dynamics(NamedTuple):
    """The linear model is next = `intercept` + `by_lag` . state + `by_extra` . extras, with variance `wander`.

    `prior` is the state's covariance before any reading. A median outside `usual` shifts the series back before
    the model sees it. Condition c is the trapezoid `corners[c]` on `source[c]`; `slots` is padded with -1.
    """

    mean: float
    intercept: float
    by_lag: Floats
    by_extra: Floats
    wander: float
    prior: Floats
    usual: Floats
    noise: Floats
    trained: int
    uses_rules: bool
    rule_wander: float
    source: Integers
    corners: Floats
    slots: Integers
    effects: Floats
    baseline: float


class State(NamedTuple):
    """`readings` are the latest, newest first, and `age` holds how many steps have passed since the start.

    `misfit` is the last residual, and running means of its product with the one before and of its square.
    """

    means: Floats
    covariances: Floats
    scores: Floats
    readings: Floats
    age: Integers
    misfit: Floats
    shift: Floats


@kernel
def _rise(center: float, spread: float, start: float, end: float) -> tuple[float, float]:
    """The mean of a ramp under a Gaussian, and its derivative by the Gaussian's centre."""
    if math.isinf(start):
        return (1.0 if start < 0.0 else 0.0), 0.0
    value = slope = 0.0
    if center - end > 8.0 * spread:
        return 1.0, 0.0
    for corner, sign in ((start, 1.0), (end, -1.0)):
        gap = center - corner
        if abs(gap) >= 8.0 * spread:
            value, slope = value + sign * max(gap, 0.0), slope + sign * (gap > 0.0)
        else:
            share = 0.5 * math.erfc(-gap / (spread * math.sqrt(2.0)))
            value += sign * (gap * share + spread * math.exp(-0.5 * (gap / spread) ** 2) / math.sqrt(2.0 * math.pi))
            slope += sign * share
    return value / (end - start), slope / (end - start)


@kernel
def _sources(model: Dynamics, x: Floats, covariance: Floats, extras: Floats, shift: float, sets: Floats) -> None:
    """Fill `sets` (2, sources) with the centre and width of everything that a rule may read."""
    size = len(x)
    change, variance = model.intercept - (x[0] - shift), covariance[0, 0]
    for k in range(size):
        sets[0, k], sets[1, k] = model.mean + (x[k] - shift), math.sqrt(max(covariance[k, k], 0.0))
        change += model.by_lag[k] * (x[k] - shift)
        inner = -2.0 * covariance[k, 0]
        for j in range(size):
            inner += covariance[k, j] * model.by_lag[j]
        variance += model.by_lag[k] * inner
    for k in range(len(extras)):
        change += model.by_extra[k] * extras[k]
        sets[0, size + 1 + k], sets[1, size + 1 + k] = extras[k], 0.0
    sets[0, size], sets[1, size] = change, math.sqrt(max(variance, 0.0))


@kernel
def _rules(model: Dynamics, sets: Floats, match: Floats, slopes: Floats) -> float:
    """The change that the rules conclude. Fills `slopes` with its derivative by each source."""
    for c in range(len(model.source)):
        center, spread = sets[0, model.source[c]], sets[1, model.source[c]]
        up, up_slope = _rise(center, spread, model.corners[c, 0], model.corners[c, 1])
        down, down_slope = _rise(center, spread, model.corners[c, 2], model.corners[c, 3])
        match[0, c], match[1, c] = up - down, up_slope - down_slope
    change = model.baseline
    for k in range(len(slopes)):
        slopes[k] = 0.0
    for r in range(len(model.slots)):
        strength = model.effects[r]
        for c in model.slots[r]:
            if c >= 0:
                strength *= match[0, c]
                slope = model.effects[r] * match[1, c]
                for other in model.slots[r]:
                    if other >= 0 and other != c:
                        slope *= match[0, other]
                slopes[model.source[c]] += slope
        change += strength
    return change


@kernel
def _advance(x: Floats, covariance: Floats, change: float, gradient: Floats, wander: float, column: Floats) -> None:
    """Age the state by a step. The new value is the last plus `change`, and has this `gradient` by the state."""
    size, variance = len(x), wander
    for k in range(size):
        total = 0.0
        for j in range(size):
            total += covariance[k, j] * gradient[j]
        column[k] = total
        variance += gradient[k] * total
    for k in range(size - 1, 0, -1):
        x[k] = x[k - 1]
        for j in range(1, size):
            covariance[k, j] = covariance[k - 1, j - 1]
    for k in range(1, size):
        covariance[k, 0] = covariance[0, k] = column[k - 1]
    x[0] += change
    covariance[0, 0] = max(variance, wander)


@kernel
def _observe(x: Floats, covariance: Floats, reading: float, noise: float, column: Floats) -> float:
    """Correct the state, and return the reading's log likelihood. Heavy tails let a spike be forgotten."""
    variance, surprise = covariance[0, 0] + noise, reading - x[0]
    for k in range(len(x)):
        column[k] = covariance[0, k] / math.sqrt(variance)
    for k in range(len(x)):
        x[k] += column[k] * surprise / math.sqrt(variance)
        own = column[k]
        for j in range(len(x)):
            covariance[k, j] -= own * column[j]
    return -0.5 * (math.log(variance) + (TAILS + 1.0) * math.log1p(surprise * surprise / (TAILS * variance)))


@kernel
def _shift(model: Dynamics, readings: Floats, before: float) -> float:
    """The shift nearest to the one before that brings the latest median into its usual range; 0 if it is there."""
    median = readings[0]
    for candidate in readings:
        below = equal = 0
        for other in readings:
            below += other < candidate
            equal += other == candidate
        if below <= len(readings) // 2 < below + equal:
            median = candidate
    if model.usual[0] <= median <= model.usual[1]:
        return 0.0
    return min(max(before, median - model.usual[1]), median - model.usual[0])


@kernel
def _is_lost(model: Dynamics, misfit: Floats, residual: float) -> bool:
    """Whether what passes for noise is large and far from white, as after a jump in level or phase."""
    misfit[1] += (residual * misfit[0] - misfit[1]) / MISFIT_MEMORY
    misfit[2] += (residual * residual - misfit[2]) / MISFIT_MEMORY
    misfit[0] = residual
    return misfit[1] > LOST_CORRELATION * misfit[2] and misfit[2] > 4.0 * (model.noise[model.trained] + model.wander)


@kernel
def run(model: Dynamics, state: State, readings: Floats, extras: Floats, sets_out: Floats) -> Floats:
    """Take in the readings, NaN where missing, and return (3, steps) for the moment after each.

    Its rows are the filtered value, the noise's standard deviation, and the change that the filter expects.
    `extras` is (1 + steps, recent values), starting with the row from before the first reading. `sets_out`
    (steps, 2, sources) receives the rules' inputs.
    """
    n_filters, size = state.means.shape
    result = np.full((3, len(readings)), np.nan)
    sets, slopes = np.empty((2, sets_out.shape[2])), np.empty(sets_out.shape[2])
    match, weights = np.empty((2, len(model.source))), np.empty(n_filters)
    gradient, column, mixed, spread = np.empty(size), np.empty(size), np.empty(size), np.empty((size, size))
    for t in range(len(readings)):
        reading = readings[t] - model.mean
        if state.age[0] == 0 and math.isnan(reading):
            continue
        if state.age[0] == 0 or (state.age[0] > size and not math.isnan(reading)):
            state.age[0] = 0
            for k in range(size):
                state.readings[k] = reading
            start = state.shift[0] = _shift(model, state.readings, 0.0)
            state.misfit[0] = state.misfit[1] = state.misfit[2] = 0.0
            for f in range(n_filters):
                state.scores[f] = 0.0
                for k in range(size):
                    state.means[f, k] = start
                    for j in range(size):
                        state.covariances[f, k, j] = model.prior[k, j]
        shift = state.shift[0]
        # Until the state is filled its uncertainty is too wide to linearise the rules over.
        steered = model.uses_rules and state.age[0] >= size
        best = -np.inf
        for f in range(n_filters):
            x, covariance = state.means[f], state.covariances[f]
            _sources(model, x, covariance, extras[t], shift, sets)
            change = _rules(model, sets, match, slopes) if steered else sets[0, size]
            by_linear = slopes[size] if steered else 1.0
            for k in range(size):
                gradient[k] = by_linear * model.by_lag[k] + (slopes[k] if steered else 0.0)
            gradient[0] += 1.0 - by_linear
            _advance(x, covariance, change, gradient, model.rule_wander if steered else model.wander, column)
            if not math.isnan(reading):
                state.scores[f] = FORGETTING * state.scores[f] + _observe(
                    x, covariance, reading, model.noise[f], column
                )
            best = max(best, state.scores[f] + FAVOUR * (f == model.trained))
        total = noise = 0.0
        for f in range(n_filters):
            weights[f] = math.exp(state.scores[f] + FAVOUR * (f == model.trained) - best)
            total += weights[f]
        for k in range(size):
            mixed[k] = 0.0
            for j in range(size):
                spread[k, j] = 0.0
        for f in range(n_filters):
            weight = weights[f] / total
            noise += weight * math.sqrt(model.noise[f])
            for k in range(size if weight > 1e-12 else 0):
                mixed[k] += weight * state.means[f, k]
                for j in range(size):
                    spread[k, j] += weight * state.covariances[f, k, j]
        for k in range(size - 1, 0, -1):
            state.readings[k] = state.readings[k - 1]
        state.readings[0] = mixed[0] if math.isnan(reading) else reading
        lost = state.age[0] > size or (not math.isnan(reading) and _is_lost(model, state.misfit, reading - mixed[0]))
        # An age past the memory makes the next reading start the filters afresh.
        state.age[0] = size + 1 if lost and state.age[0] >= size else min(state.age[0] + 1, size)
        state.shift[0] = _shift(model, state.readings, shift)
        _sources(model, mixed, spread, extras[t + 1], state.shift[0], sets_out[t])
        result[0, t], result[1, t] = model.mean + mixed[0], noise
        result[2, t] = _rules(model, sets_out[t], match, slopes) if model.uses_rules else sets_out[t, 0, size]
    return result


@kernel
def band_of_inverse(factor: Floats) -> Floats:
    """The same band of a matrix's inverse, from its lower Cholesky factor as (columns, band): Takahashi's recursion."""
    n, width = factor.shape
    inverse = np.zeros((n + width, width))
    for i in range(n - 1, -1, -1):
        reach = min(width, n - i)
        for j in range(reach - 1, -1, -1):
            total = 1.0 / factor[i, 0] if j == 0 else 0.0
            for k in range(1, j):
                total -= factor[i, k] * inverse[i + k, j - k]
            for k in range(max(j, 1), reach):
                total -= factor[i, k] * inverse[i + j, k - j]
            inverse[i, j] = total / factor[i, 0]
    return inverse[:n]
