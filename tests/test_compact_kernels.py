from math import inf

import numpy as np
import numpy_reference as reference
import pytest
from numpy.testing import assert_allclose

from clearfis.learn.compact import candidates, fitting, losses
from clearfis.learn.compact.axes import Levels, Points, Scale
from clearfis.learn.compact.structure import Among, Layout, Span, made_room, premise, slopes_by_axis
from clearfis.learn.rows import LocalRows, Threads

KNOTS = np.linspace(0, 1, 17)
AXES = [Scale(0, None, 0, 1, KNOTS), Scale(1, None, 0, 1, KNOTS), Levels(2, None, np.arange(5), 4)]
STRUCTURE = (
    (Span(0, 0.2, 0.5, inf, inf),),
    (Span(0, 0.2, 0.5, 0.5, 0.9), Span(1, -inf, -inf, 0.3, 0.6)),
    (Span(1, 0.3, 0.6, inf, inf), Among(2, frozenset({1, 3}))),
)


def points(n_classes=0):
    rng = np.random.default_rng(0)
    x = np.array([rng.uniform(-0.1, 1.1, 700), rng.random(700), rng.integers(0, 4, 700)])
    y = np.sin(5 * x[0]) * x[1] + (x[2] == 2) + rng.normal(0, 0.2, 700)
    if n_classes:
        y = np.digitize(y, [0.2, 0.8][: n_classes - 1]) == np.arange(n_classes)[-(1 if n_classes == 2 else 3) :, None]
    return Points(x, np.atleast_2d(y).astype(float), rng.uniform(0.5, 1.5, 700))


def columns(structure, x):
    def match(clause):
        if isinstance(clause, Among):
            return np.isin(x[clause.axis], list(clause.codes))
        return np.interp(x[clause.axis], np.clip(clause[1:], -9, 9), [0, 1, 1, 0])

    return np.array([np.ones(x.shape[1]), *(np.prod([match(c) for c in rule], axis=0) for rule in structure)])


def test_strengths_match_numpy():
    assert_allclose(Layout(STRUCTURE, AXES).strengths(points().x), columns(STRUCTURE, points().x), atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_gradient_matches_finite_differences(n_classes):
    data, layout = points(n_classes), Layout(STRUCTURE, AXES)
    effects = np.random.default_rng(1).normal(size=(4, len(data.y)))

    def loss(parameters):
        eta = parameters[: effects.size].reshape(-1, 4) @ columns(layout.moved(parameters[effects.size :]), data.x)
        if not n_classes:
            return data.weight @ (data.y - eta)[0] ** 2
        eta, y = (np.vstack([0 * eta, eta]), np.vstack([1 - data.y, data.y])) if n_classes == 2 else (eta, data.y)
        return -2 * data.weight @ np.log((y * np.exp(eta)).sum(axis=0) / np.exp(eta).sum(axis=0))

    parameters = np.append(effects.T, layout.peaks)
    model = losses.quadratic(data, layout, layout.peaks, layout.n_moving, effects, n_classes > 0)
    assert_allclose(model.loss, loss(parameters))
    assert_allclose(-2 * model.pull, reference.finite_differences(loss, parameters, 1e-7), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("swaps", [False, True])
def test_gains_are_those_of_refitting_by_least_squares(swaps, monkeypatch):
    for cost in ("CONDITION_COST", "PEAK_COST", "LEVEL_COST", "INPUT_COST", "TWO_SIDED_COST"):
        monkeypatch.setattr(fitting, cost, 0.0)
    data = points()
    objective = fitting.Objective(LocalRows([data]), data.weight.sum(), AXES, False, noise=1e-9)
    fit = objective.fit(STRUCTURE, np.zeros((4, 1)))
    ranking = candidates.Scorer(data, AXES, 3, 5, Threads()).rank(objective, fit, swaps)
    moves = [move for kind in (0, 1) for move in ranking.moves(swaps, kind, 15)]
    assert {type(move.clause) for move in moves} == {Span, Among}
    root = np.sqrt(data.weight)
    for move in moves:
        rules = [rule for r, rule in enumerate(STRUCTURE) if r != move.replaces]
        design = columns([*rules, premise(*move.parent, move.clause)], data.x) * root
        assert_allclose(move.gain, fit.loss - np.linalg.lstsq(design.T, data.y[0] * root)[1][0], atol=0.05)


def test_cutting_a_slope_keeps_one_vocabulary():
    variants = list(made_room(STRUCTURE, Span(0, 0.35, 0.5, inf, inf)))
    assert len(variants) == 4
    assert all(slopes_by_axis(variant)[0] <= {(0.2, 0.35), (0.35, 0.5), (0.5, 0.9)} for variant in variants)
