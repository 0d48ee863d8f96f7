"""From training rows to a system: choose starts, train, and fold the scaling back out."""

from dataclasses import replace

import numpy as np

from clearfis.arrays import Floats
from clearfis.learn import tuning
from clearfis.learn.anfis import constants, conversion, starts
from clearfis.learn.anfis.fcm import fuzzy_c_means
from clearfis.learn.anfis.network import Network
from clearfis.learn.anfis.problem import Problem
from clearfis.learn.anfis.settings import FAMILIES, Settings
from clearfis.learn.anfis.shared import training as shared
from clearfis.learn.anfis.solvers import Schedule
from clearfis.learn.anfis.space import VALIDATION_FOLDS, Space
from clearfis.learn.anfis.trainer import Run
from clearfis.learn.diagnostics import leads
from clearfis.learn.diagnostics.support import described, judged_by
from clearfis.learn.rows import LocalRows, Shard, Training
from clearfis.learn.screening import strongest_inputs
from clearfis.learn.tuning.holding import Pins
from clearfis.system import FuzzySystem


def learn(data: Training, settings: Settings, validation: Shard | None = None) -> tuple[FuzzySystem, dict[str, Floats]]:
    """The system, and the history of the run that gave it."""
    if settings.init is not None:
        init = tuning.for_targets(settings.init, data.outputs)
        settings = replace(settings, init=(init := init.to_sugeno() if settings.order else init))
        # The kernels' X-pass is for rules that each have their own sets.
        pins, distinct = Pins.of(init, settings.pin), settings.target is not None
        mirrored = settings.keep_symmetry and pins.keep_symmetric(init)
        if conversion.smooth_family(init) is None or distinct or mirrored or len(pins.rows):
            return tuning.tune(init, data, validation, settings.order, settings.max_epochs, distinct, pins, mirrored)
    elif settings.start == "grid":
        settings = replace(settings, init=starts.grid(data, settings))
    space = Space.of(data, data.usable, len(settings.classes.labels) if settings.classes else 0)
    system, runs, space = _trained(data, space, settings, validation, constants.STARTS)
    if validation is not None:
        system = judged_by(system, data, system, validation, validation.weight)
    elif data.n_rows >= constants.LEAST_ROWS_TO_VALIDATE:
        system = _judged(system, data, space, settings)
    if settings.start == "grid":
        system = starts.relabelled(system, data.sample)
    system = leads.with_leads(system, data.rows, data.n_rows)
    if not settings.shares_terms and (settings.init is None or leads.has_gists(settings.init)):
        system = leads.with_gists(system, data.sample)
    return described(system, data.sample.x, data.sample.weight), _history(runs, space)


def _judged(system: FuzzySystem, data: Training, space: Space, settings: Settings) -> FuzzySystem:
    """The validation rows chose among epochs and starts, so the errors come from one more run, without other rows."""
    sample = data.sample
    held = sample.fold_weight(1, VALIDATION_FOLDS)
    if data.n_rows > constants.ROWS_PER_PARAMETER * _n_parameters(system):
        return judged_by(system, data, system, sample, sample.weight)
    rest = sample.with_weight(sample.weight - held)
    blind = replace(data, rows=LocalRows([rest]), sample=rest, n_rows=float(rest.weight.sum()))
    return judged_by(system, data, _trained(blind, space, settings, None, n_starts=1)[0], sample, held)


def _n_parameters(system: FuzzySystem) -> int:
    # Each further output brings its own values to learn from, too.
    slopes = sum(np.count_nonzero(getattr(rule.conclusions[0], "slopes", ())) for rule in system.rules)
    return len(system.rules) + int(slopes) + 2 * sum(len(variable.terms) for variable in system.used_inputs)


