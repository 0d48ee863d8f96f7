"""`seek`, against a dense search."""

import json

import numpy as np
import pandas as pd
import pytest
import systems

from clearfis import ClearfisError, CompactClassifier, CompactRegressor, FuzzySystem


@pytest.fixture(scope="module")
def table():
    """Binder and filler trade off, and the strength has two humps in the filler."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"binder": rng.uniform(100, 500, 1500).round(1), "age": rng.integers(1, 60, 1500)})
    X["filler"] = (600 - X.binder + rng.normal(0, 50, 1500)).round(1)
    X["oven"] = rng.choice(["old", "new"], 1500)
    y = X.binder / 10 + 8 * np.sin(X.filler / 45) + 4 * np.log(X.age) + 3 * (X.oven == "new") + rng.normal(0, 1, 1500)
    return X, y.rename("strength")


@pytest.fixture(scope="module")
def system(table):
    return CompactRegressor(10).fit(*table).system_


def dense(system, **fixed):
    """Every familiar pair of binder and filler on a fine grid, in both ovens."""
    axes = [np.linspace(*system.input(name).range, 300) for name in ("binder", "filler")]
    rows = pd.MultiIndex.from_product([*axes, ["old", "new"]], names=["binder", "filler", "oven"]).to_frame(index=False)
    rows = rows.assign(**fixed)
    return rows[~system.unfamiliar(rows)]


def change(system, rows, start):
    moved = sum(abs(rows[name] - start[name]) / np.ptp(system.input(name).range) for name in ("binder", "filler"))
    return moved + 0.5 * (rows["oven"] != start["oven"])


@pytest.mark.parametrize("target", [35, 50, 62])
def test_the_least_of_an_input_is_what_a_dense_search_finds(system, target):
    result, rows = system.seek(target=target, minimize="binder", fixed={"age": 28}), dense(system, age=28)
    assert result.reached and result.row["age"] == 28 and not system.unfamiliar(result.row)[0]
    assert result.prediction == system.predict(result.row)[0] >= target
    assert result.row["binder"] == pytest.approx(rows.binder[system.predict(rows) >= target].min(), abs=3)
    assert result.interval == pytest.approx(system.predict_interval(result.row)[0])


@pytest.mark.parametrize("row", range(4))
def test_the_least_change_is_what_a_dense_search_finds(system, table, row):
    start = table[0].iloc[row].to_dict()
    before, rows = system.predict(start)[0], dense(system, age=start["age"])
    target = before + (9 if before < 45 else -9)
    result = system.seek(target, start=start, fixed={"age": None})
    reaching = rows[(system.predict(rows) - target) * (target - before) >= 0]
    assert result.reached and result.prediction == pytest.approx(target, abs=0.3) and "age" not in result.changes.index
    assert change(system, result.row, start) <= change(system, reaching, start).min() + 0.004


def test_a_target_out_of_reach_is_said_to_be_and_the_nearest_is_given(system):
    result = system.seek(200, fixed={"age": 3, "oven": "old"}, bounds={"binder": (None, 300)})
    rows = dense(system, age=3, oven="old").query("binder <= 300")
    assert not result.reached and "cannot be reached" in str(result) and result.row["binder"] <= 300
    assert result.prediction >= system.predict(rows).max() - 0.1
    impossible = system.seek(20, fixed={"binder": 100, "filler": 100})
    assert not impossible.reached and impossible.interval is None and "No row like" in str(impossible)


@pytest.mark.parametrize("threshold", [None, 0.2])
def test_a_class_is_reached_at_its_threshold_or_a_given_chance(table, threshold):
    X, y = table
    model = CompactClassifier(5, threshold=threshold).fit(X, np.where(y > 50, "strong", "frail"))
    start = X[y < 35][:1]
    for probability, least in ((None, threshold or 0.5), (0.8, 0.8)):
        result = model.system_.seek("strong", start=start, probability=probability)
        assert result.prediction == "strong" and least <= model.system_.predict_proba(result.row)[0, 1] < least + 0.03


def test_a_written_system_gives_the_answer_by_hand():
    system = FuzzySystem.from_rules(
        ["IF a is high THEN y +10", "IF b is high THEN y +30"], {n: {"low": 0, "high": 10} for n in "ab"}, "y"
    )
    assert system.seek(35, start={"a": 0, "b": 0}).row == {"a": 5, "b": 10}
    assert system.seek((14, 16), start={"a": 10, "b": 10}, minimize="b").row == {"a": 10, "b": pytest.approx(1.34)}
    assert "met already" in str(system.seek((1, None), start={"a": 5, "b": 5}))
    assert systems.additive().seek(25).reached


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"minimize": "oven"}, "is a category"),
        ({"minimize": "age", "fixed": {"age": 3}}, "is fixed"),
        ({"fixed": {"agee": 3}}, "Did you mean 'age'"),
        ({"fixed": {"oven": "hot"}}, "no level 'hot'"),
        ({"bounds": {"age": (100, 200)}}, "outside its range"),
        ({"probability": 0.5}, "Only a class"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(system, options, message):
    with pytest.raises(ClearfisError, match=message):
        system.seek(50, **options)


def test_the_command(run, system, table, tmp_path):
    system.save(tmp_path / "m.json")
    table[0][:5].to_csv(tmp_path / "t.csv", index=False)
    asked = "seek", "m.json", "--target", "50", "--fix", "age=28"
    found = json.loads(run(*asked, "--minimize", "binder", "--within", "filler=..380", "--json").stdout)
    assert found["row"] == system.seek(50, minimize="binder", fixed={"age": 28}, bounds={"filler": (None, 380)}).row
    assert f"{table[0].binder[2]:g}" in run(*asked, "--from", "t.csv", "--row", "3").stdout
    assert "cannot be reached" in run("seek", "m.json", "--target", "500..", code=1).stdout
    assert "such as 2.5" in run("seek", "m.json", "--target", "2,5", code=2).stderr


def test_a_target_beyond_all_that_training_saw_is_not_reached(run, tmp_path):
    # The effects add up to 0 and to 20 only in corners that the outcome never got to.
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (400, 2)), columns=["a", "b"])
    rules, terms = [f"IF {n} is high THEN y +1" for n in X], {n: {"low": 0, "high": 10} for n in X}
    system = FuzzySystem.from_rules(rules, terms, "y").refit(X, y := (X.a + X.b).clip(5, 15)).calibrate(X, y)
    system = system.replace(mixtures=())
    assert system.outputs[0].range == (5, 15) and system.predict({"a": 10, "b": 10}) > 17
    for target, edge, options in (
        (17, 15, {}),
        (3, 5, {}),
        ((16, 18), 15, {}),
        (17, 15, {"start": {"a": 10, "b": 10}}),
    ):
        result = system.seek(target, **options)
        assert not result.reached and result.interval is None and "y ran from 5 to 15" in str(result)
        assert "start" in options or result.prediction == pytest.approx(edge, abs=0.05)
    assert system.seek(14.5).reached and system.seek((None, 100)).reached and system.seek(14.5).interval
    system.save(tmp_path / "m.json")
    found = json.loads(run("seek", "m.json", "--target", "17", "--json", code=1).stdout)
    assert found["reached"] is False and found["interval"] is None


def test_a_row_that_has_no_interval_is_given_without_one(system, table):
    X, y = table
    without_blanks = system.replace(calibration=system.calibration.replace(blanks=()))
    result = without_blanks.seek(y.median(), start=X[:1].assign(age=np.nan))
    assert result.row["age"] is None and result.interval is None and "nan" not in str(result)


def test_a_value_of_many_digits_that_meets_the_target_is_not_changed():
    system = FuzzySystem.from_rules("IF load is heavy THEN wear +4", {"load": {"light": 0, "heavy": 80}}, "wear")
    result = system.seek((1, None), start={"load": 72.95264952072858})
    assert result.changes.empty and "is met already" in str(result)
