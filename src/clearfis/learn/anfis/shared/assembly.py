"""From a rule base of shared terms to a system in the user's units and words."""

from itertools import pairwise

import numpy as np

from clearfis.digits import number, rounded, significant
from clearfis.learn.anfis.conversion import shape_of
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.shared.search import RuleBase, terms_of
from clearfis.learn.anfis.shared.terms import SharedTerm
from clearfis.learn.anfis.space import Space, span
from clearfis.learn.conclusions import bounded
from clearfis.learn.rows import Training
from clearfis.system import (
    CategoricalInput,
    Condition,
    Constant,
    FuzzySystem,
    Group,
    Inference,
    Levels,
    NumericInput,
    Output,
    Rule,
    Term,
)
from clearfis.system.explain.attribution import effects_of
from clearfis.system.shapes.catalogue import BumpShape
from clearfis.text.rules.labelling import Values, for_bumps, for_group, unique

# A set is first rounded to this share of its width.
_SHARE_OF_WIDTH = 0.1
# A group that leaves out so few levels is named by those.
_MOST_EXCEPTIONS = 2


def to_system(rules: RuleBase, data: Training, space: Space, settings: Settings) -> FuzzySystem:
    """The conclusions are fitted to the rounded terms, on all rows. Without a rule, one always concludes the mean."""
    inputs, used = list(data.inputs), terms_of(rules)
    conditions: dict[SharedTerm, Condition] = {}
    for axis in {term.axis for term in used}:
        own, variable, column = [term for term in used if term.axis == axis], space.inputs[axis], space.columns[axis]
        if isinstance(variable, CategoricalInput):
            inputs[column] = variable.replace(terms=_groups(variable, own, settings))
        else:
            values = Values.of(variable.effective(data.sample.x[:, column]), data.sample.weight)
            is_two = own[0].is_pinned and values.are_two and values.ends == variable.range
            # A lone word gets its opposite, for contrast and for a rule that a user may add.
            if len(own) == 1 and abs((far := 1.0 - round(own[0].center)) - own[0].center) >= (settings.target or 0.0):
                own = sorted([*own, own[0]._replace(center=far)])
            shapes = _shapes(variable, own, settings)
            labels = for_bumps(shapes, variable.range, values)
            labels = [number(shape.center) for shape in shapes] if is_two else labels
            inputs[column] = variable.replace(terms=list(map(Term, labels, shapes)))
        conditions.update(
            zip(own, (Condition(variable.name, term.label) for term in inputs[column].terms), strict=False)
        )
    outputs = _outputs(data, settings)
    means = [output.default or 0.0 for output in outputs]
    start = tuple(map(Constant, np.eye(len(outputs))[0].tolist() if settings.classes else means))
    in_order = (sorted(rule, key=lambda term: space.columns[term.axis]) for rule in rules or [()])
    written = tuple(Rule(tuple(conditions[term] for term in rule), start) for rule in in_order)
    system = FuzzySystem(tuple(inputs), tuple(outputs), written, Inference("average"), settings.classes)
    system = bounded.fitted(system, data.rows)

    def rank(rule: Rule) -> tuple[int, float]:
        values = effects_of(system, rule)
        return (int(values.argmax()), values.max()) if settings.classes else (0, values[0])

    return system.replace(rules=sorted(system.rules, key=rank))


def _outputs(data: Training, settings: Settings) -> list[Output]:
    if settings.classes is None:
        return data.with_means(data.outputs)
    rates = np.bincount(data.sample.y.astype(np.intp), data.sample.weight, len(settings.classes.labels))
    names = unique([f"chance({label})" for label in settings.classes.labels])
    return [
        Output(name, (0.0, 1.0), default=significant(r / rates.sum(), 3)) for name, r in zip(names, rates, strict=True)
    ]


def _shapes(variable: NumericInput, terms: list[SharedTerm], settings: Settings) -> list[BumpShape]:
    """With as few digits as keep the neighbours apart. A set at an end of the range moves inward, or not at all."""
    low, high = variable.range
    for finer in 10.0 ** np.arange(14):
        shapes: list[BumpShape] = []
        for term in terms:
            step = _SHARE_OF_WIDTH * term.width * span(variable) / finer
            center = bounded.rounded_within(low + term.center * span(variable), step, low, high)
            if term.is_pinned and finer < 100:
                center = {0.0: low, 1.0: high}.get(round(term.center, 6), float(round(center)))
            width = rounded(term.width * span(variable), step)
            shapes.append(shape_of(settings.membership, center, width, round(term.slope, 1)))
        if all(_are_apart(a, b, span(variable), settings) for a, b in pairwise(shapes)):
            break
    return shapes


def _are_apart(a: BumpShape, b: BumpShape, span: float, settings: Settings) -> bool:
    gap, target = b.center - a.center, settings.target or 0.0
    cross_low = gap * 2 * settings.widest >= 0.996 * target * (a.width + b.width)
    return cross_low and np.hypot(gap, a.width - b.width) / span >= target


def _groups(variable: CategoricalInput, terms: list[SharedTerm], settings: Settings) -> list[Group]:
    """The terms in use, and then one for the levels that those leave."""
    rest = tuple(sorted(set(range(len(variable.levels))).difference(*(term.members for term in terms))))
    groups, labels = [], []
    for count, term in enumerate([*terms, terms[0]._replace(members=rest)][: len(terms) + bool(rest)], start=1):
        outside = significant(shape_of(settings.membership, 1.0, term.width, term.slope).membership(np.zeros(1))[0], 2)
        degrees = np.full(len(variable.levels), outside)
        degrees[list(term.members)] = 1.0
        members = tuple(variable.levels[level] for level in term.members)
        others = [level for level in variable.levels if level not in members]
        is_most = not variable.ordered and len(others) <= _MOST_EXCEPTIONS < len(members)
        groups.append(Levels(variable.levels, tuple(degrees.tolist()), 1.0 if is_most else outside))
        labels.append(f"other than {' or '.join(others)}" if is_most else for_group(variable, members, count))
    return list(map(Group, unique(labels), groups))
