"""What is measured of a finished system: the rows that it learned from, and its errors on unseen ones."""

from dataclasses import replace

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.digits import significant
from clearfis.learn.diagnostics import conformal, density
from clearfis.learn.rows import SAMPLE_ROWS, Rows, Shard, Training
from clearfis.system import FuzzySystem
from clearfis.system.explain.importance import with_distributions, with_importances
from clearfis.system.fitted.scorecard import PARTS, Outcomes, scorecard
from clearfis.system.inference import evaluate, firing, probabilities


def _touched(shard: Shard, system: FuzzySystem) -> Floats:
    total = np.zeros(len(system.rules))
    for rows in system.rule_table.chunks(len(shard.y)):
        total += firing(system, shard.x[rows]) @ shard.weight[rows]
    return total


def with_support(system: FuzzySystem, rows: Rows, n_rows: float) -> FuzzySystem:
    """A row that half matches a rule counts as half."""
    shares = rows.sum(_touched, system) / n_rows
    rules = [rule.replace(support=significant(share, 4)) for rule, share in zip(system.rules, shares, strict=True)]
    return system.replace(rules=rules)


def described(system: FuzzySystem, matrix: Floats, weight: Floats) -> FuzzySystem:
    """With the distributions, importances and mixtures of its inputs on these rows."""
    system = with_importances(with_distributions(system, matrix, weight), matrix, weight)
    return with_mixtures(system, matrix[weight > 0])


def with_mixtures(system: FuzzySystem, matrix: Floats) -> FuzzySystem:
    """Their limits come from three folds at random."""
    order = np.random.default_rng(0).permutation(len(matrix))[:SAMPLE_ROWS]
    fold = np.arange(len(order)) % 3
    return system.replace(mixtures=density.mixtures(system, matrix[order], [(fold != k, fold == k) for k in range(3)]))


def judged(
    system: FuzzySystem, data: Training, unseen: Shard, outputs: Floats, parts: Integers | None = None
) -> FuzzySystem:
    """With a scorecard and intervals, from the outputs (rows, outputs) that models like it gave for unseen rows."""
    if system.classes is None and len(system.outputs) > 1:
        each = [
            judged(one, replace(data, outputs=(own,)), unseen._replace(y=actual), predicted[:, None], parts)
            for one, own, actual, predicted in zip(system.each, data.outputs, unseen.y.T, outputs.T, strict=True)
        ]
        return system.tested_as(each)
    parts = np.arange(len(unseen.y)) % PARTS if parts is None else parts
    predicted = probabilities(system.classes, outputs) if system.classes else outputs[:, 0]
    card = scorecard(
        Outcomes(unseen.y, predicted, unseen.weight, parts), system.classes, max(round(data.n_rows), 1), system.loss
    )
    if (split := data.split) is not None:
        card = card.replace(split=split.kind, by=split.by, units=split.units or card.units)
    if system.classes is not None:
        return system.replace(scorecard=card)
    floor = 0.0 if data.outputs[0].range[0] >= 0 else None
    is_in_time = card.split == "time"
    calibration = conformal.calibration(system, unseen, predicted, floor, parts if is_in_time else None)
    return system.replace(scorecard=card, calibration=calibration)


def judged_by(system: FuzzySystem, data: Training, blind: FuzzySystem, shard: Shard, weight: Floats) -> FuzzySystem:
    """From the rows that have some of this weight, which the `blind` system did not learn from."""
    unseen = shard.with_weight(weight)
    outputs = evaluate(blind, unseen.x)
    # A system without a default has no prediction where no rule fires.
    rows = np.flatnonzero(~np.isnan(outputs).any(axis=1))
    return judged(system, data, unseen.take(rows), outputs[rows]) if len(rows) else system
