import contextlib
import re

import engines
import numpy as np
import pandas as pd
import pytest
import systems
from numpy.testing import assert_allclose

import clearfis
from clearfis import (
    ANFISRegressor,
    ClearfisError,
    ClearfisWarning,
    CompactClassifier,
    CompactRegressor,
    WangMendelRegressor,
    XANFISClassifier,
    XANFISRegressor,
    export,
    load,
)
from clearfis.exchange.fuzzy import fcl, fis, fll
from clearfis.exchange.fuzzy.shape_table import KINDS, MATLAB_KINDS
from clearfis.forecast import add_noise, mackey_glass
from clearfis.report import write_report
from clearfis.system import Condition, Constant, FuzzySystem, Inference, Is, NumericInput, Output, Rule, Shoulder, Term

HOSTILE = ["max", "*/ ' \"\n??/ 温度\\", "flow #1: (m³/s)"]
LEARNERS = {
    "compact": CompactRegressor(8),
    "xanfis": XANFISRegressor(max_epochs=60),
    "own_sets": XANFISRegressor(terms="own", max_epochs=60),
    "anfis": ANFISRegressor(order=1, max_epochs=60),
    "wang_mendel": WangMendelRegressor(3),
}
MATLAB_FILES = """anfis_21_inputs anfis_clustered anfis_gauss_linear anfis_gbell_constant sugeno_cyrillic
sugeno_trapezoids tipper_no_version mamdani_bisector mamdani_crlf mamdani_negated_output mamdani_not_weights
mamdani_prod_probor mamdani_three_outputs mamdani_turkish"""


def every_shape(defuzzifier="centroid"):
    values = {
        "gaussmf": [1, 4],
        "gbellmf": [2, 2, 5],
        "gauss2mf": [1, 3, 2, 6],
        "sigmf": [2, 5],
        "dsigmf": [3, 2, 3, 7],
        "psigmf": [3, 2, -3, 7],
    }
    shapes = [KINDS[name].build(*values.get(name, [1, 4, 6, 9][: len(KINDS[name].fll_order)])) for name in MATLAB_KINDS]
    terms = [Term(f"t{n}", shape) for n, shape in enumerate(shapes)]
    rules = [
        Rule(
            [Condition("a", a.label, negated=n == 3), Condition("b", terms[n - 5].label)],
            [Is(terms[n - 2].label)],
            "or" if n == 4 else "and",
            1 - n / 20,
        )
        for n, a in enumerate(terms)
    ]
    inputs = [NumericInput(name, (0, 10), terms) for name in "ab"]
    return FuzzySystem(
        inputs, [Output("y", (0, 10), terms)], rules, Inference("mamdani", "min", defuzzifier=defuzzifier)
    )


def expected_rows(data_dir, name):
    table = pd.read_csv(data_dir / "fis" / f"{name}.expected.csv")
    return table.filter(like="input").to_numpy(), table.filter(like="output").to_numpy()


def check_onnx_and_c(system, X, folder):
    matrix, expected = system.encode(X), system.predict_proba(X) if system.classes else system.evaluate(X)
    export(system, folder / "model.onnx")
    export(system, folder / "model.c")
    for found, firing in (
        engines.onnx(folder / "model.onnx", matrix),
        engines.c(folder / "model.c", matrix, expected.shape[1], len(system.rules)),
    ):
        assert_allclose(found, expected, rtol=1e-12, atol=1e-9)
        assert_allclose(firing, system.firing(X), atol=1e-9)


@pytest.mark.parametrize("name", MATLAB_FILES.split())
def test_real_files_match_their_engines_and_survive_every_export(data_dir, name, tmp_path):
    system, (X, expected) = load(data_dir / "fis" / f"{name}.fis"), expected_rows(data_dir, name)
    tolerance = (
        1e-3 * np.array([np.ptp(o.range) for o in system.outputs]) if system.inference.kind == "mamdani" else 1e-9
    )
    assert_allclose(system.evaluate(X) / tolerance, expected / tolerance, rtol=0, atol=1)
    for suffix in ("json", "fis", *["fll", "fcl"] * (name != "mamdani_negated_output")):
        export(system, tmp_path / f"again.{suffix}")
        assert_allclose(load(tmp_path / f"again.{suffix}").evaluate(X), system.evaluate(X), rtol=1e-12)
    check_onnx_and_c(system, X, tmp_path)
    assert system.text(every_rule=True).count(". IF ") == len(system.rules)
    assert f"{system.outputs[0].name} = {system.evaluate(X)[0, 0]:.6g}" in str(system.explain(X))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("octave_sugeno_hedges", r"line \d+.*einstein"),
        ("fispro_dialect", r"line 3.*ninputs"),
    ],
)
def test_dialects_are_refused_by_line_and_feature(data_dir, name, message):
    with pytest.raises(ClearfisError, match=message):
        load(data_dir / "fis" / f"{name}.fis")


