"""Why a row gets its prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.system.cautions import cautions
from clearfis.system.digits import number
from clearfis.system.firing import membership
from clearfis.system.frames import level_name
from clearfis.system.inference import contributions, evaluate, firing, probabilities
from clearfis.system.variables import CategoricalInput, Input
from clearfis.system.wording import rule_text

if TYPE_CHECKING:
    from clearfis.system.fuzzy_system import FuzzySystem

_ROWS_PRINTED, _RULES_PRINTED = 5, 25
_FAINT = 0.005


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """`prediction` (rows,) is `baseline` (rows,) plus the sum of `contribution` (rows, rules).

    With several outputs these three have a last axis for the output. A classifier's are in log-odds. A Mamdani
    system that merges shapes has no such sum, and its contributions are NaN. `firing` is (rows, rules), and `notes`
    lists for each row what was missing or outside the training range.
    """

    system: FuzzySystem
    matrix: Floats
    prediction: Floats
    baseline: Floats
    firing: Floats
    contribution: Floats
    notes: list[list[str]]

    def matches(self, row: int = 0) -> dict[str, dict[str, float]]:
        """For each input in use, the terms that the row matches, and how well."""
        result = {}
        for variable in self.system.used_inputs:
            value = self.matrix[[row], self.system.inputs.index(variable)]
            labels = [term.label for term in variable.terms]
            degrees = {label: float(membership(variable, n, value)[0]) for n, label in enumerate(labels)}
            result[variable.name] = {label: degree for label, degree in degrees.items() if degree > 0}
        return result

    def to_frame(self) -> pd.DataFrame:
        """One line for each row and rule, both counted from 0."""
        index = pd.MultiIndex.from_product(map(range, self.firing.shape), names=["row", "rule"])
        several = len(self.system.outputs) > 1
        names = [f"contribution to {o.name}" for o in self.system.outputs] if several else ["contribution"]
        parts = self.contribution.reshape(len(index), len(names)).T
        return pd.DataFrame({"firing": self.firing.ravel(), **dict(zip(names, parts, strict=True))}, index)

    def text(self, row: int = 0) -> str:
        system, n_outputs = self.system, len(self.system.outputs)
        lines = ["Inputs"]
        for variable, degrees in zip(system.used_inputs, self.matches(row).values(), strict=True):
            terms = ", ".join(f"{label} {degree:.2f}" for label, degree in degrees.items() if degree >= _FAINT)
            value = _value_text(variable, self.matrix[row, system.inputs.index(variable)])
            lines.append(f"  {variable.name} = {value}: {terms or 'no term matches'}")
        parts = self.contribution[row].reshape(-1, n_outputs)
        fired = [
            r for r in np.lexsort((-self.firing[row], -np.nan_to_num(np.abs(parts).sum(axis=1)))) if self.firing[row, r]
        ]
        adds_up = not np.isnan(parts).any()
        lines += ["", "Rules that fire", f"  {'strength':>8}{'adds'.rjust(12) * n_outputs * adds_up}"]

        def line(strength: str, values: Any, words: str, sign: str = "+") -> str:
            return f"  {strength:>8}{''.join(f'{v:>{sign}12.6g}' for v in np.ravel(values)) * adds_up}  {words}"

        if np.any(self.baseline[row]):
            lines.append(line("", self.baseline[row], "baseline", ""))
        for r in fired[:_RULES_PRINTED]:
            lines.append(line(f"{self.firing[row, r]:.3f}", parts[r], f"{r + 1}. {rule_text(system, system.rules[r])}"))
        if rest := fired[_RULES_PRINTED:]:
            lines.append(line("", parts[rest].sum(axis=0), f"{len(rest)} weaker rules"))
        outputs = np.ravel(self.prediction[row])
        lines += ["", *(f"{o.name} = {value:.6g}" for o, value in zip(system.outputs, outputs, strict=True))]
        if system.classes is not None:
            chances = zip(system.classes.labels, probabilities(system.classes, outputs[None])[0], strict=True)
            lines.append(f"{system.classes.name}: " + ", ".join(f"{label} {chance:.1%}" for label, chance in chances))
        return "\n".join([*lines, *(f"Caution: {note}." for note in self.notes[row])])

    def __repr__(self) -> str:
        rows = [
            f"Row {row + 1} of {len(self.notes)}\n\n{self.text(row)}" for row in range(len(self.notes))[:_ROWS_PRINTED]
        ]
        return "\n\n".join(rows)


def _value_text(variable: Input, value: float) -> str:
    if np.isnan(value):
        return "missing" + ("" if variable.fill is None else f", counted as {level_name(variable.fill)}")
    if isinstance(variable, CategoricalInput):
        return (*variable.levels, "an unseen level")[int(value)]
    return number(value)


def explain(system: FuzzySystem, matrix: Floats) -> Explanation:
    prediction = evaluate(system, matrix)
    fired = np.empty((len(matrix), len(system.rules)))
    parts = np.empty((*fired.shape, len(system.outputs)))
    for rows in system.rule_table.chunks(len(matrix)):
        fired[rows], parts[rows] = firing(system, matrix[rows]).T, contributions(system, matrix[rows])[0].T
    baseline = np.tile([float(output.baseline) for output in system.outputs], (len(matrix), 1))
    if system.inference.kind != "sum":
        # Where no rule fires, the whole prediction is the output's default.
        baseline = np.where(parts.any(axis=1), 0.0, prediction)
    if len(system.outputs) == 1:
        prediction, baseline, parts = prediction[:, 0], baseline[:, 0], parts[..., 0]
    return Explanation(system, matrix, prediction, baseline, fired, parts, cautions(system, matrix))
