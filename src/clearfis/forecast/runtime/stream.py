"""A fitted forecaster's parts, run together over readings: the patterns first, and the fuzzifier on what they leave."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.forecast.effects import delays
from clearfis.forecast.fitted import Filter, Fitted
from clearfis.forecast.runtime.fuzzifiers import FilterState, FilterStream, FrameStream
from clearfis.kernels.series import frames, patterns
from clearfis.kernels.series.tracking import PROGRESS, track
from clearfis.system.value import require

_STEPS_AT_ONCE = 4096


class State(NamedTuple):
    """All that readings change. `progress` holds one PROGRESS, and `sets` (2, inputs) are the rules' latest inputs."""

    progress: Any
    sets: Floats
    patterns: patterns.State | None
    fuzzifier: FilterState | frames.State | None
    delays: Floats | None = None


def copied(part: Any) -> Any:
    """A state or a part of one."""
    if isinstance(part, tuple):
        return type(part)(*map(copied, part))
    return None if part is None else part.copy()


def named_arrays(part: Any, path: str = "") -> Iterator[tuple[str, np.ndarray]]:
    """Views of all of a state's numbers, by names such as "patterns.now.level"."""
    if isinstance(part, tuple):
        for name, inner in part._asdict().items():  # type: ignore[attr-defined]
            yield from named_arrays(inner, f"{path}{name}.")
    elif part is not None and part.dtype.names:
        yield from ((path + name, part[name]) for name in part.dtype.names)
    elif part is not None:
        yield path[:-1], part


def fill(state: State, given: Mapping[str, Floats]) -> None:
    """Write flat arrays, which are named as by `named_arrays`, into a state."""
    for name, array in named_arrays(state):
        values = given.get(name, np.empty(0))
        if values.size != array.size or (array.dtype.kind == "i" and not (np.abs(values) < 2**53).all()):
            raise ClearfisError(f"the forecaster's state needs {array.size} values for {name!r}")
        array[...] = values.reshape(array.shape)
        is_count = array.dtype.kind == "i" and not name.endswith("run")
        require(not is_count or array.min() >= 0, f"{name!r} in the forecaster's state cannot be negative")


class Stream:
    """Readings and forecasts are on the scale on which the parts add up, and without the known inputs' effects."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, fuzzifier = fitted, fitted.fuzzifier
        self._rates = fitted.patterns.rates() if fitted.patterns else None
        self._fuzzifier: Any = None
        if fuzzifier is not None:
            self._fuzzifier = (
                FilterStream(fitted, fuzzifier) if isinstance(fuzzifier, Filter) else FrameStream(fitted, fuzzifier)
            )
        # Without a fuzzifier to tell how noisy it has become, a shift's one large error must not widen the intervals.
        self._most_ratio = patterns.WILD**2 if fuzzifier is None else math.inf

    def cold(self, place: int | None = None) -> State:
        """See `Patterns.cold` for `place`."""
        fitted, progress = self._fitted, np.zeros(1, PROGRESS)
        progress["forecast"] = progress["value"] = progress["noise"] = np.nan
        progress["variance"] = fitted.growth_variance
        sets = np.full((2, len(fitted.features)), np.nan)
        own = None if fitted.patterns is None else fitted.patterns.cold(place)
        memory = delays.cold(fitted.patterns.delays) if fitted.patterns and fitted.patterns.delays else None
        return State(progress, sets, own, self._fuzzifier and self._fuzzifier.cold(), memory)

    def advance(self, state: State, readings: Floats, extras: Floats) -> Floats:
        """Shape (3, steps): the forecast, the value and the noise after each reading. Wild readings are made NaN."""
        out = np.empty((3, len(readings)))
        if state.fuzzifier is None:
            patterns.run(self._rates, state.patterns, readings, out)  # type: ignore[arg-type]
        elif state.patterns is None:
            self._fuzzifier.advance(state.fuzzifier, readings, extras, out, state.sets)
        else:
            self._both(state, readings, extras, out)
        track(state.progress, readings, out, self._fitted.lags, self._most_ratio)
        return out

    def _both(self, state: State, readings: Floats, extras: Floats, out: Floats) -> None:
        assert state.patterns is not None
        left, expected = remainders(self._rates, state.patterns, readings)
        self._fuzzifier.advance(state.fuzzifier, left, extras, out, state.sets)
        # Until the fuzzifier has a reading, nothing is expected to be left.
        out[0], out[1] = expected[1:] + np.nan_to_num(out[0]), expected[:-1] + out[1]

    def run(self, state: State, readings: Floats, extras: Floats) -> Floats:
        """As `advance`, for any number of readings, with working memory that does not grow."""
        result = np.empty((3, len(readings)))
        for start in range(0, len(readings), _STEPS_AT_ONCE):
            part = slice(start, start + _STEPS_AT_ONCE)
            result[:, part] = self.advance(state, readings[part].copy(), np.array(extras[part], order="C"))
        return result

    def ahead(self, state: State, extras: Floats) -> Floats:
        """The forecasts for as many steps as `extras` has rows. The state is untouched."""
        later = self.run(copied(state), np.full(len(extras) - 1, np.nan), extras[:-1])[0]
        return np.append(state.progress["forecast"], later)


def remainders(rates: Any, state: patterns.State, readings: Floats) -> tuple[Floats, Floats]:
    """What the patterns leave of each reading, and their forecasts of each and of the next."""
    first, out = patterns.next_forecast(rates, state), np.empty((3, len(readings)))
    patterns.run(rates, state, readings, out)
    expected = np.append(first, out[0])
    return readings - expected[:-1], expected
