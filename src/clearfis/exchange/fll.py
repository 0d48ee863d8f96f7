"""The FuzzyLite Language."""

import re
from collections.abc import Sequence
from typing import Any

from clearfis.digits import number
from clearfis.errors import ClearfisError, listing
from clearfis.exchange import portable, shape_table
from clearfis.exchange.names import identifiers
from clearfis.exchange.portable import Draft, at_line, parsed_numbers
from clearfis.system import Condition, Constant, FuzzySystem, Inference, Is, Linear, NumericInput, Output, Rule, mamdani
from clearfis.system.rules import Conclusion
from clearfis.system.value import require
from clearfis.system.variables import Input

_NORMS = {"Minimum": "min", "AlgebraicProduct": "product"}
_CONORMS = {"Maximum": "max", "AlgebraicSum": "probor", "BoundedSum": "bounded_sum"}
_SUGENO = {"WeightedAverage": "average", "WeightedSum": "sum"}
_OPERATORS = {
    "conjunction": _NORMS,
    "disjunction": _CONORMS,
    "implication": _NORMS,
    "aggregation": _CONORMS | {"UnboundedSum": "sum"},
    "defuzzifier": {
        "Centroid": "centroid",
        "Bisector": "bisector",
        "MeanOfMaximum": "mean_of_maximum",
        "SmallestOfMaximum": "smallest_of_maximum",
        "LargestOfMaximum": "largest_of_maximum",
        **_SUGENO,
    },
}
_HEDGES = {"very": 2.0, "somewhat": 0.5}
_SHAPES = {kind.fll: name for name, kind in shape_table.KINDS.items() if kind.fll}
_ONLY = {"enabled": "true", "lock-previous": "false", "activation": "General"}
# FuzzyLite drops a rule that fires below 1e-6. In an average a common factor prevents that, and cancels.
_LIFT = 1e200


def parse(text: str) -> FuzzySystem:
    lines = portable.numbered_lines(text)
    drafts: dict[str, list[Draft]] = {"InputVariable": [], "OutputVariable": []}
    chosen: dict[str, str] = {}
    written, draft = [], None
    for line, whole in lines:
        key, _, value = (part.strip() for part in whole.split("#")[0].partition(":"))
        with at_line(line):
            if key in drafts:
                drafts[key].append(draft := Draft(line, value))
            elif key in ("Engine", "RuleBlock"):
                draft = None
            elif key == "rule":
                written.append((line, value))
            elif key in _OPERATORS:
                _choose(chosen, key, value)
            elif key in _ONLY:
                require(
                    value == _ONLY[key] or (key, value) == ("activation", "none"), f"'{key}: {value}' is not supported"
                )
            elif key not in ("", "description"):
                _set(draft, key, value)
    require(
        drafts["InputVariable"] and drafts["OutputVariable"] and written, "it needs an input, an output and a rule."
    )
    require("defuzzifier" in chosen, "its outputs have no defuzzifier.")
    kind = chosen.pop("defuzzifier") if chosen["defuzzifier"] in _SUGENO.values() else "mamdani"
    for output in drafts["OutputVariable"]:
        require(
            kind == "mamdani" or not output.clip, f"line {output.line}: lock-range on a Sugeno output is not supported."
        )
        require(
            kind != "sum" or output.default is None,
            f"line {output.line}: a default for a weighted sum is not supported.",
        )
    aliases = [[(draft.name, list(draft.labels)) for draft in side] for side in drafts.values()]
    inputs, outputs = portable.variables_of(drafts["InputVariable"], drafts["OutputVariable"], lines, kind == "mamdani")
    rules, weights = [], []
    for line, sentence in written:
        with at_line(line):
            rule, weight = _rule(sentence, inputs, outputs, aliases, drafts["OutputVariable"])
            rules.append((line, rule))
            weights.append(weight)
    top = max(1.0, *weights) if kind == "average" else 1.0
    finished = []
    for (line, rule), weight in zip(rules, weights, strict=True):
        with at_line(line):
            finished.append(rule.replace(weight=weight / top))
    return FuzzySystem(inputs, outputs, tuple(finished), Inference("sum").replace(kind=kind, **chosen))


