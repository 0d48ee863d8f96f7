import pickle
from functools import partial

import calculator
import numpy as np
import pandas as pd
import polars as pl
import pytest
import real_tables
from expected_failures import weights_are_relative
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from clearfis import ANFISRegressor, ClearfisError, MOANFISRegressor, XANFISRegressor

OWN_SETS = partial(XANFISRegressor, terms="own")


@pytest.fixture(scope="module")
def fitted(plant):
    return XANFISRegressor(terms="own").fit(*plant)


@parametrize_with_checks(
    [kind(max_epochs=120) for kind in (OWN_SETS, ANFISRegressor, MOANFISRegressor)],
    expected_failed_checks=weights_are_relative,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "paper_anfis", "paper_xanfis"),
    [
        ("airfoil", 0.56, 0.43),
        ("concrete", 0.75, 0.73),
        ("energy", 0.91, 0.91),
        ("yacht", 0.87, 0.86),
        ("bike_day", 0.95, 0.98),
        ("bike_hour", 0.96, 0.94),
        ("power_plant", 0.94, 0.92),
        ("superconductivity", 0.62, 0.61),
    ],
)
def test_own_sets_reach_both_of_the_papers_columns(data_dir, name, paper_anfis, paper_xanfis):
    models, r2 = real_tables.fit_three_splits(OWN_SETS(), *real_tables.read(data_dir, name, leak=True))
    assert r2 >= max(paper_anfis, paper_xanfis)
    for model in models:
        measures = model.system_.interpretability()
        assert 0.48 <= measures.distinguishability <= 0.55
        assert measures.worst_crossing <= 0.7
        assert all(rule.support > 0.01 for rule in model.system_.rules)


def test_linear_conclusions_stay_sane_on_a_row_far_from_the_others(data_dir):
    # One of steel's rows has both power factors at 0, where a rule with steep slopes predicts thousands.
    X, y = real_tables.read(data_dir, "steel")
    models, r2 = real_tables.fit_three_splits(ANFISRegressor(order=1), X, y)
    assert r2 > 0.99
    assert max(np.abs(model.predict(X) - y).max() for model in models) < np.ptp(y)


@pytest.mark.parametrize("membership", ["cauchy", "gaussian", "bell"])
@pytest.mark.parametrize("order", [0, 1])
def test_the_printed_rules_are_the_model(plant, membership, order):
    X, y = plant
    model = OWN_SETS(membership=membership, order=order, max_epochs=150).fit(X, y)
    by_hand = [calculator.predict(str(model.system_), row) for row in X[:20].to_dict("records")]
    assert_allclose(by_hand, model.predict(X[:20]), rtol=1e-10)
    assert model.score(X, y) > 0.9
    assert model.system_.interpretability().worst_crossing <= 0.7


@pytest.mark.parametrize(("n_rules", "in_range", "expected"), [(3, False, 0.5), (9, False, 0.25), (5, True, 0.25)])
def test_automatic_target(plant, n_rules, in_range, expected):
    measures = OWN_SETS(n_rules, keep_in_range=in_range, max_epochs=60).fit(*plant).system_.interpretability()
    assert measures.distinguishability == pytest.approx(expected, abs=0.005)
    assert (measures.centers_outside == 0) == in_range


def test_the_penalty_weight_buys_distinguishability(plant):
    weak, strong = (MOANFISRegressor(distinguishability_weight=w).fit(*plant) for w in (0, 10))
    assert strong.system_.interpretability().distinguishability == pytest.approx(0.5, abs=0.02)
    assert weak.score(*plant) > strong.score(*plant)


def test_paper_solver_returns_an_epoch_that_meets_the_target(plant):
    X, y = plant
    noise = np.random.default_rng(0).normal(size=len(y))
    model = XANFISRegressor(solver="paper", patience=2).fit(X, noise)
    assert model.system_.interpretability().distinguishability == pytest.approx(0.5, abs=0.02)
    assert len(model.history_["chosen"]) < 500


def test_history_marks_the_best_eligible_epoch(fitted):
    history = fitted.history_
    assert history["chosen"].argmax() == 350 + history["validation_rmse"][350:].argmin()
    assert history["widths"].shape == (len(history["chosen"]), 5, 3)


def test_terms_outside_the_data_say_so(fitted):
    for variable in fitted.system_.inputs:
        for term in variable.terms:
            if variable.outside(np.array(term.shape.center)):
                assert term.label == f"about {term.shape.center:g}"
                assert f"{variable.name} is {term.label} (width {term.shape.width:g})" in str(fitted.system_)
    assert "centred outside the data" in str(fitted.system_)


