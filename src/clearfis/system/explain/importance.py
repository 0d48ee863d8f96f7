"""How much each input matters, and what it does on average. All is on the scale of the rules' effects."""

from typing import TypeVar

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import significant
from clearfis.system.core import System
from clearfis.system.explain.attribution import (
    by_input,
    effects_of,
    is_sum_of_products,
    joint_match,
    mean_match,
    obstacle,
    reasons,
)
from clearfis.system.fitted.distributions import SortedColumn
from clearfis.system.inference import totals
from clearfis.system.variables import CategoricalInput

AnySystem = TypeVar("AnySystem", bound=System)
# Importance is a mean, which this many rows settle. A large rule base gets fewer, down to the second figure.
_ROWS, _LEAST_ROWS = 2000, 32
_ROWS_FOR_A_CURVE = 200
_MOST_MATCHES, _CELLS_AT_ONCE = 500_000, 2**21
_REDRAWS = 4


def importance(system: System, matrix: Floats, weight: Floats | None = None) -> Floats:
    """For each input, the mean size of its reason on these rows, shape (inputs,).

    A system without reasons gives how far a prediction is from its mean over other values of the input. The two are
    the same wherever inputs act one at a time.
    """
    weight = np.ones(len(matrix)) if weight is None else weight
    if not is_sum_of_products(system):
        rows = np.random.default_rng(0).permutation(len(matrix))[: _affordable_rows(system)]
        sizes, weight = _redrawn(system, matrix[rows]), weight[rows]
        by_output = np.tensordot(weight, sizes, 1) / weight.sum()
    else:
        known = system if obstacle(system) is None else with_distributions(system, matrix, weight)
        parts = system.rule_table.chunks(len(matrix))
        sums = [np.tensordot(weight[rows], np.abs(reasons(known, matrix[rows])[1]), 1) for rows in parts]
        by_output = np.sum(sums, axis=0) / weight.sum()
    if system.classes is None and len(system.outputs) > 1:
        by_output /= np.array([np.ptp(output.range) or 1.0 for output in system.outputs])[:, None]
    return by_output.mean(axis=0)


