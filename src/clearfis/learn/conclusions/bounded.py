"""The constants of a weighted average, fitted within the targets' ranges or as each rule's class probabilities."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded, significant
from clearfis.kernels.anfis.annealing import settle
from clearfis.learn.rows import Rows, Shard
from clearfis.system import Constant, FuzzySystem
from clearfis.system.explain.attribution import effects_of
from clearfis.system.inference import firing

_SWEEPS = 2000
# Conclusions are rounded to this share of the error, and probabilities to this share of the rarest class's.
_SHARE_OF_ERROR, _SHARE_OF_RAREST = 0.1, 0.05


def holds_for(system: FuzzySystem) -> bool:
    """Whether it is a learned average, without constraints, whose conclusions are values that the target can take."""
    if system.inference.kind != "average" or not system.rules or not (system.distributions or system.classes):
        return False
    if system.has_slopes or any(getattr(variable, "direction", 0) for variable in system.inputs):
        return False
    low, high = np.transpose([output.range for output in system.outputs])
    values = np.array([effects_of(system, rule) for rule in system.rules])
    are_whole = all(all(rule.conclusions) for rule in system.rules)
    return are_whole and bool(((low <= values) & (values <= high)).all())


def _sums(shard: Shard, system: FuzzySystem, low: Floats, span: Floats) -> Floats:
    """The weighted Gram matrix of the rules' shares and the scaled targets."""
    total = np.zeros((len(system.rules) + len(low),) * 2)
    for rows in system.rule_table.chunks(len(shard.y)):
        own = shard.take(rows)
        targets = (own.targets - low) / span if system.classes is None else own.targets == np.arange(len(low))
        columns = np.vstack([firing(system, own.x), targets.T])
        total += (columns * own.weight) @ columns.T
    return total


def fitted(system: FuzzySystem, rows: Rows) -> FuzzySystem:
    """A rule that is locked, or that the rows never fire, keeps its conclusions. Classes are given by position."""
    (low, high), size = np.transpose([output.range for output in system.outputs]), len(system.rules)
    span = np.where(low < high, high - low, 1.0)
    sums = rows.sum(_sums, system, low, span)
    n_rows = sums[:size, :size].sum() or 1.0
    gram, moments = sums[:size, :size] / n_rows, sums[:size, size:] / n_rows
    values = (np.array([effects_of(system, rule) for rule in system.rules]) - low) / span
    gram[np.diag_indices(size)] *= [not rule.locked for rule in system.rules]
    settle(gram, moments, np.zeros(len(low)), values, system.classes is not None, _SWEEPS)
    if system.classes is not None:
        said = [_probabilities(own, np.diag(sums)[size:] / n_rows) for own in values]
    else:
        combination = np.vstack([values, -np.eye(len(low))])
        errors = np.sqrt(np.maximum(np.diag(combination.T @ sums @ combination) / n_rows, 1e-12))
        steps = _SHARE_OF_ERROR * np.minimum(errors, 0.1) * span
        said = [list(map(rounded_within, low + own * span, steps, low, high)) for own in values]
    rules = [
        rule if rule.locked else rule.replace(conclusions=[Constant(value) for value in own])
        for rule, own in zip(system.rules, said, strict=True)
    ]
    return system.replace(rules=rules)


def rounded_within(value: float, step: float, low: float, high: float) -> float:
    """A value at an end of the range is rounded inward."""
    options = (rounded(value + share * step, step) for share in np.outer(np.arange(21) / 20, (1, -1)).ravel())
    return next((option for option in options if low <= option <= high), float(low))


def _probabilities(values: Floats, base_rates: Floats) -> list[float]:
    """Rounded so that they add up to 1, and none is 0."""
    step = 10.0 ** np.floor(np.log10(max(_SHARE_OF_RAREST * base_rates.min(), 1e-6)))
    steps, top = np.maximum(np.round(values / step), 1), values.argmax()
    steps[top] += round(1 / step) - steps.sum()
    return [significant(count * step, 12) for count in steps]