def test_columns_match_by_name_in_pandas_and_polars(plant, fitted):
    X, y = plant
    shuffled = X[["flow", "temperature", "pressure"]].assign(extra="x")
    for same in (shuffled, pl.DataFrame(shuffled.to_dict("list")), X.to_numpy()):
        assert_array_equal(fitted.predict(same), fitted.predict(X))
    assert OWN_SETS().fit(pl.DataFrame(X.to_dict("list")), pl.Series("power", y)).system_ == fitted.system_
    with pytest.raises(ClearfisError, match="'pressure'"):
        fitted.predict(X.drop(columns="pressure"))


@pytest.mark.parametrize("terms", ["shared", "own"])
def test_row_order_and_threads_do_not_change_the_model(terms):
    rng = np.random.default_rng(0)
    X = rng.random((100_000, 10))
    y = np.sin(4 * X[:, 0]) + X[:, 1]
    one = XANFISRegressor(terms=terms, max_epochs=40, n_jobs=1).fit(X, y)
    three = XANFISRegressor(terms=terms, max_epochs=40, n_jobs=3).fit(X[::-1], y[::-1])
    assert one.system_ == three.system_
    assert_array_equal(one.history_["train_rmse"], three.history_["train_rmse"])


@pytest.mark.parametrize("kind", [XANFISRegressor, OWN_SETS])
def test_units_do_not_matter(plant, kind):
    X, y = plant
    fitted, moved = kind().fit(X, y), kind().fit(X * 1000 + 1e6, y * 10)
    assert_allclose(moved.predict(X * 1000 + 1e6) / 10, fitted.predict(X), atol=0.01 * y.std())
    assert kind().fit(X, y + 1e9).score(X, y + 1e9) == pytest.approx(fitted.score(X, y), abs=0.01)


def test_sample_weights_choose_which_rows_count(plant):
    X, y = plant
    spoiled = y.where(np.arange(len(y)) % 2 == 0, 0.0)
    model = XANFISRegressor().fit(X, spoiled, sample_weight=np.where(spoiled == 0, 1e-9, 0.7))
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize("kind", [XANFISRegressor, OWN_SETS])
def test_500_inputs(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 500))
    y = 3 * X[:, 7] + X[:, 300]
    assert kind(max_epochs=100).fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.9


@pytest.mark.parametrize("kind", [XANFISRegressor, OWN_SETS, ANFISRegressor, MOANFISRegressor])
@pytest.mark.parametrize("solver", ["adam", "paper"])
def test_awkward_tables_give_sensible_predictions(plant, kind, solver):
    X, y = plant
    model = kind(solver=solver, max_epochs=60)
    for rows in (1, 3, 400):
        model.fit(X[:rows].assign(constant=4.0), y[:rows])
        far = pd.concat([X * scale for scale in (1, -1e6, 1e12, 1e300)])
        assert np.abs(model.predict(far) - y[:rows].mean()).max() <= 5 * np.ptp(y)
    assert model.left_out_ == {"constant": "it never varies"}
    assert_array_equal(model.fit(X, np.full(len(X), 7.25)).predict(X), pytest.approx(7.25))
    assert_allclose(model.fit(X * 0, y).predict(X), y.mean(), atol=0.1)


@pytest.mark.parametrize("cell", [np.inf, "oops"])
def test_an_unusable_cell_is_named(plant, fitted, cell):
    X, y = plant
    X = X.astype({"flow": type(cell) if cell == np.inf else object})
    X.loc[4, "flow"] = cell
    for attempt in (lambda: XANFISRegressor().fit(X, y), lambda: fitted.predict(X)):
        with pytest.raises(ClearfisError, match=r"'flow'.*row 5"):
            attempt()


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_rules": 0},
        {"order": 2},
        {"solver": "sgd"},
        {"target_distinguishability": "big"},
        {"n_jobs": 0},
        {"terms": "both"},
        {"max_conditions": 0},
    ],
)
def test_a_bad_parameter_is_named(plant, parameters):
    with pytest.raises(ClearfisError, match=next(iter(parameters))):
        XANFISRegressor(**parameters).fit(*plant)


def test_init_keeps_the_rules_and_follows_new_data(plant, fitted):
    X, y = plant
    changed = y + 0.8 * X.temperature
    tuned = ANFISRegressor(init=fitted.system_).fit(X[["flow", "pressure", "temperature"]], changed)
    assert [rule.conditions for rule in tuned.system_.rules] == [rule.conditions for rule in fitted.system_.rules]
    assert tuned.score(X, changed) > 0.95 > fitted.score(X, changed)
    assert tuned.system_.interpretability(before=fitted.system_).shape_drift > 0


def test_pipelines_grid_searches_and_pickles(plant):
    pipeline = make_pipeline(StandardScaler(), XANFISRegressor(max_epochs=80))
    search = GridSearchCV(pipeline, {"xanfisregressor__n_rules": [1, 4]}, cv=2, n_jobs=2).fit(*plant)
    assert search.best_params_ == {"xanfisregressor__n_rules": 4}
    assert_array_equal(pickle.loads(pickle.dumps(search)).predict(plant[0]), search.predict(plant[0]))
