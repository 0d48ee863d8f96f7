"""Systems and rules typed by a person."""

import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from clearfis.digits import number
from clearfis.errors import ClearfisError, suggestion
from clearfis.system import (
    CategoricalInput,
    Constant,
    FuzzySystem,
    Group,
    Inference,
    Levels,
    NumericInput,
    Output,
    Rule,
    Sigmoid,
    Spike,
    Term,
    TwoSigmoids,
    editing,
)
from clearfis.system.partition import partition
from clearfis.system.rules import Linear
from clearfis.system.shapes.basic import Curve
from clearfis.system.shapes.catalogue import WITH_TAILS, NumericShape
from clearfis.system.shapes.ramps import Ramp
from clearfis.system.variables import Input
from clearfis.tables.cells.levels import level_name
from clearfis.text.parse.rule_reader import RuleReader
from clearfis.text.rules import phrases
from clearfis.text.rules.conclusions import in_factors, in_odds, odds_names, units
from clearfis.text.rules.labelling import by_numbers, unique

_FORMS = {"sum": "+5", "product": "x1.5", "average": "= 5", "mamdani": "is high"}


def _reader(system: FuzzySystem) -> RuleReader:
    return RuleReader(system.inputs, system.outputs, units(system), system.classes)


def rule_number(system: FuzzySystem, rule: int | str) -> int:
    """The printed number of a rule that is given by that, or of the first that says this text."""
    if not isinstance(rule, str):
        editing.check_number(system, rule)
        return rule
    wanted = _meaning(_reader(system).read(rule).rule)
    for count, known in enumerate(system.rules, start=1):
        if _meaning(known) == wanted:
            return count
    raise ClearfisError(f"The system has no rule {rule!r}.")


def _meaning(rule: Rule) -> object:
    # A factor's logarithm may differ in its last bit.
    said = [round(c.value, 12) if isinstance(c, Constant) else c for c in rule.conclusions]
    return set(rule.conditions), said, rule.connective, rule.weight


def with_rule(system: FuzzySystem, position: int, text: str) -> FuzzySystem:
    """With this rule in place of the one at the position, or after the last."""
    reader = _reader(system)
    rule, kinds = reader.read(text)
    kind = "product" if in_factors(system) else system.inference.kind
    if not kinds <= ({"sum", "product"} if system.classes and kind != "average" else {kind}):
        name = odds_names(system.classes)[0] if system.classes and in_odds(system) else system.outputs[0].name
        raise ClearfisError(f"This system's rules conclude like '{name} {_FORMS[kind]}', unlike {text!r}.")
    return editing.with_rule(system, position, rule, tuple(reader.inputs.values()))


def move_peak(system: FuzzySystem, name: str, label: str, to: float) -> FuzzySystem:
    moved = editing.move_peak(system, name, label, to)
    variable = editing.with_terms(moved, name)
    assert not isinstance(variable, CategoricalInput)
    if not phrases.is_named_by_numbers(label):
        return moved
    ramp = Ramp.of(variable.terms[variable.position(label)].shape)
    words = f"about {number(to)}" if ramp is None or label.startswith("about") else by_numbers(ramp)
    others = [term.label for term in variable.terms if term.label != label]
    return moved.rename_terms(name, {label: unique([*others, words])[-1]})


def _input_with(name: str, terms: Mapping[str, Any]) -> Input:
    """An input from labels and their peaks, or labels and their levels."""
    if all(isinstance(value, str | list | tuple | set) for value in terms.values()):
        members = {label: tuple(map(level_name, [v] if isinstance(v, str) else v)) for label, v in terms.items()}
        levels = tuple(dict.fromkeys(level for group in members.values() for level in group))
        return CategoricalInput(name, levels, tuple(Group(label, Levels(group)) for label, group in members.items()))
    return NumericInput(name, *_scale(name, terms))


def _scale(name: str, terms: Mapping[str, Any]) -> tuple[tuple[float, float], tuple[Term, ...]]:
    """The range and the terms, from labels with their peaks or their shapes."""
    shapes = {label: shape for label, shape in terms.items() if isinstance(shape, Curve)}
    if not shapes:
        return (min(terms.values()), max(terms.values())), partition(terms)
    if len(shapes) < len(terms):
        raise ClearfisError(
            f"The terms of {name!r} must be all peaks or all shapes, since a peak leans on its neighbours."
        )
    own = tuple(Term(label, shape) for label, shape in terms.items())
    places = [place for term in own for place in _extent(term.shape)]
    return (min(places), max(places)), own


def _extent(shape: NumericShape) -> tuple[float, ...]:
    """A shape with tails is taken to reach two widths from its centre."""
    has_tails = isinstance(shape, (*WITH_TAILS, Sigmoid, TwoSigmoids)) and not isinstance(shape, Spike)
    return (*shape.landmarks, *(shape.center + side * shape.width for side in (-2, 2) if has_tails))


def from_rules(
    rules: str | Sequence[str],
    terms: Mapping[str, Mapping[str, Any]],
    target: str,
    baseline: float,
    ranges: Mapping[str, tuple[float, float]],
) -> tuple[tuple[Input, ...], tuple[Output], tuple[Rule, ...], Inference]:
    inputs = [_input_with(name, own) for name, own in terms.items() if name != target]
    output = Output(target, (0.0, 0.0), baseline=baseline)
    if target in terms:
        output = Output(target, *_scale(target, terms[target]), baseline=baseline)
    texts = re.split(r"\n(?=\s*(?:\d+\. )?IF )", rules.strip(), flags=re.I) if isinstance(rules, str) else rules
    reader = RuleReader(inputs, [output], makes_inputs=True)
    read = [reader.read(text) for text in texts]
    kinds = set().union(*(own for _, own in read))
    if len(kinds) != 1 or kinds == {"product"}:
        raise ClearfisError("All rules must conclude in the same one of three ways: +5, = 5, or 'is high'.")
    inputs = [variable if variable.name in terms else _over_its_terms(variable) for variable in reader.inputs.values()]
    parsed = [rule.replace(conclusions=[_padded(rule.conclusions[0], len(inputs))]) for rule, _ in read]
    if values := [baseline + c.value for rule in parsed if isinstance(c := rule.conclusions[0], Constant)]:
        output = output.replace(range=(min(values), max(values)))
    numeric = [target, *(variable.name for variable in inputs if isinstance(variable, NumericInput))]
    if unknown := ranges.keys() - set(numeric):
        name = min(unknown, key=str)
        raise ClearfisError(f"ranges names {name!r}, which is no number of this system. {suggestion(name, numeric)}")
    inputs = [v.replace(range=ranges[v.name]) if v.name in ranges else v for v in inputs]
    output = output.replace(range=ranges.get(target, output.range))
    inference = Inference("sum").replace(
        kind=(kind := kinds.pop()), conjunction="min" if kind == "mamdani" else "product"
    )
    return tuple(inputs), (output,), tuple(parsed), inference


def _over_its_terms(variable: Input) -> Input:
    """An input that only conditions have named. Its range is that of their numbers."""
    assert isinstance(variable, NumericInput)
    corners = [corner for term in variable.terms for corner in Ramp.of(term.shape) or () if isfinite(corner)]
    return variable.replace(range=(min(corners), max(corners)))


def _padded(conclusion: Any, n_inputs: int) -> Any:
    """With no slope on the inputs that later rules brought in."""
    if not isinstance(conclusion, Linear):
        return conclusion
    return conclusion.replace(slopes=conclusion.slopes + (0.0,) * (n_inputs - len(conclusion.slopes)))
