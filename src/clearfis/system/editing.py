"""Changing a system by hand. What was measured of the old one is dropped wherever predictions change.

An edit that would break a monotonic constraint is refused.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from clearfis.digits import number, significant
from clearfis.errors import ClearfisError
from clearfis.system import monotonic
from clearfis.system.core import System
from clearfis.system.mamdani import defuzzification
from clearfis.system.partition import partition, partition_size
from clearfis.system.rules import Condition, Constant, Inference, Is, Rule
from clearfis.system.variables import Input, NumericInput, Output

AnySystem = TypeVar("AnySystem", bound=System)
Variable = TypeVar("Variable", bound=Input | Output)


def _swapped(variables: Sequence[Variable], new: Any) -> list[Variable]:
    return [new if variable.name == new.name else variable for variable in variables]


def with_terms(system: System, name: str) -> Input | Output:
    """The input of this name, or the output if that has terms."""
    output = next((output for output in system.outputs if output.name == name and output.terms), None)
    return output or system.input(name)


def rename_terms(system: AnySystem, name: str, labels: Mapping[str, str]) -> AnySystem:
    variable = with_terms(system, name)
    output = variable if isinstance(variable, Output) else None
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


def check_number(system: System, rule: int) -> None:
    if not 1 <= rule <= len(system.rules):
        raise ClearfisError(f"Rules are numbered as printed, from 1 to {len(system.rules)}; there is no rule {rule}.")


def lock_rule(system: AnySystem, rule: int, locked: bool) -> AnySystem:
    check_number(system, rule)
    return system.replace(rules=[r.replace(locked=locked) if n == rule else r for n, r in enumerate(system.rules, 1)])


def drop_rule(system: AnySystem, rule: int) -> AnySystem:
    check_number(system, rule)
    gone = system.rules[rule - 1]
    rules = _no_longer_firm(system.rules[: rule - 1] + system.rules[rule:], gone)
    return monotonic.kept(
        system.changed(rules=rules, notes=_noted(system, f"A rule {_about(system, gone)} was dropped."))
    )


def with_rule(system: AnySystem, position: int, rule: Rule, inputs: Sequence[Input]) -> AnySystem:
    """With this rule in place of the one at the position, or after the last. `inputs` have any terms that it needs."""
    old, rule = system.rules[position : position + 1], rule.replace(edited=bool(system.distributions))
    rules = _no_longer_firm((*system.rules[:position], rule, *system.rules[position + 1 :]), rule, *old)
    notes = _noted(system, *(f"A rule {_about(system, gone)} was replaced." for gone in old))
    return monotonic.kept(system.changed(inputs=inputs, rules=rules, notes=notes))


def _no_longer_firm(rules: Sequence[Rule], *edited: Rule) -> list[Rule]:
    """A curve recurred as a whole, so it loses that measure when one of its rules changes."""
    curves = {rule.conditions[0].input for rule in edited if len(rule.conditions) == 1}
    return [
        rule.replace(recurrence=None) if len(rule.conditions) == 1 and rule.conditions[0].input in curves else rule
        for rule in rules
    ]


def _about(system: System, rule: Rule) -> str:
    """Without a category's levels, which the system may not keep once no rule uses them."""
    each = [
        f"{c.input} ({c.term or 'missing'})" if isinstance(system.input(c.input), NumericInput) else c.input
        for c in rule.conditions
    ]
    return f"on {' and '.join(each)}" if each else "without conditions"


def _noted(system: System, *notes: str) -> tuple[str, ...]:
    """All of a system that was written by hand is its author's, so only a learned one keeps a record."""
    return (*system.notes, *notes) if system.distributions else system.notes


def move_peak(system: AnySystem, name: str, label: str, to: float) -> AnySystem:
    variable = with_terms(system, name)
    if not isinstance(variable, NumericInput | Output):
        raise ClearfisError(f"{name!r} is a category, whose terms have no peaks.")
    position, terms = variable.position(label), list(variable.terms)
    if position < (size := partition_size(terms)):
        terms[:size] = partition({term.label: term.shape.center for term in terms[:size]} | {label: to})
        if terms[position].label != label:
            raise ClearfisError(f"At {to:g}, the peak of {label!r} would pass a neighbour's.")
    else:
        shape = terms[position].shape
        terms[position] = terms[position].replace(
            shape=shape.moved(to - shape.center, digits=lambda v: significant(v, 14))
        )
    rules = [r.unmeasured() if any(c.input == name for c in r.conditions) else r for r in system.rules]
    notes = _noted(
        system, f"A peak of {name} was moved from {number(variable.terms[position].shape.center)} to {number(to)}."
    )
    side = "outputs" if isinstance(variable, Output) else "inputs"
    moved = {side: _swapped(getattr(system, side), variable.replace(terms=terms))}
    return monotonic.kept(system.changed(**moved, rules=rules, notes=notes))


def to_sugeno(system: AnySystem) -> AnySystem:
    if system.inference.kind != "mamdani":
        return system

    @cache
    def centroid(index: int, then: Is) -> Constant:
        output = system.outputs[index]
        center = output.terms[output.position(then.term)].shape.center
        value = defuzzification.defuzzify(output, [then], np.ones((1, 1)), Inference("mamdani"))[0]
        return Constant(center if system.inference.averages or np.isnan(value) else significant(value, 9))

    rules = [r.replace(conclusions=[c and centroid(n, c) for n, c in enumerate(r.conclusions)]) for r in system.rules]
    outputs = [output.replace(terms=()) for output in system.outputs]
    inference = system.inference.replace(kind="average")
    return monotonic.kept(system.changed(outputs=outputs, rules=rules, inference=inference))