@pytest.mark.parametrize(
    "name", ["tipper_no_version", "sugeno_trapezoids", "anfis_gbell_constant", "mamdani_not_weights"]
)
def test_an_imported_system_is_tuned_and_reported(data_dir, name, tmp_path):
    system = load(data_dir / "fis" / f"{name}.fis")
    X = np.random.default_rng(0).uniform(*np.transpose([v.range for v in system.inputs]), (300, len(system.inputs)))
    X = X[~np.isnan(system.predict(X))]
    y = 1.3 * system.predict(X) + 2
    tuned = ANFISRegressor(init=system, max_epochs=100).fit(X, y)
    assert [rule.conditions for rule in tuned.system_.rules] == [rule.conditions for rule in system.rules]
    assert tuned.score(X, y) > 0.85 and tuned.system_.inference.kind == system.inference.kind
    assert np.mean((tuned.predict(X) - y) ** 2) < np.mean((system.predict(X) - y) ** 2) / 4
    write_report(system, tmp_path / "page.html", X, y)
    assert system.inputs[0].name in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", ["fis", "fll"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_other_engines_and_we_read_back_the_same_predictions(plant, learner, suffix, tmp_path):
    X, path = plant[0].set_axis(HOSTILE, axis=1), tmp_path / f"model.{suffix}"
    model = LEARNERS[learner].fit(X, plant[1])
    export(model, path)
    far = pd.concat([X[:30], X[:5] * [3, 1.01, 2], X[:2].assign(max=np.nan)])
    assert_allclose(load(path).predict(far), model.predict(far), rtol=1e-12)
    rows = X[:30] if suffix == "fis" else far[:35]
    assert_allclose(
        (engines.octave if suffix == "fis" else engines.fuzzylite)(path, rows)[:, 0], model.predict(rows), rtol=1e-9
    )


@pytest.mark.parametrize("suffix", ["fis", "fll"])
def test_every_shape_agrees_with_the_other_engines(suffix, tmp_path):
    system, X = every_shape(), np.random.default_rng(0).uniform(0, 10, (15, 2))
    export(system, path := tmp_path / f"model.{suffix}")
    assert_allclose((engines.octave if suffix == "fis" else engines.fuzzylite)(path, X), system.evaluate(X), atol=1e-3)
    assert_allclose(load(path).evaluate(X), system.evaluate(X), rtol=1e-12)


@pytest.mark.parametrize(
    "defuzzifier", ["centroid", "bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum"]
)
def test_defuzzifiers(defuzzifier, tmp_path):
    system, X = every_shape(defuzzifier), np.random.default_rng(1).uniform(0, 10, (15, 2))
    check_onnx_and_c(system, X, tmp_path)
    # Octave's toolkit gives a bisector as an index.
    engine, path = (
        (engines.fuzzylite, tmp_path / "m.fll") if defuzzifier == "bisector" else (engines.octave, tmp_path / "m.fis")
    )
    export(system, path)
    assert_allclose(engine(path, X), system.evaluate(X), rtol=0, atol=0.02)


@pytest.mark.parametrize("learner", [*LEARNERS, "two classes", "three classes", "averaged classes", "baseline"])
def test_onnx_and_c_with_categories_missing_values_and_hostile_names(plant, learner, tmp_path):
    X, y = plant[0].set_axis(HOSTILE, axis=1).assign(kind=np.resize(["a */", "b\\", "c", None], 400)), plant[1]
    y = y + 15 * (X.kind == "c") + 30 * (X.index < 40)
    X.loc[:39, "max"] = np.nan
    if learner in LEARNERS:
        system = LEARNERS[learner].fit(X, y).system_
    elif learner == "averaged classes":
        system = XANFISClassifier().fit(X, pd.qcut(y, 3, labels=False)).system_
    else:
        model = CompactClassifier(4).fit(X, pd.qcut(y, 3 if learner == "three classes" else 2, labels=False))
        system = model.path_[0 if learner == "baseline" else 4]
    check_onnx_and_c(system, pd.concat([X[30:60], X[50:55].assign(kind="new", max=1e4)]), tmp_path)


