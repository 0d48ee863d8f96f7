"""Exponential smoothing of a level, a damped trend, up to two seasons and a fading remainder.

With e for the error of the last forecast, a step is

    forecast  = level + trend + seasons + expected, with expected = first * remainder + second * remainder before
    level     = level + trend + level rate * e
    trend     = drift + damping * (trend - drift) + trend rate * e
    season    = season + its rate * e, at the present place in each
    remainder = expected + remainder rate * (1 - level rate) * e

A missing reading has e = 0. The longer none comes, the more the drift fades, so no forecast runs away.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import inlined, kernel

# An error of so many standard deviations is wild. So many in a row beyond the second figure, on one side, are a shift.
WILD, SHIFTED, SHIFT_RUN = 5.0, 2.5, 3
# For so many readings after a shift, one that is back near the old level undoes it.
PROBATION = 24
VARIANCE_MEMORY = 100.0
# While the place in the seasons is sought, the level follows the readings at least this quickly.
SEEKING_RATE = 0.1
# A season has this at a place where the reading has always been 0. No level or effect lifts it to 0.
CLOSED = -1e150

# With places that are closed, `zero` is a reading of 0 on the parts' scale. Without, no reading is as low.
RATES = np.dtype(
    [(name, float) for name in ("level", "trend", "damping", "drift", "drift_memory", "remainder", "first", "second")]
    + [("seasons", float, 2), ("periods", np.int64, 2), ("limit", float), ("zero", float), ("seeking_steps", np.int64)]
)
# `place` counts steps through the seasons, `seen` the readings, and `unseen` the steps since the last. `run` counts the
# large errors in a row, with their sign. `seeking` is how many more readings will decide the place. The level
# jumped by `shift` lately, and `probation` more readings may undo that.
NOW = np.dtype(
    [(name, float) for name in ("level", "trend", "remainder", "remainder_before", "variance", "shift")]
    + [(name, np.int64) for name in ("place", "seen", "unseen", "run", "seeking", "probation")]
)
# For each place at which a cold start may have been.
CANDIDATE = np.dtype([("level", float), ("remainder", float), ("misfit", float)])


class State(NamedTuple):
    """`now` holds one NOW. `seasons` has the two patterns end to end; one that is absent is a lone 0."""

    now: Any
    seasons: Floats
    candidates: Any


@inlined
def _second(rates: Any, place: int) -> int:
    """Where the second season has this place."""
    return rates.periods[0] + place % rates.periods[1]


@inlined
def _seasonal(rates: Any, seasons: Floats, place: int) -> float:
    return seasons[place % rates.periods[0]] + seasons[_second(rates, place)]


@inlined
def _expected(rates: Any, now: Any) -> float:
    return rates.first * now.remainder + rates.second * now.remainder_before


@inlined
def _forecast(rates: Any, now: Any, seasons: Floats) -> float:
    return now.level + now.trend + _seasonal(rates, seasons, now.place) + _expected(rates, now)


@kernel
def next_forecast(all_rates: Any, state: State) -> float:
    return _forecast(all_rates[0], state.now[0], state.seasons) if state.now[0].seen else math.nan


@inlined
def _absorb(rates: Any, now: Any, seasons: Floats, error: float) -> None:
    """Move on a step. `error` is NaN for a missing reading. The first few readings are averaged."""
    drift = rates.drift
    if math.isnan(error):
        error, now.unseen = 0.0, now.unseen + 1
        drift *= math.exp(-now.unseen / rates.drift_memory)
    else:
        now.seen, now.unseen = now.seen + 1, 0
    level_rate = max(rates.level, 1.0 / max(now.seen, 1))
    expected = _expected(rates, now)
    now.level += now.trend + level_rate * error
    now.remainder_before, now.remainder = now.remainder, expected + rates.remainder * (1.0 - level_rate) * error
    # The first error only says where the level is.
    error *= now.seen > 1
    now.trend = drift + rates.damping * (now.trend - drift) + rates.trend * error
    seasons[now.place % rates.periods[0]] += rates.seasons[0] * error
    seasons[_second(rates, now.place)] += rates.seasons[1] * error
    now.place += 1


@kernel
def _undoes_shift(rates: Any, now: Any, error: float) -> bool:
    """A burst looks like a shift at first. A slow level would take long to come back from it unaided."""
    if now.probation == 0:
        now.shift = 0.0
        return False
    now.probation -= 1
    if abs(_expected(rates, now) + error + now.shift) >= abs(now.shift) / 2.0:
        return False
    now.level -= now.shift
    now.remainder = now.remainder_before = now.shift = 0.0
    now.run = now.probation = 0
    return True


@kernel
def _guarded(rates: Any, now: Any, error: float) -> float:
    """The error to learn from: NaN for a lone wild reading, and none for a shift, which the level takes whole."""
    if _undoes_shift(rates, now, error):
        return 0.0
    deviation, side = math.sqrt(now.variance), 1 if error > 0.0 else -1
    is_wild = abs(error) > max(WILD * deviation, rates.limit)
    if abs(error) <= max(SHIFTED * deviation, rates.limit / 2.0):
        now.run = 0
    elif is_wild and now.run == 0:
        now.run = side
        return math.nan
    else:
        now.run = now.run + side if now.run * side > 0 else side
    now.variance += (
        min(error * error, WILD * WILD * now.variance + 1e-6 * error * error) - now.variance
    ) / VARIANCE_MEMORY
    if abs(now.run) >= SHIFT_RUN - is_wild:
        now.level, now.run = now.level + error, 0
        now.shift, now.probation = now.shift + error, PROBATION
        return 0.0
    return error


@kernel
def _seek(rates: Any, state: State, reading: float) -> None:
    """Follow the reading from every place in the seasons, and stand at the one that has fitted best so far."""
    now, candidates = state.now[0], state.candidates
    steps, best = rates.seeking_steps - now.seeking, 0
    level_rate = max(rates.level, SEEKING_RATE, 1.0 / (now.seen + 1))
    for start in range(len(candidates)):
        one = candidates[start]
        expected = rates.first / (1.0 - rates.second) * one.remainder
        error = reading - (one.level + rates.drift + _seasonal(rates, state.seasons, start + steps) + expected)
        error = 0.0 if math.isnan(error) else error
        is_closed = error > -CLOSED / 2.0
        one.misfit += min(error * error, rates.limit**2 + WILD * WILD * now.variance) * (now.seen > 0 or is_closed)
        error = 0.0 if is_closed else error
        one.level += rates.drift + level_rate * error
        one.remainder = expected + rates.remainder * (1.0 - level_rate) * error
        best = start if one.misfit < candidates[best].misfit else best
    now.level, now.place = candidates[best].level, best + steps + 1
    now.remainder_before, now.remainder = now.remainder, candidates[best].remainder
    now.seen, now.seeking = now.seen + (not math.isnan(reading)), now.seeking - 1


@kernel
def _unless_closed(rates: Any, now: Any, seasons: Floats, reading: float) -> float:
    """A closed place says nothing of the level. A reading above 0 opens it, and sets the season there."""
    if now.seeking > 0:
        return math.nan if reading <= rates.zero else reading
    for place in (now.place % rates.periods[0], _second(rates, now.place)):
        if seasons[place] == CLOSED:
            if reading > rates.zero and now.seen:
                seasons[place] = 0.0
                seasons[place] = reading - _forecast(rates, now, seasons)
            return math.nan
    return reading


@kernel
def run(all_rates: Any, state: State, readings: Floats, out: Floats) -> None:
    """Take in the readings, NaN where missing. A wild one is made NaN.

    `out` (3, steps) gets, for the moment after each, the forecast, the value that the parts add up to, and the
    deviation of recent errors.
    """
    rates, now = all_rates[0], state.now[0]
    for t in range(len(readings)):
        if rates.zero > CLOSED:
            readings[t] = _unless_closed(rates, now, state.seasons, readings[t])
        error = readings[t] - _forecast(rates, now, state.seasons)
        if now.seen == 0 and math.isnan(error):
            out[:, t] = math.nan
            now.place += now.seeking == 0
            continue
        if now.seeking > 0:
            _seek(rates, state, readings[t])
        else:
            error = _guarded(rates, now, error) if now.seen > 1 and not math.isnan(error) else error
            readings[t] = math.nan if math.isnan(error) else readings[t]
            _absorb(rates, now, state.seasons, error)
        out[0, t] = _forecast(rates, now, state.seasons)
        out[1, t] = now.level + _seasonal(rates, state.seasons, now.place - 1) + now.remainder
        out[2, t] = math.sqrt(now.variance)


@kernel
def errors_ahead(all_rates: Any, state: State, series: Floats, drifts: Floats, steps: Integers, out: Floats) -> None:
    """Run over a series without the guard, with `drifts[t]` as the drift once reading t has come.

    `out[k, t]` is the error of the forecast of t from `steps[k]` before.
    """
    rates, now, seasons = all_rates[0], state.now[0], state.seasons
    # How much of the trend, the drift and the two remainders a forecast so many steps ahead holds.
    weights = np.empty((len(steps), 4))
    trend = drift = 0.0
    own, base, latest, before, k = 1.0, 0.0, (1.0, 0.0), (0.0, 1.0), 0
    for step in range(1, steps[-1] + 1):
        trend, drift = trend + own, drift + base
        own, base = (
            rates.damping * own,
            rates.damping * base + (1.0 - rates.damping) * math.exp(-step / rates.drift_memory),
        )
        following = (
            rates.first * latest[0] + rates.second * before[0],
            rates.first * latest[1] + rates.second * before[1],
        )
        before, latest = latest, following
        if step == steps[k]:
            weights[k, 0], weights[k, 1], weights[k, 2], weights[k, 3] = trend, drift, latest[0], latest[1]
            k += 1
    # The state after each step, and each season's value before it. The forecasts then need no more than these.
    count, first = len(series), len(series)
    level, slope, latest_left, left_before, one, other = np.empty((6, count))
    for t in range(count):
        rates.drift = drifts[t]
        one[t], other[t] = seasons[now.place % rates.periods[0]], seasons[_second(rates, now.place)]
        _absorb(rates, now, seasons, series[t] - _forecast(rates, now, seasons))
        level[t], slope[t], latest_left[t], left_before[t] = now.level, now.trend, now.remainder, now.remainder_before
        first = min(first, t) if now.seen else first
    for k, step in enumerate(steps):
        out[k, : first + step] = math.nan
        # A season's place keeps its value until it comes round, which is within a period.
        ones, others = one[1 + (step - 1) % rates.periods[0] :], other[1 + (step - 1) % rates.periods[1] :]
        (by_slope, by_drift, by_latest, by_before), later, errors = weights[k], series[step:], out[k, step:]
        for t in range(np.uint64(first), np.uint64(len(later))):
            forecast = level[t] + by_slope * slope[t] + by_drift * drifts[t] + ones[t] + others[t]
            errors[t] = later[t] - (forecast + by_latest * latest_left[t] + by_before * left_before[t])


@kernel
def _set_rates(rates: Any, point: Floats) -> float:
    """From a point of the search, whose coordinates are logits. Returns the share of the slope that is drift."""
    share = 1.0 / (1.0 + np.exp(-point))
    rates.level = 0.01 + 0.99 * share[0]
    rates.trend, rates.damping = 0.5 * rates.level * share[2], 0.98 * share[3]
    rates.seasons[0], rates.seasons[1] = (1.0 - rates.level) * share[4], (1.0 - rates.level) * share[5]
    # Partial autocorrelations inside (-1, 1) keep the remainder fading.
    rates.second = 0.98 * (2.0 * share[8] - 1.0)
    rates.remainder, rates.first = share[6], 0.995 * (2.0 * share[7] - 1.0) * (1.0 - rates.second)
    return share[1]


class Search(NamedTuple):
    """The cost is `weights` . log(mean squared error at `steps`), plus a Gaussian prior on the `free` coordinates."""

    series: Floats
    steps: Integers
    weights: Floats
    center: Floats
    spread: Floats
    free: Integers
    slopes: Floats


@kernel
def _cost(search: Search, values: Floats, all_rates: Any, state: State, out: Floats) -> float:
    point, cost = search.center.copy(), 0.0
    for index, coordinate in enumerate(search.free):
        point[coordinate] = values[index]
        cost += ((values[index] - search.center[coordinate]) / search.spread[coordinate]) ** 2
    drifts = _set_rates(all_rates[0], point) * search.slopes
    now = state.now[0]
    now.level = now.remainder = now.remainder_before = 0.0
    now.place = now.seen = now.unseen = 0
    now.trend, state.seasons[:] = 0.0, 0.0
    errors_ahead(all_rates, state, search.series, drifts, search.steps, out)
    for k in range(len(search.steps)):
        total, count, errors = 0.0, 0, out[k]
        for t in range(len(errors)):
            # In this form the loop vectorises.
            error = 0.0 if math.isnan(errors[t]) else errors[t]
            total, count = total + error * error, count + (not math.isnan(errors[t]))
        cost += search.weights[k] * math.log(total / max(count, 1) + 1e-14)
    return cost if cost < math.inf else math.inf


@kernel
def _ranked(costs: Floats) -> Integers:
    order = np.empty(len(costs), np.int64)
    for index, cost in enumerate(costs):
        place = index
        while place and costs[order[place - 1]] > cost:
            order[place], place = order[place - 1], place - 1
        order[place] = index
    return order


@kernel
def minimize(search: Search, start: Floats, all_rates: Any, state: State, out: Floats) -> tuple[Floats, float]:
    """Nelder and Mead's simplex. It leaves the rates, the state and the errors of the best point in place."""
    size = len(start)
    points, costs = [start.copy() for _ in range(size + 1)], np.empty(size + 1)
    for index, point in enumerate(points):
        if index:
            point[index - 1] += 1.0
        costs[index] = _cost(search, point, all_rates, state, out)
    for _ in range(60 * size):
        order, total = _ranked(costs), np.zeros(size)
        best, worst = order[0], order[-1]
        if costs[worst] - costs[best] < 0.02:
            break
        for point in points:
            total = total + point
        center = (total - points[worst]) / size
        trial = 2.0 * center - points[worst]
        cost = _cost(search, trial, all_rates, state, out)
        if cost < costs[best] or cost >= costs[order[-2]]:
            other = center + (2.0 if cost < costs[best] else -0.5) * (center - points[worst])
            other_cost = _cost(search, other, all_rates, state, out)
            if other_cost < cost:
                trial, cost = other, other_cost
        if cost < costs[worst]:
            points[worst], costs[worst] = trial, cost
            continue
        for index in order[1:]:
            points[index] = (points[index] + points[best]) / 2.0
            costs[index] = _cost(search, points[index], all_rates, state, out)
    found = points[_ranked(costs)[0]]
    return found, _cost(search, found, all_rates, state, out)
