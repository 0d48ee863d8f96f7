"""The inputs that reach a target with the least change, or with the least of one input."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.seek.evolution import best_point
from clearfis.seek.goals import Goal, change_weights, keys, seen_range, within_seen
from clearfis.seek.grid import Grid, grid_of, typical_row, without_watched
from clearfis.seek.result import SeekResult
from clearfis.system import CategoricalInput, FuzzySystem, inference
from clearfis.tables import frames
from clearfis.tables.cells.levels import level_name, matched_levels
from clearfis.tables.weights import exposures_in


def seek(
    system: FuzzySystem,
    target: Any,
    start: Any,
    minimize: str | None,
    fixed: Mapping[str, Any],
    bounds: Mapping[str, Any],
    probability: float | None,
) -> SeekResult:
    """See `FuzzySystem.seek`."""
    limited = [system.input(name) for name in (*bounds, *filter(None, [minimize]))]
    for variable in limited:
        if variable.name in fixed:
            raise ClearfisError(f"{variable.name!r} is fixed, so it can be neither bounded nor minimized.")
        if isinstance(variable, CategoricalInput):
            raise ClearfisError(f"{variable.name!r} is a category, so it can be fixed but not bounded or minimized.")
    if minimize is not None and system.input(minimize) not in system.used_inputs:
        raise ClearfisError(f"No rule uses {minimize!r}, so the model cannot say how little of it will do.")
    before = _start(system, start, [*fixed, *(variable.name for variable in limited)])
    row = before.copy()
    for name, value in fixed.items():
        column = system.inputs.index(system.input(name))
        row[column] = before[column] if value is None else _encoded(system, name, value)
    judged = (*system.used_inputs, *system.watched_inputs, *limited)
    free = [j for j, v in enumerate(system.inputs) if v in judged and v.name not in fixed and not np.isnan(row[j])]
    grids = [_within(system, system.inputs[j].name, bounds) for j in free]
    least = None if minimize is None else system.inputs.index(system.input(minimize))
    goal, weights = _goal(system, target, probability, row, least), change_weights(system)
    attainable = within_seen(system, goal)

    def keys_of(points: Floats) -> Floats:
        matrix = np.tile(row, (len(points), 1))
        matrix[:, free] = points
        return keys(system, attainable, matrix, row, weights, least)

    found = row.copy()
    if free:
        point = best_point(keys_of, grids, row[free], _cluster_middles(system, row)[:, free])
        found[free] = [old if new == old else significant(new, 12) for old, new in zip(row[free], point, strict=True)]
    exposure = None if start is None else exposures_in(start, system)
    return SeekResult(system, goal, found, before, start is not None, minimize, tuple(fixed), exposure)


def _start(system: FuzzySystem, start: Any, named: list[str]) -> Floats:
    """Inputs that no rule uses count only where they were given, or where one of them was named."""
    typical = typical_row(system)
    if start is None:
        needs_all = any(system.input(name) not in system.used_inputs for name in named)
        row = typical if needs_all else without_watched(system, typical)
        return np.where([v in (*system.used_inputs, *system.watched_inputs) for v in system.inputs], row, np.nan)
    matrix = frames.encode_watched(start, system, system.schema)
    if len(matrix) != 1:
        raise ClearfisError(f"start must be one row, not {len(matrix):,}.")
    return np.where(np.isnan(matrix[0]) & [v.name in named for v in system.inputs], typical, matrix[0])


def _encoded(system: FuzzySystem, name: str, value: Any) -> float:
    variable = system.input(name)
    code = float(frames.encode_column(pd.Series([value]), variable, system.schema)[0])
    if isinstance(variable, CategoricalInput) and code == len(variable.levels):
        raise ClearfisError(f"{name!r} has no level {value!r}. {suggestion(str(value), variable.levels)}")
    if np.isnan(code) and np.isnan(variable.effective(np.array(code))):
        raise ClearfisError(f"{name!r} needs a value, since this model does not say what a missing one counts as.")
    return code


def _number(value: Any, what: str) -> float:
    try:
        if np.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise ClearfisError(f"{what} must be a number such as 2.5, not {value!r}.")


def _ends(pair: Any, what: str) -> tuple[float, float]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ClearfisError(f"{what} must be a pair (lowest, highest), with None for an open end.")
    low = -np.inf if pair[0] is None else _number(pair[0], what)
    high = np.inf if pair[1] is None else _number(pair[1], what)
    if low > high:
        raise ClearfisError(f"{what} must go from the lowest to the highest, not from {low:g} to {high:g}.")
    return low, high


def _within(system: FuzzySystem, name: str, bounds: Mapping[str, Any]) -> Grid:
    grid = grid_of(system, system.input(name))
    low, high = _ends(bounds.get(name, (None, None)), f"The bounds of {name!r}")
    if low > grid.high or high < grid.low:
        raise ClearfisError(f"The bounds of {name!r} lie outside its range, {grid.low:g} to {grid.high:g}.")
    return grid._replace(low=max(low, grid.low), high=min(high, grid.high))


def _goal(system: FuzzySystem, target: Any, probability: float | None, row: Floats, least: int | None) -> Goal:
    if system.classes is not None:
        labels = [level_name(label) for label in system.classes.labels]
        label = matched_levels([level_name(target)], labels, None).get(level_name(target))
        if label is None:
            raise ClearfisError(f"The model has no class {target!r}. Its classes are {listing(labels)}.")
        if probability is not None and not 0 < _number(probability, "The probability") < 1:
            raise ClearfisError(f"The probability must lie between 0 and 1, not {probability}.")
        return Goal(label=labels.index(label), probability=probability or 0.0)
    if probability is not None:
        raise ClearfisError("Only a class has a probability; this model predicts numbers.")
    names = [output.name for output in system.outputs]
    if not isinstance(target, Mapping) and len(names) > 1:
        raise ClearfisError(f"This model has several outputs, so the target must name one of {listing(names)}.")
    ends = {}
    for name, wanted in target.items() if isinstance(target, Mapping) else [(names[0], target)]:
        if name not in names:
            raise ClearfisError(f"There is no output {name!r}. {suggestion(name, names)}")
        if not isinstance(wanted, tuple | list):
            value = _number(wanted, "The target")
            wanted = (value, None) if _is_a_floor(system, names.index(name), value, row, least) else (None, value)
        ends[names.index(name)] = _ends(wanted, "The target")
    return Goal(ends)


def _is_a_floor(system: FuzzySystem, output: int, value: float, row: Floats, least: int | None) -> bool:
    """A lone number bounds the prediction on the side to which the cost pulls it."""
    lowest, highest = seen_range(system, output)
    if not lowest <= value <= highest:
        return value > highest
    if least is None:
        return not inference.evaluate(system, row[None])[0, output] > value
    matrix = np.array([row, row])
    matrix[:, least] = grid_of(system, system.inputs[least])[:2]
    with_little, with_much = inference.evaluate(system, matrix)[:, output]
    return not with_little > with_much


def _cluster_middles(system: FuzzySystem, row: Floats) -> Floats:
    """The row moved to the mean of each of the mixture's components."""
    if not system.mixtures:
        return row[None]
    mixture = system.mixtures[0]
    middles = np.tile(row, (len(mixture.shares), 1))
    columns = [system.inputs.index(system.input(name)) for name in mixture.inputs]
    middles[:, columns] = mixture.middles
    return middles
