"""Systems in a loop: the controller, tuning against a cost, pins, symmetry, and rules as a grid."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import ANFISRegressor, ClearfisError, CompactRegressor, FuzzySystem, XANFISRegressor, load, tune
from clearfis.exchange.fuzzy import fcl
from clearfis.report import plot_surface, write_report
from clearfis.system import Gaussian, Inference, Triangle, inference

LABELS = ["NB", "NS", "ZE", "PS", "PB"]
QUIET = {"n_jobs": 1, "verbose": False}
POINTS = np.random.default_rng(0).uniform(-1.2, 1.2, (60, 2))


def pi(smooth=False, **choices):
    peaks = dict(zip(LABELS, [-1, -0.5, 0, 0.5, 1], strict=True))
    outputs = {label: Triangle(peak - 0.5, peak, peak + 0.5) for label, peak in peaks.items()}
    inputs = {label: Gaussian(peak, 0.2) for label, peak in peaks.items()} if smooth else peaks
    cells = [(i, j) for i in range(5) for j in range(5)]
    rules = [
        f"IF e is {LABELS[i]} AND de is {LABELS[j]} THEN u is {LABELS[np.clip(i + j - 2, 0, 4)]}" for i, j in cells
    ]
    system = FuzzySystem.from_rules(rules, {"e": inputs, "de": inputs, "u": outputs}, "u")
    return system.replace(inference=Inference("mamdani", **choices)) if choices else system


def settling(step):
    level, power, before, total, line = 0.0, 0.0, 0.0, 0.0, [0.0, 0.0]
    for t in range(80):
        power, before = power + 0.25 * step(1 - level, 4 * (1 - level - before)), 1 - level
        line.append(power)
        level += (line.pop(0) - level) / 10
        total += t * abs(1 - level)
    return total


def worst_crossing(system):
    x = np.linspace(-2, 2, 8001)
    pairs = (pair for variable in (*system.inputs, *system.outputs) for pair in pairwise(variable.terms))
    return max(np.minimum(a.shape.membership(x), b.shape.membership(x)).max() for a, b in pairs)


def is_odd(system):
    return np.allclose(system.predict(POINTS), -system.predict(-POINTS), atol=1e-9)


@pytest.mark.parametrize(
    "defuzzifier", ["centroid", "bisector", "height", "mean_of_maximum", "maximum_nearest_to_zero"]
)
@pytest.mark.parametrize(("implication", "aggregation"), [("min", "max"), ("product", "sum"), ("min", "probor")])
@pytest.mark.parametrize("smooth", [False, True])
def test_a_controller_gives_what_a_batch_gives(defuzzifier, implication, aggregation, smooth):
    system = pi(smooth, defuzzifier=defuzzifier, implication=implication, aggregation=aggregation)
    step = system.controller()
    assert_allclose([step(*row) for row in POINTS.tolist()], system.predict(POINTS), atol=1e-9)


def test_imported_systems_step_as_they_predict(data_dir):
    for path in sorted((data_dir / "fis").glob("[afmst]*.expected.csv")):
        system = load(path.with_name(path.name.replace("expected.csv", "fis")))
        rows = np.random.default_rng(0).uniform(
            *np.transpose([v.range for v in system.inputs]), (20, len(system.inputs))
        )
        step = system.controller()
        assert_allclose([step(*row) for row in rows], system.predict(rows), rtol=1e-9, atol=1e-9, err_msg=path.name)


def test_a_controller_and_a_lone_row_refuse_and_fill_as_a_batch_does(plant):
    step = pi(smooth=True).controller()
    for values, message in [((np.nan, 0), "'e' is missing"), ((0, np.inf), "infinity"), ((0,), "in that order")]:
        with pytest.raises(ClearfisError, match=message):
            step(*values)
    X, y = plant
    model = CompactRegressor(max_rules=8).fit(X.select_dtypes("number"), y)
    row = X.select_dtypes("number").to_numpy()[:2] * np.append(np.nan, np.ones(model.n_features_in_ - 1))
    assert model.system_.controller()(*row[0]) == pytest.approx(model.predict(row)[0], rel=1e-12)
    is_a = np.random.default_rng(0).random(len(y)) < 0.5
    graded = CompactRegressor().fit(X.assign(grade=np.where(is_a, "a", "b")), y + y.std() * is_a)
    rows = X[:3].assign(grade=["a", "b", "new"])
    for lone in (lambda n: rows[n : n + 1], lambda n: rows.iloc[n].to_dict(), lambda n: [rows.iloc[n].tolist()]):
        assert_allclose([graded.predict(lone(n))[0] for n in range(3)], graded.predict(rows), rtol=1e-12)
    with pytest.raises(ClearfisError, match="is a category"):
        graded.system_.controller()


def test_tuning_lowers_a_simulated_cost_and_keeps_the_controller_readable():
    system = pi()
    tuned = tune(system, settling, pin=[({"e": 0, "de": 0}, 0)], max_evaluations=250, **QUIET)
    assert settling(tuned.controller()) < settling(system.controller()) / 2
    assert tuned.rules == system.rules and is_odd(tuned) and worst_crossing(tuned) <= 0.7
    assert abs(tuned.controller()(0, 0)) < 1e-12


def test_tuning_is_seeded_whatever_the_processes_and_shows_progress(capsys):
    results = [tune(pi(), settling, max_evaluations=32, n_jobs=n_jobs) for n_jobs in (1, 2)]
    assert results[0] == results[1] != pi() and "100%" in capsys.readouterr().err


def test_ctrl_c_gives_the_best_so_far():
    costs = []

    def interrupted(step):
        if len(costs) == 49:
            raise KeyboardInterrupt
        costs.append(settling(step))
        return costs[-1]

    assert settling(tune(pi(), interrupted, **QUIET).controller()) == min(costs)


@pytest.mark.parametrize("kind", ["mamdani", "sugeno"])
@pytest.mark.parametrize("at_rest", [0, 0.05])
def test_pins_hold_while_conclusions_and_weights_are_tuned(kind, at_rest):
    system = (pi() if kind == "mamdani" else pi().to_sugeno()).lock_rule(1)
    pins = [({"e": 0, "de": 0}, at_rest), ({"e": 0.5, "de": 0}, 0.55)]
    tuned = tune(system, settling, pin=pins, conclusions=True, weights=True, max_evaluations=48, **QUIET)
    assert_allclose([tuned.controller()(e, 0) for e in (0, 0.5)], [at_rest, 0.55], atol=1e-10)
    assert tuned.rules[0] == system.rules[0] and tuned.rules != system.rules and worst_crossing(tuned) <= 0.7
    assert is_odd(tuned) == (at_rest == 0)


def test_a_runaway_loop_is_a_bad_candidate_but_a_fault_in_the_cost_is_raised():
    with pytest.raises(ClearfisError, match="No candidate had a finite cost"):
        tune(pi(), lambda step: step(np.inf, 0), max_evaluations=16, **QUIET)
    with pytest.raises(ClearfisError, match="in that order"):
        tune(pi(), lambda step: step(0), **QUIET)
    with pytest.raises(ClearfisError, match="cannot all be met"):
        tune(pi(), settling, pin=[({"e": 0, "de": 0}, 50)], **QUIET)


@pytest.mark.parametrize("learner", [XANFISRegressor, ANFISRegressor])
@pytest.mark.parametrize("kind", ["mamdani", "sugeno"])
def test_tuning_on_data_keeps_symmetry_and_pins(learner, kind):
    rng, system = np.random.default_rng(0), pi() if kind == "mamdani" else pi(smooth=True).to_sugeno()
    X = pd.DataFrame(rng.uniform(-1, 0.9, (300, 2)), columns=["e", "de"])
    y = np.tanh(1.8 * X.e + 0.6 * X.de).rename("u") + rng.normal(0, 0.03, 300)
    tuned = learner(init=system, max_epochs=4).fit(X, y).system_
    assert is_odd(tuned) and np.std(tuned.predict(X) - y) < 0.6 * np.std(system.predict(X) - y)
    pinned = learner(init=system, max_epochs=2, pin=[({"e": 0, "de": 0}, 0.1)]).fit(X, y + 0.08).system_
    assert inference.evaluate(pinned, np.zeros((1, 2))).item() == pytest.approx(0.1, abs=1e-10)


def test_an_output_term_moves_as_an_input_term_does():
    moved = pi().move_peak("u", "PS", 0.6)
    assert moved.outputs[0].terms[3].shape.center == 0.6 and moved.controller()(0.5, 0) == pytest.approx(0.6)


def test_rules_that_fill_a_grid_are_shown_as_one(tmp_path):
    system = pi().replace_rule(2, "IF e is NB AND de is NS THEN u is PB")
    lines = [line.split() for line in str(system).splitlines()]
    assert ["NB", "NB", "PB", "NB", "NS", "ZE"] in lines and "2. IF" not in str(system)
    assert "2. IF e is NB" in system.text(every_rule=True) and "2. IF e is NB" in str(system.drop_rule(25))
    write_report(system, tmp_path / "page.html")
    assert "The rules as a grid" in (tmp_path / "page.html").read_text("utf-8")
    assert plot_surface(system, "e", "de", in_3d=True).get_zlabel() == "u"


@pytest.mark.parametrize("conjunction", ["MIN", "PROD"])
def test_rules_that_mix_and_with_or_load_exactly(conjunction):
    def block(first, second):
        sets = " ".join(f"FUZZIFY {name} TERM up := (0, 0) (1, 1); END_FUZZIFY" for name in "abcd")
        return fcl.parse(f"""FUNCTION_BLOCK mixed VAR_INPUT a, b, c, d : REAL; END_VAR {sets}
            DEFUZZIFY u TERM off := TRIAN 0 1 2; TERM on := TRIAN 1 3 5; METHOD : COG; END_DEFUZZIFY
            RULEBLOCK one AND : {conjunction}; OR : MAX; ACCU : MAX;
            RULE 1 : IF {first} THEN u IS on WITH 0.8; RULE 2 : IF {second} THEN u IS off; END_RULEBLOCK
            END_FUNCTION_BLOCK""")

    a, b, c, d = np.random.default_rng(0).random((4, 40))
    both = np.minimum if conjunction == "MIN" else np.multiply
    mixed = block("a IS up AND (b IS up OR c IS NOT up) OR d IS up", "b IS up")
    by_hand = np.maximum(both(a, np.maximum(b, 1 - c)), d)
    assert_allclose(mixed.predict(np.c_[a, b, c, d]), block("a IS up", "b IS up").predict(np.c_[by_hand, b, c, d]))


def test_the_command_can_free_the_symmetry(run, tmp_path):
    pi().to_sugeno().save(tmp_path / "pi.json")
    pd.DataFrame({"e": POINTS[:, 0], "de": POINTS[:, 1], "u": POINTS[:, 0] + 0.3}).to_csv(
        tmp_path / "d.csv", index=False
    )
    for options, stays in [((), True), (("--asymmetric",), False)]:
        run("fit", "d.csv", "--target", "u", "--init", "pi.json", "-o", "out.json", *options)
        assert is_odd(load(tmp_path / "out.json")) == stays
