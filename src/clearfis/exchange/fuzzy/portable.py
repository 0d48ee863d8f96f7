"""A system reduced to what .fis, .fll and .fcl can all say, and the notes that restore it.

None has runs of terms, a baseline or the height defuzzifier, but each of those has an exact equivalent. What
only clearfis knows of a variable (its real name, clipping, a missing value's meaning) goes into a comment.
"""

import json
from collections.abc import Collection
from typing import Any

import msgspec

from clearfis.errors import ClearfisError
from clearfis.exchange.fuzzy.drafts import Note
from clearfis.exchange.names import identifiers
from clearfis.system import Condition, Constant, FuzzySystem, NumericInput, Output, Rule, Term, Trapezoid
from clearfis.system.firing import term_run
from clearfis.system.inference import level
from clearfis.system.rules import Conclusion
from clearfis.system.shapes.catalogue import NumericShape
from clearfis.system.shapes.ramps import Ramp
from clearfis.system.value import require
from clearfis.text.rules.conditions import run_words
from clearfis.text.rules.labelling import unique

FAR = 1e9
# MATLAB takes the smallest and the largest maximum by absolute value, and FuzzyLite with their sign.
BY_SIZE = {"smallest_of_maximum": "maximum_nearest_to_zero", "largest_of_maximum": "maximum_farthest_from_zero"}
BY_SIGN = {by_size: by_sign for by_sign, by_size in BY_SIZE.items()}


def far_ends(variable: NumericInput | Output) -> tuple[float, float]:
    reach = FAR * max(abs(variable.range[0]), abs(variable.range[1]), 1.0)
    return -reach, reach


def _run_shape(variable: NumericInput, run: range) -> NumericShape:
    ramp = Ramp.of_sum([variable.terms[position].shape for position in run])
    if ramp is None:
        raise ClearfisError(f"a run of terms on {variable.name!r} is not one trapezoid")
    return ramp.shape if ramp.sides else _everywhere(variable)


def portable(system: FuzzySystem, comment: str, reserved: Collection[str] = ()) -> tuple[FuzzySystem, list[str]]:
    """An equal system with safe names, numeric inputs and one term in each condition; and its comment lines."""
    require(system.classes is None, "the format has no way to turn outputs into classes; use .onnx or .c")
    require(
        not system.multiplies,
        "the format has no way to multiply factors; use .onnx or .c, or fit again with --loss squared_error",
    )
    for variable in system.used_inputs:
        require(
            isinstance(variable, NumericInput),
            f"the format has no categories such as {variable.name!r}; use .onnx or .c",
        )
    inputs = {v.name: v if isinstance(v, NumericInput) else NumericInput(v.name, (0.0, 1.0)) for v in system.inputs}
    shapes = {name: {term.label: term.shape for term in variable.terms} for name, variable in inputs.items()}
    rules = [
        rule.replace(conditions=[_one_term(c, inputs[c.input], shapes[c.input]) for c in rule.conditions])
        for rule in system.rules
    ]
    inference = system.inference
    if inference.kind == "mamdani" and inference.averages:
        inference = inference.replace(kind="average")
        rules = [
            r.replace(
                conclusions=[c and Constant(level(o, c)) for o, c in zip(system.outputs, r.conclusions, strict=True)]
            )
            for r in rules
        ]
    # Even a baseline of 0 needs its rule, since other engines give no number where no rule fires.
    if inference.kind == "sum" and (any(output.baseline for output in system.outputs) or not _always_fires(system)):
        rules.append(Rule((), tuple(Constant(output.baseline) for output in system.outputs)))
    require(rules, "it has no rules")
    # A rule needs a condition, and an input needs a term: both get one that is always true.
    anchor = (system.used_inputs or system.inputs)[0].name
    for name, own in shapes.items():
        if not own or (name == anchor and not all(rule.conditions for rule in rules)):
            own[always := unique([*own, "anything"])[-1]] = _everywhere(inputs[name])
            rules = [
                r if r.conditions or name != anchor else r.replace(conditions=[Condition(name, always)]) for r in rules
            ]
    outputs = [o.replace(baseline=0.0, terms=o.terms if inference.kind == "mamdani" else ()) for o in system.outputs]
    numeric = [v.replace(terms=[Term(*item) for item in shapes[v.name].items()]) for v in inputs.values()]
    notes = [("input", n, Note(v.name, v.fill, v.clip)) for n, v in enumerate(numeric, start=1)]
    notes += [("output", n, Note(o.name)) for n, o in enumerate(outputs, start=1)]
    lines = [f"{comment} clearfis {side} {n} {json.dumps(msgspec.to_builtins(note))}" for side, n, note in notes]
    return _with_safe_names(FuzzySystem(tuple(numeric), tuple(outputs), tuple(rules), inference), reserved), lines


