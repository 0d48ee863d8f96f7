"""From firing strengths to predictions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from clearfis.arrays import Floats
from clearfis.system import mamdani
from clearfis.system.firing import shares
from clearfis.system.rules import Conclusion, Constant, Is, Linear
from clearfis.system.variables import Classes, Output

if TYPE_CHECKING:
    from clearfis.system.fuzzy_system import FuzzySystem


def firing(system: FuzzySystem, matrix: Floats, spreads: Floats | None = None) -> Floats:
    """Shape (rules, rows): shares of the total for a weighted average, and plain strengths otherwise."""
    if system.inference.kind == "average":
        return shares(system.rule_table.log_strengths(matrix, spreads))
    return system.rule_table.strengths(matrix, spreads)


def evaluate(system: FuzzySystem, matrix: Floats, spreads: Floats | None = None) -> Floats:
    """The outputs for an encoded matrix, shape (rows, outputs)."""
    result = np.empty((len(matrix), len(system.outputs)))
    for rows in system.rule_table.chunks(len(matrix)):
        result[rows] = _evaluate_chunk(system, matrix[rows], None if spreads is None else spreads[rows])
    return result


def _evaluate_chunk(system: FuzzySystem, matrix: Floats, spreads: Floats | None) -> Floats:
    inference, table = system.inference, system.rule_table
    averages = inference.kind == "average" or (inference.kind, inference.defuzzifier) == ("mamdani", "height")
    strengths = table.log_strengths(matrix, spreads) if averages else table.strengths(matrix, spreads)
    result = np.empty((len(matrix), len(system.outputs)))
    for index, output in enumerate(system.outputs):
        stated = {r: c for r, rule in enumerate(system.rules) if (c := rule.conclusions[index]) is not None}
        own, conclusions = strengths[list(stated)], list(stated.values())
        if inference.kind == "sum":
            values = output.baseline + (own * _values(system, output, conclusions, matrix)).sum(axis=0)
        elif averages:
            own = shares(own)
            total = (own * _values(system, output, conclusions, matrix)).sum(axis=0)
            values = np.where(own.any(axis=0), total, np.nan)
        else:
            values = mamdani.defuzzify(output, [c for c in conclusions if isinstance(c, Is)], own, inference)
        result[:, index] = values if output.default is None else np.where(np.isnan(values), output.default, values)
    return result


def _values(system: FuzzySystem, output: Output, conclusions: list[Conclusion], matrix: Floats) -> Floats:
    """What each conclusion says, shape (conclusions, 1), or (conclusions, rows) if any is linear."""
    values = np.array([level(output, conclusion) for conclusion in conclusions], dtype=float)[:, None]
    if not any(isinstance(conclusion, Linear) for conclusion in conclusions):
        return values
    flat = (0.0,) * len(system.inputs)
    slopes = np.array([c.slopes if isinstance(c, Linear) else flat for c in conclusions])
    # Input by input rather than as a matrix product, so that a row's result does not depend on its batch.
    for column in np.flatnonzero(slopes.any(axis=0)):
        values = values + slopes[:, [column]] * system.inputs[column].effective(matrix[:, column])
    return values


def level(output: Output, conclusion: Conclusion) -> float:
    """A conclusion as one number: the constant, the intercept, or the centre of the term."""
    if isinstance(conclusion, Constant):
        return conclusion.value
    if isinstance(conclusion, Linear):
        return conclusion.intercept
    return output.terms[output.position(conclusion.term)].shape.center


def probabilities(classes: Classes, log_odds: Floats) -> Floats:
    """Shape (rows, classes)."""
    if classes.link == "logistic":
        log_odds = np.column_stack([np.zeros(len(log_odds)), log_odds])
    return shares(log_odds.T).T
