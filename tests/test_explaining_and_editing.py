import numpy as np
import pandas as pd
import pytest
import systems
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.model_selection import cross_val_score

from clearfis import (
    ClearfisError,
    CompactClassifier,
    CompactRegressor,
    FuzzySystem,
    WangMendelRegressor,
    XANFISRegressor,
    load,
)
from clearfis.text.rules.listing import rule_text
from clearfis.workflow.table.splits import Subset, splits

TERMS = {"age": {"young": 0, "grown": 10, "old": 30}, "day": {"weekend": ["Sat", "Sun"], "weekday": ["Mon", "Tue"]}}


@pytest.fixture(scope="module", params=["compact", "first order", "wang-mendel", "classes"])
def learned(request, plant):
    X, y = plant
    if request.param == "classes":
        y = pd.cut(y, 3, labels=["a", "b", "c"]).astype(str)
    kinds = CompactRegressor(6), XANFISRegressor(order=1, max_epochs=50), WangMendelRegressor(3), CompactClassifier(4)
    return kinds[request.param_index].fit(X, y).system_, X, y


def test_contributions_add_up_to_the_prediction(learned):
    system, X, _ = learned
    found = system.explain(X)
    assert_allclose(found.baseline + found.contribution.sum(axis=1), system.evaluate(X).squeeze(), rtol=1e-13)
    assert_array_equal(found.firing, system.firing(X))
    assert len(found.to_frame()) == found.firing.size


def test_every_printed_rule_reads_back(learned):
    system = learned[0]
    for rule in system.rules:
        assert system.add_rule(rule_text(system, rule)).rules[-1] == rule.unmeasured().replace(edited=True)
    assert system.drop_rule(rule_text(system, system.rules[1])) == system.drop_rule(2)
    assert system.drop_rule(2).calibration is None


def test_refitting_mends_spoiled_conclusions(learned):
    system, X, y = learned
    spoiled = system.replace(rules=[rule.replace(conclusions=system.rules[0].conclusions) for rule in system.rules])

    def error(one):
        return np.mean(one.predict(X) != y) if system.classes else np.std(one.predict(X) - y)

    assert error(spoiled.refit(X, y)) <= 1.2 * error(system) + 0.01 < error(spoiled)
    assert spoiled.refit(X, y).inputs == system.inputs


def test_an_explanation_in_words(run, tmp_path):
    systems.additive().save(tmp_path / "m.json")
    text = run("explain", "m.json", "-", "--row", "2", stdin="age,load\n1,heavy\n,new\n").stdout
    for words in (
        "age = missing, counted as 5: medium 1.00",
        "+10  1. IF age is at least",
        "strength = 31",
        "unseen level",
    ):
        assert words in text


def test_calibration_takes_the_conformal_rank_and_is_saved(tmp_path):
    rows = {"age": [0] * 19, "load": ["light"] * 19}
    systems.additive().calibrate(rows, 20 + np.arange(1, 20)).save(tmp_path / "m.json")
    assert_array_equal(load(tmp_path / "m.json").predict_interval(rows, 0.9)[0], [2, 38])
    with pytest.raises(ClearfisError, match=r"0\.95 at most"):
        load(tmp_path / "m.json").predict_interval(rows, 0.99)


def test_an_expert_writes_and_edits_a_system_without_data():
    rules = """
        IF age is at least grown AND day is weekend THEN price +4
        IF age is not very (young) or day is Mon THEN price -1 WITH weight 0.5
    """
    system, row = FuzzySystem.from_rules(rules, TERMS, "price", baseline=10), {"age": 5, "day": "Sun"}
    assert_allclose(system.predict(row), 10 + 2 - 0.5 * 0.75)
    assert_allclose(system.move_peak("age", "grown", 5).predict(row), 10 + 4 - 0.5)
    renamed = system.rename_terms("age", {"grown": "adult"})
    assert "at least adult" in str(renamed) and renamed.predict(row) == system.predict(row)
    assert FuzzySystem.from_rules(["IF age is young THEN y = -2 + 0.5 * age"], TERMS, "y").predict(row) == 0.5
    mamdani = FuzzySystem.from_rules(["IF age is young THEN y is mid"], TERMS | {"y": {"a": 0, "mid": 2, "b": 4}}, "y")
    assert_allclose(mamdani.predict(row), 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF agee is low THEN strength +1", "Did you mean 'age'"),
        ("IF age is lo THEN strength +1", "Did you mean 'low'"),
        ("IF age is low THEN strength = 1", r"conclude like 'strength \+5'"),
        ("IF age is low AND age is high OR load is heavy THEN strength +1", "mixes"),
        ("age is low", "should look like"),
    ],
)
def test_a_mistaken_rule_is_named(text, message):
    with pytest.raises(ClearfisError, match=message):
        systems.additive().add_rule(text)


