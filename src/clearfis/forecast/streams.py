"""The streaming loops. Each turns a batch of readings into forecasts, and one reading is a batch of one."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.forecast.engine import Engine
from clearfis.forecast.fitted import Filter, Fitted, Frame
from clearfis.forecast.inputs import CHANGE, carried_forward, lags_read
from clearfis.kernels import filtering
from clearfis.system import Constant, FuzzySystem, NumericInput
from clearfis.system.firing import term_run
from clearfis.system.nonsingleton import corners

State: TypeAlias = dict[str, np.ndarray]


class Steps(NamedTuple):
    """For the moment after each reading. `centers` and `spreads` (steps, inputs) are the rules' input sets."""

    forecast: Floats
    noise: Floats
    current: Floats
    centers: Floats
    spreads: Floats


class Stream(Protocol):
    def cold(self) -> State: ...

    def advance(self, state: State, readings: Floats, extras: Floats) -> Steps:
        """Take in readings, NaN where missing, and change `state` to match."""


def stream_for(fitted: Fitted) -> Stream:
    if isinstance(fitted.fuzzifier, Filter):
        return FilterStream(fitted, fitted.fuzzifier)
    return FrameStream(fitted, fitted.fuzzifier)


def _cold_extras(fitted: Fitted, length: int) -> Floats:
    return np.tile(np.array(fitted.extra_start, dtype=float), (length, 1))


def _concluded(system: FuzzySystem, current: Floats, values: Floats) -> Floats:
    """Rules conclude the next value or, if their output is named so, the change. Silent rules expect no change."""
    values = current + values if system.outputs[0].name == CHANGE else values
    return np.where(np.isnan(values), current, values)


def _spread(values: Floats) -> Floats:
    """The standard deviation of each row, leaving out NaN."""
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axis=1), 1)
    values = np.where(known, values, 0.0)
    return np.sqrt(((known * (values - (values.sum(axis=1) / count)[:, None])) ** 2).sum(axis=1) / count)


NOISE_ESTIMATORS: dict[str, Callable[[Floats], Floats]] = {
    "difference": lambda frames: _spread(frames[:, 1:] - frames[:, :-1]) / np.sqrt(2),
    "third_difference": lambda frames: _spread(np.diff(frames, 3)) / np.sqrt(20),
    "deviation": _spread,
}


class FrameStream:
    """ADONiS: each reading keeps the width that its own frame gave it. A missing one is replaced by its forecast."""

    def __init__(self, fitted: Fitted, frame: Frame) -> None:
        self._fitted, self._frame, self._engine = fitted, frame, Engine(fitted.system)
        self._series, lags = np.array(lags_read(fitted.system, fitted.extra)).T
        self._rows = fitted.lags - lags

    def cold(self) -> State:
        size = (self._fitted.lags, 1 + len(self._fitted.extra))
        values = np.hstack([np.full((size[0], 1), np.nan), _cold_extras(self._fitted, size[0])])
        frame = np.full(self._frame.size - 1, np.nan)
        return {"frame": frame, "values": values, "widths": np.zeros(size), "bridge": np.full(1, np.nan)}

    def advance(self, state: State, readings: Floats, extras: Floats) -> Steps:
        gaps = np.flatnonzero(np.isnan(readings[1:])) + 1
        if not len(gaps):
            return self._unbroken(state, readings, extras)
        stretches = zip(np.split(readings, gaps), np.split(extras, gaps), strict=True)
        return Steps(*map(np.concatenate, zip(*(self._unbroken(state, *part) for part in stretches), strict=True)))

    def _unbroken(self, state: State, readings: Floats, extras: Floats) -> Steps:
        """Only the first of these readings may be missing."""
        recent = np.concatenate([state["frame"], readings])
        noise = NOISE_ESTIMATORS[self._frame.estimator](
            recent[np.arange(len(readings))[:, None] + np.arange(self._frame.size)]
        )
        new = np.column_stack([readings, extras])
        if np.isnan(readings[0]):
            new[0, 0] = state["bridge"][0]
        values = carried_forward(state["values"], new)
        widths = np.zeros(values.shape)
        widths[: self._fitted.lags], widths[self._fitted.lags :, 0] = state["widths"], noise
        rows = np.arange(len(readings))[:, None] + self._rows
        centers, spreads, current = values[rows, self._series], widths[rows, self._series], new[:, 0]
        ready = ~np.isnan(centers).any(axis=1)
        concluded = np.full(len(readings), np.nan)
        concluded[ready] = self._engine.predict(centers[ready], spreads[ready])
        forecast = _concluded(self._fitted.system, current, concluded)
        keep = slice(len(readings), None)
        state.update(frame=recent[keep].copy(), values=values[keep].copy(), widths=widths[keep].copy())
        state["bridge"] = forecast[-1:].copy()
        return Steps(forecast, noise, current, centers, spreads)


