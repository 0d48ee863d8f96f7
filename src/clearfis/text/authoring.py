"""Systems and rules typed by a person."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from clearfis.errors import ClearfisError
from clearfis.system import (
    CategoricalInput,
    Constant,
    FuzzySystem,
    Group,
    Inference,
    Is,
    Levels,
    NumericInput,
    Output,
    Rule,
)
from clearfis.system.partition import partition
from clearfis.system.variables import Input
from clearfis.tables.levels import level_name
from clearfis.text.parsing import FACTOR, parse_rule


def rule_number(system: FuzzySystem, text: str) -> int:
    """The printed number of the first rule that says this."""
    wanted = _meaning(parse_rule(text, system.inputs, system.outputs)[0])
    for number, rule in enumerate(system.rules, start=1):
        if _meaning(rule) == wanted:
            return number
    raise ClearfisError(f"The system has no rule {text!r}.")


def _meaning(rule: Rule) -> object:
    return set(rule.conditions), rule.conclusions, rule.connective, rule.weight


def _kind(text: str, rule: Rule) -> str:
    if any(isinstance(conclusion, Is) for conclusion in rule.conclusions):
        return "mamdani"
    if re.search(rf" {FACTOR}(?: WITH .*|\s+\[.*\])?$", text.strip()) and "=" not in text.rpartition("THEN")[2]:
        return "product"
    return "sum" if re.search(r"(?<![=\s])\s*[-+]\s*[\d.(]", _last_start(text)) else "average"


def _last_start(text: str) -> str:
    """The conclusions up to any equals sign that is followed by a number."""
    return re.split(r"=\s*[-+]?[\d.]+(?![\d.]*\))", re.split(r"\sTHEN\s", text, flags=re.I)[-1])[0]


def add_rule(system: FuzzySystem, text: str) -> FuzzySystem:
    rule, inputs = parse_rule(text, system.inputs, system.outputs)
    kind = "product" if system.multiplies else system.inference.kind
    if _kind(text, rule) != kind:
        form = {"sum": "+5", "product": "x1.5", "average": "= 5", "mamdani": "is high"}[kind]
        raise ClearfisError(f"This system's rules conclude like '{system.outputs[0].name} {form}', unlike {text!r}.")
    return system.changed(inputs=inputs, rules=(*system.rules, rule))


def _input_with(name: str, terms: Mapping[str, Any]) -> Input:
    """An input from labels and their peaks, or labels and their levels."""
    if all(isinstance(value, str | list | tuple | set) for value in terms.values()):
        members = {label: tuple(map(level_name, [v] if isinstance(v, str) else v)) for label, v in terms.items()}
        levels = tuple(dict.fromkeys(level for group in members.values() for level in group))
        return CategoricalInput(name, levels, tuple(Group(label, Levels(group)) for label, group in members.items()))
    return NumericInput(name, (min(terms.values()), max(terms.values())), partition(terms))


def from_rules(
    rules: str | Sequence[str], terms: Mapping[str, Mapping[str, Any]], target: str, baseline: float
) -> tuple[tuple[Input, ...], tuple[Output], tuple[Rule, ...], Inference]:
    inputs = [_input_with(name, own) for name, own in terms.items() if name != target]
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
    if len(kinds) != 1 or kinds == {"product"}:
        raise ClearfisError("All rules must conclude in the same one of three ways: +5, = 5, or 'is high'.")
    if values := [baseline + c.value for rule in parsed if isinstance(c := rule.conclusions[0], Constant)]:
        output = output.replace(range=(min(values), max(values)))
    inference = Inference("sum").replace(
        kind=(kind := kinds.pop()), conjunction="min" if kind == "mamdani" else "product"
    )
    return tuple(inputs), (output,), tuple(parsed), inference
