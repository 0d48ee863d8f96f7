"""Why a row gets its prediction, in words and as a table."""

from collections.abc import Mapping
from math import exp
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import number, roughly, signed, significant
from clearfis.errors import ClearfisError
from clearfis.system import Explanation, FuzzySystem, inference, intervals
from clearfis.system.explain import attribution, importance
from clearfis.system.fitted.scorecard import COVERAGE
from clearfis.system.inference import probabilities
from clearfis.system.variables import CategoricalInput, Input
from clearfis.tables.cells.levels import level_name
from clearfis.text.results.verdict import NO_INTERVAL, amount, range_sentence
from clearfis.text.rules.conclusions import class_names, effect_names, in_factors, odds_names, units, with_unit
from clearfis.text.rules.legend import threshold_sentences
from clearfis.text.rules.listing import rule_text

_ROWS_PRINTED, _RULES_PRINTED = 5, 25
_FAINT = 0.005


def as_frame(found: Explanation) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(map(range, found.firing.shape), names=["row", "rule"])
    outputs = found.system.outputs
    names = [f"contribution to {output.name}" for output in outputs] if len(outputs) > 1 else ["contribution"]
    parts = found.contribution.reshape(len(index), len(names)).T
    return pd.DataFrame({"firing": found.firing.ravel(), **dict(zip(names, parts, strict=True))}, index)


def reasons_frame(found: Explanation) -> pd.DataFrame:
    system = found.system
    parts = attribution.reasons(system, found.matrix)[1]
    columns = pd.Index([variable.name for variable in system.inputs])
    if len(system.outputs) > 1:
        outputs = system.classes.labels if system.classes else [output.name for output in system.outputs]
        columns = pd.MultiIndex.from_product([outputs, columns])
    return pd.DataFrame(parts.reshape(len(parts), len(columns)), found.labels, columns)


def importance_series(system: FuzzySystem, matrix: Floats | None) -> pd.Series:
    names = [variable.name for variable in system.inputs]
    if matrix is None:
        sizes = pd.Series(importance.ranking(system), dtype=float).reindex(names, fill_value=0.0)
    elif len(matrix):
        sizes = pd.Series(importance.importance(system, matrix), names)
    else:
        raise ClearfisError("importance needs at least one row.")
    return sizes.sort_values(ascending=False, kind="stable").rename("importance")


def first_rows_text(found: Explanation) -> str:
    n_rows = len(found.matrix)
    return "\n\n".join(f"Row {row + 1} of {n_rows}\n\n{row_text(found, row)}" for row in range(n_rows)[:_ROWS_PRINTED])


