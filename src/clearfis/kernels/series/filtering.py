"""The filtering fuzzifier: a bank of Kalman filters, one for each level of noise, mixed by recent likelihood.

A filter's state is the last few true values, newest first, less the series' mean. It predicts the next change
with a linear model or with compact rules. Rules are linearised in the mean: memberships and their slopes are
averaged over the filter's uncertainty.

A rule's input is a `source`: lag k for k below the memory; the linear model's change at the memory; and
after that, the recent values of the extra series.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import inlined, kernel

# A filter's score keeps this share of itself at each reading, so the mixture follows noise that changes.
FORGETTING = 0.97
# The head start, in log likelihood, of the level of noise that training showed.
FAVOUR = 2.0
# The degrees of freedom of Student's t, by which the filters are scored.
TAILS = 8.0
# Residuals are averaged over so many steps. If neighbouring ones correlate this well, they are misfit and not noise.
MISFIT_MEMORY = 20.0
LOST_CORRELATION = 0.75
# A reading that is so many standard deviations off, and beyond the model's limit, is wild unless the last was too.
WILD = 5.0

# `age` counts the steps since the start. `residual` is the last, and `cross` and `power` are running means of its
# product with the one before and of its square.
# `gain` is what the extra series added to the last forecast, which was `unaided` without them. `gain_cross` and
# `gain_power` are running means of its product with that forecast's error and of its square.
NOW = np.dtype(
    [(name, float) for name in ("shift", "residual", "cross", "power", "gain", "unaided", "gain_cross", "gain_power")]
    + [("age", np.int64), ("was_wild", np.int64)]
)


class Dynamics(NamedTuple):
    """The linear model is next = `intercept` + `by_lag` . state + `by_extra` . extras, with a `process_variance`.

    `prior` is the state's covariance before any reading. A median outside `usual` shifts the series back before
    the model sees it. Condition c is the trapezoid `corners[c]` on `source[c]`; `slots` is padded with -1.
    The change is the rules' conclusion plus `linear_share` times the linear model's. `reads` are the sources of the
    system's inputs. `fallback` is the intercept and `by_lag` of a model without extras, or empty.
    """

    mean: float
    intercept: float
    by_lag: Floats
    by_extra: Floats
    process_variance: float
    prior: Floats
    usual: Floats
    noise: Floats
    trained: int
    uses_rules: bool
    rule_variance: float
    source: Integers
    corners: Floats
    slots: Integers
    effects: Floats
    baseline: float
    linear_share: float
    limit: float
    reads: Integers
    fallback: Floats


class State(NamedTuple):
    """For each filter, its belief and its score. `readings` are the latest, newest first, and `now` holds one NOW."""

    means: Floats
    covariances: Floats
    scores: Floats
    readings: Floats
    now: Any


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


@inlined
def _sources(
    model: Dynamics, x: Floats, covariance: Floats, extras: Floats, shift: float, whole: bool, sets: Floats
) -> None:
    """Fill `sets` (2, sources) with the centre and variance of everything that a rule may read.

    The linear change has a variance only with `whole`, since it alone needs more than the covariance's diagonal.
    """
    size = len(x)
    change, variance = model.intercept - (x[0] - shift), covariance[0, 0]
    for k in range(size):
        sets[0, k], sets[1, k] = model.mean + (x[k] - shift), covariance[k, k]
        change += model.by_lag[k] * (x[k] - shift)
    for k in range(size if whole else 0):
        inner = -2.0 * covariance[k, 0]
        for j in range(size):
            inner += covariance[k, j] * model.by_lag[j]
        variance += model.by_lag[k] * inner
    for k in range(len(extras)):
        change += model.by_extra[k] * extras[k]
        sets[0, size + 1 + k], sets[1, size + 1 + k] = extras[k], 0.0
    sets[0, size], sets[1, size] = change, variance


@inlined
def _rules(model: Dynamics, sets: Floats, match: Floats, slopes: Floats) -> float:
    """The change that the rules conclude. Fills `slopes` with its derivative by each source."""
    for c in range(len(model.source)):
        center, spread = sets[0, model.source[c]], math.sqrt(max(sets[1, model.source[c]], 0.0))
        up, up_slope = _rise(center, spread, model.corners[c, 0], model.corners[c, 1])
        down, down_slope = _rise(center, spread, model.corners[c, 2], model.corners[c, 3])
        match[0, c], match[1, c] = up - down, up_slope - down_slope
    size = len(model.by_lag)
    change = model.baseline + model.linear_share * sets[0, size]
    for k in range(len(slopes)):
        slopes[k] = model.linear_share if k == size else 0.0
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
def _advance(
    x: Floats, covariance: Floats, change: float, gradient: Floats, process_variance: float, column: Floats
) -> None:
    """Age the state by a step. The new value is the last plus `change`, and has this `gradient` by the state."""
    size, variance = len(x), process_variance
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
    covariance[0, 0] = max(variance, process_variance)


@kernel
def _observe(x: Floats, covariance: Floats, reading: float, noise: float, column: Floats) -> float:
    """Correct the state, and return the reading's log likelihood. Heavy tails let a spike be forgotten."""
    variance, surprise = covariance[0, 0] + noise, reading - x[0]
    scale = 1.0 / math.sqrt(variance)
    for k in range(len(x)):
        column[k] = covariance[0, k] * scale
    for k in range(len(x)):
        x[k] += column[k] * surprise * scale
        own = column[k]
        for j in range(len(x)):
            covariance[k, j] -= own * column[j]
    return -0.5 * (math.log(variance) + (TAILS + 1.0) * math.log1p(surprise * surprise / (TAILS * variance)))


