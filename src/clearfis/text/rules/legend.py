"""The terms in numbers, and how to calculate a prediction from them and the rules."""

from collections.abc import Collection

from clearfis.digits import number, rounded
from clearfis.system import FuzzySystem
from clearfis.system.rules import Condition, Is
from clearfis.system.shapes.basic import Bump
from clearfis.system.variables import CategoricalInput, Group, Input, NumericInput, Output, Term
from clearfis.tables.cells.spellings import sentinels
from clearfis.text.rules.conclusions import in_odds
from clearfis.text.rules.conditions import HEDGES, members_and_rest
from clearfis.text.rules.shapes import FORMULAS, shape_text

_OPERATOR_WORDS = {
    "product": "the product",
    "min": "the smallest",
    "max": "the largest",
    "sum": "the sum",
    "probor": "a + b - a * b",
    "bounded_sum": "the sum, at most 1,",
}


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
        if (found := members_and_rest(levels)) is None:
            members = ", ".join(f"{number(d)} for {n}" for n, d in zip(levels.levels, levels.degrees, strict=True))
        else:
            members = f"1 for {', '.join(found[0])}; {number(found[1])} for other levels"
        return f"{members}; {number(levels.unseen)} if unseen"
    text = shape_text(term.shape)
    if name_shape:
        text = f"{type(term.shape).__name__}: {text}"
    is_bump = isinstance(variable, NumericInput) and isinstance(term.shape, Bump)
    if is_bump and not variable.range[0] <= term.shape.center <= variable.range[1]:  # type: ignore[union-attr]
        text += "  (centred outside the data)"
    return text


def _formulas(system: FuzzySystem, tabled: Collection[str] = ()) -> dict[str, str]:
    """The names of the shapes in use, by their formula."""
    names: dict[str, dict[str, None]] = {}
    for variable in (*(v for v in system.used_inputs if v.name not in tabled), *system.outputs):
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


def legend_lines(system: FuzzySystem, tabled: Collection[str] = ()) -> list[str]:
    """The inputs that are `tabled` as curves need no entry."""
    lines = []
    for variable, summary, terms in (entry for entry in legend(system) if entry[0].name not in tabled):
        width = min(36, max(map(len, terms), default=0))
        lines += [f"  {variable.name} ({summary})", *(f"    {label:<{width}}  {text}" for label, text in terms.items())]
    return ["Terms", *lines] if lines else []


def recipe_sentences(system: FuzzySystem, tabled: Collection[str] = ()) -> list[str]:
    """How to get a prediction from the rules and terms by hand."""
    codes = sentinels(system.schema.missing) if system.schema else []
    reading = [f"An input of {number(code)} is a missing value." for code in codes]
    return [*reading, *_matching_sentences(system, tabled), *combining_sentences(system), *threshold_sentences(system)]


def threshold_sentences(system: FuzzySystem) -> list[str]:
    if system.classes is None or system.classes.threshold is None:
        return []
    return [
        f"The class is {system.classes.labels[-1]} where its probability is {number(system.classes.threshold)} or more."
    ]


def _matching_sentences(system: FuzzySystem, tabled: Collection[str]) -> list[str]:
    if all(len(rule.conditions) == 1 and rule.conditions[0].input in tabled for rule in system.rules):
        return []
    formulas = _formulas(system, tabled)
    sentences = ['A condition\'s match runs straight from 0 at "none" to 1 at "full".'] if tabled else []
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
        sentences.append('"At least", "at most", "to" and "or" add up the matches of the terms they span (1 at most).')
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


def combining_sentences(system: FuzzySystem) -> list[str]:
    inference = system.inference
    if system.classes is not None and inference.kind == "average":
        return ["A class's probability is the average of what the rules give it, weighted by strength."]
    if system.classes is not None and in_odds(system):
        product = "the baseline times each rule's factor raised to the power of its strength"
        if system.classes.link == "logistic":
            return [f"The odds are {product}.", "The probability is odds / (1 + odds)."]
        return [f"A class's odds are {product}.", "Its probability is its share of all the classes' odds."]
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