class FilterStream:
    """The filter gives each past value a centre and a width."""

    def __init__(self, fitted: Fitted, bank: Filter) -> None:
        self._fitted, self._memory = fitted, len(bank.by_lag)
        self._sources = np.array(
            [
                self._memory + 1 + lag * len(fitted.extra) + series - 1 if series else lag % (self._memory + 1)
                for series, lag in lags_read(fitted.system, fitted.extra)
            ]
        )
        self._engine = None if bank.rule_wander else Engine(fitted.system)
        self.dynamics = filtering.Dynamics(
            float(bank.mean),
            float(bank.intercept),
            np.array(bank.by_lag, dtype=float),
            np.array(bank.by_extra, dtype=float),
            float(bank.wander),
            np.array(bank.prior, dtype=float).reshape(self._memory, self._memory),
            np.array(bank.usual, dtype=float),
            np.array(bank.noise, dtype=float),
            bank.trained_noise,
            bank.rule_wander is not None,
            float(bank.rule_wander or 0.0),
            *self._rule_arrays(fitted.system if bank.rule_wander else None),
        )

    def _rule_arrays(self, system: FuzzySystem | None) -> tuple[np.ndarray, Floats, np.ndarray, Floats, float]:
        rules, conditions = (system.rules, system.rule_table.conditions) if system else ((), [])
        unfit = ClearfisError("A filter can predict only with a weighted sum of plain rules on straight-sided terms.")
        sources, shapes, effects = [], [], []
        for condition in conditions:
            variable = self._fitted.system.input(condition.input)
            assert isinstance(variable, NumericInput)
            run = [corners(variable.terms[position].shape) for position in term_run(variable, condition)]
            if not run or run[0] is None or run[-1] is None or condition.negated or condition.power != 1:
                raise unfit
            sources.append(self._sources[self._fitted.system.inputs.index(variable)])
            shapes.append((*run[0][:2], *run[-1][2:]))
        slots = np.full((len(rules), max((len(rule.conditions) for rule in rules), default=0)), -1, dtype=np.int64)
        for row, rule in zip(slots, rules, strict=True):
            if not isinstance(then := rule.conclusions[0], Constant) or rule.connective != "and":
                raise unfit
            row[: len(rule.conditions)] = [conditions.index(condition) for condition in rule.conditions]
            effects.append(rule.weight * then.value)
        baseline = float(system.outputs[0].baseline) if system else 0.0
        trapezoids = np.array(shapes, dtype=float).reshape(-1, 4)
        return np.array(sources, dtype=np.int64), trapezoids, slots, np.array(effects, dtype=float), baseline

    def cold(self) -> State:
        n_filters, size = len(self.dynamics.noise), self._memory
        shapes = {
            "means": (n_filters, size),
            "covariances": (n_filters, size, size),
            "scores": (n_filters,),
            "readings": (size,),
            "misfit": (3,),
            "shift": (1,),
        }
        state = {name: np.zeros(shape) for name, shape in shapes.items()}
        return state | {"age": np.zeros(1, np.int64), "extras": _cold_extras(self._fitted, self._fitted.lags)}

    def advance(self, state: State, readings: Floats, extras: Floats) -> Steps:
        recent = np.empty((len(readings) + 1, 0))
        if self._fitted.extra:
            joined = carried_forward(state["extras"], extras)
            recent, state["extras"] = recent_extras(joined, self._fitted.lags), joined[len(readings) :].copy()
        sets = np.full((len(readings), 2, self._memory + 1 + recent.shape[1]), np.nan)
        arrays = filtering.State(*(state[name] for name in filtering.State._fields))
        current, noise, change = filtering.run(self.dynamics, arrays, readings, recent, sets)
        centers, spreads = sets[:, 0, self._sources], sets[:, 1, self._sources]
        if self._engine is None:
            return Steps(current + change, noise, current, centers, spreads)
        ready = ~np.isnan(current)
        change[ready] = self._engine.predict(centers[ready], spreads[ready])
        if self._fitted.system.outputs[0].name != CHANGE:
            # The rules saw the series shifted back into its usual range, so shift their answer forward.
            change += current - sets[:, 0, 0]
        return Steps(_concluded(self._fitted.system, current, change), noise, current, centers, spreads)


def recent_extras(extras: Floats, lags: int) -> Floats:
    """Row t holds all extra series at step t + lags - 1, then at the step before, and so on."""
    windows = sliding_window_view(extras, lags, axis=0)[:, :, ::-1].transpose(0, 2, 1)
    return np.array(windows).reshape(len(windows), -1)