def test_compare(run, plant, plant_csv):
    text = run("compare", plant_csv, "--target", "power", "--folds", "2").stdout
    assert all(
        words in text for words in ("compact rules", "X-ANFIS", "ridge", "small tree", "100 trees", "Readability costs")
    )
    expected = cross_val_score(CompactRegressor(), *plant, cv=splits(Subset(*plant), False, seed=0, folds=2)).mean()
    assert text.split("compact rules")[1].split()[0] == f"{expected:.3f}"


def test_refitting_to_a_few_exact_rows_finds_their_effect():
    system = FuzzySystem.from_rules("IF load is heavy THEN wear +1", {"load": {"light": 0, "heavy": 80}}, "wear")
    load, wear = np.linspace(0, 80, 5), np.linspace(2, 6, 5)
    assert_allclose(system.refit({"load": load}, wear).predict({"load": load}), wear, atol=1e-3)


def rising(rules):
    """With y bound never to fall as x rises."""
    terms = {"x": {"low": 0, "mid": 5, "high": 10}, "z": {"low": 0, "mid": 5, "high": 10}}
    system = FuzzySystem.from_rules(rules, terms, "y")
    return system.replace(inputs=[system.inputs[0].replace(direction=1), system.inputs[1]])


def worst_fall(system):
    x, z = np.meshgrid(np.linspace(-1, 11, 1201), np.linspace(0, 10, 41))
    return -np.diff(system.predict({"x": x.ravel(), "z": z.ravel()}).reshape(x.shape)).min()


CURVE = ["IF x is low THEN y -2", "IF x is mid THEN y +1", "IF x is high THEN y +3"]


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: s.add_rule("IF x is high THEN y -2.01"),
        lambda s: s.add_rule("IF x is above 7 THEN y -0.001"),
        lambda s: s.add_rule("IF x is above 50 THEN y -1"),
        lambda s: s.add_rule("IF x is high AND z is mid THEN y -3"),
        lambda s: s.add_rule("IF x is high OR z is low THEN y -3"),
        lambda s: s.add_rule("IF x is very (high) THEN y -1.5"),
        lambda s: s.add_rule("IF x is high AND z is low THEN y -1.5").add_rule("IF x is high AND z is low THEN y -1"),
        lambda s: s.replace_rule(2, "IF x is mid THEN y +4"),
        lambda s: s.drop_rule(3),
        lambda s: s.add_rule("IF x is up (none at 0, full at 5) THEN y -2.5").move_peak("x", "mid", 8),
    ],
)
def test_an_edit_that_would_break_a_monotonic_constraint_is_refused(edit):
    with pytest.raises(ClearfisError, match="monotonic constraint on 'x': y would fall"):
        edit(rising(CURVE))


def test_an_edit_is_judged_by_the_whole_response():
    edited = (
        rising(CURVE).add_rule("IF x is high AND z is low THEN y -2").add_rule("IF x is high AND z is high THEN y -2")
    )
    assert worst_fall(edited.drop_rule(1).move_peak("x", "mid", 3).add_rule("IF z is mid THEN y -9")) < 1e-12


@pytest.mark.parametrize("sign", ["+", "= "])
@pytest.mark.parametrize("further", [[], ["x is mid AND z is high", "z is low"]])
def test_refit_finds_the_best_monotonic_curve(sign, further):
    system = rising([f"IF {premise} THEN y {sign}1" for premise in ("x is low", "x is mid", "x is high", *further)])
    X = pd.DataFrame({"x": np.repeat([0.0, 5, 10], 60), "z": np.resize([0.0, 5, 10], 180)})
    refitted = system.refit(X, y := X.x.map({0: 0, 5: 10, 10: 6}).to_numpy())
    design = np.column_stack([system.firing(X), np.ones(180)])
    rises = {"type": "ineq", "fun": lambda values: (design[60:] - design[:-60])[[0, 1, 2, 60, 61, 62]] @ values}
    best = minimize(lambda values: np.mean((design @ values - y) ** 2), np.zeros(design.shape[1]), constraints=rises)
    assert worst_fall(refitted) < 1e-8
    assert_allclose(refitted.predict(X), design @ best.x, atol=0.2)


def test_refit_keeps_a_constraint_around_a_locked_rule_or_refuses():
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (200, 2)), columns=["x", "z"])
    system = rising(["IF x is high THEN y +5", "IF x is high AND z is mid THEN y -1.2345"]).lock_rule(2)
    refitted = system.refit(X, -X.x)
    assert worst_fall(refitted) < 1e-8 and [rule.locked for rule in refitted.rules] == [False, True]
    with pytest.raises(ClearfisError, match="monotonic constraint"):
        rising(["IF x is high THEN y -1", "IF z is mid THEN y +1"]).lock_rule(1).refit(X, X.x)
