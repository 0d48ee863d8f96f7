"""A fitted forecaster as a value: everything about it that readings do not change."""

from typing import Literal, TypeAlias

from clearfis.forecast.inputs import MAX_LAGS, lags_read
from clearfis.system import FuzzySystem
from clearfis.system.value import Value, require
from clearfis.tables.schema import Schema

Numbers: TypeAlias = tuple[float, ...]
NoiseEstimator: TypeAlias = Literal["difference", "third_difference", "deviation"]
MAX_FRAME = 1000


class Frame(Value, frozen=True):
    """ADONiS's fuzzifier: a reading's width is the noise in the last `size` readings."""

    size: int
    estimator: NoiseEstimator

    def _check(self) -> None:
        require(4 <= self.size <= MAX_FRAME, f"a frame must hold 4 to {MAX_FRAME} readings")


class Filter(Value, frozen=True):
    """The filtering fuzzifier; see `kernels.filtering.Dynamics`. With a `rule_wander` it predicts by the rules."""

    mean: float
    intercept: float
    by_lag: Numbers
    by_extra: Numbers
    wander: float
    prior: Numbers
    usual: tuple[float, float]
    noise: Numbers
    trained_noise: int
    rule_wander: float | None = None

    def _check(self) -> None:
        require(1 <= len(self.by_lag) <= MAX_LAGS, f"a filter must remember 1 to {MAX_LAGS} values")
        require(len(self.prior) == len(self.by_lag) ** 2, "a filter's prior must be memory x memory")
        require(0 <= self.trained_noise < len(self.noise) <= 64, "a filter needs 1 to 64 levels of noise")
        variances = (self.wander, *self.noise, 1.0 if self.rule_wander is None else self.rule_wander)
        require(min(variances) > 0, "a filter's variances must be above 0")


class Fitted(Value, frozen=True):
    """`growth` holds the coefficients, and `growth_variance` the error variance, of a plain autoregression
    that says how uncertainty grows with the horizon. `extra_start` is where the extra series stand at first.
    `schema` says how the cells of the series' file were read.
    """

    name: str
    lags: int
    system: FuzzySystem
    fuzzifier: Frame | Filter
    extra: tuple[str, ...]
    extra_start: Numbers
    growth: Numbers
    growth_variance: float
    schema: Schema | None = None

    def _check(self) -> None:
        require(1 <= self.lags <= MAX_LAGS, f"lags must be from 1 to {MAX_LAGS}")
        require(len(self.extra) == len(self.extra_start), "each extra series needs a starting value")
        require(self.growth_variance >= 0 and len(self.growth) <= MAX_LAGS, "the growth model is not valid")
        is_filter = isinstance(self.fuzzifier, Filter)
        memory = len(self.fuzzifier.by_lag) if isinstance(self.fuzzifier, Filter) else self.lags
        for series, lag in lags_read(self.system, self.extra):
            require(lag < (self.lags if series else memory), f"the system reads {lag + 1} values back; raise lags")
            require(is_filter or lag >= 0, "only CompactForecaster supplies the linear change that the system reads")
        if isinstance(self.fuzzifier, Filter):
            require(
                len(self.fuzzifier.by_extra) == len(self.extra) * self.lags, "the filter does not fit the extra series"
            )
