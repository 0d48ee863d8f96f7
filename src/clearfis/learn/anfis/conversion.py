"""Between a FuzzySystem in the user's units and the trainer's arrays in the unit cube."""

from dataclasses import replace

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.learn.anfis.network import Network
from clearfis.learn.anfis.settings import FAMILIES, Settings
from clearfis.learn.anfis.space import Space, span
from clearfis.learn.rows import Training
from clearfis.system import (
    Bell,
    CategoricalInput,
    Cauchy,
    Condition,
    Constant,
    FuzzySystem,
    Gaussian,
    Group,
    Inference,
    Levels,
    Linear,
    NumericInput,
    Rule,
    Term,
)
from clearfis.system.inference import level
from clearfis.text.rules.labelling import Values, for_bumps, unique

_SHAPES: dict[str, type[Cauchy | Gaussian | Bell]] = {"cauchy": Cauchy, "gaussian": Gaussian, "bell": Bell}
_SHARE_OF_WIDTH = 0.005
_SHARE_OF_ERROR = 0.02
# A group whose least degree is above this share of its greatest hardly tells levels apart.
_FLAT = 0.8


def smooth_family(system: FuzzySystem) -> str | None:
    """The one family of the system's sets, if the kernels can train it as it stands."""
    conditions = [condition for rule in system.rules for condition in rule.conditions]
    plain = (
        system.inference.kind == "average"
        and all(c == Condition(c.input, c.term) and c.term is not None for c in conditions)
        and all(r.weight == 1 and r.connective == "and" and all(r.conclusions) for r in system.rules)
        and all(len({c.input for c in rule.conditions}) == len(rule.conditions) for rule in system.rules)
    )
    shapes = {type(term.shape) for variable in system.inputs for term in variable.terms}
    return next((name for name, shape in _SHAPES.items() if plain and conditions and shapes == {shape}), None)


def from_system(system: FuzzySystem, settings: Settings, space: Space) -> tuple[Settings, Network, Floats]:
    """The settings, network and starting sets with which to tune a system."""
    family = smooth_family(system)
    assert family is not None
    inputs = space.numeric
    axes = {variable.name: axis for axis, variable in enumerate(inputs)}
    sets = np.ones((3, max(len(system.input(name).terms) for name in axes), len(inputs)))
    for axis, variable in enumerate(inputs):
        for index, term in enumerate(system.input(variable.name).terms):
            assert isinstance(term, Term)
            center, width = (term.shape.center - variable.range[0]), term.shape.width
            sets[:, index, axis] = (
                center / span(variable),
                width / span(variable),
                getattr(term.shape, "slope", 2),
            )
    order = max(settings.order, system.has_slopes)
    term_of = np.full((len(system.rules), len(inputs)), -1)
    prior = np.zeros((len(system.outputs), len(system.rules), 1 + order * len(inputs)))
    for index, rule in enumerate(system.rules):
        for condition in rule.conditions:
            position = system.input(condition.input).position(condition.term or "")
            term_of[index, axes[condition.input]] = position
        for row, output, conclusion in zip(prior[:, index], system.outputs, rule.conclusions, strict=True):
            assert conclusion is not None
            row[0] = level(output, conclusion)
            if isinstance(conclusion, Linear):
                slopes = np.array(conclusion.slopes)[list(space.columns)]
                row[0] += slopes @ [variable.range[0] for variable in inputs]
                row[1:] = slopes * [span(variable) for variable in inputs]
    prior[:, :, 0] -= space.target_low[:, None]
    settings = replace(settings, n_rules=len(system.rules), order=int(order), membership=family)
    return settings, Network(FAMILIES[family], prior / space.target_span[:, None, None], term_of), sets


def _in_units(variable: NumericInput, sets: Floats, settings: Settings) -> Floats:
    """One input's sets, shape (3, terms), in the user's units and rounded far below their widths."""
    result = np.empty_like(sets)
    for index, (center, width, slope) in enumerate(sets.T):
        step = _SHARE_OF_WIDTH * min(4 * width, 0.4) * span(variable)
        center = rounded(variable.range[0] + center * span(variable), step)
        if settings.keep_in_range:
            center = float(np.clip(center, *variable.range))
        result[:, index] = center, rounded(width * span(variable), step), round(slope, 2)
    return result