def _affordable_rows(system: System) -> int:
    matches = sum(len(rule.conditions) for rule in system.rules) * len(system.used_inputs) * _REDRAWS
    return int(np.clip(_MOST_MATCHES // max(matches, 1), _LEAST_ROWS, _ROWS))


def _redrawn(system: System, matrix: Floats) -> Floats:
    """Shape (rows, outputs, inputs). Each row gets values that are evenly spread over the input's column."""
    n_rows, actual = len(matrix), totals(system, matrix)
    ranks = (np.arange(n_rows) + n_rows * np.arange(_REDRAWS)[:, None] // _REDRAWS).ravel() % n_rows
    result = np.zeros((n_rows, len(system.outputs), len(system.inputs)))
    columns = [system.inputs.index(variable) for variable in system.used_inputs]
    # Every pass pays for each condition however few its rows, so several inputs share one.
    at_once = max(1, _CELLS_AT_ONCE // max(_REDRAWS * matrix.size, 1))
    for start in range(0, len(columns), at_once):
        batch = columns[start : start + at_once]
        changed = np.tile(matrix, (len(batch), _REDRAWS, 1))
        for own, column in zip(changed, batch, strict=True):
            own[:, column] = np.sort(matrix[:, column])[ranks]
        others = totals(system, np.concatenate(changed)).reshape(len(batch), _REDRAWS, n_rows, -1)
        # Where no rule fires there may be no prediction.
        means = np.ma.masked_invalid(others).mean(axis=1).filled(np.nan)
        result[:, :, batch] = np.moveaxis(actual - means, 0, -1)
    return np.nan_to_num(np.abs(result))


def with_distributions(system: AnySystem, matrix: Floats, weight: Floats) -> AnySystem:
    """With the distributions of these rows. An input that they lack keeps any that it had."""
    columns = SortedColumn.all_of(system.inputs, matrix, weight)
    found = {v.name: columns[v.name].distribution(v) for v in system.inputs if v.name in columns}
    return system.replace(distributions=tuple((system.distribution_of | found).values()))


def with_importances(system: AnySystem, matrix: Floats, weight: Floats) -> AnySystem:
    """With each input's importance on a sample of these rows."""
    rows = slice(None, None, -(-len(matrix) // _ROWS))
    sizes = importance(system, matrix[rows], weight[rows])
    return system.replace(importances=[significant(size, 4) for size in sizes])


def stand_ins(system: System, most: int = _ROWS) -> Floats:
    """Made-up encoded rows whose inputs are independent, each spread as in training or else evenly."""
    rng, n_rows = np.random.default_rng(0), min(_affordable_rows(system), most)
    matrix = np.full((n_rows, len(system.inputs)), np.nan)
    for variable in system.used_inputs:
        values, shares = points_of(system, variable.name)
        column = values[np.searchsorted(np.cumsum(shares) / shares.sum(), (np.arange(n_rows) + 0.5) / n_rows)]
        matrix[:, system.inputs.index(variable)] = rng.permutation(column)
    return matrix if system.distributions or system.inference.kind == "sum" else _where_rules_fire(system, matrix)


def _where_rules_fire(system: System, matrix: Floats) -> Floats:
    """A few written rules may cover little of the ranges, so a row without an answer is moved to where one fires."""
    rules = [rule for rule in system.rules if any(rule.conclusions)]
    for count, row in enumerate(np.flatnonzero(np.isnan(totals(system, matrix)).all(axis=1)) if rules else ()):
        for name, conditions in by_input(rules[count % len(rules)]).items():
            values = points_of(system, name)[0]
            if (inside := values[joint_match(system, conditions, values) > 0]).size:
                matrix[row, system.inputs.index(system.input(name))] = inside[row % len(inside)]
    return matrix


def points_of(system: System, name: str) -> tuple[Floats, Floats]:
    """An input's values and their shares, as in training or else evenly over its range or levels."""
    if name in system.distribution_of:
        return system.distribution_of[name].points
    variable = system.input(name)
    if isinstance(variable, CategoricalInput):
        values = np.arange(len(variable.levels), dtype=float)
    else:
        values = np.linspace(*variable.range, 21)
    return values, np.full(len(values), 1 / len(values))


def ranking(system: System) -> dict[str, float]:
    """The importance of each input in use, largest first, without any rows at hand."""
    sizes = system.importances or importance(system, stand_ins(system))
    by_name = {variable.name: float(size) for variable, size in zip(system.inputs, sizes, strict=True)}
    return {v.name: by_name[v.name] for v in sorted(system.used_inputs, key=lambda v: -by_name[v.name])}


def response(system: System, name: str, values: Floats) -> Floats:
    """The mean outputs when this input is set to each of the values, shape (values, outputs)."""
    column = system.inputs.index(system.input(name))
    if obstacle(system) is None:
        return _mean_sums(system, name, values)
    matrix = stand_ins(system, _ROWS_FOR_A_CURVE)
    changed = np.tile(matrix, (len(values), 1))
    changed[:, column] = np.repeat(values, len(matrix))
    outputs = np.ma.masked_invalid(totals(system, changed).reshape(len(values), len(matrix), -1))
    return outputs.mean(axis=1).filled(np.nan)


def _mean_sums(system: System, name: str, values: Floats) -> Floats:
    result = np.tile([float(output.baseline) for output in system.outputs], (len(values), 1))
    for rule in system.rules:
        strength = np.full(len(values), rule.weight, dtype=float)
        for other, asked in by_input(rule).items():
            strength *= joint_match(system, asked, values) if other == name else mean_match(system, asked)
        result += strength[:, None] * effects_of(system, rule)
    return result
