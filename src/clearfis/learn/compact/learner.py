"""From training rows to a compact system of every size, and the size to use.

Voters search subsamples. Their rules are pooled, the best are chosen by gain and votes, their corners are tuned, and
rules are dropped one by one. Each voter leaves out two folds, so for each fold the same steps can be taken again with
voters and rows that never saw it. Those replicas choose the size, and give the errors and each rule's recurrence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.learn import effects, solver
from clearfis.learn.compact import finishing, pruning, vote, voters
from clearfis.learn.compact.axes import Points, axes_of, on_axes
from clearfis.learn.compact.constants import FOLDS, REPLICA_ROWS, VOTER_ROWS
from clearfis.learn.compact.naming import Namer
from clearfis.learn.compact.premises import Layout
from clearfis.learn.compact.problem import Fit, Limits, Problem
from clearfis.learn.compact.validation import HeldOut, beats_chance, of_size
from clearfis.learn.effects import Target
from clearfis.learn.rows import Rows, Training
from clearfis.system import Classes, FuzzySystem, Inference, Output
from clearfis.system.evidence import Calibration
from clearfis.system.losses import Loss, LossName
from clearfis.system.variables import Input

_LEAST_ROWS_TO_VALIDATE = 12


@dataclass(frozen=True)
class Settings:
    """`inputs` are those of the data by name, with an expert's terms and directions."""

    limits: Limits
    inputs: Mapping[str, Input]
    loss: LossName
    classes: Classes | None = None


@dataclass(frozen=True)
class Result:
    """Element k of `path`, `train_loss` and `held_out_loss` is for k rules; element 0 is the baseline alone.

    A loss is the root mean squared error or its like under Huber's loss, the mean deviance, or the log loss.
    """

    path: list[FuzzySystem]
    size: int
    train_loss: Floats
    held_out_loss: Floats


@dataclass(frozen=True)
class Search:
    """`fits` has the model of each size, and `replicas` those made without each fold."""

    fits: list[Fit]
    voters: list[Fit]
    replicas: list[list[Fit]]
    held_out: HeldOut | None


def learn(data: Training, settings: Settings) -> Result:
    n_classes = len(settings.classes.labels) if settings.classes else 0
    target = Target.of(data.sample.y, data.sample.weight, settings.loss, n_classes)
    axes = axes_of(data, settings.inputs)
    problem = Problem(on_axes(data.sample, axes, target), axes, target.loss, settings.limits)
    for _ in range(2 if settings.loss == "huber" else 0):
        # Huber's threshold belongs to the size of the errors, which a first search shows.
        pilot = voters.propose(problem.on(problem.points.weight, VOTER_ROWS))
        target = target.with_errors((problem.points.y - pilot.eta(problem.points))[0], problem.points.weight)
        problem = replace(problem, loss=target.loss)
    search = _search(data, problem)
    systems, losses = _Finisher(data, settings, problem, target, search).path()
    if search.held_out is None:
        # With too few rows to hold any out, use only a rule that cuts the deviance to a fraction.
        size = int(len(losses) > 1 and losses[1] < losses[0] / 4)
        return Result(systems, size, _reported(losses, target), np.full(len(losses), np.nan))
    size = search.held_out.best_size(search.fits) if beats_chance(problem, search.fits) else 0
    return Result(systems, size, _reported(losses, target), _reported(search.held_out.mean_deviances, target))


def _search(data: Training, problem: Problem) -> Search:
    def fits_from(own: Problem, proposals: Sequence[Fit]) -> list[Fit]:
        if not any(voter.rules for voter in proposals):
            return [own.baseline]
        trust = vote.tally(own, proposals)
        return pruning.path(own, vote.elect(own, trust), trust)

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

    progress.report("Searching", 0, 2)
    proposals = data.workers.apply(voter, pairs)
    progress.report("Voting", 1, 2)
    n_replicas = FOLDS if problem.n_rows < REPLICA_ROWS else FOLDS // 2
    fits, *replicas = data.workers.apply(replica, [None, *range(n_replicas)])
    return Search(fits, proposals, replicas, HeldOut.of(problem, folds[:n_replicas], replicas, len(fits)))


def _reported(mean_deviances: Floats, target: Target) -> Floats:
    if target.loss.link == "identity":
        return target.spread * np.sqrt(mean_deviances)
    return mean_deviances * {"poisson": target.spread, "gamma": 1.0, "log_loss": 0.5}[target.loss.name]


