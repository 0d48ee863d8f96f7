"""From the search's tuples to a FuzzySystem with terms, labels and rounded effects."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import number, rounded
from clearfis.learn import labels
from clearfis.learn.compact.axes import Gaps, Levels, Scale
from clearfis.learn.compact.finishing import Peaks
from clearfis.learn.compact.fitting import Fit, Objective
from clearfis.learn.compact.structure import Among, Clause, Span
from clearfis.learn.compact.target import Target
from clearfis.learn.rows import Shard, Training
from clearfis.system import (
    CategoricalInput,
    Classes,
    Condition,
    Constant,
    FuzzySystem,
    Group,
    Inference,
    Output,
    Rule,
    shapes,
)
from clearfis.system.partition import partition
from clearfis.system.variables import Input

_MOST_LEVELS_NAMED, _MOST_LEVELS_BEFORE_NOT = 6, 3
_SHARE_OF_ERROR = 0.03
_LOG_ODDS_STEP = 0.01


def to_system(
    data: Training,
    vocabulary: Mapping[str, Input],
    classes: Classes | None,
    max_terms: int,
    target: Target,
    objective: Objective,
    fit: Fit,
    peaks: Peaks,
) -> FuzzySystem:
    effects = _rounded_effects(fit, target, objective.n_rows)
    importance = fit.covariance.diagonal() * (effects[1:] ** 2).sum(axis=1)
    ranked = [r for r in np.argsort(-importance, kind="stable") if effects[1 + r].any()]
    inputs = [vocabulary.get(variable.name, variable) for variable in data.inputs]
    conditions: dict[Clause, Condition] = {}
    for index, axis in enumerate(objective.axes):
        clauses = list(dict.fromkeys(c for r in ranked for c in fit.structure[r] if c.axis == index))
        if isinstance(axis, Gaps):
            conditions |= {
                c: Condition(axis.variable.name, None, negated=c == Among(index, frozenset({0}))) for c in clauses
            }
        elif isinstance(axis, Scale) and clauses:
            inputs[axis.column], found = _numeric(axis, [c for c in clauses if isinstance(c, Span)], peaks[index])
            conditions |= found
        elif isinstance(axis, Levels) and clauses:
            inputs[axis.column], found = _categorical(
                axis, [c for c in clauses if isinstance(c, Among)], data.sample, max_terms
            )
            conditions |= found
    rules = [
        Rule(
            tuple(conditions[clause] for clause in fit.structure[r]),
            tuple(Constant(effect) if effect else None for effect in effects[1 + r]),
            support=float(f"{fit.moments[0, 1 + r] / fit.moments[0, 0]:.4g}"),
        )
        for r in ranked
    ]
    if classes is None:
        outputs = [Output(data.target, data.target_range, baseline=effects[0, 0])]
    else:
        events = classes.labels if classes.link == "softmax" else [f"{classes.name} = {classes.labels[1]}"]
        names = [f"log-odds({event})" for event in events]
        outputs = [Output(name, (-5.0, 5.0), baseline=value) for name, value in zip(names, effects[0], strict=True)]
    return FuzzySystem(tuple(inputs), tuple(outputs), tuple(rules), Inference("sum"), classes)


def _rounded_effects(fit: Fit, target: Target, n_rows: float) -> Floats:
    """The baseline and effects in the user's units. The baseline takes up what rounding shifts."""
    exact = fit.effects * target.spread
    exact[0] += target.mean
    step = _SHARE_OF_ERROR * target.spread * np.clip(np.sqrt(fit.loss / n_rows), 1e-3, 1.0)
    if target.n_classes:
        step = _LOG_ODDS_STEP
    elif not fit.loss:
        step = 0.0
    if target.n_outputs > 1:
        # Adding one number to every class changes nothing, so let a middling class have no effect.
        exact -= np.sort(exact, axis=1)[:, [target.n_outputs // 2]]
    result = np.array([[rounded(value, step) for value in row] for row in exact])
    shift = fit.moments[0, 1:] @ (exact - result)[1:] / fit.moments[0, 0]
    result[0] = [rounded(value, step) for value in exact[0] + shift]
    return result


def _numeric(axis: Scale, spans: Sequence[Span], peaks: dict[float, float]) -> tuple[Input, dict[Clause, Condition]]:
    variable = axis.variable
    corners = list(axis.fixed) or sorted({corner for span in spans for corner in span[1:] if -inf < corner < inf})
    if not axis.fixed:
        values = [peaks[corner] for corner in corners]
        is_flag = len(axis.values) == 2 and tuple(values) == axis.values
        names = [number(value) for value in values] if is_flag else labels.scale(len(values))
        variable = variable.replace(terms=partition(dict(zip(names, values, strict=True))))
    conditions: dict[Clause, Condition] = {}
    for span in spans:
        first = variable.terms[0 if span.b == -inf else corners.index(span.b)].label
        last = variable.terms[-1 if span.c == inf else corners.index(span.c)].label
        conditions[span] = Condition(variable.name, first, None if last == first else last)
    return variable, conditions


def _categorical(
    axis: Levels, sets: Sequence[Among], sample: Shard, max_terms: int
) -> tuple[Input, dict[Clause, Condition]]:
    variable, everything = axis.variable, frozenset(range(axis.size))
    if axis.fixed:
        names = {codes: term.label for codes, term in zip(axis.fixed, variable.terms, strict=True)}
    else:
        # Each split is named by its smaller side, and by both sides where they are short and there is room.
        sides = [
            sorted((s.codes, everything - s.codes), key=lambda side: (len(_members(axis, side)), s.codes != side))
            for s in sets
        ]
        short = [s.codes for s in sets if len(_members(axis, s.codes)) <= _MOST_LEVELS_BEFORE_NOT]
        chosen = list(dict.fromkeys([*short, *(small for small, large in sides if large not in short)]))
        if len(chosen) > max_terms:
            chosen = list({frozenset(pair): pair[0] for pair in sides}.values())
        members = [_members(axis, codes) for codes in chosen]
        texts = [
            " or ".join(group) if len(group) <= _MOST_LEVELS_NAMED else f"in group {count}"
            for count, group in enumerate(members, start=1)
        ]
        names = dict(zip(chosen, labels.unique(texts), strict=True))
        groups = [Group(name, shapes.Levels(group)) for name, group in zip(names.values(), members, strict=True)]
        variable = variable.replace(terms=groups)
    conditions: dict[Clause, Condition] = {
        s: Condition(variable.name, names.get(s.codes) or names[everything - s.codes], negated=s.codes not in names)
        for s in sets
    }
    return _with_unseen_shares(variable, sample, axis.column), conditions


def _members(axis: Levels, codes: frozenset[int]) -> tuple[str, ...]:
    return tuple(level for level, code in zip(axis.variable.levels, axis.codes, strict=False) if code in codes)


def _with_unseen_shares(variable: CategoricalInput, sample: Shard, column: int) -> CategoricalInput:
    """An unseen level belongs to a group as much as an average training row does."""
    codes = variable.effective(sample.x[:, column]).astype(np.intp)
    shares = [np.average(term.shape.table(variable.levels)[codes], weights=sample.weight) for term in variable.terms]
    terms = [t.replace(shape=t.shape.replace(unseen=round(s, 2))) for t, s in zip(variable.terms, shares, strict=True)]
    return variable.replace(terms=terms)