def rounded_sets(sets: Floats, space: Space, settings: Settings) -> Floats:
    """The sets as they will be printed, so that the conclusions can be fitted to those."""
    sets = sets.copy()
    for axis, variable in enumerate(space.numeric):
        centers, widths, slopes = _in_units(variable, sets[:, :, axis], settings)
        sets[:, :, axis] = (centers - variable.range[0]) / span(variable), widths / span(variable), slopes
    return sets


def shape_of(membership: str, center: float, width: float, slope: float) -> Cauchy | Gaussian | Bell:
    return Bell(center, width, slope) if membership == "bell" else _SHAPES[membership](center, width)


def _groups(variable: CategoricalInput, places: Floats, sets: Floats, membership: str) -> list[Group]:
    logs = np.array([shape_of(membership, *column).log_membership(places) for column in sets.T])
    # A factor common to all rules cancels, so each level can match its best term fully.
    degrees = [[significant(degree, 3) for degree in row] for row in np.exp(logs - logs.max(axis=0))]
    names = unique([_group_label(variable, row[:-1]) for row in degrees])
    return [
        Group(name, Levels(variable.levels, tuple(row[:-1]), row[-1])) for name, row in zip(names, degrees, strict=True)
    ]


def _group_label(variable: CategoricalInput, degrees: list[float]) -> str:
    return "almost anything" if min(degrees) > _FLAT * max(degrees) else f"like {variable.levels[np.argmax(degrees)]}"


def _conclusion(row: Floats, output: int, data: Training, space: Space, error: float) -> Constant | Linear:
    target_span = space.target_span[output]
    step = target_span * _SHARE_OF_ERROR * np.clip(error, 1e-6, 0.05) / np.sqrt(len(row))
    constant = space.target_low[output] + target_span * row[0]
    slopes = [0.0] * len(data.inputs)
    for coefficient, variable, column in zip(row[1:], space.numeric, space.columns, strict=False):
        exact = coefficient * target_span / span(variable)
        slopes[column] = rounded(exact, step / span(variable))
        # Pivot the rounded line about the middle of the data, not about a distant zero.
        constant += exact * span(variable) / 2 - slopes[column] * (variable.range[0] + span(variable) / 2)
    return Linear(rounded(constant, step), tuple(slopes)) if len(row) > 1 else Constant(rounded(constant, step))


def to_system(
    data: Training, space: Space, settings: Settings, sets: Floats, conclusions: Floats, error: float
) -> FuzzySystem:
    """`error` is the root mean squared error in the unit cube, which decides how many digits matter."""
    inputs, init = list(data.inputs), settings.init
    asked: list[dict[int, Condition]] = [{} for _ in conclusions[0]]
    for axis, (column, variable) in enumerate(zip(space.columns, space.inputs, strict=True)):
        own = sets[:, :, axis]
        order = np.arange(own.shape[1]) if init else np.argsort(own[0], kind="stable")
        terms: list[Term] | list[Group]
        if isinstance(variable, CategoricalInput):
            terms = _groups(variable, space.places[axis], own[:, order], settings.membership)
        else:
            shapes = [shape_of(settings.membership, *row) for row in _in_units(variable, own[:, order], settings).T]
            if init is not None:
                names = [term.label for term in init.input(variable.name).terms]
            else:
                names = for_bumps(shapes, variable.range, Values.of(data.sample.x[:, column], data.sample.weight))
            terms = [Term(name, shape) for name, shape in zip(names, shapes, strict=False)]
        inputs[column] = variable.replace(terms=terms)
        if init is None:
            for rule, label in zip(order, [term.label for term in inputs[column].terms], strict=True):
                asked[rule][column] = Condition(variable.name, label)
    by_rule = conclusions.transpose(1, 0, 2)
    said = [tuple(_conclusion(row, n, data, space, error) for n, row in enumerate(rows)) for rows in by_rule]
    if init is not None:
        rules = [Rule(rule.conditions, then) for rule, then in zip(init.rules, said, strict=True)]
    else:
        at_middle = conclusions[0, :, 0] + conclusions[0, :, 1:].sum(axis=1) / 2
        rules = [Rule(tuple(asked[r][c] for c in sorted(asked[r])), said[r]) for r in np.argsort(at_middle)]
    return FuzzySystem(tuple(inputs), tuple(data.with_means(data.outputs)), tuple(rules), Inference("average"))
