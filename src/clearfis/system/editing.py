"""Changing a system by hand. What was measured of the old one is dropped wherever predictions change."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from clearfis.errors import ClearfisError
from clearfis.system.frames import level_name
from clearfis.system.parsing import parse_rule
from clearfis.system.partition import is_partition, partition
from clearfis.system.rules import Condition, Constant, Inference, Is, Rule
from clearfis.system.shapes import Levels
from clearfis.system.variables import CategoricalInput, Group, Input, NumericInput, Output

if TYPE_CHECKING:
    from clearfis.system.fuzzy_system import FuzzySystem

Variable = TypeVar("Variable", bound=Input | Output)


def changed(system: FuzzySystem, **changes: Any) -> FuzzySystem:
    return system.replace(calibration=None, scorecard=None, **changes)


def _swapped(variables: Sequence[Variable], new: Any) -> list[Variable]:
    return [new if variable.name == new.name else variable for variable in variables]


def rename_terms(system: FuzzySystem, name: str, labels: Mapping[str, str]) -> FuzzySystem:
    output = next((output for output in system.outputs if output.name == name and output.terms), None)
    variable = output or system.input(name)
    for label in labels:
        variable.position(label)
    renamed = variable.replace(
        terms=[term.replace(label=labels.get(term.label, term.label)) for term in variable.terms]
    )

    def relabelled(item: Any) -> Any:
        fields = ("term", "through") if isinstance(item, Condition) else ("term",)
        return item.replace(**{field: labels.get(getattr(item, field), getattr(item, field)) for field in fields})

    if output is None:
        rules = [
            r.replace(conditions=[relabelled(c) if c.input == name else c for c in r.conditions]) for r in system.rules
        ]
        return system.replace(inputs=_swapped(system.inputs, renamed), rules=rules)
    index = system.outputs.index(output)
    rules = [
        rule.replace(
            conclusions=[
                relabelled(c) if n == index and isinstance(c, Is) else c for n, c in enumerate(rule.conclusions)
            ]
        )
        for rule in system.rules
    ]
    return system.replace(outputs=_swapped(system.outputs, renamed), rules=rules)


def drop_rule(system: FuzzySystem, rule: int | str) -> FuzzySystem:
    if isinstance(rule, str):
        wanted = parse_rule(rule, system.inputs, system.outputs)[0]
        same = [n for n, own in enumerate(system.rules, start=1) if _meaning(own) == _meaning(wanted)]
        if not same:
            raise ClearfisError(f"The system has no rule {rule!r}.")
        rule = same[0]
    if not 1 <= rule <= len(system.rules):
        raise ClearfisError(f"Rules are numbered as printed, from 1 to {len(system.rules)}; there is no rule {rule}.")
    return changed(system, rules=system.rules[: rule - 1] + system.rules[rule:])


def _meaning(rule: Rule) -> object:
    return set(rule.conditions), rule.conclusions, rule.connective, rule.weight


def _kind(text: str, rule: Rule) -> str:
    if any(isinstance(conclusion, Is) for conclusion in rule.conclusions):
        return "mamdani"
    return "sum" if re.search(r"(?<![=\s])\s*[-+]\s*[\d.(]", _last_start(text)) else "average"


def _last_start(text: str) -> str:
    """The conclusions up to any equals sign that is followed by a number."""
    return re.split(r"=\s*[-+]?[\d.]+(?![\d.]*\))", re.split(r"\sTHEN\s", text, flags=re.I)[-1])[0]


def add_rule(system: FuzzySystem, text: str) -> FuzzySystem:
    rule, inputs = parse_rule(text, system.inputs, system.outputs)
    if _kind(text, rule) != system.inference.kind:
        form = {"sum": "+5", "average": "= 5", "mamdani": "is high"}[system.inference.kind]
        raise ClearfisError(f"This system's rules conclude like '{system.outputs[0].name} {form}', unlike {text!r}.")
    return changed(system, inputs=inputs, rules=(*system.rules, rule))


def move_peak(system: FuzzySystem, name: str, label: str, to: float) -> FuzzySystem:
    variable = system.input(name)
    if not isinstance(variable, NumericInput):
        raise ClearfisError(f"{name!r} is a category, whose terms have no peaks.")
    position, terms = variable.position(label), list(variable.terms)
    if is_partition(terms):
        terms = list(partition({term.label: term.shape.center for term in terms} | {label: to}))
        if terms[position].label != label:
            raise ClearfisError(f"At {to:g}, the peak of {label!r} would pass a neighbour's.")
    else:
        shape = terms[position].shape
        terms[position] = terms[position].replace(
            shape=shape.moved(to - shape.center, digits=lambda v: float(f"{v:.14g}"))
        )
    rules = [r.replace(support=None) if any(c.input == name for c in r.conditions) else r for r in system.rules]
    return changed(system, inputs=_swapped(system.inputs, variable.replace(terms=terms)), rules=rules)


def variable_with(name: str, terms: Mapping[str, Any]) -> Input:
    """An input from labels and their peaks, or labels and their levels."""
    if all(isinstance(value, str | list | tuple | set) for value in terms.values()):
        members = {label: tuple(map(level_name, [v] if isinstance(v, str) else v)) for label, v in terms.items()}
        levels = tuple(dict.fromkeys(level for group in members.values() for level in group))
        return CategoricalInput(name, levels, tuple(Group(label, Levels(group)) for label, group in members.items()))
    return NumericInput(name, (min(terms.values()), max(terms.values())), partition(terms))


def from_rules(
    rules: str | Sequence[str], terms: Mapping[str, Mapping[str, Any]], target: str, baseline: float
) -> tuple[tuple[Input, ...], tuple[Output], tuple[Rule, ...], Inference]:
    inputs = [variable_with(name, own) for name, own in terms.items() if name != target]
    output = Output(target, (0.0, 0.0), baseline=baseline)
    if target in terms:
        output = output.replace(
            range=(min(terms[target].values()), max(terms[target].values())), terms=partition(terms[target])
        )
    texts = re.split(r"\n(?=\s*(?:\d+\. )?IF )", rules.strip(), flags=re.I) if isinstance(rules, str) else rules
    parsed, kinds = [], set()
    for text in texts:
        rule, inputs = parse_rule(text, inputs, [output])
        parsed.append(rule)
        kinds.add(_kind(text, rule))
    if len(kinds) != 1:
        raise ClearfisError("All rules must conclude in the same one of three ways: +5, = 5, or 'is high'.")
    if values := [baseline + c.value for rule in parsed if isinstance(c := rule.conclusions[0], Constant)]:
        output = output.replace(range=(min(values), max(values)))
    inference = Inference("sum").replace(
        kind=(kind := kinds.pop()), conjunction="min" if kind == "mamdani" else "product"
    )
    return tuple(inputs), (output,), tuple(parsed), inference