def _choose(chosen: dict[str, str], key: str, value: str) -> None:
    word, *rest = value.split() or ["none"]
    if word != "none":
        require(
            word in _OPERATORS[key] and "Tsukamoto" not in rest,
            f"the {key} {value!r} is not supported, only {listing(_OPERATORS[key])}",
        )
        require(
            chosen.setdefault(key, _OPERATORS[key][word]) == _OPERATORS[key][word],
            f"a second kind of {key} is not supported",
        )


def _set(draft: Draft | None, key: str, value: str) -> None:
    if draft is None or key not in ("range", "lock-range", "default", "term"):
        raise ClearfisError(f"{key[:40]!r} is not supported here")
    if key == "range":
        ends = parsed_numbers(value)
        require(len(ends) == 2, "a range needs two numbers")
        draft.range = ends[0], ends[1]
    elif key == "lock-range":
        require(value in ("true", "false"), "lock-range must be true or false")
        draft.clip = value == "true"
    elif key == "default":
        draft.default = None if value == "nan" else sum(parsed_numbers(value))
    else:
        label, kind, rest = [*value.split(None, 2), "", "", ""][:3]
        require(kind in (*_SHAPES, "Constant", "Linear"), f"the shape {kind[:40]!r} is not supported")
        draft.labels.append(label)
        draft.terms.append(_term(kind, parsed_numbers(rest)))


def _term(kind: str, values: list[float]) -> Any:
    require(values, "a term needs numbers")
    if kind not in _SHAPES:
        return Constant(values[0]) if kind == "Constant" else tuple(values)
    order = shape_table.KINDS[_SHAPES[kind]].fll_order
    if len(values) >= len(order):
        values[: len(order)] = [values[order.index(place)] for place in range(len(order))]
    return shape_table.build(_SHAPES[kind], values, surplus_is_height=True)


def _proposition(text: str, aliases: list[tuple[str, list[str]]]) -> tuple[int, int, bool, float]:
    """The positions of the variable and the term, and whether and how far it is negated and hedged."""
    words, names = text.split(), [name for name, _ in aliases]
    require(len(words) >= 3 and words[1] == "is" and words[0] in names, f"{text[:60]!r} should be 'variable is term'")
    column, hedges = names.index(words[0]), words[2:-1]
    require(words[-1] in aliases[column][1], f"{words[0]!r} has no term {words[-1]!r}")
    negated, power = hedges[:1] == ["not"], 1.0
    for hedge in hedges[negated:]:
        require(hedge in _HEDGES and len(hedges) < 9, f"the hedge {hedge!r} is not supported in that place")
        power *= _HEDGES[hedge]
    return column, aliases[column][1].index(words[-1]), negated, power


def _rule(
    text: str,
    inputs: Sequence[Input],
    outputs: Sequence[Output],
    aliases: list[list[tuple[str, list[str]]]],
    drafts: Sequence[Draft],
) -> tuple[Rule, float]:
    premise, then, rest = " ".join(text.split()).partition(" then ")
    said, _, weight = rest.partition(" with ")
    require(premise.startswith("if ") and then, "a rule looks like 'if a is low then y is high'")
    is_or = " or " in premise
    require(not (is_or and " and " in premise), "mixing 'and' with 'or' in one rule is not supported")
    conditions = []
    for part in re.sub("[()]", " ", premise[3:]).split(" or " if is_or else " and "):
        column, term, negated, power = _proposition(part, aliases[0])
        conditions.append(Condition(inputs[column].name, inputs[column].terms[term].label, None, negated, power))
    conclusions: list[Conclusion | None] = [None] * len(outputs)
    for part in said.split(" and "):
        column, term, negated, power = _proposition(part, aliases[1])
        require(
            not negated and power == 1 and conclusions[column] is None,
            "a hedged or repeated conclusion is not supported",
        )
        value = drafts[column].terms[term]
        if isinstance(value, tuple):
            require(
                len(value) in (len(inputs), len(inputs) + 1), f"its linear conclusion needs {len(inputs) + 1} numbers"
            )
            value = Linear((*value, 0.0)[len(inputs)], value[: len(inputs)])
        require(
            outputs[column].terms or isinstance(value, Constant | Linear),
            "a Sugeno rule must conclude a constant or a linear function",
        )
        conclusions[column] = Is(outputs[column].terms[term].label) if outputs[column].terms else value
    require(len(weights := parsed_numbers(weight or "1")) == 1, "a rule has one weight")
    return Rule(tuple(conditions), tuple(conclusions), "or" if is_or else "and"), weights[0]


