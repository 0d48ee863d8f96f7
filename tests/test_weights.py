"""Weights are relative, counts are repeats, and no target value is dropped for being large."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from clearfis import ClearfisError, CompactRegressor, XANFISRegressor

MODELS = [CompactRegressor(4), XANFISRegressor(max_epochs=30)]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_multiplying_all_weights_changes_nothing(plant, model):
    weight = np.random.default_rng(0).integers(1, 40, 400)
    assert len({model.fit(*plant, sample_weight=factor * weight).system_ for factor in (1, 7, 0.013, 1e9)}) == 1


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_counts_are_repeats(plant, model):
    (X, y), counts = plant, np.random.default_rng(0).integers(0, 4, 400)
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
