"""Scorecards, reasons, and the scores and losses of counts and costs."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import auc, mean_tweedie_deviance

from clearfis import ClearfisError, ClearfisWarning, CompactClassifier, CompactRegressor, load
from clearfis.system.fitted.scorecard import Outcomes, scorecard
from clearfis.system.losses import Loss


def policies(seed, n_rows=6000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"age": rng.integers(18, 80, n_rows), "zone": rng.choice(["city", "town", "farm"], n_rows)})
    years = rng.uniform(0.2, 3, n_rows).round(2)
    rate = np.interp(X.age, [18, 30, 80], [0.6, 0.2, 0.2]) * X.zone.map({"city": 2, "town": 1, "farm": 0.5})
    claims = rng.poisson(rate * years)
    return X.assign(years=years, claims=claims, cost=rng.gamma(2 * claims, 500).round(), rate=rate)


@pytest.fixture(scope="module")
def risk():
    table = policies(0)
    X = table[["age", "zone"]]
    return X, CompactClassifier(monotonic_cst={"age": 1}).fit(X, np.where(table.claims > 0, "claim", "clear")).system_


@pytest.mark.parametrize(("favours", "column"), [(None, 1), ("claim", 0)])
def test_points_are_whole_and_stand_for_the_odds(risk, favours, column):
    X, system = risk
    card, chance = system.points(score=500, odds=10, double=40, favours=favours), system.predict_proba(X)[:, column]
    assert all(rule.conclusions[0].value % 1 == 0 for rule in card.rules) and card.outputs[0].baseline % 1 == 0
    assert_allclose(card.predict(X), 500 + 40 * np.log2(chance / (1 - chance) / 10), atol=2)
    assert f"500 points are odds of 10 to 1 that y is {favours or 'clear'}" in str(card)


def test_the_commands_give_points_and_reasons(risk, run, tmp_path):
    X, system = risk
    system.save(tmp_path / "m.json")
    X[:50].assign(reason_1="mine").to_csv(tmp_path / "t.csv", index=False)
    assert run("rules", "m.json", "--points", "--double", "30").stdout.strip() == str(system.points(double=30))
    table = pd.read_csv(io.StringIO(run("predict", "m.json", "t.csv", "--reasons", "3").stdout))
    for (_, row), (_, parts) in zip(table.iterrows(), system.explain(X[:50]).reasons.iterrows(), strict=True):
        in_favour = (parts if row.prediction == "clear" else -parts).loc[lambda own: own > 0]
        assert row[["reason_2_1", "reason_2_2", "reason_2_3"]].count() == len(in_favour)
        for rank, name in enumerate(in_favour.sort_values(ascending=False).index, start=1):
            said, factor = row[f"reason_2_{rank}"].split(" x")
            assert said == f"{name} = {row[name]}: odds(y = clear)"
            assert float(factor) == pytest.approx(np.exp(parts[name]), rel=0.006)
    assert table.prediction.nunique() == 2 and table.reason_2_2.notna().any()
    with pytest.raises(ClearfisError, match="two classes"):
        CompactRegressor().fit(X, X.age).system_.points()


def test_reasons_among_several_classes_speak_for_the_predicted_one(run, tmp_path):
    table = policies(0)
    X, y = table[["age", "zone"]], table.claims.clip(0, 2).map({0: "none", 1: "one", 2: "more"})
    CompactClassifier(positive="more", threshold=0.15).fit(X, y).system_.save(tmp_path / "m.json")
    found = pd.read_csv(io.StringIO(run("predict", "m.json", "-", "--reasons", "1", stdin=X.to_csv()).stdout))
    said = found.reason_1.dropna().str.extract(r"odds of (\w+) to \w+ x(.*)")
    assert (said[0] == found.prediction[said.index]).all() and said[0].nunique() > 1
    assert (said[1].astype(float) >= 1).all()


@pytest.mark.parametrize("loss", [Loss("poisson"), Loss("gamma"), Loss("tweedie", power=1.3)])
def test_deviance_gini_and_lift_against_plain_formulas(loss):
    rng = np.random.default_rng(0)
    predicted, weight = rng.uniform(1, 9, 1000), rng.uniform(0.5, 2, 1000)
    actual = predicted * rng.gamma(2, 0.5, 1000)
    card = scorecard(Outcomes(actual, predicted, weight, np.arange(1000) % 20), None, 1000, loss)
    expected = mean_tweedie_deviance(actual, predicted, sample_weight=weight, power=loss.variance_power)
    order = np.argsort(predicted)
    x, y = (np.append(0, np.cumsum(own[order]) / own.sum()) for own in (weight, weight * actual))
    assert (card.ours["deviance"], card.ours["gini"]) == pytest.approx((expected, 1 - 2 * auc(x, y)))
    top = order[x[1:] > 0.9]
    assert card.lift[-1][1] == pytest.approx(np.average(actual[top], weights=weight[top]), rel=0.02)
    flat = scorecard(Outcomes(actual, np.ones(1000), weight, np.arange(1000) % 20), None, 1000, loss)
    assert flat.ours["gini"] == pytest.approx(0, abs=1e-9) and len(set(flat.lift)) == 1


def test_tweedies_gradient_and_a_planted_cost():
    loss, y, eta = Loss("tweedie", power=1.7), np.array([[0.0, 0.5, 9.0]]), np.array([[0.3, -1.0, 1.0]])
    change = (loss.row_terms(y, eta + 1e-6).deviance - loss.row_terms(y, eta - 1e-6).deviance) / 4e-6
    assert_allclose(loss.row_terms(y, eta).gradient[0], change, rtol=1e-6)
    table = policies(1, 30_000)
    model = CompactRegressor(loss="tweedie").fit(table[["age", "zone"]], table.cost, exposure=table.years)
    assert np.mean(np.abs(np.log(model.predict(table) / (1000 * table.rate)))) < 0.07


def test_rows_without_exposure_are_skipped_unless_they_have_a_claim(run, tmp_path):
    table = policies(2).drop(columns=["cost", "rate"])
    idle = pd.concat([table[:5].assign(years=0.0, claims=0), table], ignore_index=True)
    idle.to_csv(tmp_path / "t.csv", index=False)
    done = run("fit", "t.csv", "--target", "claims", "--exposure", "years", "--json", "-o", "m.json")
    found = json.loads(done.stdout)
    assert found["rows"] == len(table) and "5 of the rows have no exposure" in done.stderr
    assert found["test"]["deviance"] < found["linear_test"]["deviance"] and len(found["lift"]) in (5, 10)
    model = CompactRegressor(loss="poisson")
    with pytest.warns(ClearfisWarning, match="no exposure"):
        skipping = model.fit(idle[["age", "zone"]], idle.claims, exposure=idle.years).system_
    assert skipping.rules == model.fit(table[["age", "zone"]], table.claims, exposure=table.years).system_.rules
    assert load(tmp_path / "m.json").refit(idle, idle.claims, exposure=idle.years).scorecard.lift
    with pytest.raises(ClearfisError, match="is 0 in row 1"):
        model.fit(idle[["age", "zone"]], idle.claims + 1, exposure=idle.years)


def test_an_edit_is_stated_and_loses_its_firm_and_refit_tests_again(plant, tmp_path):
    X, y = plant
    system = CompactRegressor(monotonic_cst={"temperature": -1}).fit(X, y).system_
    first = next(n for n, rule in enumerate(system.rules, 1) if rule.conditions[0].input == "pressure")
    term = system.rules[first - 1].conditions[0].term
    edited = system.replace_rule(first, f"IF pressure is {term} THEN power +1").lock_rule(first)
    curve = [rule for rule in edited.rules if [c.input for c in rule.conditions] == ["pressure"]]
    assert all(rule.recurrence is None for rule in curve) and edited.rules[0].recurrence is not None
    refitted = edited.refit(X[:300], y[:300])
    refitted.save(tmp_path / "m.json")
    text = " ".join(str(load(tmp_path / "m.json")).split())
    for words in ("can never rise as temperature rises", f"Rule {first} is locked", "was replaced", "on 300 rows"):
        assert words in text
    errors = refitted.predict(X[300:]) - y[300:]
    assert refitted.scorecard.ours["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.25)
    low, high = refitted.predict_interval(X[300:]).T
    assert ((low <= y[300:]) & (y[300:] <= high)).mean() > 0.8


@pytest.mark.parametrize(("positive", "direction"), [("claim", -1), ("clear", 1)])
def test_a_constraint_is_on_the_class_of_interest(positive, direction):
    table = policies(0)
    model = CompactClassifier(positive=positive, monotonic_cst={"age": direction})
    system = model.fit(table[["age", "zone"]], np.where(table.claims > 0, "claim", "clear")).system_
    young, old = system.predict_proba({"age": [18, 60], "zone": ["town"] * 2})[:, 1]
    assert direction * (old - young) > 0.15 and system.input("age").direction == direction


def test_seek_and_explain_use_the_rows_exposure_and_say_that_they_give_a_rate(run, tmp_path):
    policies(0).drop(columns=["cost", "rate"]).to_csv(tmp_path / "t.csv", index=False)
    run("fit", "t.csv", "--target", "claims", "--exposure", "years", "-o", "m.json")
    row = "age,zone,years\n20,city,150\n"
    for command in ("seek", "m.json", "--target", "0.5", "--from", "-"), ("explain", "m.json", "-"):
        text = " ".join(run(*command, stdin=row).stdout.split())
        assert "with years = 150" in text and text.count("for each unit of years") >= 2


def test_a_model_of_factors_that_fails_on_later_rows_says_so(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2020", periods=600), "x": rng.normal(size=600).round(2)})
    table["y"] = np.exp(table.x / 3 + np.arange(600) / 200 + 9).round()
    text = " ".join(
        run("fit", "-", "--target", "y", "--loss", "poisson", stdin=table.to_csv(index=False)).stdout.split()
    )
    assert "do no better than those rows' own mean" in text


def test_the_summary_tells_two_small_chances_apart():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"student": rng.choice(["no", "yes"], 40_000)})
    y = rng.random(40_000) < np.where(X.student == "yes", 0.008, 0.002)
    assert re.search(
        r"rises from 0\.[12]\d% to 0\.[78]\d%", " ".join(str(CompactClassifier().fit(X, y).system_).split())
    )
