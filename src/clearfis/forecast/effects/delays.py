"""How long after it changes each input acts, and over how long."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.signal import lfilter

from clearfis.arrays import Floats, Integers
from clearfis.digits import counted
from clearfis.forecast.effects.regression import noise_by_column
from clearfis.kernels.series.delays import delay
from clearfis.system.value import Value, require

MAX_DELAY = 2000
# So many dead times and smoothing times are tried, on so many of the last readings, in so many passes over the inputs.
_DEAD_TIMES, _SMOOTHINGS, _MOST_READINGS, _PASSES = 121, 12, 3000, 4
# In units of the deviance. An input that acts at once needs its next value for every forecast, and so costs more.
_DELAY_COST, _AT_ONCE_COST = 8.0, 2.0
# What moves more slowly than over so many times the longest delay is left to the level.
_SLOW = 3.0


class Delay(Value, frozen=True):
    """What acts at each step moves 1 / `smoothing` of the way to the input's value `dead` steps before."""

    input: str
    dead: int
    smoothing: int = 1

    def _check(self) -> None:
        is_within = 0 <= self.dead <= MAX_DELAY and 1 <= self.smoothing <= MAX_DELAY
        require(is_within, f"a delay takes 0 to {MAX_DELAY:,} steps, and is smoothed over 1 or more")

    def __str__(self) -> str:
        when = f"after {counted(self.dead, 'step')}" if self.dead else "at once"
        return f"{self.input} acts {when}" + (f", smoothed over {self.smoothing}" if self.smoothing > 1 else "")

    def acting(self, values: Floats, memory: Floats | None = None) -> Floats:
        """It moves the `memory` on, or starts cold."""
        result = np.array(values, dtype=float)
        delay(cold([self])[0] if memory is None else memory, self.dead, float(self.smoothing), result)
        return result


def cold(delays: Sequence[Delay]) -> Floats:
    """The memory of each."""
    return np.full((len(delays), 3 + max(own.dead for own in delays)), np.nan)


def high_pass(seen: Integers, max_delay: int) -> Callable[[Floats], Floats]:
    """What takes a slow level off values at the `seen` steps, along their last axis.

    The errors one step ahead would not do: they hide a slow response behind the last reading.
    """
    kept = np.exp(-np.median(np.diff(seen)) / (_SLOW * max_delay))
    return lambda values: lfilter([1.0, -1.0], [1.0, -kept], values - values[..., :1])


def found(inputs: Mapping[str, Floats], series: Floats, max_delay: int) -> list[Delay]:
    """For the inputs that help. Each in turn takes the delay that adds most to straight lines on the others."""
    seen = np.flatnonzero(~np.isnan(series))[-_MOST_READINGS:]
    fast = high_pass(seen, max_delay)
    goal = fast(series[seen])
    chosen: dict[str, tuple[Delay, Floats]] = {}
    dead_times = np.unique(np.linspace(0, max_delay, _DEAD_TIMES).round().astype(int))
    smoothings = np.unique(np.geomspace(1, max_delay, _SMOOTHINGS).round().astype(int)).tolist()
    steps, rivals = np.maximum(seen - dead_times[:, None], 0), 2 * np.log(len(inputs))

    def best(name: str) -> tuple[float, Delay, Floats]:
        others = [fast(seen.astype(float)), *(column for key, (_, column) in chosen.items() if key != name)]
        basis = np.linalg.qr(np.transpose(others))[0]
        left, trials = goal - basis @ (basis.T @ goal), []
        for smoothing in smoothings:
            acting = Delay(name, 0, smoothing).acting(inputs[name])
            # Before its first value, an input is taken to have stood there.
            columns = fast(acting[np.maximum(steps, np.isnan(acting).argmin())])
            own = columns - (columns @ basis) @ basis.T
            gains = (own @ left) ** 2 / ((own**2).sum(axis=1) + 1e-9 * (columns**2).sum(axis=1) + 1e-300)
            at = int(gains[1:].argmax()) + 1
            noise = max(noise_by_column(own[[at]], left)[0], (left @ left - gains.max()) / len(left), 1e-300)
            at = 0 if gains[0] > gains[at] + _AT_ONCE_COST * noise else at
            trials.append((gains[at], gains[at] / noise, Delay(name, int(dead_times[at]), smoothing), columns[at]))
        return max(trials, key=lambda trial: trial[0])[1:]

    order = sorted(inputs, key=lambda name: -best(name)[0])
    for _ in range(_PASSES):
        before = {own for own, _ in chosen.values()}
        for name in order:
            worth, own, column = best(name)
            chosen[name] = own, column
            if worth < _DELAY_COST + rivals:
                del chosen[name]
        if before == {own for own, _ in chosen.values()}:
            break
    return [chosen[name][0] for name in inputs if name in chosen]
