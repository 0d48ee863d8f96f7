"""A system as a straight list of formulas: what the HTML page, the C file and the ONNX graph are made from."""

from dataclasses import dataclass, field
from math import inf, log, nan
from typing import NamedTuple

from clearfis.system import FuzzySystem
from clearfis.system.expression import Expr, Operand, call, combined, joined, named, qualified
from clearfis.system.firing import FAINT_LOG, term_run
from clearfis.system.inference import level
from clearfis.system.mamdani.defuzzification import DOUBLE, Defuzzify, Precision, grouped, job_of
from clearfis.system.rules import Conclusion, Condition, Is, Linear, Rule
from clearfis.system.variables import CategoricalInput, Input, NumericInput, Output, Term
from clearfis.text.rules.conditions import condition_text
from clearfis.text.rules.listing import rule_text


class Step(NamedTuple):
    name: str
    value: Expr | float | Defuzzify
    comment: str = ""


@dataclass
class Program:
    """Input j is the name `x{j}`. `results` are the outputs or, for a classifier, the probabilities."""

    precision: Precision
    steps: list[Step] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    firing: list[str] = field(default_factory=list)
    matches: dict[Condition, str] = field(default_factory=dict)

    def let(self, name: str, value: Expr | float | Defuzzify, comment: str = "") -> Expr:
        self.steps.append(Step(name, value, comment))
        return named(name)


def _effective(variable: Input, raw: Expr) -> Expr:
    if isinstance(variable, CategoricalInput):
        unseen = float(len(variable.levels))
        code = call("where", call("less", call("floor", raw), call("max", raw, 0.0)), unseen, call("min", raw, unseen))
        return call("where", call("isnan", raw), float(variable.effective(nan)), code)  # type: ignore[arg-type]
    value = raw if variable.fill is None else call("where", call("isnan", raw), variable.fill, raw)
    if variable.clip:
        return call("min", call("max", value, variable.range[0]), variable.range[1])
    return value


def _degree(variable: Input, condition: Condition, raw: Expr, x: Expr, in_logs: bool) -> Operand:
    terms = [variable.terms[position] for position in term_run(variable, condition)]
    if in_logs and len(terms) == 1 and isinstance(terms[0], Term) and not condition.negated:
        logarithm = terms[0].shape.log_expression(x)
        return logarithm if condition.power == 1 else logarithm * condition.power
    matches: list[Operand] = [
        t.shape.expression(x) if isinstance(t, Term) else call("pick", x, *t.shape.table(variable.levels).tolist())  # type: ignore[union-attr]
        for t in terms
    ]
    total = combined("bounded_sum", matches, 0.0) if len(matches) > 1 else joined("add", matches, 0.0)
    value = qualified(
        total if terms else call("where", call("isnan", raw), 1.0, 0.0), condition.power, condition.negated
    )
    return call("log", value) if in_logs else value


def compile_system(system: FuzzySystem, precision: Precision = DOUBLE) -> Program:
    program, inference = Program(precision), system.inference
    averages = inference.averages
    in_logs = system.fires_in_logs
    prefix = "log_" if in_logs else ""
    column = {variable.name: j for j, variable in enumerate(system.inputs)}
    values = {
        column[v.name]: program.let(f"value{column[v.name]}", _effective(v, named(f"x{column[v.name]}")), v.name)
        for v in system.used_inputs
    }
    degrees: dict[Condition, Operand] = {}
    for count, condition in enumerate(system.rule_table.conditions, start=1):
        variable, j = system.input(condition.input), column[condition.input]
        formula = _degree(variable, condition, named(f"x{j}"), values[j], in_logs)
        program.matches[condition] = f"{prefix}match{count}"
        degrees[condition] = program.let(program.matches[condition], formula, condition_text(variable, condition))
    strengths = [
        program.let(f"{prefix}rule{n}", _strength(system, rule, degrees, in_logs), f"{n}. {rule_text(system, rule)}")
        for n, rule in enumerate(system.rules, start=1)
    ]
    unfilled = [
        named(f"x{column[v.name]}") for v in system.used_inputs if isinstance(v, NumericInput) and v.fill is None
    ]
    every = dict(enumerate(strengths))
    shared = _shares(program, "", every, in_logs) if averages else None
    if shared and inference.kind == "average":
        program.firing = [share.args[0] for share in shared[0].values()]
    else:
        plain = [program.let(f"rule{r + 1}", call("exp", s)) if in_logs else s for r, s in every.items()]
        program.firing = [strength.args[0] for strength in plain]
    for index, output in enumerate(system.outputs):
        stated = system.conclusions_for(index)
        default = nan if output.default is None else output.default
        result: Operand
        if inference.kind == "sum":
            result = call("add", output.baseline, *(strengths[r] * _said(output, c, values) for r, c in stated.items()))
            result = call("exp", result) if system.multiplies else result
        elif shared:
            own = {r: strengths[r] for r in stated}
            shares, total = shared if len(own) == len(every) else _shares(program, f"_of{index + 1}", own, in_logs)
            mean = joined("add", (shares[r] * _said(output, c, values) for r, c in stated.items()), 0.0)
            result = call("where", call("less", 0.0, total), mean, default)
        else:
            terms = {r: c for r, c in stated.items() if isinstance(c, Is)}
            merged = program.let(f"merged{index + 1}", _merged(program, system, index, terms, strengths, in_logs))
            result = call("where", call("isnan", merged), default, merged)
        if unfilled:
            result = call("where", call("isnan", joined("add", unfilled, 0.0)), nan, result)
        program.results.append(program.let(f"output{index + 1}", result, output.name).args[0])
    if system.classes is not None and system.classes.link != "identity":
        log_odds: list[Operand] = list(map(named, program.results))
        if system.classes.link == "logistic":
            log_odds.insert(0, 0.0)
        program.results = [
            p.args[0] for p in _shares(program, "_of_class", dict(enumerate(log_odds)), True)[0].values()
        ]
    return program


