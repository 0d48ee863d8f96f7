"""From a structure to a system: fitted to all rows, named, rounded and measured."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn.compact import constants, validation
from clearfis.learn.compact.axes import Axis, Points, on_axes
from clearfis.learn.compact.equations import Equations
from clearfis.learn.compact.fits import Fit
from clearfis.learn.compact.naming import named, ordered
from clearfis.learn.compact.problem import Problem
from clearfis.learn.compact.pruning import Path
from clearfis.learn.compact.structure import Structure, design_of, signs_of
from clearfis.learn.compact.validation import Replica
from clearfis.learn.conclusions import effects, solver
from clearfis.learn.conclusions.effects import Target
from clearfis.learn.diagnostics import density, support
from clearfis.learn.rows import SAMPLE_ROWS, LocalRows, Training
from clearfis.learn.threads import Threads, threads
from clearfis.system import Classes, FuzzySystem, Inference, Output
from clearfis.system.explain.importance import with_distributions, with_importances
from clearfis.system.fitted.mixture import Mixture
from clearfis.system.losses import Loss
from clearfis.system.variables import Input

# Long enough for threads to run without waiting on each other.
_ROWS_AT_ONCE = 16_384


def _quadratic(
    points: Points, axes: Sequence[Axis], structure: Structure, loss: Loss, flat: Floats
) -> solver.Quadratic:
    parts = (points.take(slice(start, start + _ROWS_AT_ONCE)) for start in range(0, len(points.weight), _ROWS_AT_ONCE))
    own = flat.reshape(len(points.y), -1)
    return reduce(add, (solver.quadratic(loss, p.y, p.weight, design_of(axes, structure, p), own) for p in parts))


class Assembler:
    """`order` gives, for each of the system's classes, its code in the data."""

    def __init__(
        self,
        data: Training,
        inputs: Sequence[Input],
        classes: Classes | None,
        order: Sequence[int],
        problem: Problem,
        target: Target,
        replicas: Sequence[Replica],
    ) -> None:
        self._data, self._inputs, self._classes, self._order = data, inputs, classes, np.array(order, dtype=int)
        self._problem, self._target, self._replicas = problem, target, replicas

    def release_rows(self) -> None:
        """Keep only the sample, which is enough for the sizes that were not chosen."""
        self._data = replace(self._data, rows=LocalRows([]), workers=Threads())

    def _on_first_rows(self) -> Problem:
        return replace(self._problem, points=self._problem.points.take(slice(SAMPLE_ROWS)))

    def on_all_rows(self, fit: Fit) -> Fit:
        """The effects on all rows, where the search did without some."""
        data, axes = self._data, self._problem.axes
        # Only the inputs in use are read.
        used = [axes[index] for index in fit.structure.curves]
        structure = fit.structure.renumbered()
        rows = LocalRows([self._problem.points]) if data.sample_is_all else data.rows.map(on_axes, used, self._target)
        own = (axes, fit.structure) if data.sample_is_all else (used, structure)
        quadratic_at = partial(rows.sum, _quadratic, *own, fit.loss)
        _, _, y, weight, count = points = self._on_first_rows().points
        terms = fit.loss.row_terms(y, fit.effects @ design_of(axes, fit.structure, points))
        dispersions = effects.dispersions(fit.loss, terms, weight, count, structure.n_rules)
        best = effects.shrunk(quadratic_at, fit.loss, fit.effects, dispersions, signs_of(axes, fit.structure))
        return replace(fit, effects=best)

    def whole(self, fit: Fit, size: int | None) -> FuzzySystem:
        """Judged by the replicas of this size, or by the whole ones, and with the mixtures of its inputs."""
        system = self._system(fit)
        jobs = partial(self._judged, system, size), partial(self._mixtures, system)
        judged, mixtures = self._data.workers.apply(lambda job: job(), jobs)
        return judged.replace(mixtures=mixtures)

    def smaller(self, structure: Structure) -> FuzzySystem:
        fit = Fit.from_search(Equations(self._on_first_rows(), structure))
        return self._judged(self._system(fit), structure.n_rules)

    def _system(self, fit: Fit) -> FuzzySystem:
        problem, sample = self._on_first_rows(), self._data.sample.take(slice(SAMPLE_ROWS))
        _, _, y, weight, count = problem.points
        inputs, rules, parts, basis = named(self._inputs, problem, fit, sample)
        if self._replicas:
            shares = self._recurrence(fit)
            rules = [rule.replace(recurrence=shares[part]) for rule, part in zip(rules, parts, strict=True)]
        system = FuzzySystem(tuple(inputs), self._outputs(), tuple(rules), Inference("sum"), self._classes)
        design = basis @ design_of(problem.axes, fit.structure, problem.points)
        by_rule = self._by_class(np.linalg.solve(basis.T, fit.effects.T).T.astype(float))
        if len(self._order):
            y = self._target.encoded(np.argsort(self._order)[sample.y.astype(int)])
        variance_weight = weight**2 / count * weight.sum() / self._data.n_rows
        target = replace(self._target, loss=fit.loss)
        system = effects.with_effects(system, target, by_rule, design, y, weight, variance_weight)
        system = with_distributions(system.replace(exposure=self._data.exposure), sample.x, sample.weight)
        return ordered(with_importances(system, sample.x, sample.weight))

    def _mixtures(self, system: FuzzySystem) -> list[Mixture]:
        folds = self._data.folds(constants.FOLDS)
        splits = [(train > 0, test > 0) for train, test in zip(folds.trains, folds.blocks, strict=False)]
        return density.mixtures(system, self._data.sample.x, splits)

    def _by_class(self, values: Floats) -> Floats:
        """From the data's order of the classes to the system's. Naming a class of interest changes nothing else."""
        if len(self._order) == 2:
            return values if self._order[1] else -values
        return values[self._order] if len(self._order) else values

    def _recurrence(self, fit: Fit) -> list[float]:
        points = self._problem.points.take(slice(constants.COMPARED_ROWS))
        fits = fit, *(replica.fit.calmed(self._problem) for replica in self._replicas)
        own, *others = (one.contributions(self._problem, points) for one in fits)
        return validation.recurrence(validation.likeness(own, others)).tolist()

    def _judged(self, system: FuzzySystem, size: int | None) -> FuzzySystem:
        """With the scores and intervals that the replicas had on the rows that they never saw."""
        replicas, target, split = self._replicas, self._target, self._data.split
        if not replicas:
            return system
        rows = np.concatenate([replica.rows for replica in replicas])
        # The sample's own order is random, so any first part of it stands for the whole.
        order = np.argsort(rows, kind="stable")
        outputs = np.hstack([replica.eta(size) for replica in replicas])[:, order] * target.stretch + target.shift
        outputs = self._by_class(outputs) if system.classes else target.loss.mean(outputs)
        weight = np.concatenate([replica.tested.weight for replica in replicas])[order]
        unseen = self._data.sample.take(rows[order])._replace(weight=weight)
        if system.classes:
            unseen = unseen._replace(y=np.argsort(self._order)[unseen.y.astype(int)].astype(float))
        folds = np.repeat(np.arange(len(replicas)), [len(replica.rows) for replica in replicas])[order]
        system = support.judged(system, self._data, unseen, outputs.T, None if split is None else folds)
        return system.tested_as(
            [one.replace(scorecard=one.scorecard and one.scorecard.replace(folds=len(replicas))) for one in system.each]
        )

    def _outputs(self) -> tuple[Output, ...]:
        classes = self._classes
        if classes is None:
            return self._data.outputs
        events = classes.labels if classes.link == "softmax" else [f"{classes.name} = {classes.labels[1]}"]
        return tuple(Output(f"log-odds({event})", (-5.0, 5.0)) for event in events)


class Sizes(Mapping[int, FuzzySystem]):
    """The system of each size. The smaller ones are made when they are first asked for.

    That takes the sample of the rows, so a pickle or a copy is a plain dict of all of them, and holds no rows. `like`
    is the size of the replicas that stand for the whole system, if they are not whole themselves.
    """

    def __init__(self, assembler: Assembler, path: Path, fit: Fit, like: int | None) -> None:
        self._assembler, self._path, self._whole = assembler, path, assembler.whole(fit, like)
        self.finish: Callable[[FuzzySystem], FuzzySystem] = lambda system: system
        self._systems: dict[int, FuzzySystem] = {}
        assembler.release_rows()

    def __getitem__(self, size: int) -> FuzzySystem:
        if size not in range(len(self)):
            raise KeyError(size)
        if size not in self._systems:
            self._systems[size] = self.finish(self._whole if size == len(self) - 1 else self._smaller(size))
        return self._systems[size]

    def _smaller(self, size: int) -> FuzzySystem:
        with threads(1):
            system = self._assembler.smaller(self._path.structure(size))
        return system.replace(mixtures=self._whole.mixtures)

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self._whole.rules) + 1

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
