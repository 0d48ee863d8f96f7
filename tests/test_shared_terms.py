"""X-ANFIS with shared terms: its accuracy, and what makes its rules readable."""

import json
import re

import calculator
import numpy as np
import pandas as pd
import pytest
import real_tables
from expected_failures import weights_are_relative
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import lsq_linear, minimize
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_wording import random_table

from clearfis import ANFISRegressor, ClearfisError, XANFISClassifier, XANFISRegressor, load
from clearfis.kernels.anfis import annealing, spacing
from clearfis.report import plot_history, write_report


@parametrize_with_checks(
    [XANFISRegressor(max_epochs=60), XANFISClassifier(max_epochs=60)], expected_failed_checks=weights_are_relative
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def assert_is_readable(system, y, least_distance=0.5):
    measures = system.interpretability()
    assert measures.longest_rule <= 3 and not measures.centers_outside
    assert (measures.least_distinguishability or 1) >= least_distance - 1e-9 and (measures.worst_crossing or 0) <= 0.7
    for rule in system.rules:
        assert y.min() <= rule.conclusions[0].value <= y.max()
        assert rule.lead.share > 0.005


@pytest.mark.parametrize(
    ("name", "needed"),
    [("airfoil", 0.66), ("concrete", 0.8), ("energy", 0.96), ("yacht", 0.97), ("power_plant", 0.935)],
)
def test_accuracy_on_the_papers_tables(data_dir, name, needed):
    X, y = real_tables.read(data_dir, name)
    scores = []
    for seed in range(10):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=seed)
        model = XANFISRegressor().fit(X_train, y_train)
        assert_is_readable(model.system_, y_train)
        scores.append(model.score(X_test, y_test))
    assert np.mean(scores) >= needed


@pytest.mark.parametrize("seed", range(9))
def test_random_tables_give_rules_that_a_reader_can_check(seed):
    X, y = random_table(seed)
    membership, distance = ("cauchy", "gaussian", "bell")[seed % 3], (0.5, 0.25, 0.7)[seed // 3]
    system = XANFISRegressor(membership=membership, target_distinguishability=distance).fit(X, y).system_
    assert_is_readable(system, y, distance)
    by_hand = [calculator.predict(str(system), row, {"site": list("abcde")}) for row in X[:20].to_dict("records")]
    assert_allclose(by_hand, system.predict(X[:20]), rtol=1e-10)
    leader = system.firing(X).argmax(axis=1)
    for position, rule in enumerate(system.rules):
        assert rule.lead.share == pytest.approx((leader == position).mean(), abs=1e-3)
        assert rule.lead.means[0] == pytest.approx(y[leader == position].mean(), abs=np.ptp(y) / 1000)
    assert [term.label for term in system.input("flag").terms] in ([], ["0", "1"])
    if groups := system.input("site").terms:
        assert_array_equal(np.sum([np.equal(group.shape.degrees, 1) for group in groups], axis=0), 1)


@pytest.mark.parametrize("seed", range(4))
def test_dropping_any_rule_or_condition_costs_accuracy(seed):
    X, y = random_table(seed)
    system = XANFISRegressor().fit(X, y).system_

    def error(rules):
        shares = system.changed(rules=rules).firing(X)
        return lsq_linear(shares, y, bounds=(y.min(), y.max())).cost

    for r, rule in enumerate(system.rules):
        shorter = [[rule.replace(conditions=[c for c in rule.conditions if c != gone])] for gone in rule.conditions]
        for instead in ([], *(own for own in shorter if own[0].conditions)):
            assert error([*system.rules[:r], *instead, *system.rules[r + 1 :]]) > 1.003 * error(system.rules)


def test_a_planted_rule_base_is_found_among_useless_inputs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1500, 6)), columns=list("abcdef"))
    low, high = (1 / (1 + ((X - center) / 0.25) ** 2) for center in (0, 1))
    strengths = np.array([low.a, high.a * low.b, high.a * high.b])
    y = [0, 5, 10] @ strengths / strengths.sum(axis=0)
    system = XANFISRegressor().fit(X, y + rng.normal(0, 0.5, len(y))).system_
    asked = [[(c.input, c.term) for c in rule.conditions] for rule in system.rules]
    assert asked == [[("a", "low")], [("a", "high"), ("b", "low")], [("a", "high"), ("b", "high")]]
    assert_allclose([rule.conclusions[0].value for rule in system.rules], [0, 5, 10], atol=0.6)


def test_noise_gets_no_condition():
    rng = np.random.default_rng(0)
    fits = [XANFISRegressor().fit(rng.random((300, 6)), rng.normal(size=300)) for _ in range(10)]
    bare = [model for model in fits if not model.system_.used_inputs]
    assert len(bare) >= 8
    with pytest.raises(ClearfisError, match="no terms"):
        plot_history(bare[0])


