"""Why a row gets its prediction, in words and as a table."""

from typing import Any

import numpy as np
import pandas as pd

from clearfis.digits import number
from clearfis.system import Explanation
from clearfis.system.inference import probabilities
from clearfis.system.variables import CategoricalInput, Input
from clearfis.tables.levels import level_name
from clearfis.text.wording import rule_text

_ROWS_PRINTED, _RULES_PRINTED = 5, 25
_FAINT = 0.005


def as_frame(found: Explanation) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(map(range, found.firing.shape), names=["row", "rule"])
    outputs = found.system.outputs
    names = [f"contribution to {output.name}" for output in outputs] if len(outputs) > 1 else ["contribution"]
    parts = found.contribution.reshape(len(index), len(names)).T
    return pd.DataFrame({"firing": found.firing.ravel(), **dict(zip(names, parts, strict=True))}, index)


def first_rows_text(found: Explanation) -> str:
    n_rows = len(found.matrix)
    return "\n\n".join(f"Row {row + 1} of {n_rows}\n\n{row_text(found, row)}" for row in range(n_rows)[:_ROWS_PRINTED])


def row_text(found: Explanation, row: int) -> str:
    system, n_outputs = found.system, len(found.system.outputs)
    lines = ["Inputs"]
    for variable, degrees in zip(system.used_inputs, found.matches(row).values(), strict=True):
        terms = ", ".join(f"{label} {degree:.2f}" for label, degree in degrees.items() if degree >= _FAINT)
        value = _value_text(variable, found.matrix[row, system.inputs.index(variable)])
        lines.append(f"  {variable.name} = {value}: {terms or 'no term matches'}")
    parts = found.contribution[row].reshape(-1, n_outputs)
    fired = [
        r for r in np.lexsort((-found.firing[row], -np.nan_to_num(np.abs(parts).sum(axis=1)))) if found.firing[row, r]
    ]
    adds_up = not np.isnan(parts).any()
    lines += [
        "",
        "Rules that fire",
        f"  {'strength':>8}{('times' if system.multiplies else 'adds').rjust(12) * n_outputs * adds_up}",
    ]

    def line(strength: str, values: Any, words: str, sign: str = "+") -> str:
        values, sign = (np.exp(values), "") if system.multiplies else (values, sign)
        return f"  {strength:>8}{''.join(f'{v:>{sign}12.6g}' for v in np.ravel(values)) * adds_up}  {words}"

    if np.any(found.baseline[row]):
        lines.append(line("", found.baseline[row], "baseline", ""))
    for r in fired[:_RULES_PRINTED]:
        lines.append(line(f"{found.firing[row, r]:.3f}", parts[r], f"{r + 1}. {rule_text(system, system.rules[r])}"))
    if rest := fired[_RULES_PRINTED:]:
        lines.append(line("", parts[rest].sum(axis=0), f"{len(rest)} weaker rules"))
    outputs = np.ravel(np.exp(found.prediction[row]) if system.multiplies else found.prediction[row])
    lines += ["", *(f"{o.name} = {value:.6g}" for o, value in zip(system.outputs, outputs, strict=True))]
    if system.classes is not None:
        chances = zip(system.classes.labels, probabilities(system.classes, outputs[None])[0], strict=True)
        lines.append(f"{system.classes.name}: " + ", ".join(f"{label} {chance:.1%}" for label, chance in chances))
    return "\n".join([*lines, *(f"Caution: {note}." for note in found.notes[row])])


def _value_text(variable: Input, value: float) -> str:
    if np.isnan(value):
        return "missing" + ("" if variable.fill is None else f", counted as {level_name(variable.fill)}")
    if isinstance(variable, CategoricalInput):
        return (*variable.levels, "an unseen level")[int(value)]
    return number(value)
