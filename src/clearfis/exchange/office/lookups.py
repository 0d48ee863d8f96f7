"""A weighted sum as tables to look values up in: one for each curve, and one for each condition of the other rules."""

from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple

import numpy as np

from clearfis.arrays import Floats
from clearfis.system import CategoricalInput, FuzzySystem, NumericInput
from clearfis.system.explain.attribution import effects_of
from clearfis.system.explain.parts import Part, parts
from clearfis.system.expression import Expr, Operand, combined, named, qualified
from clearfis.system.firing import degree, term_run
from clearfis.system.rules import Condition
from clearfis.system.shapes.ramps import Ramp
from clearfis.system.value import require
from clearfis.system.variables import Input
from clearfis.tables.cells.levels import matched_levels
from clearfis.tables.schema import Column

# How a database or a spreadsheet may write a truth value.
_TRUTHS = ("true", "false", "1", "0")


class Lookup(NamedTuple):
    """A function of one input, with its `values` (places, columns) at encoded `places`.

    A number's is straight between them and level beyond. A category's are all its levels, and then an unseen one.
    `missing` is None where a missing value has no result.
    """

    input: Input
    places: Floats
    values: Floats
    missing: Floats | None


class Formula(NamedTuple):
    """A condition on a number that no table can hold, as an expression of that number, `x`, filled in and clipped."""

    input: NumericInput
    match: Operand


@dataclass(frozen=True)
class Sum:
    """`curves` have a column for each output. `rules` are the others' positions, and `matches` their conditions."""

    curves: dict[Part, Lookup]
    rules: list[int]
    matches: dict[Condition, Lookup | Formula]

    @classmethod
    def of(cls, system: FuzzySystem) -> "Sum":
        kind = "a Mamdani system" if system.inference.kind == "mamdani" else "a weighted average"
        require(system.inference.kind == "sum", f"it is {kind}, and the format holds weighted sums; use .onnx or .c")
        curves: dict[Part, Lookup] = {}
        rules: list[int] = []
        for part in parts(system):
            if part.input is None:
                rules += part.rules
            else:
                own = [system.rules[position] for position in part.rules]
                effects = np.array([effects_of(system, rule) for rule in own])
                curves[part] = _lookup(part.input, [rule.conditions[0] for rule in own], effects)
        conditions = dict.fromkeys(c for position in rules for c in system.rules[position].conditions)
        return cls(curves, rules, {c: _match(system.input(c.input), c) for c in conditions})


def _lookup(variable: Input, conditions: list[Condition], effects: Floats) -> Lookup:
    if isinstance(variable, CategoricalInput):
        places = np.arange(len(variable.levels) + 1.0)
    else:
        ramps = [Ramp.of_sum([variable.terms[n].shape for n in term_run(variable, c)]) for c in conditions if c.term]
        corners = [corner for ramp in ramps for corner in ramp or () if isfinite(corner)] or list(variable.range)
        places = np.unique(np.clip(corners, *variable.range) if variable.clip else corners)
    values = np.array([degree(variable, c, np.append(places, np.nan)) for c in conditions]).T @ effects
    has_missing = isinstance(variable, CategoricalInput) or variable.fill is not None
    return Lookup(variable, places, values[:-1], values[-1] if has_missing else None)


def _match(variable: Input, condition: Condition) -> Lookup | Formula:
    if isinstance(variable, NumericInput) and condition.term is not None:
        shapes = [variable.terms[position].shape for position in term_run(variable, condition)]
        ramp = Ramp.of_sum(shapes)
        if ramp is None or condition.power != 1 or any(start == end for start, end in ramp.sides):
            each = [shape.expression(named("x")) for shape in shapes]
            total = combined("bounded_sum", each, 0.0) if len(each) > 1 else each[0]
            return Formula(variable, qualified(total, condition.power, condition.negated))
    return _lookup(variable, [condition], np.ones((1, 1)))


def strength(system: FuzzySystem, position: int) -> Operand:
    """A rule's strength as an expression of its conditions' matches, which are named by their places in the rule."""
    rule, inference = system.rules[position], system.inference
    operator = inference.conjunction if rule.connective == "and" else inference.disjunction
    result = combined(operator, (named(str(n)) for n in range(len(rule.conditions))), 1.0)
    return result if rule.weight == 1 else Expr("mul", (result, rule.weight))


class Spellings(NamedTuple):
    """The texts that mean each level, once trimmed and, if it `folds`, in lower case. `blanks` mean a missing value."""

    positions: dict[str, int]
    blanks: list[str]
    folds: bool

    @classmethod
    def of(cls, system: FuzzySystem, variable: CategoricalInput) -> "Spellings":
        """Python's own matching has the last word on each."""
        exact = Column(variable.name, "category", exact=True)
        column = system.schema.by_name.get(variable.name, exact) if system.schema else exact
        levels = [level.strip(" ") for level in variable.levels]
        require(len(set(levels)) == len(levels), f"some levels of {variable.name!r} differ only in their spaces")
        folds = not column.exact and len({level.lower() for level in levels}) == len(levels)
        others = [*_TRUTHS, *(f"{level}.0" for level in levels), *(level.lstrip("0") for level in levels)]
        found = matched_levels([*variable.levels, *filter(None, others)], variable.levels, column)
        positions: dict[str, int] = {}
        for word, level in found.items():
            # SQLite lowers only ASCII letters.
            lowered = word.lower(), "".join(letter.lower() if letter.isascii() else letter for letter in word)
            for key in lowered if folds else [word]:
                positions.setdefault(key.strip(" "), variable.levels.index(level))
        blanks = [word.lower() if folds else word for word in ("", *(system.schema.missing if system.schema else ()))]
        return cls(positions, [word for word in dict.fromkeys(blanks) if word not in positions], folds)


def result_names(system: FuzzySystem) -> list[str]:
    """The columns that are added to a row, as `clearfis predict` names them."""
    if system.classes is not None:
        return ["prediction", *(f"prediction_probability_{label}" for label in system.classes.labels)]
    return ["prediction"] if len(system.outputs) == 1 else [f"prediction_{output.name}" for output in system.outputs]
