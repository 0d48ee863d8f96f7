"""A system in words, with every number that prediction uses."""

import textwrap
from collections.abc import Sequence
from html import escape

from clearfis.digits import counted, factor, number, percent, rounded, signed
from clearfis.system import FuzzySystem
from clearfis.system.firing import term_run
from clearfis.system.rules import Conclusion, Condition, Constant, Is, Rule
from clearfis.system.shapes import Bump
from clearfis.system.variables import CategoricalInput, Group, Input, NumericInput, Output, Term
from clearfis.tables.cells import sentinels
from clearfis.text.shapes import FORMULAS, shape_text

WIDTH = 110
HEDGES = {0.5: "somewhat", 2.0: "very", 3.0: "extremely"}

_OPERATOR_WORDS = {
    "product": "the product",
    "min": "the smallest",
    "max": "the largest",
    "sum": "the sum",
    "probor": "a + b - a * b",
    "bounded_sum": "the sum, at most 1,",
}


def headline(system: FuzzySystem) -> str:
    targets = system.classes.name if system.classes else ", ".join(output.name for output in system.outputs)
    return f"{counted(len(system.rules), 'rule')} for {targets}, on {counted(len(system.used_inputs), 'input')}"


def describe(system: FuzzySystem) -> str:
    """The rules, the terms in numbers, and how to calculate a prediction from the two."""
    sections = [headline(system), "\n".join(_rule_lines(system)), "\n".join(_legend_lines(system))]
    recipe = textwrap.fill(" ".join(recipe_sentences(system)), WIDTH - 10, initial_indent="  ", subsequent_indent="  ")
    return "\n\n".join(filter(None, [*sections, f"To calculate a prediction\n{recipe}"]))


def _qualified(words: str, negated: bool, power: float) -> str:
    if power != 1:
        words = f"{HEDGES[power]} ({words})" if power in HEDGES else f"({words})^{number(power)}"
    elif negated and " or " in words:
        words = f"({words})"
    return f"not {words}" if negated else words


def condition_text(variable: Input, condition: Condition) -> str:
    run = term_run(variable, condition)
    labels = [variable.terms[position].label for position in run]
    if len(run) <= 1:
        words = labels[0] if labels else "missing"
    elif isinstance(variable, CategoricalInput):
        words = " or ".join(labels)
    elif run[0] == 0:
        words = f"at most {labels[-1]}"
    elif run[-1] == len(variable.terms) - 1:
        words = f"at least {labels[0]}"
    else:
        words = f"{labels[0]} to {labels[-1]}"
    return f"{variable.name} is {_qualified(words, condition.negated, condition.power)}"


def conclusion_text(system: FuzzySystem, output: Output, conclusion: Conclusion) -> str:
    if isinstance(conclusion, Is):
        return f"{output.name} is {_qualified(conclusion.term, conclusion.negated, conclusion.power)}"
    adds = system.inference.kind == "sum"
    if isinstance(conclusion, Constant) and system.multiplies:
        return f"{output.name} x{factor(conclusion.value)}"
    if isinstance(conclusion, Constant):
        value = signed(conclusion.value) if adds else f"= {number(conclusion.value)}"
        return f"{output.name} {value}"
    line = number(conclusion.intercept) + "".join(
        f" {'-' if slope < 0 else '+'} {number(abs(slope))} * {variable.name}"
        for variable, slope in zip(system.inputs, conclusion.slopes, strict=True)
        if slope
    )
    return f"{output.name} +({line})" if adds else f"{output.name} = {line}"


def rule_phrases(system: FuzzySystem, rule: Rule) -> list[str]:
    """A rule in the pieces between which a line may break; the last starts with THEN."""
    conditions = [condition_text(system.input(c.input), c) for c in rule.conditions] or ["always"]
    stated = zip(system.outputs, rule.conclusions, strict=True)
    conclusions = ", ".join(conclusion_text(system, output, c) for output, c in stated if c is not None)
    weight = "" if rule.weight == 1 else f" WITH weight {number(rule.weight)}"
    joined = [f"{rule.connective.upper()} {text}" for text in conditions[1:]]
    return [f"IF {conditions[0]}", *joined, f"THEN {conclusions or 'nothing'}{weight}"]


