"""From training rows to a compact system, and one of every smaller size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from clearfis import progress
from clearfis.arrays import Floats
from clearfis.learn.compact import constants, link, validation
from clearfis.learn.compact.assembly import Assembler, Sizes
from clearfis.learn.compact.axes import axes_of, on_axes
from clearfis.learn.compact.equations import Equations
from clearfis.learn.compact.fits import Fit
from clearfis.learn.compact.problem import Limits, Problem, Twins
from clearfis.learn.compact.pruning import Path
from clearfis.learn.compact.search import Search
from clearfis.learn.compact.structure import Structure, design_of
from clearfis.learn.compact.validation import Replica
from clearfis.learn.conclusions.effects import Target
from clearfis.learn.rows import Training
from clearfis.system import Classes
from clearfis.system.losses import LossName
from clearfis.system.variables import Input

_LEAST_ROWS_TO_VALIDATE = 12
# The evidence for a rule should be this many times the dispersion before the search does without further rows.
_AMPLE_EVIDENCE = 8.0


@dataclass(frozen=True)
class Settings:
    """`inputs` are those of the data by name, with an expert's terms and directions.

    `classes` are in the order of the system's outputs, and `order` gives each one's code in the data.
    """

    limits: Limits
    inputs: Mapping[str, Input]
    loss: LossName | Literal["auto"]
    classes: Classes | None = None
    order: Sequence[int] = ()
    power: float = 1.5


@dataclass(frozen=True)
class Result:
    """Element k of `path`, `train_loss` and `held_out_loss` is for k rules; the last is the model to use.

    A loss is the root mean squared error or its like under Huber's loss, the mean deviance, or the log loss.
    """

    path: Sizes
    train_loss: Floats
    held_out_loss: Floats


def learn(data: Training, settings: Settings) -> Result:
    sample, n_classes = data.sample, len(settings.order)
    target = Target.of(
        sample.y,
        sample.weight,
        "squared_error" if settings.loss == "auto" else settings.loss,
        n_classes,
        settings.power,
    )
    # The search keeps the data's order of two classes, and so sees a constraint on the first one the other way round.
    sign = -1 if list(settings.order) == [1, 0] else 1
    axes = axes_of(data, settings.inputs, sign)
    points = on_axes(sample, axes, target)
    problem = Problem(axes, points, target.loss, settings.limits, Twins(axes, points))
    folds = data.folds(constants.FOLDS)
    splits = list(zip(folds.trains, folds.blocks, strict=False)) if problem.n_rows >= _LEAST_ROWS_TO_VALIDATE else []
    progress.report("Validating", 0, 3)
    replicas: list[Replica] = []
    if settings.loss == "auto" and splits and link.may_be_factors(data):
        target, problem, replicas = link.chosen(data, target, problem, splits)
    replicas += data.workers.apply(lambda split: Replica.of(problem, *split), splits[len(replicas) :])
    progress.report("Searching", 1, 3)
    equations, fit = _searched(problem, replicas)
    progress.report("Rounding", 2, 3)
    size = None
    if replicas:
        by_row, weight = validation.held_out_deviances(replicas, fit.loss)
        # Charges for luck take the rows as independent. Where they are held out in groups or in time they are not.
        size = validation.best_size(by_row, weight, n_errors=2.0 if data.split is None else 1.0)
    if size is not None and size < fit.structure.n_rules:
        equations = Equations(equations.problem, Path.of(equations, fit.structure).structure(size))
        fit = Fit.from_search(equations)
    assembler = Assembler(
        data, list(settings.inputs.values()), settings.classes, settings.order, problem, target, replicas
    )
    if len(equations.problem.points.weight) < len(sample.y) or not data.sample_is_all:
        fit = assembler.on_all_rows(fit)
    fit = fit if settings.limits.for_accuracy else fit.centred(problem).calmed(problem)
    path, effects = validation.path_of(equations, fit)
    seen = points.take(slice(constants.COMPARED_ROWS))
    train = validation.deviances(fit.loss, effects, design_of(axes, fit.structure, seen), seen.y) @ seen.weight
    held_out = np.full(len(train), np.nan)
    if replicas:
        last = len(by_row) - 1 if size is None else size
        held_out = by_row[[*np.minimum(np.arange(len(train) - 1), last), last]] @ weight / weight.sum()
    return Result(
        Sizes(assembler, path, fit, size), _reported(train / seen.weight.sum(), target), _reported(held_out, target)
    )


def _searched(problem: Problem, replicas: Sequence[Replica]) -> tuple[Equations, Fit]:
    """The search on all the rows that it needs, from the most usual replica, with only combinations that recur."""
    evidence = np.mean([replica.evidence for replica in replicas] or [0.0])
    rows = int(max(constants.SEARCH_ROWS, min(_AMPLE_EVIDENCE / (evidence + 1e-12), 1e9)))
    problem = replace(problem, points=problem.points.take(slice(rows)))
    if len(replicas) < 2:
        equations = Search(problem, Structure()).run()
        return equations, Fit.from_search(equations)
    compared = problem.points.take(slice(constants.COMPARED_ROWS))
    others = [replica.fit.contributions(problem, compared) for replica in replicas]
    start, allowed = replicas[validation.most_central(others)].fit.structure, None
    if not problem.limits.for_accuracy:
        dissent = np.mean(
            [[j not in r.fit.structure.curves for j in range(len(problem.axes))] for r in replicas], axis=0
        )
        problem = replace(problem, dissent=dissent)
        allowed = validation.voted_inputs(replicas)
    search = Search(problem, start, allowed)
    fit = Fit.from_search(search.run())
    pairs = zip(fit.structure.combinations, validation.votes(problem, fit, replicas, compared), strict=True)
    unwanted = [runs for runs, share in pairs if share < constants.VOTES and allowed is not None]
    return search.equations, Fit.from_search(search.without(unwanted)) if unwanted else fit


def _reported(mean_deviances: Floats, target: Target) -> Floats:
    if target.loss.link == "identity":
        return np.mean(target.spread) * np.sqrt(mean_deviances / np.size(target.spread))
    if target.loss.link == "logit":
        return mean_deviances / 2
    return mean_deviances * np.mean(target.spread) ** (2 - target.loss.variance_power)