def _always_fires(system: FuzzySystem) -> bool:
    """Whether it has the rule that an earlier export added."""
    whole = [rule.conditions for rule in system.rules if rule.weight and all(rule.conclusions)]
    numeric = [variable for variable in system.used_inputs if isinstance(variable, NumericInput)]
    return any((Condition(v.name, t.label),) in whole for v in numeric for t in v.terms if t.shape == _everywhere(v))


def _everywhere(variable: NumericInput) -> Trapezoid:
    low, high = far_ends(variable)
    return Trapezoid(2 * low, low, high, 2 * high)


def _one_term(condition: Condition, variable: NumericInput, shapes: dict[str, NumericShape]) -> Condition:
    require(condition.term is not None, f"the format cannot ask whether {variable.name!r} is missing; use .onnx or .c")
    if len(run := term_run(variable, condition)) == 1:
        return condition.replace(through=None)
    shape = _run_shape(variable, run)
    words = run_words(variable, run)
    label = next((label for label, known in shapes.items() if known == shape), unique([*shapes, words])[-1])
    shapes[label] = shape
    return condition.replace(term=label, through=None)


def _with_safe_names(system: FuzzySystem, reserved: Collection[str]) -> FuzzySystem:
    variables: list[Any] = [*system.inputs, *system.outputs]
    names = identifiers((variable.name for variable in variables), "variable", reserved)
    # FuzzyLite tells a term from a variable by its name alone.
    labels = [
        dict(
            zip(
                (t.label for t in v.terms),
                identifiers([*names, *(t.label for t in v.terms)], "term", reserved)[len(names) :],
                strict=True,
            )
        )
        for v in variables
    ]
    renamed = [
        v.replace(name=name, terms=[t.replace(label=own[t.label]) for t in v.terms], range=_with_width(v.range))
        for v, name, own in zip(variables, names, labels, strict=True)
    ]
    column, n_inputs = {variable.name: j for j, variable in enumerate(system.inputs)}, len(system.inputs)
    rules = [
        rule.replace(
            conditions=[
                c.replace(input=names[column[c.input]], term=labels[column[c.input]][c.term]) for c in rule.conditions
            ],
            conclusions=[
                c.replace(term=own[c.term]) if c is not None and hasattr(c, "term") else c
                for c, own in zip(rule.conclusions, labels[n_inputs:], strict=True)
            ],
        )
        for rule in system.rules
    ]
    return system.replace(inputs=renamed[:n_inputs], outputs=renamed[n_inputs:], rules=rules)


def _with_width(bounds: tuple[float, float]) -> tuple[float, float]:
    return bounds if bounds[0] < bounds[1] else (bounds[0] - abs(bounds[0]) - 1, bounds[1] + abs(bounds[1]) + 1)


def sugeno_terms(system: FuzzySystem, index: int) -> dict[Conclusion, int]:
    """An output's distinct conclusions, numbered from 1."""
    distinct = dict.fromkeys(system.conclusions_for(index).values())
    return {conclusion: count for count, conclusion in enumerate(distinct or [Constant(0.0)], start=1)}