def rule_text(system: FuzzySystem, rule: Rule) -> str:
    return " ".join(rule_phrases(system, rule))


def baseline_text(system: FuzzySystem) -> str:
    written = factor if system.multiplies else number
    per = f" for each unit of {system.exposure}" if system.exposure else ""
    return ", ".join(f"{output.name} = {written(output.baseline)}" for output in system.outputs) + per


def _remarks(rule: Rule) -> list[str]:
    remarks = [] if rule.support is None else [f"{percent(rule.support)} of rows"]
    remarks += [] if rule.recurrence is None else [f"recurs {rule.recurrence:.0%}"]
    return remarks + ["locked"] * rule.locked


def _rule_lines(system: FuzzySystem) -> list[str]:
    lines = []
    if system.inference.kind == "sum":
        lines.append("Baseline: " + baseline_text(system))
    digits = len(str(len(system.rules)))
    for count, rule in enumerate(system.rules, start=1):
        phrases = rule_phrases(system, rule)
        if remarks := _remarks(rule):
            phrases[-1] += f"  [{', '.join(remarks)}]"
        lines.append(f"{count:>{digits}}.")
        for phrase in phrases:
            if len(lines[-1]) + len(phrase) >= WIDTH and phrase is not phrases[0]:
                lines.append(" " * (digits + 4))
            lines[-1] += f" {phrase}"
    return lines


def rule_rows(system: FuzzySystem) -> list[tuple[str, str, str, str]]:
    """For a table: the number, the conditions, the conclusion and the share of rows, after any baseline."""
    rows = []
    if system.inference.kind == "sum":
        rows.append(("", "baseline", baseline_text(system), ""))
    for count, rule in enumerate(system.rules, start=1):
        *conditions, then = rule_phrases(system, rule)
        rows.append(
            (str(count), " ".join(conditions)[3:], then[5:], "" if rule.support is None else percent(rule.support))
        )
    return rows