def row_text(found: Explanation, row: int) -> str:
    cautions = [f"Caution: {note}." for note in found.notes[row]]
    sections = [
        [*_answer_lines(found, row), *cautions],
        _reason_lines(found, row),
        _match_lines(found, row),
        _rule_lines(found, row),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def _answer_lines(found: Explanation, row: int) -> list[str]:
    system, totals = found.system, np.ravel(found.prediction[row])
    if system.classes is not None:
        chances = zip(system.classes.labels, probabilities(system.classes, totals[None])[0], strict=True)
        listed = ", ".join(f"{label} {chance:.1%}" for label, chance in chances)
        return [f"{system.classes.name}: {listed}", *threshold_sentences(system)]
    values = zip(system.outputs, np.exp(totals) if system.multiplies else totals, strict=True)
    lines = [f"{output.name} = {amount(system, output.name, value, 6)}" for output, value in values]
    matrix = found.matrix[[row]]
    if system.has_intervals:
        exposure = np.ones(1) if found.exposure is None else found.exposure[[row]]
        bounds = intervals.bounds(system, matrix, inference.evaluate(system, matrix), COVERAGE, exposure)
        lines.append(NO_INTERVAL if np.isnan(bounds).any() else range_sentence(system, bounds, exposure[0]))
    return lines


def _reason_lines(found: Explanation, row: int) -> list[str]:
    system = found.system
    if cause := attribution.obstacle(system):
        return [f"There are no reasons by input: {cause}."]
    average, (parts,) = attribution.reasons(system, found.matrix[[row]])
    if system.classes is None:
        starts = np.exp(average) if system.multiplies else average
        titles = [
            f"an average {o.name} of {roughly(start, 4)}" for o, start in zip(system.outputs, starts, strict=True)
        ]
    elif system.classes.link == "logistic":
        titles = [f"an average row's {odds_names(system.classes)[0]} of {np.exp(average[0]):.3g}"]
    else:
        best, second = np.argsort(-found.prediction[row], kind="stable")[:2]
        pair = f"{class_names(system.classes)[best]} to {class_names(system.classes)[second]}"
        titles = [f"an average row's odds of {pair}, {np.exp(average[best] - average[second]):.3g}"]
        parts = parts[[best]] - parts[[second]]
    lines = []
    for title, own in zip(titles, parts, strict=True):
        lines.append(f"Reasons, against {title}")
        for column in sorted(map(system.inputs.index, system.used_inputs), key=lambda column: -abs(own[column])):
            lines.append(f"  {_part_text(system, own[column]):>10}  {_input_text(found, row, column)}")
    return lines


def main_reasons(system: FuzzySystem, matrix: Floats, count: int) -> dict[str, list[str]]:
    """For each row, the inputs with the largest parts, in words. The columns are named by what follows "reason".

    A class has only the reasons that speak for it. Among several, they are its parts against the likeliest other.
    """
    parts, names = attribution.reasons(system, matrix)[1], effect_names(system)
    subjects: Any = np.broadcast_to(names, parts.shape[:2])
    if system.classes is not None:
        chances = probabilities(system.classes, inference.evaluate(system, matrix))
        decided, rows = system.classes.decide(chances), np.arange(len(matrix))
        if system.classes.link == "softmax":
            chances[rows, decided] = -1.0
            rival, labels = chances.argmax(axis=1), class_names(system.classes)
            parts = np.maximum(parts[rows, decided] - parts[rows, rival], 0.0)[:, None]
            subjects = [[f"odds of {labels[a]} to {labels[b]}"] for a, b in zip(decided, rival, strict=True)]
        else:
            parts = np.where((parts > 0) == (decided == 1)[:, None, None], parts, 0.0)
            subjects = np.broadcast_to(odds_names(system.classes), parts.shape[:2])
    said, known = np.empty(matrix.shape, dtype=object), units(system)
    for column in map(system.inputs.index, system.used_inputs):
        values, which = np.unique(matrix[:, column], return_inverse=True)
        said[:, column] = np.array([_named_value(system.inputs[column], value, known) for value in values])[which]
    columns = {}
    for output in range(parts.shape[1]):
        order = np.argsort(-np.abs(parts[:, output]), axis=1, kind="stable")
        for rank in range(count):
            chosen = order[:, min(rank, order.shape[1] - 1)]
            sizes = parts[np.arange(len(matrix)), output, chosen] * (rank < order.shape[1])
            columns[f"_{rank + 1}" + f"_{names[output]}" * (parts.shape[1] > 1)] = [
                f"{said[row, column]}: {subjects[row][output]} {_part_text(system, size)}" if size else ""
                for row, (column, size) in enumerate(zip(chosen.tolist(), sizes.tolist(), strict=True))
            ]
    return columns


def _part_text(system: FuzzySystem, part: float) -> str:
    return (
        f"x{roughly(exp(min(part, 700)), 3)}" if system.classes or system.multiplies else signed(significant(part, 4))
    )


def _named_value(variable: Input, value: float, known: Mapping[str, str]) -> str:
    text = f"{variable.name} = {_value_text(variable, value)}"
    return text if np.isnan(value) else with_unit(text, variable.name, known)


def _input_text(found: Explanation, row: int, column: int) -> str:
    return _named_value(found.system.inputs[column], found.matrix[row, column], units(found.system))


def _match_lines(found: Explanation, row: int) -> list[str]:
    system, lines = found.system, ["Terms that match"]
    for variable, degrees in zip(system.used_inputs, found.matches(row).values(), strict=True):
        terms = ", ".join(f"{label} {degree:.2f}" for label, degree in degrees.items() if degree >= _FAINT)
        lines.append(f"  {_input_text(found, row, system.inputs.index(variable))}: {terms or 'no term matches'}")
    return lines


def _rule_lines(found: Explanation, row: int) -> list[str]:
    system, n_outputs, firing = found.system, len(found.system.outputs), found.firing[row]
    parts = found.contribution[row].reshape(-1, n_outputs)
    fired = [r for r in np.lexsort((-firing, -np.nan_to_num(np.abs(parts).sum(axis=1)))) if firing[r]]
    adds_up, as_factors = not np.isnan(parts).any(), in_factors(system)
    lines = [
        "Rules that fire",
        f"  {'strength':>8}{('times' if as_factors else 'adds').rjust(13) * n_outputs * adds_up}",
    ]

    def line(strength: str, values: Any, words: str, sign: str = "+") -> str:
        values, sign = (np.exp(values), "") if as_factors else (values, sign)
        return f"  {strength:>8}{''.join(f'{v:>{sign}13.6g}' for v in np.ravel(values)) * adds_up}  {words}"

    if np.any(found.baseline[row]):
        lines.append(line("", found.baseline[row], "baseline", ""))
    for r in fired[:_RULES_PRINTED]:
        lines.append(line(f"{firing[r]:.3f}", parts[r], f"{r + 1}. {rule_text(system, system.rules[r])}"))
    if rest := fired[_RULES_PRINTED:]:
        lines.append(line("", parts[rest].sum(axis=0), f"{len(rest)} weaker rules"))
    return lines


def _value_text(variable: Input, value: float) -> str:
    if np.isnan(value):
        return "missing" + ("" if variable.fill is None else f", counted as {level_name(variable.fill)}")
    if isinstance(variable, CategoricalInput):
        return variable.level_at(value)
    return number(value)
