"""The FuzzyLite Language."""

import warnings
from collections.abc import Sequence
from typing import Any

from clearfis.digits import number
from clearfis.errors import ClearfisError, ClearfisWarning, listing
from clearfis.exchange.fuzzy import portable, premises, shape_table
from clearfis.exchange.fuzzy.drafts import (
    UNBOUNDED,
    Draft,
    at_line,
    numbered_lines,
    parsed_numbers,
    parsed_range,
    variables_of,
)
from clearfis.exchange.names import identifiers
from clearfis.system import Condition, Constant, FuzzySystem, Inference, Is, Linear, NumericInput, Output, Rule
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
_ONLY = {"enabled": "true", "activation": "General"}
_RESOLUTION = 2000
# FuzzyLite drops a rule that fires below 1e-6. In an average a common factor prevents that, and cancels.
_LIFT = 1e200


def parse(text: str) -> FuzzySystem:
    lines = numbered_lines(text)
    return from_lines(lines, lines)


def from_lines(lines: Sequence[tuple[int, str]], comments: Sequence[tuple[int, str]]) -> FuzzySystem:
    """Both have their numbers in the file, which may have been in another language."""
    drafts: dict[str, list[Draft]] = {"InputVariable": [], "OutputVariable": []}
    chosen: dict[str, str] = {}
    written, draft = [], None
    for line, whole in lines:
        key, _, value = (part.strip() for part in whole.split("#")[0].partition(":"))
        with at_line(line):
            if key in drafts:
                drafts[key].append(draft := Draft(line, value, UNBOUNDED))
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
            elif key == "lock-previous":
                if value != "false":
                    _warn(f"line {line}: where no rule fires, the output does not keep its last value.")
            elif key not in ("", "description"):
                _set(draft, key, value)
    require(
        drafts["InputVariable"] and drafts["OutputVariable"] and written, "it needs an input, an output and a rule."
    )
    require("defuzzifier" in chosen, "its outputs have no defuzzifier.")
    kind = chosen.pop("defuzzifier") if chosen["defuzzifier"] in _SUGENO.values() else "mamdani"
    for output in drafts["OutputVariable"]:
        is_free = kind == "mamdani" or not output.clip or output.range == UNBOUNDED
        require(is_free, f"line {output.line}: lock-range on a Sugeno output is not supported.")
        require(
            kind != "sum" or output.default is None,
            f"line {output.line}: a default for a weighted sum is not supported.",
        )
    aliases = [[(draft.name, list(draft.labels)) for draft in side] for side in drafts.values()]
    inputs, outputs = variables_of(drafts["InputVariable"], drafts["OutputVariable"], comments, kind == "mamdani")
    rules, weights = [], []
    for line, sentence in written:
        with at_line(line):
            found, weight = _rules(sentence, inputs, outputs, aliases, drafts["OutputVariable"])
            for connective, operator in (("and", "conjunction"), ("or", "disjunction")):
                is_used = any(len(rule.conditions) > 1 and rule.connective == connective for rule in found)
                require(
                    not is_used or operator in chosen,
                    f"this rule has '{connective}', so its rule block must name a {operator}",
                )
            # The strongest of several rules is then the strongest of their alternatives.
            is_exact = kind == "mamdani" and chosen.get("disjunction") == chosen.get("aggregation") == "max"
            require(
                len(found) == 1 or is_exact,
                "mixing 'and' with 'or' needs a Mamdani system in which both 'or' and the aggregation are the maximum",
            )
            rules += [(line, rule) for rule in found]
            weights += [weight] * len(found)
    if kind != "mamdani" and chosen.get("aggregation", "sum") != "sum" and shares_a_term(written):
        _warn(
            "rules that conclude the same term each count, as in MATLAB and FuzzyLite 6. FuzzyLite 8 aggregates them."
        )
    top = max(1.0, *weights) if kind == "average" else 1.0
    finished = []
    for (line, rule), weight in zip(rules, weights, strict=True):
        with at_line(line):
            finished.append(rule.replace(weight=weight / top))
    return FuzzySystem(inputs, outputs, tuple(finished), Inference("sum").replace(kind=kind, **chosen))


def _warn(message: str) -> None:
    warnings.warn(message, ClearfisWarning, stacklevel=6)


def shares_a_term(written: Sequence[tuple[int, str]]) -> bool:
    said = [rule.partition(" then ")[2].partition(" with ")[0].split(" and ") for _, rule in written]
    parts = [" ".join(part.split()) for parts in said for part in parts]
    return len(set(parts)) < len(parts)


def _choose(chosen: dict[str, str], key: str, value: str) -> None:
    word, *rest = value.split() or ["none"]
    if word != "none":
        require("Tsukamoto" not in rest, "Tsukamoto systems are not supported")
        require(
            word in _OPERATORS[key],
            f"the {key} {value!r} is not supported, only {listing(_OPERATORS[key])}",
        )
        require(
            chosen.setdefault(key, _OPERATORS[key][word]) == _OPERATORS[key][word],
            f"mixed kinds of {'output' if key == 'defuzzifier' else key} are not supported, so use the same throughout",
        )


def _set(draft: Draft | None, key: str, value: str) -> None:
    if draft is None or key not in ("range", "lock-range", "default", "term"):
        raise ClearfisError(f"{key[:40]!r} is not supported here")
    if key == "range":
        draft.range = parsed_range(value)
    elif key == "lock-range":
        require(value in ("true", "false"), "lock-range must be true or false")
        draft.clip = value == "true"
    elif key == "default":
        draft.default = None if value == "nan" else sum(parsed_numbers(value))
    else:
        label, kind, rest = [*value.split(None, 2), "", "", ""][:3]
        require(kind != "Function", "terms that are formulas are not supported")
        require(label not in draft.labels, f"{draft.name!r} has the term name {label!r} more than once")
        require(kind in (*_SHAPES, "Constant", "Linear"), f"the shape {kind[:40]!r} is not supported")
        draft.labels.append(label)
        draft.terms.append(_term(kind, parsed_numbers(rest, infinite_ok=kind in _SHAPES)))


