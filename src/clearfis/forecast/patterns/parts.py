"""The fitted patterns as a value, and the stream that carries them on."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.forecast.data.validation import LARGEST_LOG
from clearfis.forecast.effects.calendar import Calendar
from clearfis.forecast.effects.delays import Delay
from clearfis.kernels.series import patterns as kernel
from clearfis.system import FuzzySystem, NumericInput
from clearfis.system.value import Value, require

MAX_PERIOD = 10_000


class Season(Value, frozen=True):
    """`pattern` starts at the first step after training. `rate` is the share of each error that it takes on."""

    pattern: tuple[float, ...]
    rate: float

    def _check(self) -> None:
        require(2 <= len(self.pattern) <= MAX_PERIOD, f"a season must have 2 to {MAX_PERIOD:,} steps")
        require(0 <= self.rate <= 1, "a season's rate must lie from 0 to 1")


class Patterns(Value, frozen=True, dict=True):
    """The rates of `kernels.patterns`, and the seasons as training left them.

    With `least`, the parts multiply: they add up to the logarithm of a reading, which counts as at least that much.
    `variance` is that of the errors in training, and only one beyond `limit` can be wild. `rules` give the effect of
    the inputs that are known ahead, after any `delays`, and the `calendar` that of the date.
    """

    level_rate: float
    trend_rate: float
    damping: float
    drift: float
    drift_memory: float
    remainder_rate: float
    fading: tuple[float, float]
    variance: float
    limit: float
    seasons: tuple[Season, ...] = ()
    least: float | None = None
    rules: FuzzySystem | None = None
    delays: tuple[Delay, ...] = ()
    calendar: Calendar | None = None

    def _check(self) -> None:
        rates = self.level_rate, self.trend_rate, self.damping, self.remainder_rate
        require(all(0 <= rate <= 1 for rate in rates), "the patterns' rates must lie from 0 to 1")
        first, second = self.fading
        require(abs(second) < 1 and abs(first) < 1 - second, "the remainder must fade")
        sizes = self.drift_memory, 1.0 if self.least is None else self.least
        require(min(sizes) > 0 and min(self.variance, self.limit) >= 0, "the patterns' scales cannot be negative")
        require(len(self.seasons) <= 2, "a forecaster has two seasons at most")
        is_sum = self.rules is None or (self.rules.inference.kind == "sum" and len(self.rules.outputs) == 1)
        require(is_sum, "the rules on known inputs must be a weighted sum")
        numbers = {v.name for v in self.rules.inputs if isinstance(v, NumericInput)} if self.rules else set()
        require({delay.input for delay in self.delays} <= numbers, "only a number that the rules read has a delay")

    @cached_property
    def has_closed(self) -> bool:
        """Whether some place in a season has always been 0."""
        return any(kernel.CLOSED in season.pattern for season in self.seasons)

    @property
    def periods(self) -> tuple[int, ...]:
        return tuple(len(season.pattern) for season in self.seasons)

    def inward(self, readings: Any) -> Any:
        """Onto the scale on which the parts add up."""
        return readings if self.least is None else np.log(np.maximum(readings, self.least))

    def without(self, readings: Any, effects: Any) -> Any:
        """The readings on that scale, less the effects. A 0 that an effect would lift must not open a closed place."""
        left = self.inward(readings) - effects
        return np.where((readings == 0) & (effects < 0), np.nan, left) if self.has_closed else left

    def outward(self, sums: Any) -> Any:
        return sums if self.least is None else np.exp(np.minimum(sums, LARGEST_LOG))

    def rates(self) -> Any:
        rates = np.zeros(1, kernel.RATES)
        rates["level"], rates["trend"], rates["damping"] = self.level_rate, self.trend_rate, self.damping
        rates["drift"], rates["drift_memory"], rates["limit"] = self.drift, self.drift_memory, self.limit
        rates["remainder"], (rates["first"], rates["second"]) = self.remainder_rate, self.fading
        rates["periods"] = padded(self.periods, 1)
        rates["seasons"] = padded([season.rate for season in self.seasons], 0.0)
        rates["seeking_steps"] = self.seeking_steps
        rates["zero"] = self.inward(0.0) if self.has_closed else kernel.CLOSED
        return rates

    @property
    def seeking_steps(self) -> int:
        """How many readings a cold start takes to settle on its place in the seasons."""
        return max(math.ceil(1.25 * max(self.periods)), 24) if self.seasons else 0

    def cold(self, place: int | None = None) -> kernel.State:
        """Before any reading. The first comes `place` steps after training, or if that is None, wherever it fits."""
        now = np.zeros(1, kernel.NOW)
        now["trend"], now["variance"] = self.drift, self.variance
        now["place"] = (place or 0) % math.lcm(*self.periods)
        now["seeking"] = self.seeking_steps if place is None else 0
        seasons = np.concatenate(padded([season.pattern for season in self.seasons], (0.0,)), dtype=float)
        return kernel.State(now, seasons, np.zeros(max(self.periods, default=0), kernel.CANDIDATE))

    def seasons_ahead(self, state: kernel.State) -> list[Floats]:
        """Each season's pattern as it stands, from the next step on."""
        patterns = np.split(state.seasons, np.cumsum(self.periods, dtype=int))[: len(self.seasons)]
        return [np.roll(pattern, -int(state.now["place"][0])) for pattern in patterns]

    def parts_ahead(self, state: kernel.State, horizon: int) -> dict[str, Floats]:
        """The level and each season at the next steps."""
        bare = kernel.State(state.now.copy(), np.zeros(len(state.seasons)), state.candidates)
        bare.now["remainder"] = bare.now["remainder_before"] = bare.now["seeking"] = 0
        out = np.empty((3, horizon))
        kernel.run(self.rates(), bare, np.full(horizon, np.nan), out)
        return {"level": out[1]} | {
            f"season of {len(own)}": np.resize(own, horizon) for own in self.seasons_ahead(state)
        }


def padded(values: Sequence[Any], absent: Any) -> list[Any]:
    """For the kernel, which always has two seasons."""
    return [*values, absent, absent][:2]
