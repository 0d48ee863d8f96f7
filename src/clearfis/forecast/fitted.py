"""A fitted forecaster as a value: everything about it that readings do not change."""

from typing import Literal, TypeAlias

from clearfis.forecast.effects.calendar import Calendar
from clearfis.forecast.features import MAX_LAGS, Feature
from clearfis.forecast.intervals import Spreads
from clearfis.forecast.patterns.parts import Patterns
from clearfis.system import FuzzySystem, NumericInput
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
    """The filtering fuzzifier; see `kernels.filtering.Dynamics`. With a `rule_variance` it predicts by the rules.

    With `adds_linear` they conclude only what the linear model misses. Without a `limit` no reading is wild.
    `fallback` has the intercept and slopes of a linear model without the extra series, for when they stop helping.
    """

    mean: float
    intercept: float
    by_lag: Numbers
    by_extra: Numbers
    process_variance: float
    prior: Numbers
    usual: tuple[float, float]
    noise: Numbers
    trained_noise: int
    rule_variance: float | None = None
    adds_linear: bool = False
    limit: float | None = None
    fallback: Numbers = ()

    def _check(self) -> None:
        require(1 <= len(self.by_lag) <= MAX_LAGS, f"a filter must remember 1 to {MAX_LAGS} values")
        require(len(self.prior) == len(self.by_lag) ** 2, "a filter's prior must be memory x memory")
        require(0 <= self.trained_noise < len(self.noise) <= 64, "a filter needs 1 to 64 levels of noise")
        require(
            len(self.fallback) in (0, 1 + len(self.by_lag)), "a fallback needs an intercept and a slope for each lag"
        )
        variances = (self.process_variance, *self.noise, 1.0 if self.rule_variance is None else self.rule_variance)
        require(min(variances) > 0, "a filter's variances must be above 0")


class Fitted(Value, frozen=True):
    """The `patterns` forecast the series, and the `system` behind its `fuzzifier` forecasts what they leave.

    Either may be absent; the system then has no rules. `features` say what its inputs read. `extra_start` is where the
    extra series stand at first, and `schema` how the cells of the series' file were read. `known` are the inputs that
    training was given. No forecast lies below `floor`.

    Without `spreads`, uncertainty grows with the horizon as in a plain autoregression whose coefficients are `growth`.
    `growth_variance` is the variance of the errors one step ahead.
    """

    name: str
    lags: int
    system: FuzzySystem
    fuzzifier: Frame | Filter | None
    extra: tuple[str, ...]
    extra_start: Numbers
    growth: Numbers
    growth_variance: float
    schema: Schema | None = None
    features: tuple[Feature, ...] = ()
    patterns: Patterns | None = None
    spreads: Spreads | None = None
    floor: float | None = None
    known: tuple[str, ...] = ()

    @property
    def known_rules(self) -> FuzzySystem | None:
        return self.patterns.rules if self.patterns else None

    @property
    def calendar(self) -> Calendar | None:
        return self.patterns.calendar if self.patterns else None

    def _check(self) -> None:
        system, is_filter = self.system, isinstance(self.fuzzifier, Filter)
        require(1 <= self.lags <= MAX_LAGS, f"lags must be from 1 to {MAX_LAGS}")
        require(len(self.extra) == len(self.extra_start), "each extra series needs a starting value")
        require(self.growth_variance >= 0 and len(self.growth) <= MAX_LAGS, "the growth model is not valid")
        require(self.fuzzifier or (self.patterns and not system.rules), "a forecaster needs patterns or a fuzzifier")
        is_plain = (
            not system.classes and len(system.outputs) == 1 and all(isinstance(v, NumericInput) for v in system.inputs)
        )
        require(
            is_plain and len(self.features) == len(system.inputs), "the system needs a feature for each numeric input"
        )
        memory = len(self.fuzzifier.by_lag) if isinstance(self.fuzzifier, Filter) else self.lags
        for feature in self.features:
            require(feature.series <= len(self.extra), "the system reads a series that is not there")
            require(
                is_filter or feature.lag is not None,
                "only CompactForecaster supplies the linear change that the system reads",
            )
            back = (feature.lag or 0) + 1
            require(
                back <= (self.lags if feature.series else memory), f"the system reads {back} values back; raise lags"
            )
        if isinstance(self.fuzzifier, Filter):
            fits = len(self.fuzzifier.by_extra) == len(self.extra) * self.lags
            require(fits, "the filter does not fit the extra series")
