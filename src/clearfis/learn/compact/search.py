"""The search for rules that recur.

Voters search subsamples. Their rules are pooled, the best are chosen by gain and votes, their corners are tuned, and
rules are dropped one by one. Each voter leaves out two folds, so for each fold the same steps can be taken again with
voters and rows that never saw it. Those replicas choose the size, and give the errors and each rule's recurrence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.learn.compact import pruning, vote, voters
from clearfis.learn.compact.constants import FOLDS, REPLICA_ROWS, VOTER_ROWS
from clearfis.learn.compact.problem import Fit, Problem
from clearfis.learn.compact.validation import HeldOut
from clearfis.learn.rows import Training

_LEAST_ROWS_TO_VALIDATE = 12


@dataclass(frozen=True)
class Search:
    """`fits` has the model of each size, and `replicas` those made without each fold."""

    fits: list[Fit]
    voters: list[Fit]
    replicas: list[list[Fit]]
    held_out: HeldOut | None


def search(data: Training, problem: Problem) -> Search:
    def fits_from(own: Problem, proposals: Sequence[Fit]) -> list[Fit]:
        if not any(voter.rules for voter in proposals):
            return [own.baseline]
        shares = vote.tally(own, proposals)
        return pruning.path(own, vote.elect(own, shares), shares)

    if data.sample.count.sum() < _LEAST_ROWS_TO_VALIDATE:
        proposals = [voters.propose(problem)]
        return Search(fits_from(problem, proposals), proposals, [], None)
    folds = [data.sample.fold_weight(fold, FOLDS) for fold in range(FOLDS)]
    pairs = list(combinations(range(FOLDS), 2))

    def without(*left_out: int) -> Floats:
        return np.sum([weight for fold, weight in enumerate(folds) if fold not in left_out], axis=0)

    def voter(pair: tuple[int, int]) -> Fit:
        weight = without(*pair)
        weight[np.random.default_rng([data.seed, *pair]).permutation(np.flatnonzero(weight))[VOTER_ROWS:]] = 0.0
        return voters.propose(problem.on(weight))

    def replica(fold: int | None) -> list[Fit]:
        if fold is None:
            return fits_from(problem, proposals)
        return fits_from(
            problem.on(without(fold), REPLICA_ROWS),
            [v for v, pair in zip(proposals, pairs, strict=True) if fold in pair],
        )

    progress.report("Searching", 0, 3)
    proposals = data.workers.apply(voter, pairs)
    progress.report("Voting", 1, 3)
    _, y, weight = points = problem.on(problem.points.weight, VOTER_ROWS).points
    consensus = np.mean([voter.eta(points) for voter in proposals], axis=0)
    left, whole = (
        problem.loss.row_terms(y, eta).deviance @ weight for eta in (consensus, problem.baseline.eta(points))
    )
    problem = replace(problem, explained=max(0.0, float(1 - left / whole)) if whole else 0.0)
    n_replicas = FOLDS if problem.n_rows < REPLICA_ROWS else FOLDS // 2
    fits, *replicas = data.workers.apply(replica, [None, *range(n_replicas)])
    return Search(fits, proposals, replicas, HeldOut.of(problem, folds[:n_replicas], replicas, len(fits)))
