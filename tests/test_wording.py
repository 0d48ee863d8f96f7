"""A reader who takes the printed model at its word has it right."""

import re
from pathlib import Path

import calculator
import numpy as np
import pandas as pd
import pytest
import real_tables
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import train_test_split

from clearfis import (
    ClearfisError,
    CompactClassifier,
    CompactRegressor,
    FuzzySystem,
    WangMendelRegressor,
    XANFISClassifier,
    XANFISRegressor,
    fit_dataset,
    load,
    read_dataset,
)
from clearfis.system import Cauchy, NumericInput
from clearfis.text.rules.listing import rule_text

GOLDEN = Path(__file__).with_name("golden")
MISLEADING = re.compile(r"at least (very |fairly )?low|at most (very |fairly )?high|low to (very |fairly )?high|range")


def random_table(seed, n_rows=400):
    """Inputs that are skewed either way, whole, binary, mostly zero and named, with bends and an interaction."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "skewed": rng.lognormal(seed % 5, 1, n_rows).round(2),
            "capped": (100 - rng.exponential(8, n_rows)).round(1),
            "even": rng.uniform(-1, 1, n_rows).round(3),
            "rooms": rng.integers(1, 8, n_rows),
            "flag": rng.integers(0, 2, n_rows),
            "dose": (rng.random(n_rows) < 0.3) * rng.uniform(0, 50, n_rows).round(),
            "site": rng.choice(list("abcde"), n_rows),
        }
    )
    ranks = X.rank(pct=True).to_numpy()
    bends = np.clip((ranks - rng.uniform(0, 0.7, 7)) / rng.uniform(0.05, 0.5, 7), 0, 1)
    y = bends @ rng.normal(0, 3, 7) + 4 * bends[:, seed % 7] * bends[:, 2] + 3 * np.cos(7 * ranks[:, seed % 4])
    return X, pd.Series(y + rng.normal(0, 0.5, n_rows), name="wear")


def fitted(seed):
    X, y = random_table(seed)
    estimator, target = [
        (CompactRegressor(), y),
        (CompactRegressor(loss="gamma"), np.exp(y / 8)),
        (CompactClassifier(), y > y.median()),
        (CompactClassifier(6), pd.qcut(y, 3, labels=False)),
        (XANFISRegressor(4, max_epochs=40), y),
        (WangMendelRegressor(3 + seed % 5, membership=("gaussian", "triangle")[seed // 6 % 2]), y),
        (CompactRegressor(vocabulary={"skewed": X.skewed.quantile([0, 0.3, 0.5, 0.7, 1]).tolist()}), y),
        (XANFISRegressor(4, terms="own", max_epochs=40), y),
        (XANFISClassifier(max_epochs=40), pd.qcut(y, 2 + seed % 4, labels=False)),
    ][seed % 7 if seed < 28 else 7 + seed % 2]
    return estimator.fit(X, target).system_, X


def assert_labels_are_true(system, X):
    for variable in system.used_inputs:
        values = X[variable.name].dropna().to_numpy()
        for term in variable.terms if isinstance(variable, NumericInput) else ():
            label, match = term.label, term.shape.membership
            middle = np.quantile(values, [0.5], method="inverted_cdf")
            if re.fullmatch(r"(very |fairly )?(high|low)", label):
                assert match(middle) <= 0.5 + 1e-9 and (term.shape.center > middle) == label.endswith("high"), term
            elif "medium" in label and isinstance(term.shape, Cauchy):
                tenths = np.quantile(values, [0.1, 0.5, 0.9], method="inverted_cdf")
                assert_array_equal(match(tenths) >= 0.5, ["low" in label, True, "high" in label])
            elif limit := re.fullmatch(r"(\S+) or (more|less)", label):
                meant = values >= float(limit[1]) if limit[2] == "more" else values <= float(limit[1])
                assert_array_equal(match(values), meant)
            elif re.fullmatch(r"[\d.]+", label):
                crisp = match(values).round() if isinstance(term.shape, Cauchy) else match(values)
                assert_array_equal(crisp, values == float(label))
    assert not any(MISLEADING.search(rule_text(system, rule).replace("range_", "")) for rule in system.rules)


def rebuilt(system):
    """From the text of its rules alone."""
    result = system.changed(rules=())
    for rule in system.rules:
        result = result.add_rule(rule_text(system, rule))
    return result


@pytest.mark.parametrize("seed", range(36))
def test_labels_agree_with_the_data_and_the_text_reads_back(seed):
    system, X = fitted(seed)
    assert_labels_are_true(system, X)
    system = system.changed(rules=system.rules[:30])
    again = rebuilt(system)
    assert again.inputs == system.inputs
    assert [rule_text(again, rule) for rule in again.rules] == [rule_text(system, rule) for rule in system.rules]
    assert_allclose(again.evaluate(X), system.evaluate(X), rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("name", ["airfoil", "concrete", "energy", "yacht", "bike_day"])
def test_the_rules_of_real_tables_need_no_legend(data_dir, name):
    X, y = real_tables.read(data_dir, name)
    X_train, X_test, y_train, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    system = CompactRegressor().fit(X_train, y_train).system_
    assert_labels_are_true(system, X_train)
    texts = [rule_text(system, rule) for rule in system.rules]
    bare = FuzzySystem.from_rules(texts, {}, system.target, system.outputs[0].baseline)
    assert_allclose(bare.predict(X_test), system.predict(X_test), rtol=1e-12)
    assert [rule_text(bare, rule) for rule in bare.rules] == texts


@pytest.mark.parametrize("seed", [1, 2])
def test_a_calculator_gives_the_prediction_from_factors_and_odds(seed):
    system, X = fitted(seed)
    expected = system.predict_proba(X[:20])[:, 1] if system.classes else system.predict(X[:20])
    rows, text = X[:20].to_dict("records"), system.text(every_rule=True)
    assert_allclose([calculator.predict(text, row, {"site": list("abcde")}) for row in rows], expected, rtol=1e-10)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("homes") / "homes.csv"
    area, rooms, age = rng.uniform(40, 200, 1500).round(), rng.integers(1, 8, 1500), rng.integers(0, 100, 1500)
    garden = rng.choice(["yes", "no"], 1500, p=[0.3, 0.7])
    price = 2 * area + 60 * (rooms >= 5) + 25 * (garden == "yes") + rng.normal(0, 4, 1500)
    table = pd.DataFrame({"area": area, "rooms": rooms, "age": age, "garden": garden, "price": price.round(1)})
    path.write_text(
        "area,rooms,age,garden,price\n[m2],[-],[years],[-],[kEUR]\n" + table.to_csv(index=False, header=False)
    )
    dataset = read_dataset(path, "price")
    return fit_dataset(dataset), dataset.X


def test_a_planted_truth_is_told_in_its_own_units(homes):
    result, X = homes
    text = " ".join(str(result).split())
    assert "in order, area, rooms and garden." in text
    start, end, change = map(
        float, re.search(r"area rises from (\d+) to (\d+) m2, price rises by about (\d+) kEUR", text).groups()
    )
    assert change == pytest.approx(2 * (end - start), rel=0.03)
    assert re.search(r"rooms \[4\] 5 \(firm, recurs 100%\) 0 \+(59|60)", text) and "area (m2) " in text
    listed = " ".join(result.text(details=True).split())
    assert re.search(r"IF rooms is 5 or more THEN price \+(59|60)\S* kEUR \[4\d% of rows]", listed)
    assert "IF garden is yes THEN price +2" in listed and " m2) THEN price up to " in listed
    assert "Terms" not in text and len(str(result).splitlines()) < 40 and "Terms" in result.text(details=True)
    assert_allclose(rebuilt(result.system).predict(X), result.system.predict(X))


def test_the_remarks_are_what_the_training_rows_show(plant):
    system = CompactRegressor().fit(*plant).system_
    parts = system.explain(plant[0]).contribution
    remarks = re.findall(r"typically (\S+) on (\d+|nearly all|all)", system.text(every_rule=True))
    assert len(remarks) == len(system.rules)
    for (typical, share), own in zip(remarks, parts.T, strict=True):
        assert float(typical) == pytest.approx(own[own != 0].mean(), rel=0.05)
        assert (100 if "all" in share else int(share)) == pytest.approx(100 * np.mean(own != 0), abs=1)


def test_rules_on_one_input_come_first_and_stand_together():
    system, X = fitted(0)
    inputs = [tuple(condition.input for condition in rule.conditions) for rule in system.rules]
    alone = [names[0] for names in inputs if len(names) == 1]
    assert inputs[: len(alone)] == [(name,) for name in alone] and len(alone) < len(inputs)
    assert alone == sorted(alone, key=list(system.importance(X).index).index)
    assert re.findall(r"^ *(\d+)\. IF", system.text(True).split("Every rule")[1], re.M) == [
        str(n + 1) for n in range(len(inputs))
    ]


def test_a_classifier_says_what_a_rule_does_to_the_chance():
    smoker = np.repeat(["no", "yes"], [6000, 4000])
    ill = np.r_[np.arange(6000) % 10 == 0, np.arange(4000) % 10 < 4]
    system = CompactClassifier().fit({"smoker": smoker}, pd.Series(ill, name="ill")).system_
    text = " ".join(system.text(every_rule=True).split())
    assert "IF smoker is yes THEN odds(ill = True) x6 [40% of rows; a typical row goes from 10% to 40%]" in text
    three = CompactClassifier().fit({"smoker": smoker}, np.where(smoker == "yes", "c", np.resize(["a", "b"], 10000)))
    text = three.system_.text(every_rule=True)
    assert re.search(r"THEN odds\(a\) x0\.\d+, odds\(b\) x0\.\d+, odds\(c\) x[1-9]", text) and "against" not in text
    edited = three.system_.add_rule("IF smoker is no THEN favours c x4, against a x0.5")
    assert edited.rules[-1] == three.system_.add_rule("IF smoker is no THEN odds(a) x0.5, odds(c) x4").rules[-1]


@pytest.mark.parametrize(
    ("words", "matches"),
    [
        ("above 65", [0, 0, 0, 1, 1]),
        ("above 65 years", [0, 0, 0, 1, 1]),
        ("at least 65", [0, 0, 1, 1, 1]),
        ("65 or less", [1, 1, 1, 0, 0]),
        ("below 65", [1, 1, 0, 0, 0]),
        ("not below 65", [0, 0, 1, 1, 1]),
        ("between 64.5 and 65.5", [0, 1, 1, 1, 0]),
        ("65", [0, 0, 1, 0, 0]),
        ("above about 65", [0, 0.45, 0.5, 0.55, 1]),
        ("old (none at 60, full at 70)", [0, 0.45, 0.5, 0.55, 1]),
        ("old (rising from 60 to 70 years)", [0, 0.45, 0.5, 0.55, 1]),
    ],
)
def test_a_typed_rule_makes_the_term_that_it_needs(homes, words, matches):
    system, X = homes[0].system, homes[1][:5].assign(age=[20, 64.5, 65, 65.5, 90])
    edited = system.add_rule(f"IF age is {words} THEN price -10")
    assert_allclose(edited.predict(X) - system.predict(X), -10 * np.array(matches), atol=1e-9)
    assert edited.drop_rule(rule_text(edited, edited.rules[-1])).rules == system.rules


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("above 65 months", "has no term"),
        ("old (none at 70, full at 60)", "must ascend"),
        ("between 9 and 3", "must ascend"),
    ],
)
def test_a_phrase_that_cannot_be_meant_is_refused(homes, words, message):
    with pytest.raises(ClearfisError, match=message):
        homes[0].system.add_rule(f"IF age is {words} THEN price -10")


def test_a_replaced_rule_leaves_the_others_as_they_were():
    terms = {"age": {"low": 0, "high": 10}}
    system = FuzzySystem.from_rules([f"IF age is high THEN y +{n}" for n in (1, 2, 4)], terms, "y")
    edited = system.replace_rule(2, "IF age is high (none at 6, full at 10) THEN y up to +20")
    assert (edited.rules[0], edited.rules[2]) == (system.rules[0], system.rules[2])
    assert edited.predict({"age": 8}) == pytest.approx(0.8 * 5 + 0.5 * 20)
    assert "2. IF age is above about 8 (none at 6, full at 10)" in str(edited)
    assert "above about 18 (none at 16, full at 20)" in str(edited.move_peak("age", "above about 8", 20))


def test_a_made_term_stays_out_of_an_experts_scale():
    terms = {"age": {"very low": 0, "low": 10, "high": 20}}
    system = FuzzySystem.from_rules(["IF age is below 3 THEN y +1", "IF age is at least low THEN y +10"], terms, "y")
    assert_allclose(system.predict({"age": [1, 5, 30]}), [2, 5, 10])
    assert "age is low or high (none at 0, full at 10)" in str(system)
    assert rebuilt(system).rules == system.rules
    assert system.move_peak("age", "low", 5).predict({"age": 5}) == 10


@pytest.mark.parametrize("name", ["compact", "classifier", "xanfis", "mamdani"])
def test_a_file_of_the_first_release_keeps_its_labels_and_reads_back(name):
    path = GOLDEN / f"v1_{name}.model.json"
    system = load(path)
    assert all(label in str(system) for label in re.findall(r'"term": "(.*?)"', path.read_text()))
    assert rebuilt(system).rules == tuple(rule.unmeasured() for rule in system.rules)