@pytest.mark.parametrize("are_classes", [False, True])
def test_bounded_conclusions_against_scipy(are_classes):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(4, 2.0), 200)
    y = np.eye(3)[(shares[:, :3] + rng.normal(0, 0.05, (200, 3))).argmax(axis=1)]
    found, means = np.full((4, 3), 0.3), y.mean(axis=0)
    annealing.settle(shares.T @ shares, shares.T @ (y - means), means, found, are_classes, 500)
    sums = [{"type": "eq", "fun": lambda c: c.reshape(4, 3).sum(axis=1) - 1}] * are_classes
    loss = lambda c: ((shares @ c.reshape(4, 3) - y) ** 2).sum()  # noqa: E731
    expected = minimize(loss, np.full(12, 1 / 3), bounds=[(0, 1)] * 12, constraints=sums, method="SLSQP", tol=1e-12)
    assert_allclose(found.ravel(), expected.x, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_x_pass_is_the_nearest_arrangement_that_keeps_terms_apart(seed):
    rng = np.random.default_rng(seed)
    start, widths = np.sort(rng.random(4)), rng.uniform(0.02, 0.2, 4)
    sets, gaps = (
        np.array([start, widths, widths])[:, :, None].copy(),
        spacing.least_gap(widths[1:], widths[:-1], 0.3, 0.2),
    )
    spacing.keep_apart(sets, np.array([4]), 0.3, 0.2)
    apart = {"type": "ineq", "fun": lambda c: np.diff(c) - gaps}
    expected = minimize(lambda c: ((c - start) ** 2).sum(), start, bounds=[(0, 1)] * 4, constraints=apart, tol=1e-12)
    assert_allclose(sets[0, :, 0], expected.x, atol=1e-6)


def test_editing_drops_the_leads_and_refit_measures_them_again(plant):
    X, y = plant
    system = XANFISRegressor().fit(X, y).system_
    assert "leads on" in str(system) and "leads on" not in str(system.drop_rule(1))
    refitted = system.lock_rule(2).refit(X, y + 3)
    assert_is_readable(refitted, pd.concat([y, y + 3]))
    assert refitted.rules[1].conclusions == system.rules[1].conclusions
    assert refitted.rules[0].lead.means[0] == pytest.approx(system.rules[0].lead.means[0] + 3, abs=0.1)


def test_own_sets_get_a_plain_line_that_is_true_of_their_rows(plant, plant_csv, run, tmp_path):
    X, y = plant
    system = ANFISRegressor().fit(X, y).system_
    leader = system.firing(X).argmax(axis=1)
    for position, rule in enumerate(system.rules):
        traits = re.findall(r"(low|medium|high) (\w+) \(mostly (\S+) to (\S+)\)", rule.lead.gist)
        assert traits
        for word, name, low, high in traits * rule.lead.is_telling:
            values = X[name][leader == position]
            assert values.between(float(low), float(high)).mean() > 0.65
            assert word == "medium" or (values.median() > X[name].median()) == (word == "high")
    printed = run("fit", plant_csv, "--target", "power", "--method", "anfis", "--report", "page.html").stdout
    page = (tmp_path / "page.html").read_text()
    assert "(mostly " in printed and " IF " not in printed and "(mostly " not in str(system)
    assert page.index("(mostly ") < page.index("What matters")


@pytest.mark.parametrize("name", ["wine", "penguins", "pima"])
def test_the_classifier_is_near_logistic_regression(data_dir, name):
    if name == "wine":
        X, y = load_wine(return_X_y=True, as_frame=True)
    else:
        X = pd.read_csv(next(data_dir.glob(f"*/{name}*")))
        y = X.pop("species" if name == "penguins" else "diabetes")
    numbers, folds = pd.get_dummies(X).astype(float), RepeatedStratifiedKFold(n_repeats=2, random_state=0)
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    theirs = cross_val_score(linear, numbers.fillna(numbers.median()), y, cv=folds).mean()
    assert cross_val_score(XANFISClassifier(), X, y, cv=folds).mean() > theirs - 0.03


def test_a_classifiers_printed_probabilities_are_the_model(tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    y = y.map(dict(enumerate(["barolo", "grignolino", "barbera"])))
    model = XANFISClassifier(positive="barbera").fit(X, y)
    system = model.system_
    said = re.findall(r"THEN target is (\w+) \(([\d.]+)%; ([\d.]+)% each other class\)", " ".join(str(system).split()))
    table = [[float(top if own == label else rest) / 100 for label in model.classes_] for own, top, rest in said]
    assert_allclose(system.firing(X) @ table, model.predict_proba(X), atol=1e-12)
    system.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json") == system
    assert "barolo" in system.explain(X[:1]).text().splitlines()[0]
    assert system.seek("barbera", start=X.iloc[0]).prediction == "barbera"
    assert (system.refit(X, y).predict(X) == y).mean() > 0.9
    assert system.add_rule("IF hue is below 0.5 THEN target is barbera (90%)").rules[-1].conclusions[0].value == 0.05
    with pytest.raises(ClearfisError, match="add up to 100%"):
        system.add_rule("IF hue is below 0.5 THEN target is barbera (90%; 20% barolo)")
    write_report(system, tmp_path / "page.html", X, y)


@pytest.fixture(scope="module")
def rare():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((20_000, 5)), columns=list("abcde"))
    y = (X.a > 0.93) & (X.b < 0.07)
    return X, y, XANFISClassifier(threshold="balanced").fit(X, y)


def test_a_rare_class_gets_its_rule(rare):
    X, y, model = rare
    assert [(c.input, c.term) for c in model.system_.rules[-1].conditions] == [("a", "high"), ("b", "low")]
    assert model.predict(X)[y].mean() > 0.95


def test_the_other_rules_of_a_rare_class_use_no_useless_input(rare):
    assert {v.name for v in rare[2].system_.used_inputs} == {"a", "b"}


def test_the_command_learns_classes(run, tmp_path):
    load_wine(as_frame=True).frame.eval("target = target == 1").to_csv(tmp_path / "wine.csv", index=False)
    options = [
        "--target",
        "target",
        "--method",
        "xanfis",
        "--max-conditions",
        "2",
        "--threshold",
        "0.3",
        "--json",
        "-o",
        "m.json",
    ]
    found = json.loads(run("fit", "wine.csv", *options).stdout)
    assert found["interpretability"]["longest_rule"] <= 2 and load(tmp_path / "m.json").classes.threshold == 0.3
    assert "accuracy" in run("check", "m.json", "wine.csv").stdout.lower()