@kernel
def _shift(model: Dynamics, readings: Floats, before: float) -> float:
    """The shift nearest to the one before that brings the latest median into its usual range; 0 if it is there."""
    n_below = n_within = 0
    for reading in readings:
        n_below, n_within = n_below + (reading < model.usual[0]), n_within + (reading <= model.usual[1])
    if n_below <= len(readings) // 2 < n_within:
        return 0.0
    median = readings[0]
    for candidate in readings:
        below = equal = 0
        for other in readings:
            below += other < candidate
            equal += other == candidate
        if below <= len(readings) // 2 < below + equal:
            median = candidate
    return min(max(before, median - model.usual[1]), median - model.usual[0])


@kernel
def _is_lost(model: Dynamics, now: Any, residual: float) -> bool:
    """Whether what passes for noise is large and far from white, as after a jump in level or phase."""
    now.cross += (residual * now.residual - now.cross) / MISFIT_MEMORY
    now.power += (residual * residual - now.power) / MISFIT_MEMORY
    now.residual = residual
    return now.cross > LOST_CORRELATION * now.power and now.power > 4.0 * (
        model.noise[model.trained] + model.process_variance
    )


@kernel
def _gain(model: Dynamics, x: Floats, shift: float, change: float) -> float:
    """How far this change lies beyond what the model without the extra series expects."""
    if len(model.fallback) == 0:
        return 0.0
    return change - (model.fallback[0] + np.sum(model.fallback[1:] * (x - shift)) - (x[0] - shift))


@kernel
def _distrust(model: Dynamics, now: Any) -> float:
    """The share of that gain which recent errors have not borne out."""
    return min(
        max((now.gain_power - now.gain_cross) / (now.gain_power + model.process_variance / MISFIT_MEMORY), 0.0), 1.0
    )


@kernel
def _start(model: Dynamics, state: State, reading: float) -> None:
    now = state.now[0]
    state.readings[:] = reading
    now.age, now.shift = 0, _shift(model, state.readings, 0.0)
    now.residual = now.cross = now.power = now.gain = 0.0
    state.scores[:], state.means[:] = 0.0, now.shift
    for f, k, j in np.ndindex(state.covariances.shape):
        state.covariances[f, k, j] = model.prior[k, j]


@kernel
def _leader(model: Dynamics, scores: Floats) -> int:
    leader = model.trained
    for f in range(len(scores)):
        leader = f if scores[f] > scores[leader] + FAVOUR * (leader == model.trained) and f != model.trained else leader
    return leader


@kernel
def _mix(model: Dynamics, state: State, whole: bool, mixed: Floats, spread: Floats) -> float:
    """Fill in the filters' weighted mean and covariance, or only its diagonal, and return their noise."""
    leader, size = _leader(model, state.scores), len(mixed)
    best = state.scores[leader] + FAVOUR * (leader == model.trained)
    weights = np.exp(state.scores - best)
    weights[model.trained] *= math.exp(FAVOUR)
    total, noise = weights.sum(), 0.0
    mixed[:], spread[:] = 0.0, 0.0
    for f in range(len(weights)):
        weight = weights[f] / total
        noise += weight * math.sqrt(model.noise[f])
        for k in range(size if weight > 1e-12 else 0):
            mixed[k] += weight * state.means[f, k]
            if whole:
                for j in range(size):
                    spread[k, j] += weight * state.covariances[f, k, j]
            else:
                spread[k, k] += weight * state.covariances[f, k, k]
    return noise


