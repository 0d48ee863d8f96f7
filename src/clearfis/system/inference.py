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
        result[rows] = contributions(system, matrix[rows], None if spreads is None else spreads[rows])[1].T
    return np.where(np.isnan(result), [np.nan if o.default is None else o.default for o in system.outputs], result)


def contributions(system: FuzzySystem, matrix: Floats, spreads: Floats | None = None) -> tuple[Floats, Floats]:
    """What each rule adds to each output, shape (outputs, rules, rows), and the outputs themselves before defaults.

    Where shapes are merged nothing is added up, and the first is NaN.
    """
    inference, table = system.inference, system.rule_table
    strengths = table.log_strengths(matrix, spreads) if inference.averages else table.strengths(matrix, spreads)
    parts = np.zeros((len(system.outputs), *strengths.shape))
    totals = np.empty((len(system.outputs), len(matrix)))
    for index, output in enumerate(system.outputs):
        stated = {r: c for r, rule in enumerate(system.rules) if (c := rule.conclusions[index]) is not None}
        own, conclusions = strengths[list(stated)], list(stated.values())
        if inference.kind == "mamdani" and not inference.averages:
            parts[index] = np.nan
            totals[index] = mamdani.defuzzify(output, [c for c in conclusions if isinstance(c, Is)], own, inference)
            continue
        own = shares(own) if inference.averages else own
        parts[index, list(stated)] = own * _values(system, output, conclusions, matrix)
        totals[index] = output.baseline + parts[index].sum(axis=0)
        if inference.averages:
            totals[index, ~own.any(axis=0)] = np.nan
    return parts, totals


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
