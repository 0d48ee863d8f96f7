"""From firing strengths to predictions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clearfis.arrays import Floats
from clearfis.system.core import System
from clearfis.system.firing import membership, shares
from clearfis.system.mamdani import defuzzification
from clearfis.system.rules import Conclusion, Constant, Is, Linear
from clearfis.system.variables import Classes, Output


def firing(system: System, matrix: Floats, spreads: Floats | None = None) -> Floats:
    """Shape (rules, rows): shares of the total for a weighted average, and plain strengths otherwise."""
    if system.inference.kind == "average":
        return shares(system.rule_table.log_strengths(matrix, spreads))
    return system.rule_table.strengths(matrix, spreads)


def firing_by_row(system: System, matrix: Floats) -> Floats:
    """`firing` with shape (rows, rules), for a matrix of any length."""
    result = np.empty((len(matrix), len(system.rules)))
    for rows in system.rule_table.chunks(len(matrix)):
        result[rows] = firing(system, matrix[rows]).T
    return result


def matched_terms(system: System, row: Floats) -> dict[str, dict[str, float]]:
    """For each input in use, the terms that one encoded row matches, and how well."""
    result = {}
    for variable in system.used_inputs:
        value = row[[system.inputs.index(variable)]]
        labels = [term.label for term in variable.terms]
        degrees = {label: float(membership(variable, n, value)[0]) for n, label in enumerate(labels)}
        result[variable.name] = {label: degree for label, degree in degrees.items() if degree > 0}
    return result


def evaluate(system: System, matrix: Floats, spreads: Floats | None = None) -> Floats:
    """The outputs for an encoded matrix, shape (rows, outputs). A classifier's are before its link."""
    sums = totals(system, matrix, spreads)
    return sums if system.loss is None else system.loss.mean(sums)


def totals(system: System, matrix: Floats, spreads: Floats | None = None, steps: int = defuzzification.STEPS) -> Floats:
    """The outputs on the scale of the effects, which under a log link is their logarithm."""
    result = np.empty((len(matrix), len(system.outputs)))
    for rows in system.rule_table.chunks(len(matrix)):
        result[rows] = contributions(system, matrix[rows], None if spreads is None else spreads[rows], steps)[1].T
    return np.where(np.isnan(result), [np.nan if o.default is None else o.default for o in system.outputs], result)


def contributions(
    system: System, matrix: Floats, spreads: Floats | None = None, steps: int = defuzzification.STEPS
) -> tuple[Floats, Floats]:
    """What each rule adds to each output, shape (outputs, rules, rows), and the outputs themselves before defaults.

    Where shapes are merged nothing is added up, and the first is NaN. Curved ones are split into so many `steps`.
    """
    inference, table = system.inference, system.rule_table
    in_logs = inference.averages or system.fires_in_logs
    strengths = table.log_strengths(matrix, spreads) if in_logs else table.strengths(matrix, spreads)
    parts = np.zeros((len(system.outputs), *strengths.shape))
    sums = np.empty((len(system.outputs), len(matrix)))
    for index, output in enumerate(system.outputs):
        stated = system.conclusions_for(index)
        own, conclusions = strengths[list(stated)], list(stated.values())
        if inference.kind == "mamdani" and not inference.averages:
            parts[index] = np.nan
            terms = [c for c in conclusions if isinstance(c, Is)]
            sums[index] = defuzzification.defuzzify(
                output, terms, defuzzification.lifted(own) if in_logs else own, inference, steps
            )
            continue
        own = shares(own) if inference.averages else own
        parts[index, list(stated)] = own * _values(system, output, conclusions, matrix)
        sums[index] = output.baseline + parts[index].sum(axis=0)
        if inference.averages:
            sums[index, ~own.any(axis=0)] = np.nan
    return parts, sums


def decompose(system: System, matrix: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The prediction, baseline, firing and contribution of each row, shaped as in an `Explanation`."""
    prediction = totals(system, matrix)
    parts = np.empty((len(matrix), len(system.rules), len(system.outputs)))
    for rows in system.rule_table.chunks(len(matrix)):
        parts[rows] = contributions(system, matrix[rows])[0].T
    baseline = np.tile([float(output.baseline) for output in system.outputs], (len(matrix), 1))
    if system.inference.kind != "sum":
        # Where no rule fires, the whole prediction is the output's default.
        baseline = np.where(parts.any(axis=1), 0.0, prediction)
    if len(system.outputs) == 1:
        prediction, baseline, parts = prediction[:, 0], baseline[:, 0], parts[..., 0]
    return prediction, baseline, firing_by_row(system, matrix), parts


def _values(system: System, output: Output, conclusions: list[Conclusion], matrix: Floats) -> Floats:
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


def probabilities(classes: Classes, outputs: Floats) -> Floats:
    """Shape (rows, classes)."""
    if classes.link == "identity":
        return outputs
    log_odds = np.column_stack([np.zeros(len(outputs)), outputs]) if classes.link == "logistic" else outputs
    return shares(log_odds.T).T


def predictions(system: System, outputs: Floats) -> NDArray[Any]:
    """From outputs (rows, outputs) to a classifier's labels, or to numbers without the axis of a lone output."""
    if system.classes is not None:
        return np.array(system.classes.labels)[system.classes.decide(probabilities(system.classes, outputs))]
    return outputs[:, 0] if len(system.outputs) == 1 else outputs


def columns_of(system: System, matrix: Floats) -> dict[str, Floats]:
    return dict(zip((variable.name for variable in system.inputs), matrix.T, strict=True))
