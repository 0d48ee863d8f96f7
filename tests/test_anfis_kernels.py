import numpy as np
import numpy_reference as reference
import pytest
from numpy.testing import assert_allclose

from clearfis.kernels.anfis import blocks, passes, spacing
from clearfis.learn.anfis.network import Network, Part
from clearfis.learn.anfis.settings import FAMILIES, Settings
from clearfis.learn.anfis.solvers import Schedule
from clearfis.learn.anfis.space import Blocks
from clearfis.learn.anfis.trainer import Trainer
from clearfis.learn.rows import LocalRows


def in_blocks(x, y, weight, precision=np.float64):
    x, y, weight = (values.astype(precision) for values in (x, y, weight))
    x, y, weight = (
        np.concatenate([a, np.zeros((-len(a) % blocks.BLOCK, *a.shape[1:]), precision)]) for a in (x, y, weight)
    )
    x, y = (
        np.ascontiguousarray(a.reshape(len(a) // blocks.BLOCK, blocks.BLOCK, -1).transpose(0, 2, 1)) for a in (x, y)
    )
    return Part(LocalRows([Blocks(x, y, weight.reshape(-1, blocks.BLOCK))]))


def problem(n_rows=300, n_inputs=3, n_rules=4):
    rng = np.random.default_rng(1)
    size = (n_rules, n_inputs)
    sets = np.array([rng.random(size), rng.uniform(0.2, 0.6, size), rng.uniform(1, 3, size)])
    return rng.random((n_rows, n_inputs)), rng.random(n_rows), rng.uniform(0.5, 1.5, n_rows), sets


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("order", "n_inputs", "n_rows"), [(0, 3, 300), (1, 3, 300), (0, 70, 300), (1, 70, 90), (1, 40, 700)]
)
def test_conclusions_are_the_ridge_solution(family, order, n_inputs, n_rows):
    x, y, weight, sets = problem(n_rows, n_inputs)
    prior = np.full((1, 4, 1 + order * n_inputs), 0.3)
    found, error, mean_shares, _ = Network(FAMILIES[family], prior).solve(in_blocks(x, y, weight), sets, 1e-3)
    design = reference.design(x, reference.shares(x, *sets, family), order)
    weighted = design.T * weight / weight.sum()
    expected = np.linalg.solve(weighted @ design + 1e-3 * np.eye(prior.size), weighted @ y + 1e-3 * prior.ravel())
    assert_allclose(found.ravel(), expected, atol=1e-9)
    assert_allclose(mean_shares, np.average(reference.shares(x, *sets, family), weights=weight, axis=0))
    assert_allclose(error, np.average((design @ expected - y) ** 2, weights=weight))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("term_of", [None, np.array([[0, 1, -1], [0, 2, 3], [-1, 1, 3], [2, -1, 0]])])
def test_gradient_matches_finite_differences(family, order, term_of):
    x, y, weight, sets = problem()
    network, part = Network(FAMILIES[family], np.zeros((1, 4, 1 + 3 * order)), term_of), in_blocks(x, y, weight)
    solution = network.solve(part, sets, 1e-3)

    def loss(sets, price):
        if term_of is not None:
            sets = np.take_along_axis(sets, term_of[None], axis=1)
            sets[1, term_of < 0] = np.inf
        shares = reference.shares(x, *sets, family)
        errors = reference.design(x, shares, order) @ solution.conclusions.ravel() - y
        return np.average(errors**2 + shares @ price, weights=weight)

    price = np.array([0, -0.3, 0, 0.1])
    assert_allclose(network.error(part, sets, solution.conclusions), loss(sets, 0 * price))
    expected = reference.finite_differences(lambda sets: loss(sets, price), sets)
    assert_allclose(network.gradient(part, sets, solution, price), expected, atol=1e-8)


@pytest.mark.parametrize("n_inputs", [1, 2, 3, 10, 800])
@pytest.mark.parametrize("width", [0.001, 0.3])
def test_single_precision_agrees_with_double(n_inputs, width):
    x, y, weight, sets = problem(n_inputs=n_inputs)
    sets[0], sets[1] = 4 * sets[0] - 2, width + width * sets[1]
    network, price = Network(passes.CAUCHY, np.zeros((1, 4, 1))), np.array([0, -0.3, 0, 0.1])
    results = []
    for precision in (np.float32, np.float64):
        part = in_blocks(x, y, weight, precision)
        solution = network.solve(part, sets, 1e-3)
        results.append((solution.conclusions, solution.error, network.gradient(part, sets, solution, price)))
    for single, double in zip(*results, strict=True):
        assert_allclose(single, double, atol=1e-3 * np.abs(double).max() + 1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_shares_survive_a_product_that_underflows(family):
    x, y, weight, sets = problem(n_inputs=800)
    sets[1] = 0.02
    assert not reference.memberships(x, *sets, family)[1].prod(axis=2).any()
    solution = Network(FAMILIES[family], np.zeros((1, 4, 1))).solve(in_blocks(x, y, weight), sets, 1e-3)
    assert_allclose(solution.mean_shares.sum(), 1)


def test_paper_solver_follows_algorithm_1():
    x, y, _, sets = problem()
    settings = Settings(
        n_rules=4, order=0, membership="cauchy", solver="paper", keep_in_range=False,
        max_epochs=20, patience=99, learning_rate=0.1, target=0.5,
    )  # fmt: skip
    trainer = Trainer(settings, Network(passes.CAUCHY, np.zeros((1, 4, 1))), 3, in_blocks(x, y, np.ones(300)), None)
    found = trainer.run(sets, Schedule(20, 0, 0.1), 1.0, "").epochs[-1].sets
    centers, widths = sets[:2]
    for _ in range(20):
        centers, widths = reference.epoch(x, y, centers, widths)
    assert_allclose(found[:2], [centers, widths], atol=1e-10)


@pytest.mark.parametrize("penalty", [lambda s: spacing.distance_loss(s, 3, 0.5)[1:], spacing.influence])
def test_penalty_gradients_match_finite_differences(penalty):
    sets = problem()[3]
    assert_allclose(penalty(sets)[1], reference.finite_differences(lambda s: penalty(s)[0], sets), atol=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_x_pass_meets_the_target_and_keeps_the_order(seed):
    sets = np.random.default_rng(seed).uniform(0.01, 1, (3, 5, 4))
    order = sets[0].argsort(axis=0)
    spacing.spread(sets, 4, 0.25, 0.18, 1.0, True)
    centers, widths = (np.take_along_axis(values, order, axis=0) for values in sets[:2])
    assert_allclose(np.hypot(np.diff(centers, axis=0), np.diff(widths, axis=0)), 0.25)
    assert (np.diff(centers, axis=0) > 0).all()
    assert centers.min() >= -1e-12 and centers.max() <= 1 + 1e-12


@pytest.mark.parametrize(("order", "n_inputs", "n_rows"), [(0, 3, 300), (1, 3, 300), (1, 40, 300), (1, 70, 90)])
def test_several_outputs_are_the_mean_of_each(order, n_inputs, n_rows):
    x, y, weight, sets = problem(n_rows, n_inputs)
    results = []
    for targets in (y[:, None], x[:, :1] ** 2, np.column_stack([y, x[:, 0] ** 2])):
        network = Network(passes.BELL, np.full((targets.shape[1], 4, 1 + order * n_inputs), 0.3))
        part = in_blocks(x, targets, weight)
        solution = network.solve(part, sets, 1e-3)
        gradient = network.gradient(part, sets, solution, np.array([0, -0.3, 0, 0.1]))
        results.append((solution.conclusions.mean(axis=0), solution.error, gradient))
    for first, second, both in zip(*results, strict=True):
        assert_allclose(both, (first + second) / 2, atol=1e-10)
