"""Weights are relative, counts are repeats, and no target value is dropped for being large."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import ClearfisError, CompactRegressor, XANFISRegressor
from clearfis.errors import ClearfisWarning
from clearfis.tables.checks.copies import are_copies

MODELS = [CompactRegressor(4), XANFISRegressor(max_epochs=30)]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_multiplying_all_weights_changes_nothing(plant, model):
    weight = np.random.default_rng(0).integers(1, 40, 400)
    assert len({model.fit(*plant, sample_weight=factor * weight).system_ for factor in (1, 7, 0.013, 1e9)}) == 1


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_counts_are_repeats(plant, model):
    """Of a table whose rows repeat by chance. Other repeats are copies."""
    (X, y), counts = plant, np.random.default_rng(0).integers(0, 4, 400)
    X, y = (X / X.std()).round(), y.round(-1)
    rows = np.repeat(np.arange(400), counts)
    assert model.fit(X, y, counts=counts).system_ == model.fit(X.iloc[rows], y.iloc[rows]).system_
    with pytest.raises(ClearfisError, match="whole numbers"):
        model.fit(X, y, counts=counts / 2)


def test_survey_weights_on_noise_give_no_false_confidence():
    sizes, covered = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        model = CompactRegressor().fit(
            rng.random((150, 5)), rng.normal(size=150), sample_weight=rng.integers(1, 41, 150)
        )
        (low, high), fresh = model.predict_interval(rng.random((2000, 5))).T, rng.normal(size=2000)
        sizes.append(len(model.system_.rules))
        covered.append(np.mean((low <= fresh) & (fresh <= high)))
    assert sizes.count(0) >= 8 and 0.87 <= np.mean(covered) <= 0.94


def test_rare_large_values_count_in_full():
    rng = np.random.default_rng(0)
    is_old = rng.random(3000) < 0.5
    cost = rng.uniform(50, 150, 3000) + 40_000 * (is_old & (rng.random(3000) < 0.05))
    predicted = CompactRegressor().fit({"old": is_old}, cost).predict({"old": [True, False]})
    assert_allclose(predicted, [cost[is_old].mean(), cost[~is_old].mean()], atol=15)


def noise(n_rows, n_copies):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n_rows, 5)).round(2), columns=list("abcdy"))
    return table.loc[table.index.repeat(n_copies)].sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_copies_are_no_evidence_but_counts_are(model):
    copied, plain = noise(80, np.arange(80) % 7 + 1), noise(80, 1)
    with pytest.warns(ClearfisWarning, match="exact copies"):
        system = model.fit(copied.drop(columns="y"), copied.y).system_
    assert system == model.fit(plain.drop(columns="y"), plain.y).system_
    assert model.fit(copied.drop(columns="y"), copied.y, counts=np.ones(len(copied))).system_ != system


def test_copies_never_fall_on_both_sides_of_the_commands_split(run):
    result = run("fit", "-", "--target", "y", "--json", stdin=noise(90, 5).to_csv(index=False))
    found = json.loads(result.stdout)
    assert (found["rules"], found["test_rows"]) == (0, 90) and found["test"]["r2"] < 0.05
    assert "360 of the 450 rows are exact copies" in result.stderr


@pytest.mark.parametrize("chance", [0.005, 0.05, "nearly settled"])
def test_many_orders_of_few_products_are_no_copies(chance):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 200, (300, 3)).round(2)).iloc[rng.integers(0, 300, 5000)].add_prefix("x")
    is_returned = rng.random(5000) < (np.where(X.x0 > 100, 0.98, 0.02) if isinstance(chance, str) else chance)
    cost = is_returned * rng.gamma(2, 500, 5000).round(2)
    assert not are_copies(list(X.to_numpy().T), [is_returned]).any()
    assert CompactRegressor(loss="tweedie").fit(X, cost).predict(X).mean() == pytest.approx(cost.mean(), rel=0.1)


def test_an_oversampled_class_is_copies():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3, 1000)).round(2), np.arange(1000) < 50
    rows = np.repeat(np.arange(1000), 1 + 5 * y)
    assert are_copies(list(X[:, rows]), [y[rows]]).sum() == 250


def test_rows_that_repeat_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    hour, flags = rng.integers(0, 24, 3000), rng.random((8, 3000)) < rng.uniform(0, 0.5, 3000)
    sun = np.maximum(rng.normal(size=3000), 0)
    assert not are_copies([hour, np.sin(hour), np.cos(hour)], [rng.random(3000) < hour / 40]).any()
    assert not are_copies(list(flags[1:]), [flags[0]]).any()
    assert not are_copies([hour, flags[0]], [hour * 1.37 + flags[0]]).any()
    assert not are_copies([rng.lognormal(size=3000).round(3)], [rng.random(3000) < 0.02]).any()
    assert not are_copies([hour[:90] % 3], [(10 * (hour[:90] % 3) + rng.normal(size=90)).round(1)]).any()
    assert not are_copies([sun], [2 * sun]).any()
