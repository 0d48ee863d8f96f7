"""The printed score is the one that new rows will give."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context, metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_validate,
)

from clearfis import ClearfisError, CompactClassifier, CompactRegressor, TimeSplit, fit_dataset, load, read_dataset
from clearfis.errors import ClearfisWarning
from clearfis.system import Classes
from clearfis.system.fitted.scorecard import Outcomes, scorecard


def drifting(n_rows=900, seed=0):
    """A sensor whose offset wanders, and a gauge that happens to wander too and so dates each row."""
    rng, t = np.random.default_rng(seed), np.arange(n_rows)
    load, gauge = rng.uniform(0, 10, n_rows), t / 30 + rng.normal(0, 0.2, n_rows)
    y = load + 4 * np.sin(t / 50) + rng.normal(0, 0.3, n_rows)
    day = pd.date_range("2020-01-01", periods=n_rows)
    return pd.DataFrame({"day": day, "load": load, "gauge": gauge, "y": y}).round({"load": 3, "gauge": 3, "y": 3})


def patients(n_patients=30, seed=0):
    """Each has an offset that nothing predicts, and a height by which it can be told from the others."""
    rng, who = np.random.default_rng(seed), np.repeat(np.arange(n_patients), 15)
    height, offset, dose = rng.normal(170, 10, n_patients), rng.normal(0, 3, n_patients), rng.uniform(0, 10, len(who))
    y = dose + offset[who] + rng.normal(0, 0.3, len(who))
    return pd.DataFrame({"patient": who + 1000 * seed, "height": height[who], "dose": dose, "y": y}).round(3)


def covered(system, table):
    low, high = system.predict_interval(table).T
    return np.mean((low <= table.y) & (table.y <= high))


def fit_json(run, table, tmp_path, *options):
    table.to_csv(tmp_path / "t.csv", index=False)
    size = () if "--rules" in options else ("--rules", "6")
    return json.loads(run("fit", "t.csv", "--target", "y", *size, "--json", "-o", "m.json", *options).stdout)


def test_scores_match_scikit_learn_and_their_errors_match_fresh_samples():
    rng, three = np.random.default_rng(0), Classes("y", ("a", "b", "c"), "softmax")
    weight, parts, actual = rng.uniform(0.5, 2, 300), np.arange(300) % 20, rng.integers(0, 3, 300)
    chances = rng.dirichlet([1, 1, 1], 10)[rng.integers(0, 10, 300)]
    card = scorecard(Outcomes(actual * 1.0, chances, weight, parts), three, 300)
    expected = {
        "accuracy": metrics.accuracy_score(actual, chances.argmax(axis=1), sample_weight=weight),
        "auc": metrics.roc_auc_score(actual, chances, sample_weight=weight, multi_class="ovr"),
        "log_loss": metrics.log_loss(actual, chances, sample_weight=weight),
    }
    assert card.ours == pytest.approx(expected)
    assert_allclose(
        card.confusion, metrics.confusion_matrix(actual, chances.argmax(axis=1), sample_weight=weight), atol=1e-3
    )
    samples = rng.normal(size=(200, 2, 300))
    cards = [scorecard(Outcomes(x + e / 2, x, weight, parts), None, 300) for x, e in samples]
    assert cards[0].ours["r2"] == pytest.approx(
        metrics.r2_score(samples[0, 0] + samples[0, 1] / 2, samples[0, 0], sample_weight=weight)
    )
    for key in ("r2", "mae"):
        claimed = np.mean([dict(card.errors)[key] for card in cards])
        assert claimed == pytest.approx(np.std([card.ours[key] for card in cards]), rel=0.15)


def test_a_dated_table_is_scored_on_its_latest_rows_in_any_order(run, tmp_path):
    table = drifting(1100)
    past, future = table[:900], table[900:]
    result = fit_json(run, past.sample(frac=1, random_state=0), tmp_path)
    in_time = load(tmp_path / "m.json")
    by_hand = CompactRegressor(6, cv=TimeSplit()).fit(past[["load", "gauge"]][:720], past.y[:720])
    assert (result["split"], result["test_rows"]) == ("time", 180)
    assert result["test"]["r2"] == pytest.approx(by_hand.score(past[720:], past.y[720:]))
    assert "latest 180 rows by day" in run("fit", "t.csv", "--target", "y", "--rules", "2").stdout
    flattered = fit_json(run, past.sample(frac=1, random_state=0), tmp_path, "--random-split")
    assert flattered["split"] == "random" and flattered["test"]["r2"] > result["test"]["r2"] + 0.3
    assert covered(in_time, future) > 0.8 > 0.5 > covered(load(tmp_path / "m.json"), future)


@pytest.mark.parametrize(
    ("columns", "options", "split"),
    [
        (lambda day: {"when": day.dt.strftime("%d/%m/%Y")}, (), "time"),
        (lambda day: {"when": day.dt.strftime("%Y-%m-%d").mask(day.index == 7)}, (), "time"),
        (lambda day: {"year": day.dt.year, "month": day.dt.month}, (), "time"),
        (lambda day: {"stamp": day.astype("datetime64[s]").astype("int64")}, ("--order-by", "stamp"), "time"),
        (lambda day: {"cycle": day.index}, ("--order-by", "cycle"), "time"),
        (lambda day: {"time": day.index / 10}, (), "random"),
        (lambda day: {"date_of_birth": day.dt.strftime("%Y-%m-%d")}, (), "random"),
    ],
)
def test_which_columns_are_a_time(tmp_path, columns, options, split):
    table = drifting(500)
    table.drop(columns="day").assign(**columns(table.day)).to_csv(tmp_path / "t.csv", index=False)
    dataset = read_dataset(tmp_path / "t.csv", "y", order_by=options[1:] or None)
    assert (dataset.order is not None) == (split == "time")
    assert split == "random" or dataset.order.dropna().is_monotonic_increasing
    assert not set(options) & set(dataset.X)


def test_an_undated_table_whose_order_matters_gets_both_scores(run, tmp_path, plant):
    result = fit_json(run, drifting(400).drop(columns="day"), tmp_path)
    assert result["split"] == "random" and result["in_order_test"]["rmse"] > 1.5 * result["test"]["rmse"]
    assert (result["folds"], result["test_rows"]) == (5, 400) and 0 < result["standard_errors"]["r2"] < 0.05
    assert "last rows" in run("rules", "m.json").stdout
    in_target_order = plant[0].assign(y=plant[1]).sort_values("y")
    assert fit_json(run, in_target_order, tmp_path, "--rules", "1")["in_order_test"] is None


@pytest.mark.parametrize("method", ["compact", "xanfis"])
def test_whole_groups_are_held_out(run, tmp_path, method):
    result = fit_json(run, patients(80), tmp_path, "--group", "patient", "--method", method, "--rules", "4")
    system, others = load(tmp_path / "m.json"), patients(300, seed=1)
    assert result["split"] == "group" and "patient" not in result["inputs"]
    assert (
        abs(metrics.r2_score(others.y, system.predict(others)) - result["test"]["r2"])
        < 3 * result["standard_errors"]["r2"]
    )
    assert covered(system, others) > 0.78


def test_a_column_of_subjects_is_pointed_out(data_dir):
    table = patients()
    assert read_dataset(table, "y").likely_groups == {"patient": 30}
    assert read_dataset(table.rename(columns={"patient": "code"}).sample(frac=1), "y").likely_groups == {"code": 30}
    for name, target in (("concrete", 9), ("bike_day", "cnt"), ("energy", "heating_load"), ("auto_mpg", "mpg")):
        assert read_dataset(data_dir / "uci" / f"{name}.csv", target).likely_groups == {}


def test_a_test_file_scores_the_saved_model_itself(run, tmp_path):
    table = drifting().drop(columns="day")
    table[600:].to_csv(tmp_path / "later.csv", index=False, sep=";", decimal=",")
    result = fit_json(run, table[:600], tmp_path, "--test", "later.csv")
    assert (result["split"], result["rows"], result["test_rows"]) == ("file", 600, 300)
    expected = metrics.mean_absolute_error(table.y[600:], load(tmp_path / "m.json").predict(table[600:]))
    assert result["test"]["mae"] == pytest.approx(expected)
    assert (
        fit_dataset(read_dataset(table[:600], "y"), CompactRegressor(6), test=table[600:]).to_dict()["test"]
        == result["test"]
    )
    table[600:].drop(columns="y").to_csv(tmp_path / "later.csv", index=False)
    assert "need values of y" in run("fit", "t.csv", "--target", "y", "--test", "later.csv", code=2).stderr


@pytest.mark.parametrize(
    "cv",
    [
        None,
        3,
        GroupKFold(2),
        LeaveOneGroupOut(),
        KFold(4),
        TimeSeriesSplit(8),
        PredefinedSplit(np.where(np.arange(450) < 300, -1, 0)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_splitter_decides_the_size_and_the_intervals(cv):
    table = patients()
    groups = table.patient if cv is None or "Group" in str(cv) or cv == 3 else None
    system = CompactRegressor(cv=cv).fit(table[["height", "dose"]], table.y, groups=groups).system_
    assert system.scorecard.ours["rmse"] > 2.3 and covered(system, patients(200, seed=1)) > 0.75


def test_a_splitter_that_mixes_the_groups_flatters():
    table = patients(12)
    mixed, whole = (
        CompactRegressor(cv=cv).fit(table[["height", "dose"]], table.y, groups=table.patient).system_.scorecard
        for cv in (ShuffleSplit(20, test_size=0.3, random_state=0), GroupKFold(4))
    )
    assert mixed.ours["rmse"] < 2.3 < whole.ours["rmse"]


def test_a_column_of_dates_in_a_frame_is_the_time():
    table = drifting(300)
    with pytest.warns(UserWarning, match="holds dates"):
        dated = CompactRegressor(3).fit(table.drop(columns="y")[::-1], table.y[::-1]).system_
    assert (dated.scorecard.split, dated.scorecard.by) == ("time", "day")


def test_time_splits_keep_equal_times_together():
    times = np.array([5, 1, 1, 3, 3, 3, 2, 2, 4, 4, 5, 5])
    found = [(set(times[train]), set(times[test])) for train, test in TimeSplit(2, 0.4).split(times, groups=times)]
    assert found == [({1, 2, 3}, {4}), ({1, 2, 3, 4}, {5})]


@pytest.mark.parametrize(
    ("options", "groups", "message"),
    [({}, [1] * 450, "at least two"), ({}, [1, 2], "2 values for 450 rows"), ({"cv": KFold(450)}, None, "1 to 200")],
)
def test_a_split_that_cannot_be_made_is_named(options, groups, message):
    with pytest.raises(ClearfisError, match=message):
        CompactRegressor(**options).fit(patients()[["dose"]], patients().y, groups=groups)


def rare(n_rows=2000):
    rng = np.random.default_rng(0)
    wear = rng.normal(size=n_rows).round(2)
    return pd.DataFrame({"wear": wear, "y": np.where(rng.random(n_rows) < 1 / (1 + np.exp(3.9 - wear)), "fail", "ok")})


def test_a_model_that_never_says_yes_does_not_look_good(run, tmp_path):
    rare().to_csv(tmp_path / "t.csv", index=False)
    text = " ".join(run("fit", "t.csv", "--target", "y", "--rules", "2").stdout.split())
    assert "never predict y = fail, and so find none" in text and "always ok (base rate) 0.97" in text
    assert all(word in text for word in ("precision", "recall", "calibration", "actual fail"))


def test_a_threshold_for_the_class_of_interest_is_saved(run, tmp_path):
    table = rare()
    result = fit_json(run, table, tmp_path, "--positive", "fail", "--threshold", "balanced")["classes"]
    system, share = load(tmp_path / "m.json"), np.mean(table.y == "fail")
    assert result["labels"] == ["ok", "fail"] and result["threshold"] == pytest.approx(share, abs=0.001)
    assert result["base_rate"][1] == pytest.approx(share) and result["recall"][1] > 0.5
    assert "odds(y = fail)" in str(system) and f"is {result['threshold']} or more" in " ".join(str(system).split())
    assert_array_equal(system.predict(table) == "fail", system.predict_proba(table)[:, 1] >= result["threshold"])
    assert "Did you mean 'fail'" in run("fit", "t.csv", "--target", "y", "--positive", "fial", code=2).stderr


@pytest.mark.parametrize("n_classes", [2, 3])
def test_naming_the_positive_class_keeps_scikit_learns_order(plant, n_classes):
    X, y = plant[0], pd.qcut(plant[1], n_classes, labels=False)
    plain, named = (CompactClassifier(3, positive=positive).fit(X, y) for positive in (None, 0))
    assert named.system_.classes.labels[-1] == 0 and list(named.classes_) == list(plain.classes_)
    decisions = named.decision_function(X)
    assert_array_equal(named.predict_proba(X).argmax(axis=1), named.predict(X))
    assert_array_equal(decisions > 0 if n_classes == 2 else decisions.argmax(axis=1), named.predict(X))
    assert named.score(X, y) > 0.75
    eager = CompactClassifier(3, positive=0, threshold=0.05).fit(X, y)
    assert_array_equal(eager.predict(X) == 0, eager.predict_proba(X)[:, 0] >= 0.05)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_naming_the_positive_class_changes_only_the_wording(plant, n_classes):
    X, y = plant[0], pd.qcut(plant[1], n_classes, labels=False)
    plain, named = (CompactClassifier(8, positive=positive).fit(X, y) for positive in (None, 0))
    # A factor on the odds and its inverse are rounded differently.
    assert_allclose(named.predict_proba(X), plain.predict_proba(X), rtol=0, atol=0.02 if n_classes == 2 else 1e-12)


def test_a_whole_number_of_folds_is_stratified():
    X, y = load_iris(return_X_y=True)
    assert CompactClassifier(cv=3).fit(X, y).score(X, y) > 0.9


def test_every_split_of_a_shuffling_splitter_counts():
    rng = np.random.default_rng(0)
    x, cv = rng.normal(size=(300, 1)), ShuffleSplit(20, test_size=0.05, random_state=0)
    system = CompactRegressor(cv=cv).fit(x, x[:, 0] + rng.normal(size=300)).system_
    assert system.rules and system.scorecard.test_rows == len({row for _, test in cv.split(x) for row in test})


@pytest.mark.parametrize("kind", ["date", "date32[pyarrow]", "period"])
def test_an_estimator_holds_out_the_latest_rows_by_dates_of_any_type(plant, kind):
    (X, y), days = plant, pd.Series(pd.date_range("2020-01-01", periods=400)[::-1])
    days = {"date": days.dt.date, "period": days.dt.to_period("D")}.get(kind, days.astype("date32[pyarrow]"))
    for cv in (None, TimeSplit(2)):
        card = CompactRegressor(2, cv=cv).fit(X.assign(day=days), y).system_.scorecard
        assert (card.split, card.by) == ("time", "day")


def test_a_time_split_gets_its_times_under_metadata_routing():
    x = np.arange(20.0)[:, None]
    with config_context(enable_metadata_routing=True):
        found = cross_validate(Ridge(), x, x[:, 0], cv=TimeSplit(), params={"groups": -x[:, 0]}, return_indices=True)
    assert all(train.min() > test.max() for train, test in zip(*found["indices"].values(), strict=True))


@pytest.mark.parametrize("kind", ["time", "group"])
def test_refit_tests_an_edited_model_as_it_was_tested(kind, tmp_path):
    rng = np.random.default_rng(0)
    groups = pd.Series(np.arange(1200) // 40, name="week")
    X = pd.DataFrame({"load": rng.normal(size=1200), "wear": groups + rng.normal(0, 0.01, 1200)})
    y = (X.load + 3 * rng.normal(size=30).cumsum()[groups]).rename("y")
    fitted = CompactRegressor(cv=TimeSplit() if kind == "time" else None).fit(X, y, groups=groups).system_
    fitted.add_rule("IF wear is between 20 and 22 THEN y +1").save(tmp_path / "m.json")
    edited = load(tmp_path / "m.json")
    with pytest.warns(ClearfisWarning, match=f"each row's {kind}"):
        assert edited.refit(X, y).scorecard is None and not edited.refit(X, y).has_intervals
    card, at_random = edited.refit(X, y, groups=groups).scorecard, edited.replace(tested_by="random").refit(X, y)
    assert (card.split, card.by) == (kind, "week") and card.ours["mae"] > 1.05 * at_random.scorecard.ours["mae"]