@pytest.mark.parametrize(
    "forecaster",
    [
        clearfis.CompactForecaster(3, max_rules=4),
        *(
            clearfis.ADONiSForecaster(3, firing=firing)
            for firing in ("subsethood", "centroid", "similarity", "standard")
        ),
        clearfis.ADONiSForecaster(3, firing="expected", conjunction="product", noise_estimator="third_difference"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("with_extra", [False, True])
def test_a_forecaster_steps_in_c_as_in_python(forecaster, with_extra, tmp_path):
    clean = mackey_glass(620)
    series, extras = add_noise(clean[20:], 15), clean[:600, None].copy()
    forecaster.fit(series[:400], extras[:400] if with_extra else None)
    series[[400, 405, 450, 451]], extras[460] = np.nan, np.nan
    series[520:] += 3
    export(forecaster, tmp_path / "stream.c")
    expected = forecaster.one_step(series[400:], extras[400:] if with_extra else None)
    assert_allclose(
        engines.c_stream(tmp_path / "stream.c", series[400:], extras[400:])[:-1], expected[1:], rtol=0, atol=1e-9
    )
    carried_on = forecaster.extend(series[400:], extras[400:] if with_extra else None).forecast
    resumed = engines.c_stream(tmp_path / "stream.c", series[400:], extras[400:], start="resume")
    assert_allclose(resumed[:-1], carried_on[1:], rtol=0, atol=1e-9)


@pytest.mark.parametrize("suffix", ["fis", "fll"])
def test_what_a_format_cannot_hold_is_refused(run, suffix, tmp_path):
    systems.additive().save(tmp_path / "m.json")
    assert "no categories such as 'load'" in run("export", "m.json", "-o", f"m.{suffix}", code=2).stderr
    with pytest.raises(ClearfisError, match="whether 'age' is missing"):
        export(systems.additive().drop_rule(2), tmp_path / f"m.{suffix}")
    assert not (tmp_path / f"m.{suffix}").exists()


def test_untidy_fis_files():
    text, X = fis.render(every_shape(), "m"), [[3.0, 7.0]]
    untidy = (
        text.replace("[1 4]\n", "[1 4 0.5]\n", 1)
        .replace("'gaussmf',[1", "'gaussmf',[-1")
        .replace("NumMFs=13", "NumMFs=3")
    )
    with pytest.warns(ClearfisWarning, match="NumRules is 2, but the file has 13"):
        assert fis.parse(untidy.replace("NumRules=13", "NumRules=2")).predict(X) == every_shape().predict(X)
    with pytest.warns(ClearfisWarning, match="cut short"):
        assert len(fis.parse(text[: text.rindex("\n", 0, -1)]).rules) == 12
    with pytest.raises(ClearfisError, match="a rule looks like"):
        fis.parse(text[:-4])


@pytest.mark.filterwarnings("ignore::clearfis.ClearfisWarning")
@pytest.mark.parametrize("module", [fis, fll, fcl])
def test_mangled_files_give_a_system_or_a_message(module, plant):
    rng, outcomes = np.random.default_rng(0), []
    texts = [
        module.render(one, "m")
        for one in (every_shape(), XANFISRegressor(2, order=1, max_epochs=5).fit(*plant).system_)
    ]
    for attempt in range(1200):
        tokens = re.findall(r"\w+|\W", texts[attempt % 2])
        for _ in range(rng.integers(1, 4)):
            tokens[rng.integers(len(tokens))] = rng.choice(
                ["", "0", "-", "1e999", "nan", "\n", "'", "[", "99", *rng.choice(tokens, 6)]
            )
        with contextlib.suppress(ClearfisError), np.errstate(all="ignore"):
            system = module.parse("".join(tokens))
            outcomes.append(system.evaluate(np.ones((1, len(system.inputs)))).shape == (1, len(system.outputs)))
    assert all(outcomes) and 50 < len(outcomes) < 1200


def line(low, high, then):
    return FuzzySystem.from_rules(f"IF x is high THEN y {then}", {"x": {"low": low, "high": high}}, "y")


@pytest.mark.parametrize(
    ("system", "cause"),
    [
        (line(1e9, 1e9 + 10, "+20"), "'x' runs from 1000000000 to 1000000010"),
        (line(0, 10, "+20").replace(outputs=[Output("y", (1e8, 1e8 + 20), baseline=1e8)]), "'y' runs from"),
        (line(0, 10, "+1e8").add_rule("IF x is high THEN y -99999999"), "too far apart"),
        (line(0, 10, "+1e-50"), "too far apart"),
        (
            FuzzySystem.from_rules(
                ["IF x is low THEN y is low", "IF x is high THEN y is high"],
                {"x": {"low": 0, "high": 1}, "y": {"low": 1e7, "high": 1e7 + 3}},
                "y",
            ),
            "'y' runs from",
        ),
    ],
)
def test_what_single_precision_would_lose_is_refused(system, cause, tmp_path):
    with pytest.raises(ClearfisError, match=f"would be off by .*{cause}.*double precision"):
        export(system, tmp_path / "m.c", precision="single")
    assert not (tmp_path / "m.c").exists()


def test_sharp_limits_keep_their_sides_in_single_precision(tmp_path):
    system = line(10_000, 10_010, "+1").add_rule("IF x is below 10005 THEN y +10")
    system, X = system.add_rule("IF x is at least 10007 THEN y +100"), np.arange(10_000.0, 10_011)[:, None]
    export(system, tmp_path / "m.c", precision="single")
    assert_allclose(engines.c(tmp_path / "m.c", X, 1, 3, np.float32)[0], system.evaluate(X), atol=1e-4)


@pytest.mark.parametrize("suffix", ["fis", "fll", "fcl"])
def test_names_near_keywords_survive(suffix, tmp_path):
    words = "end_time var_1 END_VAR var options Rule term range default AND is with not very inf nc then1 Linear System"
    names = [*words.split(), "ruleblock_2", "end", "method", "fuzzify x", "Engine", "MF1"]
    rules = [Rule([Condition(name, name)], [Constant(n)]) for n, name in enumerate(names, start=1)]
    inputs = [NumericInput(name, (0, 1), [Term(name, Shoulder(0, 1))]) for name in names]
    system = FuzzySystem(inputs, [Output("end_use", (0, 1), baseline=1)], rules, Inference("sum"))
    X = np.random.default_rng(0).random((3, len(names)))
    export(system, path := tmp_path / f"end_model.{suffix}")
    assert_allclose(load(path).predict(pd.DataFrame(X, columns=names)), system.predict(X))
    assert_allclose((engines.octave if suffix == "fis" else engines.fuzzylite)(path, X), system.evaluate(X))


STEP = """[System]
Type='sugeno'
AndMethod='prod'
OrMethod='max'
DefuzzMethod='wtsum'
[Input1]
Range=[0 8]
MF1='edge':SHAPE
[Output1]
Range=[-Inf Inf]
MF1='one':'constant',[1]
[Rules]
1, 1 (1) : 1
"""


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ("'linzmf',[4 4]", [1, 0, 0]),
        ("'linsmf',[4 4]", [0, 1, 1]),
        ("'zmf',[4 4]", [1, 1, 0]),
        ("'trapmf',[-Inf -Inf 3 5]", [1, 0.5, 0]),
        ("'trimf',[2 6 Inf]", [0.25, 0.5, 0.75]),
        ("'trapmf',[-Inf -Inf Inf Inf]", [1, 1, 1]),
    ],
)
def test_vertical_and_open_sides_are_matlabs_in_every_export(shape, expected, tmp_path):
    system, X = fis.parse(STEP.replace("SHAPE", shape)), np.array([[3.0], [4], [5]])
    assert system.predict(X).tolist() == expected
    for module in (fll, fcl) if "Inf Inf]" in shape else (fis, fll, fcl):
        assert module.parse(module.render(system, "m")).predict(X).tolist() == expected
    export(system, tmp_path / "m.c", precision="single")
    assert engines.c(tmp_path / "m.c", X, 1, 1, np.float32)[0].ravel().tolist() == expected
    export(system, tmp_path / "m.fll")
    assert_allclose(engines.fuzzylite(tmp_path / "m.fll", X[::2]).ravel(), expected[::2])


def test_a_type_2_system_is_refused_as_such():
    with pytest.raises(ClearfisError, match="line 2: type-2 systems are not supported"):
        fis.parse(STEP.replace("[System]", "[System]\nTypeReductionMethod='ekm'"))


def test_the_encoding_of_a_file_is_named_and_so_is_an_empty_one(tmp_path):
    text = STEP.replace("SHAPE", "'linsmf',[2 6]").replace("[Input1]", "[Input1]\nName='температура воздуха'")
    (path := tmp_path / "m.fis").write_text(text, encoding="cp1251")
    with pytest.warns(ClearfisWarning, match="was read as cp1251"):
        assert load(path).predict({"температура воздуха": 3}) == 0.25
    path.write_text("\n")
    with pytest.raises(ClearfisError, match="is empty"):
        load(path)