def render(original: FuzzySystem, name: str) -> str:
    system, lines = portable.portable(original, "#")
    inference, is_mamdani = system.inference, system.inference.kind == "mamdani"

    def operator(key: str, field: str = "") -> str:
        return next(
            f"  {key}: {word}"
            for word, meaning in _OPERATORS[key].items()
            if meaning == getattr(inference, field or key)
        )

    lines.append(f"Engine: {identifiers([name], 'model')[0]}")
    for variable in system.inputs:
        assert isinstance(variable, NumericInput)
        lines += [*_heading("InputVariable", variable, variable.clip), *_sets(variable)]
    numbers = [portable.sugeno_terms(system, index) for index in range(len(system.outputs))]
    for output, own in zip(system.outputs, numbers, strict=True):
        lines += _heading("OutputVariable", output, False)
        if is_mamdani:
            lines += [operator("aggregation"), f"{operator('defuzzifier')} {mamdani.POINTS}"]
        else:
            lines += ["  aggregation: none", f"{operator('defuzzifier', 'kind')} TakagiSugeno"]
        lines.append(
            f"  default: {'nan' if output.default is None or inference.kind == 'sum' else number(output.default)}"
        )
        lines += _sets(output) if is_mamdani else [f"  term: then{n} {_function(c)}" for c, n in own.items()]
    lines += ["RuleBlock: rules", "  enabled: true", operator("conjunction"), operator("disjunction")]
    lines += [operator("implication") if is_mamdani else "  implication: none", "  activation: General"]
    return "\n".join(
        [*lines, *(_rule_line(system, rule, numbers) for rule in system.rules if any(rule.conclusions)), ""]
    )


def _heading(kind: str, variable: NumericInput | Output, clip: bool) -> list[str]:
    return [
        f"{kind}: {variable.name}",
        "  enabled: true",
        f"  range: {' '.join(map(number, variable.range))}",
        f"  lock-range: {str(clip).lower()}",
    ]


def _sets(variable: NumericInput | Output) -> list[str]:
    lines = []
    for term in variable.terms:
        name, values = shape_table.described(term.shape)
        kind = shape_table.KINDS[name]
        lines.append(f"  term: {term.label} {kind.fll} {' '.join(number(values[place]) for place in kind.fll_order)}")
    return lines


def _function(conclusion: Any) -> str:
    if isinstance(conclusion, Constant):
        return f"Constant {number(conclusion.value)}"
    return f"Linear {' '.join(map(number, (*conclusion.slopes, conclusion.intercept)))}"


def _rule_line(system: FuzzySystem, rule: Rule, numbers: list[dict[Conclusion, int]]) -> str:
    words = {power: f"{word} " for word, power in _HEDGES.items()} | {1.0: "", 4.0: "very very "}
    conditions, conclusions = [], []
    for c in rule.conditions:
        require(c.power in words, f"the format has no hedge with the power {c.power:g}")
        conditions.append(f"{c.input} is {'not ' * c.negated}{words[c.power]}{c.term}")
    for output, then, own in zip(system.outputs, rule.conclusions, numbers, strict=True):
        require(
            not isinstance(then, Is) or then == Is(then.term),
            "FuzzyLite gives a negated or hedged conclusion another meaning",
        )
        conclusions += [f"{output.name} is {then.term if isinstance(then, Is) else f'then{own[then]}'}"] if then else []
    weight = rule.weight * (_LIFT if system.inference.kind == "average" else 1.0)
    return (
        f"  rule: if {f' {rule.connective} '.join(conditions)} then {' and '.join(conclusions)}"
        + f" with {number(weight)}" * (weight != 1)
    )
