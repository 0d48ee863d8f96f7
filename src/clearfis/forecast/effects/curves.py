"""A curve for each known input: the bends that it could have, and the rules for those that were chosen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.system import CategoricalInput, Condition, Constant, FuzzySystem, Inference, NumericInput, Output, Rule
from clearfis.system.fitted.distributions import SortedColumn
from clearfis.system.losses import Loss
from clearfis.system.partition import partition
from clearfis.system.shapes.basic import Levels
from clearfis.system.variables import Group, Input
from clearfis.text.rules.labelling import Values, for_group, for_peaks, unique

_KNOTS = np.linspace(0.1, 0.9, 9)
# In units of the deviance. An input is charged for its rivals too.
_SLOPE_COST, _BEND_COST = 4.0, 9.0
# A bend has so many readings on either side. Only so many of a category's levels, the commonest, get an effect.
_LEAST_BESIDE, _MOST_LEVELS = 8, 100


class Bend(NamedTuple):
    """A slope on one `side` of a `knot`, or all along for side 0. For a category, the effect of one `level`."""

    input: str
    side: int = 0
    knot: float = 0.0
    level: str | None = None

    def column(self, variable: Input, values: Floats) -> Floats:
        values = variable.effective(values)
        if isinstance(variable, CategoricalInput):
            return (values == variable.levels.index(self.level or "")).astype(float)
        return np.maximum(self.side * (values - self.knot), 0.0) if self.side else values


def measured(variable: Input, values: Floats) -> Input:
    """A number with the range of these values, where a missing one counts as their median."""
    if isinstance(variable, CategoricalInput) or np.isnan(values).all():
        return variable
    low, middle, high = np.nanquantile(values, [0, 0.5, 1], method="lower").tolist()
    step = (high - low) / 50
    ends = [rounded(end, step) for end in (low, high)] if step else [low, high]
    return NumericInput(variable.name, (ends[0], ends[1]), fill=rounded(middle, step) if step else middle, clip=True)


def candidates(variable: Input, values: Floats, n_inputs: int) -> Iterator[tuple[Bend, float]]:
    """Each with its charge, from the values at the steps that have a reading."""
    values, rivals = values[~np.isnan(values)], 2 * np.log(n_inputs)
    if isinstance(variable, CategoricalInput):
        counts = np.bincount(values.astype(int), minlength=len(variable.levels))[: len(variable.levels)]
        order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_LEVELS)]
        charge = _SLOPE_COST + rivals + 2 * np.log(max(len(order) - 1, 1))
        yield from ((Bend(variable.name, level=variable.levels[code]), charge) for code in order[len(order) == 2 :])
    elif len(values) and (span := variable.range[1] - variable.range[0]) > 0:
        yield Bend(variable.name), _SLOPE_COST + rivals
        for knot in sorted({rounded(knot, span / 30) for knot in np.quantile(values, _KNOTS, method="lower")}):
            has_sides = min((values < knot).sum(), (values > knot).sum()) >= _LEAST_BESIDE
            if has_sides and variable.range[0] < knot < variable.range[1] and len(np.unique(values)) > 2:
                yield from ((Bend(variable.name, side, knot), _BEND_COST + rivals) for side in (-1, 1))


def rules_of(
    name: str,
    inputs: Sequence[Input],
    matrix: Floats,
    sizes: Mapping[Any, float],
    short: Callable[[float], float],
    in_logs: bool,
) -> FuzzySystem | None:
    """The chosen bends as a weighted sum, whose effects `short` rounds."""
    variables, rules = [], []
    for variable, values in zip(inputs, matrix.T, strict=True):
        own = {key: size for key, size in sizes.items() if isinstance(key, Bend) and key.input == variable.name}
        if own:
            curve: Any = _of_number if isinstance(variable, NumericInput) else _of_category
            variable, effects = curve(variable, values, own)
            pairs = zip([term.label for term in variable.terms], map(short, effects), strict=True)
            rules += [Rule((Condition(variable.name, label),), (Constant(size),)) for label, size in pairs if size]
        variables.append(variable)
    if not rules:
        return None
    system = FuzzySystem(tuple(variables), (Output(name, (0.0, 0.0)),), tuple(rules), Inference("sum"))
    columns = SortedColumn.all_of(variables, matrix, np.ones(len(matrix)))
    distributions = [columns[v.name].distribution(v) for v in variables if v.name in columns]
    measures = zip(rules, system.rule_table.strengths(matrix), strict=True)
    rules = [
        rule.replace(support=significant(own.mean(), 4), applies_to=significant(np.mean(own > 0), 4))
        for rule, own in measures
    ]
    return system.replace(rules=rules, distributions=distributions, loss=Loss("gamma") if in_logs else None)


def _of_number(variable: NumericInput, values: Floats, sizes: dict[Bend, float]) -> tuple[Input, Floats]:
    """With terms, and the effect of each. The peak nearest the median has none."""
    peaks = np.unique([*variable.range, *(bend.knot for bend in sizes if bend.side)])
    heights = np.sum([size * bend.column(variable, peaks) for bend, size in sizes.items()], axis=0)
    # A curve is level beyond its peaks, so a level stretch at an end needs none.
    kept = slice(int(heights[0] == heights[1]), len(peaks) - int(heights[-1] == heights[-2]))
    peaks, heights = peaks[kept], heights[kept]
    labels = for_peaks(peaks.tolist(), Values.of(values, np.ones(len(values))))
    variable = variable.replace(terms=partition(dict(zip(labels, peaks, strict=True))), clip=False)
    return variable, heights - heights[np.abs(peaks - (variable.fill or 0.0)).argmin()]


def _of_category(variable: CategoricalInput, values: Floats, sizes: dict[Bend, float]) -> tuple[Input, Floats]:
    """The levels without an effect are one group, which an unseen level joins."""
    chosen = {bend.level or "": size for bend, size in sorted(sizes.items(), key=lambda pair: pair[1])}
    members = [tuple(level for level in variable.levels if level not in chosen), *((level,) for level in chosen)]
    labels = unique([for_group(variable, own, count) for count, own in enumerate(members, start=1)])
    terms = [
        Group(label, Levels(own, unseen=float(own is members[0]))) for label, own in zip(labels, members, strict=True)
    ]
    return variable.replace(terms=terms), np.array([0.0, *chosen.values()])