def _quadratic(points: Points, loss: Loss, layout: Layout, at: Floats) -> solver.Quadratic:
    """The sums over one shard, in stretches that fit the processor's cache."""
    total = None
    for start in range(0, len(points.weight), 4096):
        rows = slice(start, start + 4096)
        design = layout.design(np.ascontiguousarray(points.x[:, rows]))
        part = solver.quadratic(loss, points.y[:, rows], points.weight[rows], design, at)
        total = part if total is None else total + part
    assert total is not None
    return total


class _Finisher:
    """Turns the fit of each size into a system: rounded, fitted to all rows, named and measured."""

    def __init__(self, data: Training, settings: Settings, problem: Problem, target: Target, search: Search) -> None:
        self._data, self._classes, self._problem = data, settings.classes, problem
        self._target, self._search = target, search
        self._rows: Rows | None = None if data.sample_is_all else data.rows.map(on_axes, problem.axes, target)
        self._namer = Namer(list(settings.inputs.values()), problem.axes, data.sample, len(problem.points.y))
        self._voters = [vote.Contributions(voter, problem.points) for voter in search.voters]

    def path(self) -> tuple[list[FuzzySystem], Floats]:
        """The systems, and their mean deviances."""
        results = []
        for size, fit in enumerate(self._search.fits):
            progress.report("Rounding", size, len(self._search.fits))
            results.append(self._finished(fit))
        return [system for system, _ in results], np.array([loss for _, loss in results])

    def _finished(self, fit: Fit) -> tuple[FuzzySystem, float]:
        problem, sample, size = self._problem, self._data.sample, len(fit.rules)
        fit, corners = finishing.with_short_corners(problem, fit)
        fit = finishing.oriented(problem, fit)
        layout = Layout(fit.rules)
        design = layout.design(problem.points.x)
        fit = problem.fitted(fit, design, is_settled=True)
        if self._rows is not None:
            # The sample's effects are so near that one step settles them.
            here = self._rows.sum(_quadratic, problem.loss, layout, fit.effects)
            step, _ = solver.newton_step(here, fit.effects.ravel(), problem.prior(fit))
            fit = replace(fit, effects=fit.effects + step.reshape(fit.effects.shape))
        inputs, rules = self._namer.named(fit.rules, corners)
        if self._search.replicas:
            rules = [rule.replace(recurrence=share) for rule, share in zip(rules, self._recurrence(fit), strict=True)]
        system = FuzzySystem(tuple(inputs), self._outputs(), tuple(rules), Inference("sum"), self._classes)
        variance_weight = sample.weight**2 / sample.count * problem.n_rows / self._data.n_rows
        system = effects.with_effects(system, self._target, fit.effects, design, *problem.points[1:], variance_weight)
        centred = design[1:] - (design[1:] @ sample.weight / problem.n_rows)[:, None]
        order = np.argsort(-(centred**2 @ sample.weight) * (fit.effects[:, 1:] ** 2).sum(axis=0), kind="stable")
        system = system.replace(rules=[system.rules[index] for index in order], calibration=self._calibration(size))
        return system, fit.deviance / problem.n_rows

    def _recurrence(self, fit: Fit) -> list[float]:
        """The replicas say how often this whole method finds a rule. The many voters make that less coarse."""
        points, size = self._problem.points, len(fit.rules)
        own = vote.Contributions(fit, points)
        replicas = [vote.Contributions(of_size(fits, size), points) for fits in self._search.replicas]
        return np.round((own.found_in(replicas) + own.found_in(self._voters)) / 2, 2).tolist()

    def _calibration(self, size: int) -> Calibration | None:
        held_out = self._search.held_out
        if held_out is None or self._classes is not None:
            return None
        return Calibration.of(self._target.spread * (held_out.y - held_out.predictions[size]), held_out.weight)

    def _outputs(self) -> tuple[Output, ...]:
        classes = self._classes
        if classes is None:
            return (Output(self._data.target, self._data.target_range),)
        events = classes.labels if classes.link == "softmax" else [f"{classes.name} = {classes.labels[1]}"]
        return tuple(Output(f"log-odds({event})", (-5.0, 5.0)) for event in events)