def _strength(system: FuzzySystem, rule: Rule, degrees: dict[Condition, Operand], in_logs: bool) -> Operand:
    parts, inference = [degrees[condition] for condition in rule.conditions], system.inference
    if in_logs:
        value = joined("add" if inference.conjunction == "product" else "min", parts, 0.0)
        value = _log_either(parts, inference.disjunction) if rule.connective == "or" and parts else value
        return value if rule.weight == 1 else call("add", value, log(rule.weight) if rule.weight else -inf)
    value = combined(inference.conjunction if rule.connective == "and" else inference.disjunction, parts, 1.0)
    return value if rule.weight == 1 else call("mul", value, rule.weight)


def _log_either(logs: list[Operand], operator: str) -> Operand:
    top = joined("max", logs, 0.0)
    if operator == "max":
        return top
    floor = call("max", top, -1e30)
    faint = floor + call("log", joined("add", (call("exp", one - floor) for one in logs), 0.0))
    plain = call("log", combined(operator, (call("exp", one) for one in logs), 0.0))
    return call("where", call("less", top, FAINT_LOG), faint, plain)


def _shares(
    program: Program, suffix: str, strengths: "dict[int, Expr] | dict[int, Operand]", in_logs: bool
) -> tuple[dict[int, Expr], Expr]:
    parts: dict[int, Operand] = dict(strengths)
    if in_logs:
        top = program.let(f"top{suffix}", call("max", -program.precision.huge, *parts.values()))
        parts = {r: program.let(f"relative{r + 1}{suffix}", call("exp", call("sub", s, top))) for r, s in parts.items()}
    total = program.let(f"total{suffix}", joined("add", parts.values(), 0.0))
    divisor = call("where", call("less", 0.0, total), total, 1.0)
    return {r: program.let(f"share{r + 1}{suffix}", call("div", part, divisor)) for r, part in parts.items()}, total


def _said(output: Output, conclusion: Conclusion, values: dict[int, Expr]) -> Operand:
    if isinstance(conclusion, Linear):
        return call(
            "add", conclusion.intercept, *(slope * values[j] for j, slope in enumerate(conclusion.slopes) if slope)
        )
    return level(output, conclusion)


def _merged(
    program: Program, system: FuzzySystem, index: int, stated: dict[int, Is], strengths: list[Expr], in_logs: bool
) -> Defuzzify | float:
    inference, precision, suffix = system.inference, program.precision, f"_of{index + 1}"
    conclusions, own = list(stated.values()), [strengths[r] for r in stated]
    groups = grouped(conclusions, inference)
    if not groups:
        return nan
    heights = [joined("max", (own[position] for position in group), 0.0) for group in groups]
    if in_logs:
        top = program.let(f"top{suffix}", call("max", -precision.huge, *own))
        heights = [call("exp", height - top + call("max", top, log(precision.faint))) for height in heights]
    names = [program.let(f"height{n + 1}{suffix}", height) for n, height in enumerate(heights)]
    scale = program.let(f"scale{suffix}", call("max", precision.faint, *names))
    return job_of(system.outputs[index], [conclusions[g[0]] for g in groups], names, scale, inference, precision)
