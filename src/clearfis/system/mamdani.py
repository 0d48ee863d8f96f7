"""Mamdani outputs: cut or scale each rule's set, merge the sets, and reduce the result to a number."""

from collections.abc import Sequence

import numpy as np

from clearfis.arrays import Floats
from clearfis.system.firing import OPERATORS
from clearfis.system.rules import Inference, Is
from clearfis.system.variables import Output

POINTS = 2000
_ROWS_AT_ONCE = 64


def output_grid(output: Output) -> Floats:
    """The midpoints of equal steps across the output's range."""
    low, high = output.range
    return low + (high - low) * (np.arange(POINTS) + 0.5) / POINTS


def conclusion_curve(output: Output, conclusion: Is, grid: Floats) -> Floats:
    curve = output.terms[output.position(conclusion.term)].shape.membership(grid) ** conclusion.power
    return 1.0 - curve if conclusion.negated else curve


def defuzzify(output: Output, conclusions: Sequence[Is], strengths: Floats, inference: Inference) -> Floats:
    """One number for each row of `strengths` (conclusions, rows); NaN where the merged set is empty."""
    if inference.aggregation == "max":
        # Of the rules that share a conclusion only the strongest shows.
        distinct = list(dict.fromkeys(conclusions))
        strongest = [strengths[[c == one for c in conclusions]].max(axis=0) for one in distinct]
        conclusions, strengths = distinct, np.reshape(strongest, (len(distinct), strengths.shape[1]))
    grid = output_grid(output)
    curves = {conclusion: conclusion_curve(output, conclusion, grid) for conclusion in set(conclusions)}
    imply, merge = OPERATORS[inference.implication], OPERATORS[inference.aggregation]
    result = np.empty(strengths.shape[1])
    for start in range(0, len(result), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        merged = np.zeros((len(result[rows]), POINTS))
        for conclusion, strength in zip(conclusions, strengths[:, rows], strict=True):
            merged = merge(merged, imply(strength[:, None], curves[conclusion]))
        with np.errstate(invalid="ignore"):
            result[rows] = (merged * grid).sum(axis=1) / merged.sum(axis=1)
    return result