def _trained(
    data: Training, space: Space, settings: Settings, validation: Shard | None, n_starts: int
) -> tuple[FuzzySystem, list[Run], Space]:
    if settings.shares_terms:
        return shared.trained(data, space, settings, validation, n_starts)
    rng = np.random.default_rng(data.seed)
    if settings.init is not None:
        settings, network, start = conversion.from_system(settings.init, settings, space)
        problem = Problem(data, space, settings, network, validation)
        runs = [problem.refined(start, settings.max_epochs, problem.variance, "Tuning")]
    elif settings.solver == "paper":
        problem = _fresh(data, space, settings, validation)
        runs = [problem.refined(_clustered(problem, rng), settings.max_epochs, problem.variance, "Training")]
    else:
        options = _spaces(data, space) if n_starts > 1 else [space]
        problems = [_fresh(data, option, settings, validation) for option in options]
        searched = [(problem, _search(problem, rng, n_starts)) for problem in problems]
        problem, found = min(searched, key=lambda pair: pair[1].result.validation_error)
        runs = [found]
        if len(data.sample.y) > constants.SEARCH_ROWS:
            noise = found.result.validation_error
            runs.append(problem.refined(found.result.sets, settings.max_epochs // 4, noise, "Refining"))
    best = runs[-1].result
    sets = conversion.rounded_sets(best.sets, problem.space, problem.settings)
    conclusions, error, *_ = problem.network.solve(problem.part(data.rows, "all"), sets, best.ridge)
    return (
        conversion.to_system(data, problem.space, problem.settings, sets, conclusions, np.sqrt(error)),
        runs,
        problem.space,
    )


def _fresh(data: Training, space: Space, settings: Settings, validation: Shard | None) -> Problem:
    if not space.inputs:
        settings = replace(settings, n_rules=1)
    elif settings.start == "subtractive":
        settings = replace(settings, n_rules=len(starts.subtractive(data.sample, space, settings.radius)))
    prior = np.zeros((len(data.outputs), settings.n_rules, 1 + settings.order * len(space.numeric)))
    if settings.solver != "paper":
        prior[:, :, 0] = np.average(space.scaled_targets(data.sample), weights=data.sample.weight, axis=0)[:, None]
    return Problem(data, space, settings, Network(FAMILIES[settings.membership], prior), validation)


def _spaces(data: Training, whole: Space) -> list[Space]:
    """All the inputs and, for a wide table, a short list too: each useless input in a rule adds noise."""
    if len(whole.inputs) <= constants.WIDE_TABLE or data.n_rows < constants.LEAST_ROWS_TO_VALIDATE:
        return [whole]
    sample = data.sample.take(slice(constants.SEARCH_ROWS))
    fitting = np.maximum(sample.weight - sample.fold_weight(0, VALIDATION_FOLDS), 0.0)
    matrix, targets = whole.matrix(sample.x), whole.scaled_targets(sample).T
    axes = {axis for values in targets for axis in strongest_inputs(matrix, values, fitting, constants.SHORT_LIST)}
    return [Space.of(data, [whole.columns[axis] for axis in axes]), whole]


def _search(problem: Problem, rng: np.random.Generator, n_starts: int) -> Run:
    """Let the rules find their order on a sample, from several starts."""
    settings = problem.settings
    trainer = problem.trainer(LocalRows([problem.sample]))
    schedule = Schedule(
        settings.max_epochs, max(1, round(constants.RAMP * settings.max_epochs)), settings.learning_rate
    )
    is_one = problem.network.prior[0].size > constants.UNKNOWNS_FOR_ONE_START or settings.start == "subtractive"
    n_starts = 1 if is_one else n_starts
    runs = (
        trainer.run(_clustered(problem, rng), schedule, problem.variance, f"Start {start + 1} of {n_starts}")
        for start in range(n_starts)
    )
    return min(runs, key=_loss)


def _loss(run: Run) -> float:
    # The validation rows alone are too few to tell close runs apart.
    return 0.75 * run.result.train_error + 0.25 * run.result.validation_error + run.result.penalty


def _clustered(problem: Problem, rng: np.random.Generator) -> Floats:
    settings, sample = problem.settings, problem.sample
    if settings.start == "subtractive" and problem.space.inputs:
        centers = starts.subtractive(problem.data.sample, problem.space, settings.radius)
        widths = np.full(centers.shape, settings.radius / np.sqrt(8))
    else:
        centers, widths = fuzzy_c_means(problem.space.matrix(sample.x), sample.weight, settings.n_rules, rng)
    widths = np.maximum(widths, 0.01 if settings.solver == "paper" else 0.1)
    if settings.initial_width is not None:
        widths[:] = settings.initial_width
    if settings.solver != "paper":
        # With many inputs the clusters all but coincide, and equal rules would get equal gradients forever.
        centers += rng.normal(scale=0.02, size=centers.shape)
    return np.ascontiguousarray([centers, widths, np.full_like(centers, 2.0)])


def _history(runs: list[Run], space: Space) -> dict[str, Floats]:
    epochs = [epoch for run in runs for epoch in run.epochs]
    is_chosen = [run is runs[-1] and count == run.best for run in runs for count in range(len(run.epochs))]
    return {
        "train_rmse": space.target_span.mean() * np.sqrt([epoch.train_error for epoch in epochs]),
        "validation_rmse": space.target_span.mean() * np.sqrt([epoch.validation_error for epoch in epochs]),
        "distinguishability": np.array([epoch.distinguishability for epoch in epochs]),
        "widths": np.array([epoch.sets[1, :, : len(space.numeric)] for epoch in epochs]),
        "chosen": np.array(is_chosen, dtype=bool),
    }
