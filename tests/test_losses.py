"""One loss serves learning, refitting, the printed rules and the exports."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import huber
from sklearn import metrics
from sklearn.linear_model import GammaRegressor, PoissonRegressor
from test_exchange import check_onnx_and_c

from clearfis import ClearfisError, CompactClassifier, CompactRegressor, FuzzySystem, export, load
from clearfis.system.losses import Loss


@pytest.fixture(scope="module")
def policies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 4000), "urban": rng.random(4000) < 0.4, "idle": rng.random(4000)})
    rate = 0.3 * 3 ** np.clip((35 - X.age) / 17, 0, 1) * 2.0**X.urban
    years = pd.Series(rng.uniform(0.1, 5, 4000).round(2), name="years")
    return X, pd.Series(rng.poisson(rate * years), name="claims"), years, rate


@pytest.fixture(scope="module")
def counted(policies):
    X, claims, years, _ = policies
    return CompactRegressor(loss="poisson").fit(X, claims, exposure=years)


def test_deviances_are_those_of_other_libraries():
    y, eta = np.random.default_rng(0).uniform(0.1, 2, (2, 1, 50))
    for loss, expected in (
        (Loss("huber", 0.4), 2 * huber(0.4, y - eta).mean()),
        (Loss("poisson"), metrics.mean_poisson_deviance(y[0], np.exp(eta[0]))),
        (Loss("gamma"), metrics.mean_gamma_deviance(y[0], np.exp(eta[0]))),
    ):
        assert_allclose(loss.row_terms(y, eta).deviance.mean(), expected)


def test_exposure_gives_the_true_rates(policies, counted):
    X, claims, years, rate = policies
    assert np.mean(np.abs(counted.predict(X) / rate - 1)) < 0.06
    assert_allclose(counted.predict(X, exposure=years).sum(), claims.sum(), rtol=0.01)
    assert {variable.name for variable in counted.system_.used_inputs} == {"age", "urban"}


def test_factors_are_printed_and_a_calculator_gets_the_prediction(policies, counted, tmp_path):
    system, X = counted.system_, policies[0][:50]
    baseline = float(re.search(r"Baseline: claims = (\S+) for each unit of years", str(system))[1])
    factors = np.array(re.findall(r"THEN claims (?:up to |down to )?x(\S+)", system.text(every_rule=True)), dtype=float)
    assert_allclose(baseline * np.prod(factors ** system.firing(X), axis=1), system.predict(X), rtol=1e-12)
    assert f"claims = {system.predict(X)[0]:.6g}" in str(system.explain(X[:1]))
    system.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json") == system
    check_onnx_and_c(system, X, tmp_path)
    with pytest.raises(ClearfisError, match="factors"):
        export(system, tmp_path / "m.fis")
    doubled = system.add_rule("IF urban is True THEN claims x2")
    assert_allclose(doubled.predict(X), system.predict(X) * 2.0**X.urban)
    with pytest.raises(ClearfisError, match=r"x1\.5"):
        system.add_rule("IF urban is True THEN claims +2")


@pytest.mark.parametrize(("loss", "glm"), [("poisson", PoissonRegressor), ("gamma", GammaRegressor)])
def test_effects_are_those_of_a_glm_on_the_same_rules(policies, loss, glm):
    X, claims, _, rate = policies
    y = claims if loss == "poisson" else np.random.default_rng(1).gamma(2, 500 * rate)
    system = CompactRegressor(loss=loss).fit(X, y).system_
    expected = glm(alpha=0, tol=1e-8).fit(system.firing(X), y).predict(system.firing(X))
    for one in (system, system.refit(X, y)):
        assert_allclose(one.predict(X), expected, rtol=0.03)


def test_huber_is_not_swayed_by_slips(plant):
    X, y = plant
    spoiled = y.mask(y.index < 8, 100 * y)
    model = CompactRegressor(loss="huber").fit(X, spoiled)
    assert model.score(X, y) > 0.98 and metrics.r2_score(y, model.system_.refit(X, spoiled).predict(X)) > 0.98


def test_class_weight():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 2))
    y = rng.random(3000) < 0.15 * X[:, 0] ** 2
    plain, balanced = (CompactClassifier(class_weight=weights).fit(X, y) for weights in (None, "balanced"))
    assert metrics.recall_score(y, plain.predict(X)) < 0.1 < 0.6 < metrics.recall_score(y, balanced.predict(X))
    weighted = CompactClassifier().fit(X, y, sample_weight=1 + 4 * y)
    assert CompactClassifier(class_weight={True: 5}).fit(X, y).system_ == weighted.system_.replace(scorecard=None)


@pytest.mark.parametrize(
    ("loss", "y", "options", "message"),
    [
        ("poisson", [-1, 2, 3], {}, "0 or more"),
        ("gamma", [0, 2, 3], {}, "above 0"),
        ("poisson", [1, 2, 3], {"exposure": [1, 0, 1]}, "is 0 in row 2"),
        ("squared_error", [1, 2, 3], {"exposure": [1, 2, 1]}, "needs loss='poisson'"),
        ("absolute", [1, 2, 3], {}, "loss must be one of"),
    ],
)
def test_what_a_loss_cannot_take_is_named(loss, y, options, message):
    with pytest.raises(ClearfisError, match=message):
        CompactRegressor(loss=loss).fit([[1], [2], [3]], y, **options)


def test_refit_keeps_monotonic_constraints_after_saving(plant, tmp_path):
    X, y = plant
    CompactRegressor(monotonic_cst={"temperature": -1}).fit(X, y).system_.save(tmp_path / "m.json")
    refitted = load(tmp_path / "m.json").refit(X, y + 3 * X.temperature)
    assert (refitted.predict(X.assign(temperature=X.temperature + 1)) <= refitted.predict(X) + 1e-9).all()
    assert np.corrcoef(refitted.predict(X), np.tanh((X.pressure - 1013) / 8))[0, 1] > 0.9


@pytest.mark.parametrize("sign", ["+", "= "])
def test_refit_leaves_a_locked_rule(sign):
    rules = [f"IF a is high THEN y {sign}1.2345", f"IF b is high THEN y {sign}1", f"IF b is low THEN y {sign}2"]
    system = FuzzySystem.from_rules(rules, {name: {"low": 0, "high": 1} for name in "ab"}, "y").lock_rule(1)
    X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["a", "b"])
    refitted = system.refit(X, 9 * X.a + 5 * X.b)
    assert [r.conclusions == s.conclusions for r, s in zip(refitted.rules, system.rules, strict=True)] == [
        True,
        False,
        False,
    ]
    assert "locked]" in refitted.text(every_rule=True) and "locked" in str(refitted)


def test_the_command_takes_a_loss_a_weight_and_an_exposure(run, policies, counted, tmp_path):
    X, claims, years, _ = policies
    X.assign(claims=claims, years=years, w=7).to_csv(tmp_path / "t.csv", index=False)
    options = "--loss", "poisson", "--exposure", "years", "--weight", "w", "--json", "-o", "m.json"
    result = json.loads(run("fit", "t.csv", "--target", "claims", *options).stdout)
    assert result["inputs"] == list(X) and result["test"]["r2"] > 0.3
    written = pd.read_csv(io.StringIO(run("predict", "m.json", "t.csv").stdout))
    assert_allclose(written.prediction, counted.predict(X), rtol=0.02)
    assert_allclose(written.prediction_total, written.prediction * years)


def test_separable_classes_in_more_rows_than_the_sample():
    X = np.random.default_rng(0).random((30_000, 2))
    y = X.sum(axis=1) > 1
    model = CompactClassifier(3).fit(X, y)
    assert model.score(X, y) > 0.98 and (np.diff(model.history_["train_loss"]) < 0.01).all()
