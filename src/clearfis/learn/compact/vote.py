"""Choosing from the voters' rules by their gain and their votes, and how often the chosen ones recur."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.compact import constants
from clearfis.learn.compact.axes import Points
from clearfis.learn.compact.pool import Pool
from clearfis.learn.compact.premises import Layout, Premise, parts, turned
from clearfis.learn.compact.problem import Fit, Problem

# Enough rows to tell a correlation of 0.9 from one of 0.92.
_ROWS_TO_COMPARE = 2000
# The pool has at most this many rules for each that the model may have.
_POOL_SHARE = 20


def _standardised(values: Floats, weight: Floats) -> Floats:
    """Rows scaled so that the product of two is their correlation."""
    centred = (values - (values @ weight / weight.sum())[:, None]) * np.sqrt(weight)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return (centred / np.maximum(lengths, 1e-12)[:, None]).astype(np.float32)


def tally(problem: Problem, voters: Sequence[Fit]) -> dict[Premise, float]:
    """The share of the votes for each of the voters' rules, their parts, and their interactions turned every way."""
    proposed = {rule: None for voter in voters for rule in voter.rules}
    related = [other for rule in proposed if len(rule) > 1 for other in (*parts(rule), *turned(rule, problem.axes))]
    rules = list(proposed | dict.fromkeys(related))
    rules = [rule for rule, sign in zip(rules, problem.signs(rules), strict=True) if sign is not None]
    x, _, weight = problem.points.with_weight(problem.points.weight, _ROWS_TO_COMPARE)
    scaled = _standardised(Layout(rules).design(x)[1:], weight)
    is_alike = np.abs(np.dot(scaled, scaled[: len(proposed)].T)) >= constants.SAME_VOTE
    column = {rule: index for index, rule in enumerate(proposed)}
    votes = np.sum([is_alike[:, [column[rule] for rule in voter.rules]].any(axis=1) for voter in voters], axis=0)
    # Half a vote more for each keeps a rule that only stands near a proposed one in the running.
    shares = ((votes + 0.5) / (len(voters) + 0.5)).tolist()
    kept = np.sort(np.argsort(-votes, kind="stable")[: _POOL_SHARE * max(problem.limits.rules, 16)])
    return {rules[index]: shares[index] for index in kept}


def charges(problem: Problem, shares: Iterable[float]) -> Floats:
    """What rules with these shares of the votes must gain for the votes that they lack."""
    return problem.vote_charge * problem.baseline.deviance * (1 - np.array(list(shares)))


def pool_of(problem: Problem, shares: Mapping[Premise, float]) -> Pool:
    return Pool(problem, list(shares), charges=charges(problem, shares.values()))


def elect(problem: Problem, shares: Mapping[Premise, float]) -> Fit:
    """The best rules within the limits."""
    pool, limits, fit = pool_of(problem, shares), problem.limits, problem.baseline
    # The dispersion, and under most losses the rows' weights, are known better once some rules are in.
    for part in (0.25, 0.5, 0.75, 1.0) if problem.loss.link == "logit" else (0.5, 1.0):
        fit = pool.improved(fit, limits._replace(rules=math.ceil(part * limits.rules)))
    fits = [fit]
    for price in constants.CONDITION_PRICES:
        fits.append(pool.improved(pool.improved(fits[-1], limits, price), limits))
    return min(fits, key=lambda fit: fit.deviance + charges(problem, map(shares.__getitem__, fit.rules)).sum())


class Contributions:
    """Each rule's strength times its effects, on some rows, ready to be compared with another model's."""

    def __init__(self, fit: Fit, points: Points) -> None:
        x, weight = np.ascontiguousarray(points.x[:, :_ROWS_TO_COMPARE]), points.weight[:_ROWS_TO_COMPARE]
        effects = fit.effects[:, 1:].T
        self._strengths = _standardised(Layout(fit.rules).design(x)[1:], weight)
        self._directions = effects / np.maximum(np.linalg.norm(effects, axis=1, keepdims=True), 1e-300)

    def found_in(self, others: Sequence["Contributions"]) -> Floats:
        """For each rule, the share of the other models that have one whose contribution correlates with its own."""
        found = np.zeros(len(self._strengths))
        for other in others:
            correlations = np.dot(self._strengths, other._strengths.T) * np.dot(self._directions, other._directions.T)
            found += (correlations >= constants.RECURS).any(axis=1)
        return found / len(others)