def _term(kind: str, values: list[float]) -> Any:
    require(values, "a term needs numbers")
    if kind not in _SHAPES:
        return Constant(values[0]) if kind == "Constant" else tuple(values)
    order = shape_table.KINDS[_SHAPES[kind]].fll_order
    if len(values) >= len(order):
        values[: len(order)] = [values[order.index(place)] for place in range(len(order))]
    return shape_table.build(_SHAPES[kind], values, from_fuzzylite=True)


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


def _rules(
    text: str,
    inputs: Sequence[Input],
    outputs: Sequence[Output],
    aliases: list[list[tuple[str, list[str]]]],
    drafts: Sequence[Draft],
) -> tuple[list[Rule], float]:
    """Several if it mixes "and" with "or"."""
    premise, then, rest = " ".join(text.split()).partition(" then ")
    said, _, weight = rest.partition(" with ")
    require(premise.startswith("if ") and then, "a rule looks like 'if a is low then y is high'")

    def condition(part: str) -> Condition:
        is_chained = part.split()[:1] in ([name] for name, _ in aliases[1] if name not in dict(aliases[0]))
        require(not is_chained, "chained rules, with an output in their conditions, are not supported")
        column, term, negated, power = _proposition(part, aliases[0])
        return Condition(inputs[column].name, inputs[column].terms[term].label, None, negated, power)

    either = [tuple(map(condition, parts)) for parts in premises.alternatives(premise[3:])]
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
            "a Sugeno rule must conclude a constant or a linear function; Tsukamoto systems are not supported",
        )
        conclusions[column] = Is(outputs[column].terms[term].label) if outputs[column].terms else value
    require(len(weights := parsed_numbers(weight or "1")) == 1, "a rule has one weight")
    if len(either) > 1 and all(len(conditions) == 1 for conditions in either):
        return [Rule(sum(either, ()), tuple(conclusions), "or")], weights[0]
    return [Rule(conditions, tuple(conclusions)) for conditions in either], weights[0]


def render(original: FuzzySystem, name: str) -> str:
    system, lines = portable.portable(original, "#")
    inference, is_mamdani = signed_inference(system), system.inference.kind == "mamdani"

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
            lines += [operator("aggregation"), f"{operator('defuzzifier')} {_RESOLUTION}"]
        else:
            lines += ["  aggregation: none", f"{operator('defuzzifier', 'kind')} TakagiSugeno"]
        lines.append(
            f"  default: {'nan' if output.default is None or inference.kind == 'sum' else number(output.default)}"
        )
        lines += _sets(output) if is_mamdani else [f"  term: then{n} {function_text(c)}" for c, n in own.items()]
    lines += ["RuleBlock: rules", "  enabled: true", operator("conjunction"), operator("disjunction")]
    lines += [operator("implication") if is_mamdani else "  implication: none", "  activation: General"]
    lift = _LIFT if inference.kind == "average" else 1.0
    return "\n".join(
        [
            *lines,
            *(f"  rule: {rule_text(system, rule, numbers, lift)}" for rule in system.rules if any(rule.conclusions)),
            "",
        ]
    )


def signed_inference(system: FuzzySystem) -> Inference:
    """With a defuzzifier that goes by sign and not by size, which is the same where nothing is negative."""
    method = system.inference.defuzzifier
    is_same = method not in portable.BY_SIGN or all(output.range[0] >= 0 for output in system.outputs)
    require(is_same, f"the format has no {method.replace('_', ' ')}; use .fis")
    return system.inference.replace(defuzzifier=portable.BY_SIGN.get(method, method))


def _heading(kind: str, variable: NumericInput | Output, clip: bool) -> list[str]:
    return [
        f"{kind}: {variable.name}",
        "  enabled: true",
        f"  range: {' '.join(map(number, variable.range))}",
        f"  lock-range: {str(clip).lower()}",
    ]


def _sets(variable: NumericInput | Output) -> list[str]:
    return [f"  term: {term.label} {shape_table.in_fuzzylite(term.shape)}" for term in variable.terms]


def function_text(conclusion: Any) -> str:
    if isinstance(conclusion, Constant):
        return f"Constant {number(conclusion.value)}"
    return f"Linear {' '.join(map(number, (*conclusion.slopes, conclusion.intercept)))}"


def rule_text(system: FuzzySystem, rule: Rule, numbers: list[dict[Conclusion, int]], lift: float = 1.0) -> str:
    words = {power: f"{word} " for word, power in _HEDGES.items()} | {1.0: "", 4.0: "very very "}
    conditions, conclusions = [], []
    for c in rule.conditions:
        require(c.power in words, f"the format has no hedge with the power {c.power:g}")
        conditions.append(f"{c.input} is {'not ' if c.negated else ''}{words[c.power]}{c.term}")
    for output, then, own in zip(system.outputs, rule.conclusions, numbers, strict=True):
        require(
            not isinstance(then, Is) or then == Is(then.term),
            "FuzzyLite gives a negated or hedged conclusion another meaning",
        )
        conclusions += [f"{output.name} is {then.term if isinstance(then, Is) else f'then{own[then]}'}"] if then else []
    text, weight = f"if {f' {rule.connective} '.join(conditions)} then {' and '.join(conclusions)}", rule.weight * lift
    return text if weight == 1 else f"{text} with {number(weight)}"