def rule_table_html(system: FuzzySystem) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        # The classes stop a notebook from typesetting a name with dollar signs.
        start = f'<{tag} class="tex2jax_ignore mathjax_ignore" style="text-align:left">'
        return "<tr>" + "".join(f"{start}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in rule_rows(system))
    return f"<table><caption>{escape(headline(system))}</caption>{row(('', 'IF', 'THEN', 'rows'), 'th')}{body}</table>"


def input_summary(variable: Input) -> str:
    """The values an input is known to take, and what others count as."""
    if isinstance(variable, CategoricalInput):
        missing = "unseen" if variable.fill is None else variable.fill
        return f"levels {', '.join(variable.levels)}; missing counts as {missing}"
    low, high = (number(rounded(end, (variable.range[1] - variable.range[0]) / 2000)) for end in variable.range)
    parts = [f"range {low} to {high}"]
    if variable.clip:
        parts = [f"clipped to the range {number(variable.range[0])} to {number(variable.range[1])}"]
    if variable.fill is not None:
        parts.append(f"missing counts as {number(variable.fill)}")
    return "; ".join(parts)


def term_text(variable: Input | Output, term: Term | Group, name_shape: bool) -> str:
    """A term in numbers."""
    if isinstance(term, Group):
        levels = term.shape
        if levels.degrees:
            members = ", ".join(f"{number(d)} for {n}" for n, d in zip(levels.levels, levels.degrees, strict=True))
        else:
            members = f"1 for {', '.join(levels.levels)}; 0 for other levels"
        return f"{members}; {number(levels.unseen)} if unseen"
    text = shape_text(term.shape)
    if name_shape:
        text = f"{type(term.shape).__name__}: {text}"
    is_bump = isinstance(variable, NumericInput) and isinstance(term.shape, Bump)
    if is_bump and not variable.range[0] <= term.shape.center <= variable.range[1]:  # type: ignore[union-attr]
        text += "  (centred outside the data)"
    return text


def _formulas(system: FuzzySystem) -> dict[str, str]:
    """The names of the shapes in use, by their formula."""
    names: dict[str, dict[str, None]] = {}
    for variable in (*system.used_inputs, *system.outputs):
        for term in variable.terms:
            if isinstance(term, Term):
                names.setdefault(FORMULAS[type(term.shape)], {})[type(term.shape).__name__] = None
    return {formula: ", ".join(shapes) for formula, shapes in names.items()}


def legend(system: FuzzySystem) -> list[tuple[Input | Output, str, dict[str, str]]]:
    """Each variable that has terms in use, its summary, and each term in numbers."""
    described: list[tuple[Input | Output, str]] = [(v, input_summary(v)) for v in system.used_inputs]
    described += [(o, f"output, {number(o.range[0])} to {number(o.range[1])}") for o in system.outputs if o.terms]
    mixed = len(_formulas(system)) > 1
    return [(v, summary, {term.label: term_text(v, term, mixed) for term in v.terms}) for v, summary in described]


def _legend_lines(system: FuzzySystem) -> list[str]:
    lines = []
    for variable, summary, terms in legend(system):
        width = min(24, max(map(len, terms), default=0))
        lines += [f"  {variable.name} ({summary})", *(f"    {label:<{width}}  {text}" for label, text in terms.items())]
    return ["Terms", *lines] if lines else []


def recipe_sentences(system: FuzzySystem) -> list[str]:
    """How to get a prediction from the rules and terms by hand."""
    codes = sentinels(system.schema.missing) if system.schema else []
    reading = [f"An input of {number(code)} is a missing value." for code in codes]
    return [*reading, *_matching_sentences(system), *_combining_sentences(system)]


def _matching_sentences(system: FuzzySystem) -> list[str]:
    if not system.rules:
        return []
    formulas = _formulas(system)
    sentences = []
    if len(formulas) == 1:
        sentences.append(f"A value x matches a term from 0 to 1, by {next(iter(formulas))}.")
    elif formulas:
        listed = "; ".join(f"{name}: {formula}" for formula, name in formulas.items())
        sentences.append(f"A value x matches a term from 0 to 1, by its shape. {listed}.")
    conditions = system.rule_table.conditions
    qualified: list[Condition | Is] = [
        *conditions,
        *(c for rule in system.rules for c in rule.conclusions if isinstance(c, Is)),
    ]
    if any(condition.through is not None for condition in conditions):
        sentences.append('"At least", "at most" and "to" add up the matches of the terms they span (1 at most).')
    for power in sorted({item.power for item in qualified} & HEDGES.keys()):
        sentences.append(f'"{HEDGES[power].capitalize()} (...)" raises a match to the power {number(power)}.')
    if any(item.negated for item in qualified):
        sentences.append('"Not" is 1 minus the match.')
    strength = f"A rule's strength is {_OPERATOR_WORDS[system.inference.conjunction]} of its matches"
    if any(rule.connective == "or" for rule in system.rules):
        strength += f" (for OR, {_OPERATOR_WORDS[system.inference.disjunction]} of them)"
    return [
        *sentences,
        strength + (", times its weight." if any(r.weight != 1 for r in system.rules) else "."),
    ]


def _combining_sentences(system: FuzzySystem) -> list[str]:
    inference = system.inference
    if system.classes is not None:
        link = "The probability is 1 / (1 + exp(-log-odds))."
        if system.classes.link == "softmax":
            link = "A class's probability is exp(its log-odds), divided by the sum of that over all classes."
        return ["The log-odds are the baseline plus each rule's strength times its effect.", link]
    if system.multiplies:
        return ["The prediction is the baseline times each rule's factor raised to the power of its strength."]
    if inference.kind == "sum":
        return ["The prediction is the baseline plus each rule's strength times its effect."]
    if inference.kind == "average":
        sentences = ["The prediction is the average of the rules' conclusions, weighted by strength."]
    elif inference.defuzzifier == "height":
        sentences = ["The prediction is the average of the concluded terms' centres, weighted by strength."]
    else:
        applied = "cut off at" if inference.implication == "min" else "multiplied by"
        sentences = [
            f"Each concluded term is {applied} its rule's strength, and the results are merged by taking "
            f"{_OPERATOR_WORDS[inference.aggregation]} of them at each point of the output's range.",
            f"The prediction is the {inference.defuzzifier.replace('_', ' ')} of the merged shape.",
        ]
    defaults = [f"{o.name} is {number(o.default)}" for o in system.outputs if o.default is not None]
    return [*sentences, f"If no rule fires, {' and '.join(defaults) or 'there is no prediction'}."]