@kernel
def run(model: Dynamics, state: State, readings: Floats, extras: Floats, out: Floats, sets_out: Floats) -> None:
    """Take in the readings, NaN where missing. A wild one is made NaN.

    `out` (3, steps) gets, for the moment after each, the filter's forecast, its value and the noise's deviation.
    Where the rules are not the kernel's to fire, the forecast is the value plus the shift.
    `extras` is (1 + steps, recent values), starting with the row from before the first reading. `sets_out`
    (steps or 1, 2, inputs) gets the centres and widths of the system's inputs, at each step or at the last.
    """
    n_filters, size = state.means.shape
    n_sources, now, whole = size + 1 + extras.shape[1], state.now[0], size in model.reads
    sets, slopes, match = np.empty((2, n_sources)), np.empty(n_sources), np.empty((2, len(model.source)))
    gradient, column, mixed, spread = np.empty(size), np.empty(size), np.empty(size), np.empty((size, size))
    for t in range(len(readings)):
        reading = readings[t] - model.mean
        if now.age == 0 and math.isnan(reading):
            out[:, t], sets_out[min(t, len(sets_out) - 1)] = math.nan, math.nan
            continue
        if now.age == 0 or (now.age > size and not math.isnan(reading)):
            _start(model, state, reading)
        # Until the state is filled its uncertainty is too wide to linearise the rules over.
        steered, distrust = model.uses_rules and now.age >= size, _distrust(model, now)
        for f in range(n_filters):
            x, covariance = state.means[f], state.covariances[f]
            _sources(model, x, covariance, extras[t], now.shift, whole, sets)
            change = _rules(model, sets, match, slopes) if steered else sets[0, size]
            by_linear = slopes[size] if steered else 1.0
            for k in range(size):
                gradient[k] = by_linear * model.by_lag[k] + (slopes[k] if steered else 0.0)
            gradient[0] += 1.0 - by_linear
            if distrust > 0.0:
                change -= distrust * _gain(model, x, now.shift, change)
                gradient += distrust * (model.fallback[1:] - gradient)
            process_variance = (model.rule_variance if steered else model.process_variance) + distrust * now.gain_power
            _advance(x, covariance, change, gradient, process_variance, column)
        if not math.isnan(reading):
            f = _leader(model, state.scores)
            reach = max(model.limit, WILD * math.sqrt(state.covariances[f, 0, 0] + model.noise[f]))
            is_wild = now.age > 0 and abs(reading - state.means[f, 0]) > reach
            if is_wild and not now.was_wild:
                readings[t] = reading = math.nan
            now.was_wild = is_wild
        for f in range(0 if math.isnan(reading) else n_filters):
            fit = _observe(state.means[f], state.covariances[f], reading, model.noise[f], column)
            state.scores[f] = FORGETTING * state.scores[f] + fit
        if len(model.fallback) and steered and not math.isnan(reading):
            now.gain_cross += (now.gain * (reading - now.unaided) - now.gain_cross) / MISFIT_MEMORY
            now.gain_power += (now.gain * now.gain - now.gain_power) / MISFIT_MEMORY
        noise = _mix(model, state, whole, mixed, spread)
        for k in range(size - 1, 0, -1):
            state.readings[k] = state.readings[k - 1]
        state.readings[0] = mixed[0] if math.isnan(reading) else reading
        lost = now.age > size or (not math.isnan(reading) and _is_lost(model, now, reading - mixed[0]))
        # An age past the memory makes the next reading start the filters afresh.
        now.age = size + 1 if lost and now.age >= size else min(now.age + 1, size)
        now.shift = _shift(model, state.readings, now.shift)
        _sources(model, mixed, spread, extras[t + 1], now.shift, whole, sets)
        row = sets_out[min(t, len(sets_out) - 1)]
        for position, source in enumerate(model.reads):
            row[0, position], row[1, position] = sets[0, source], math.sqrt(max(sets[1, source], 0.0))
        change = _rules(model, sets, match, slopes) if model.uses_rules else now.shift
        now.gain = _gain(model, mixed, now.shift, change)
        now.unaided = mixed[0] + change - now.gain
        change -= _distrust(model, now) * now.gain
        out[0, t], out[1, t], out[2, t] = model.mean + mixed[0] + change, model.mean + mixed[0], noise
