"""What the known inputs add to a forecast, and where they give it no footing."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Flags, Floats
from clearfis.digits import counted, number
from clearfis.errors import ClearfisError, listing
from clearfis.forecast.fitted import Fitted
from clearfis.system import FuzzySystem, NumericInput, inference
from clearfis.system.variables import Input

# A value this share of the range beyond it still counts as within.
_LEEWAY = 0.1


class Known(NamedTuple):
    """The `totals` of the effects at each step. The flags (steps, inputs) are for the inputs that the rules read."""

    totals: Floats
    is_empty: Flags
    is_beyond: Flags

    @property
    def is_unfounded(self) -> Flags:
        return np.asarray((self.is_empty | self.is_beyond).any(axis=1))

    def note(self, rules: FuzzySystem) -> str:
        """On the steps that are unfounded."""
        causes = []
        for variable, is_empty, is_beyond in zip(rules.inputs, self.is_empty.T, self.is_beyond.T, strict=True):
            causes += [f"{variable.name} is empty at {counted(is_empty.sum(), 'step')}"] * bool(is_empty.any())
            if is_beyond.any():
                is_number = isinstance(variable, NumericInput)
                how = "is beyond {} to {}".format(*map(number, variable.range)) if is_number else "has a new level"  # type: ignore[union-attr]
                causes.append(f"{variable.name} {how} at {counted(is_beyond.sum(), 'step')}")
        return f"{', and '.join(causes)}. Training had nothing like that, so the forecast there has no interval."


def notice(fitted: Fitted) -> float:
    """For how many steps ahead the past of the known inputs is enough."""
    if fitted.patterns is None or fitted.patterns.rules is None:
        return np.inf
    dead = {delay.input: delay.dead for delay in fitted.patterns.delays}
    return min((dead.get(variable.name, 0) for variable in fitted.patterns.rules.used_inputs), default=0)


def lacking(fitted: Fitted) -> ClearfisError:
    return ClearfisError(f"This forecaster needs known= with {_names_read(fitted)}.")


def _names_read(fitted: Fitted) -> str:
    return listing(variable.name for variable in fitted.known_rules.used_inputs) if fitted.known_rules else ""


def taken(fitted: Fitted, memory: Floats | None, known: pd.DataFrame | None, n_steps: int) -> Known:
    """For the next steps, which move the `memory` of the delays on. Without `known` the inputs are all missing.

    Columns without names are taken in the order of training.
    """
    patterns = fitted.patterns
    if known is not None and not fitted.known:
        raise ClearfisError("This forecaster was fitted without known inputs.")
    if patterns is None or (rules := patterns.rules) is None:
        return Known(np.zeros(n_steps), *np.zeros((2, n_steps, 0), dtype=bool))
    if known is not None and list(known) == [f"known{column}" for column in range(len(fitted.known))]:
        known = known.set_axis(fitted.known, axis=1)
    matrix = np.full((n_steps, len(rules.inputs)), np.nan) if known is None else rules.encode(known)
    is_empty, is_beyond = np.zeros((2, *matrix.shape), dtype=bool)
    delays = {delay.input: row for row, delay in enumerate(patterns.delays)}
    for column in read_positions(rules):
        variable, values, dead = rules.inputs[column], matrix[:, column], 0
        is_missing = np.isnan(values) & (not _blank_is_a_level(rules, variable))
        if memory is not None and (row := delays.get(variable.name)) is not None:
            values[:], dead = patterns.delays[row].acting(values, memory[row]), patterns.delays[row].dead
        is_empty[dead:, column] = is_missing[: max(n_steps - dead, 0)]
        is_beyond[:, column] = _beyond(variable, values)
    return Known(inference.totals(rules, matrix)[:, 0], is_empty, is_beyond)


def _blank_is_a_level(rules: FuzzySystem, variable: Input) -> bool:
    """As for a column that names the holiday, and is empty on other days."""
    spread = rules.distribution_of.get(variable.name)
    return not isinstance(variable, NumericInput) and spread is not None and spread.missing > 0


def _beyond(variable: Input, values: Floats) -> Flags:
    if not isinstance(variable, NumericInput):
        return variable.outside(values)
    low, high = variable.range
    return np.abs(values - (low + high) / 2) > (0.5 + _LEEWAY) * (high - low)


def read_positions(rules: FuzzySystem) -> list[int]:
    return [rules.inputs.index(variable) for variable in rules.used_inputs]


def no_forecast(fitted: Fitted) -> str:
    return f"there is no forecast without the next value of {_names_read(fitted)}."
