import io
import json
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import prerequisites
import pytest
import systems
from numpy.testing import assert_allclose
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from test_patterns import demand

from clearfis import (
    ADONiSForecaster,
    CompactClassifier,
    CompactForecaster,
    CompactRegressor,
    FuzzySystem,
    XANFISClassifier,
    XANFISRegressor,
    fit_dataset,
    forecast_series,
    load,
    read_dataset,
    report,
)
from clearfis.forecast import mackey_glass
from clearfis.system import Condition, Inference, Is, Rule

ODD_NAMES = ["<b>", "</script><script>alert(1)", "$x^$", "圧力"]


@pytest.fixture(scope="module")
def odd(plant):
    X, y = plant
    X = X.assign(kind=np.where(X.index % 3, "<i>", "_b")).set_axis(ODD_NAMES, axis=1)
    return X, (y + 9 * (X.index % 3 > 0) + 4000 * X["$x^$"]).rename("{{ y }} $\\bad$")


AXE = Path(__file__).parents[1] / "node_modules" / "axe-core" / "axe.min.js"
FAN = Path(__file__).parents[1] / "examples" / "fan.fis"


@pytest.fixture(scope="module")
def mix():
    """b follows a, and the errors grow with c."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(0, 10, 2000), "c": rng.uniform(0, 1, 2000)}).round(2)
    X["b"] = (X.a + rng.normal(0, 1, 2000)).round(2)
    return X, CompactRegressor(5).fit(X, (X.a + X.b + 5 * X.c + rng.exponential(0.2 + 2 * X.c)).clip(0)).system_


@pytest.fixture(scope="module")
def classifier(odd):
    X, y = odd
    return CompactClassifier(4).fit(X, pd.cut(y, 3, labels=["<u>", "b", "c"]).astype(str)).system_


@pytest.fixture(scope="module")
def outlook():
    table = demand(127).drop(columns="idle")
    return forecast_series(table.assign(demand=table.demand[:120]), known=["heat", "offer"])


@pytest.fixture(scope="module")
def browser():
    chromium = prerequisites.program("chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a model's page on a phone. It must raise no error, fetch nothing and never be wider than the screen."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def opened(model, *data, **options):
        report.write_report(model, tmp_path / "page.html", *data, **options)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield opened
    assert faults == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.close()


def figure(page, name):
    return json.loads(page.locator("#prediction").get_attribute(f"data-{name}"))


def predicted(page, system, row):
    for variable in system.used_inputs:
        field, value = page.locator(f"#x{system.inputs.index(variable)}"), row[variable.name]
        if isinstance(value, str):
            field.select_option(label=value)
        else:
            field.fill("" if np.isnan(value) else str(value))
    return figure(page, "values")


def row_on(page, system):
    return {v.name: float(page.input_value(f"#x{system.inputs.index(v)}")) for v in system.used_inputs}


@pytest.mark.parametrize("kind", ["compact", "anfis", "classifier", "averaged classes"])
def test_the_page_predicts_and_reasons_as_python_does_and_names_stay_text(opened, odd, classifier, kind):
    (X, y), system = odd, classifier
    if kind == "averaged classes":
        system = XANFISClassifier().fit(X, pd.qcut(y, 3, labels=False)).system_
    elif kind != "classifier":
        model = (
            CompactRegressor(6) if kind == "compact" else XANFISRegressor(order=1, membership="gaussian", max_epochs=30)
        )
        system = model.fit(X, y).system_
    page, rows = opened(system, X), pd.concat([X[:3], X[:1].assign(**{"<b>": np.nan, "$x^$": 5.0})])
    ranked = list(system.importance().index[: len(system.used_inputs)])
    for row in rows.to_dict("records"):
        expected = system.predict_proba(row) if system.classes else system.evaluate(row)
        assert_allclose([predicted(page, system, row)], expected, rtol=0, atol=1e-9)
        if kind in ("compact", "classifier"):
            reasons = system.explain(row).reasons
            each = [reasons[label] for label in system.classes.labels] if system.classes else [reasons]
            assert_allclose(figure(page, "reasons"), [own[ranked].iloc[0] for own in each], atol=1e-9)
    assert page.locator(".cards h3").all_text_contents() == [f"{n}. {name}" for n, name in enumerate(ranked, start=1)]
    assert page.locator("b, i, u, img").count() == 0 and page.locator("#firing progress").count() > 0
    assert (" and not " in page.inner_text("#waterfall")) == (kind == "classifier")


@pytest.mark.parametrize("defuzzifier", ["centroid", "height", "bisector", "mean_of_maximum", "largest_of_maximum"])
def test_mamdani_pages(opened, defuzzifier):
    rules = [Rule([Condition("a", "low")], [Is("high")]), Rule([Condition("b", "medium")], [Is("medium")])]
    system = systems.two_inputs(rules, Inference("mamdani", defuzzifier=defuzzifier), terms=systems.THIRDS)
    page = opened(system)
    assert_allclose(predicted(page, system, {"a": 1.0, "b": 2.0}), system.predict([[1, 2]]), rtol=0, atol=1e-9)
    assert page.locator(".shapes .ink").count() == (0 if defuzzifier == "height" else 2)


@pytest.mark.parametrize("defuzzifier", ["centroid", "bisector", "mean_of_maximum", "maximum_nearest_to_zero"])
def test_the_page_defuzzifies_exactly_as_python_does(opened, defuzzifier):
    system = systems.controller(defuzzifier=defuzzifier, implication="min" if defuzzifier == "bisector" else "product")
    page = opened(system)
    for row in ({"error": -0.3, "change": 0.1}, {"error": 0.25, "change": 0.5}, {"error": -1.0, "change": -1.0}):
        assert_allclose(predicted(page, system, row), system.predict(row), rtol=0, atol=1e-9)


def test_the_page_gives_an_interval_for_each_output(opened, mix):
    X = mix[0][:400]
    y = pd.DataFrame({"first": X.a + X.c**2, "second": 100 * X.b * X.c})
    system = CompactRegressor(4).fit(X, y).system_
    page, row = opened(system, X, y), X.iloc[0].to_dict()
    assert_allclose(predicted(page, system, row), system.predict(row)[0])
    assert_allclose(figure(page, "interval"), system.predict_interval(row).ravel())
    assert page.locator("#test h3").all_inner_texts() == ["first", "second"]


def test_intervals_are_pythons_and_an_impossible_case_gets_no_promise(opened, mix):
    X, system = mix
    page = opened(system)
    for row in X[:3].to_dict("records"):
        predicted(page, system, row)
        assert figure(page, "interval") == pytest.approx(system.predict_interval(row)[0])
    assert "9 in 10" in page.inner_text("#answer") and len(system.calibration.factors) > 1
    for row, words in (({"a": 9.0, "b": 1.0, "c": 0.5}, "unlike any"), ({"a": 5.0, "b": 5.0, "c": 70}, "Beyond")):
        predicted(page, system, row)
        assert system.unfamiliar(row)[0] and words in page.inner_text("#answer")
        assert figure(page, "interval") is None and "9 in 10" not in page.inner_text("#answer")


def test_back_shows_the_answer_for_the_inputs_shown(opened, mix, tmp_path):
    system = mix[1]
    page = opened(system)
    predicted(page, system, {"a": 9.0, "b": 8.0, "c": 0.1})
    (tmp_path / "other.html").write_text("<p>Elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    page.wait_for_timeout(100)
    assert figure(page, "values") == pytest.approx(system.predict(row_on(page, system)))


def test_what_is_typed_is_read_or_refused_at_the_field(opened, classifier):
    page, variable = opened(classifier), next(v for v in classifier.used_inputs if hasattr(v, "range"))
    column = classifier.inputs.index(variable)
    field, note = page.locator(f"#x{column}"), page.locator(f"#note{column}")
    for text, words in (("abc", "not a number"), ("1e999", "not a number"), ("1,23,4", "not a number")):
        field.fill(text)
        assert words in note.inner_text() and "No answer" in page.inner_text("#answer")
        assert "NaN" not in page.inner_text("#what-if")
    answers = [field.fill(text) or figure(page, "values") for text in ("2.5", "2,5", " \uff12.\uff15 ", "25")]
    assert answers[0] == answers[1] == answers[2] != answers[3]


def test_an_unknown_input_shows_what_it_counts_as(opened, mix):
    system = mix[1]
    page, fill = opened(system), system.input("a").fill
    page.fill("#x0", "9")
    page.get_by_role("button", name="Unknown a").click()
    assert page.inner_text("#note0") == f"Unknown, which counts as {fill:g}." and page.input_value("#x0") == ""
    slider = page.locator("#control0 [type=range]")
    assert float(slider.input_value()) / float(slider.get_attribute("max")) == pytest.approx(fill / 10, abs=0.01)
    page.click("#reset-inputs")
    assert page.inner_text("#note0") == ""


def test_the_keyboard_alone_moves_pins_and_seeks(opened, mix):
    system = mix[1]
    page, reached = opened(system), set()
    start, before = row_on(page, system), figure(page, "values")[0]

    def tab_to(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            reached.add(page.evaluate("document.activeElement.id"))
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached")

    tab_to("#pin")
    page.keyboard.press("Enter")
    tab_to("#control1 [type=range]")
    page.keyboard.press("End")
    assert f"+{figure(page, 'values')[0] - before:.1f} against the pinned {before:.1f}" in page.inner_text("#against")
    assert 0 <= page.locator("#answer").bounding_box()["y"] < page.locator("#control1").bounding_box()["y"] < 700
    tab_to("#reset-inputs")
    page.keyboard.press("Space")
    tab_to("#seek-value")
    page.keyboard.type("18")
    tab_to("#free1")
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    page.get_by_text("These changes reach the target").wait_for()
    found, ours = row_on(page, system), system.seek(18, start=start, fixed={"c": None}).row
    assert system.predict(found)[0] >= 18 and found["c"] == start["c"] and {"x0", "x1", "x2"} <= reached
    costs = [sum(abs(row[v.name] - start[v.name]) / np.ptp(v.range) for v in system.inputs) for row in (found, ours)]
    assert costs[0] == pytest.approx(costs[1], rel=0.01)
    page.fill("#seek-value", "500")
    page.click("#find")
    page.get_by_text("cannot be reached: in training").wait_for()
    assert figure(page, "values")[0] < system.outputs[0].range[1] + 0.5 and "9 in 10" not in page.inner_text("#found")


def test_the_page_seeks_a_class(opened, classifier):
    page = opened(classifier)
    for position, label in enumerate(classifier.classes.labels):
        page.select_option("#seek-class", label=label)
        page.click("#find")
        page.get_by_text(re.compile("reach the target|meets the target")).wait_for()
        assert np.argmax(figure(page, "values")) == position


@pytest.mark.parametrize("kind", ["number", "class", "series", "fis", "no rules"])
def test_pages_are_accessible_fit_a_phone_and_print_whole(opened, odd, classifier, outlook, kind):
    AXE.exists() or prerequisites.absent("axe-core is not installed; run npm install")
    X, y = odd
    models = {"class": classifier, "series": outlook, "fis": load(FAN)}
    model = models.get(kind) or CompactRegressor(6).fit(X, y if kind == "number" else 0 * y).system_
    page = opened(model, *((X, y) if kind == "number" else ()))
    printed = "".join("".join(sheet.extract_text().split()) for sheet in PdfReader(io.BytesIO(page.pdf())).pages)
    last_lines = page.locator("h2, .cards p, .rules strong, .terms dd").all_text_contents()
    assert all("".join(line.split()) in unicodedata.normalize("NFKC", printed) for line in last_lines if line.isascii())
    page.evaluate("document.querySelectorAll('details').forEach(one => { one.open = true; })")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in page.evaluate("axe.run()")["violations"]] == []
    clipped = "nodes => nodes.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.tagName)"
    assert page.locator("section, .wide, li, .control, #answer").evaluate_all(clipped) == []
    assert page.locator("section:not(:has(h2 + *))").count() == 0


def test_names_in_any_script_are_text_in_the_charts(opened):
    system = FuzzySystem.from_rules(["IF 温度 is 高い THEN 強度 +5"], {"温度": {"低い": 0, "高い": 9}}, "強度")
    charts = "".join(opened(system).locator(".chart").all_inner_texts())
    assert all(name in charts for name in ("温度", "高い", "強度"))


def test_a_forecasters_page_opens_with_the_forecast_and_hides_the_readings(opened, outlook):
    page = opened(outlook)
    assert page.locator("h2").all_inner_texts()[:3] == ["The forecast", "Its parts", "The backtest"]
    cells = [
        line.split() for line in page.get_by_label("The forecast", exact=True).locator("tbody tr").all_inner_texts()
    ]
    assert [line[0] for line in cells] == list(outlook.times.astype(str))
    assert_allclose(np.array(cells)[:, 1:].astype(float).T, outlook.ahead, atol=0.06)
    assert "readings" not in page.inner_text("#forecast") and "offer is" in page.inner_text("#parts")
    assert "readings" in opened(outlook, show_rows=True).inner_text("#forecast")
    assert "taken to be typical" in opened(outlook.forecaster).inner_text("header")
    later = demand(127).drop(columns="idle").assign(demand=lambda table: table.demand[:123])
    assert "For 2024-05-03" in opened(outlook.forecaster, later).inner_text("header")
    series = mackey_glass(200)
    assert "In a test on past" in opened(ADONiSForecaster(2).fit(series), series).inner_text("header")
    assert "has been reset" in opened(CompactForecaster().fit(series[:50]).reset()).inner_text("header")


def test_the_page_depends_on_counts_and_not_on_rows(tmp_path):
    """Two tables with the same histograms, ranges and medians, but other rows in another order, give one page."""
    system = FuzzySystem.from_rules(["IF a is high THEN y +12000"], {"a": {"low": 0, "high": 12_000}}, "y")

    def page(seed, **options):
        rng = np.random.default_rng(seed)
        a = rng.permutation([0, 12_000, *[6050] * 9, *np.arange(50, 12_000, 100) + rng.uniform(-40, 40, 120)])
        report.write_report(system, tmp_path / "page.html", {"a": a}, a + 1, **options)
        return (tmp_path / "page.html").read_bytes()

    assert page(0) == page(1)
    assert page(0, show_rows=True) != page(1, show_rows=True)


def test_the_commands_pages_hold_no_value_of_a_row_however_rounded(run, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1e5, 9e5, (200, 2)).round(5), columns=["a", "b"])
    table = X.assign(y=X.a + 500 * X.b**0.5)
    table.to_csv(tmp_path / "t.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--rules", "3", "-o", "m.json", "--report", "fit.html")
    run("report", "m.json", "t.csv", "-o", "later.html")
    for name in ("fit.html", "later.html"):
        page = (tmp_path / name).read_text(encoding="utf-8")
        numbers = np.array(re.findall(r"\d+(?:\.\d+)?(?:e\+?\d\d?\b)?", page.replace(",000", "000")), dtype=float)
        is_shown = np.abs(table.to_numpy()[..., None] - numbers[numbers > 1e4]).min(axis=2) <= 50
        # The ends of the ranges, and by chance a few values near a corner or a median.
        assert is_shown.sum(axis=0).max() <= 6
        assert "held out at random" in page


def is_whole(page, width):
    """No cell of a table is cut off, or lies past the edge."""
    is_cut = f"c => c.scrollWidth > c.clientWidth + 1 || c.getBoundingClientRect().right > {width}"
    return not page.locator("td, th").evaluate_all(f"cells => cells.some({is_cut})")


def test_a_forecast_of_large_values_prints_whole_and_in_plain_words(opened):
    months = pd.date_range("2019-01-01", periods=72, freq="MS")
    values = 588_000 * (1 + 0.2 * np.sin(np.arange(72) * np.pi / 6) + np.random.default_rng(0).normal(0, 0.02, 72))
    result = forecast_series(pd.Series(values, months, name="monthly_revenue_eur"))
    page = opened(result)
    rows = [line.split("\t") for line in page.locator("#forecast tbody tr").all_inner_texts()]
    printed = "".join(sheet.extract_text() for sheet in PdfReader(io.BytesIO(page.pdf())).pages)
    assert rows[0][0] == "Jan 2025" and re.fullmatch(r"\d{3},\d{3}", rows[0][1]) and is_whole(page, 390)
    assert all(cell in printed for row in rows for cell in row[1:])
    assert "typical miss" in page.inner_text("#test") and "remainder" not in page.inner_text("#parts table")
    assert "pass the data" in opened(result.forecaster).inner_text("header")


def test_known_inputs_are_shown_with_a_word_on_the_test(opened, outlook):
    page = opened(outlook)
    assert "offer" in page.get_by_label("The known inputs").inner_text() and is_whole(page, 390)
    assert "true values of the inputs" in page.inner_text("header")


def test_tables_of_several_classes_fit_a_phone(opened, data_dir):
    table = read_dataset(data_dir / "classification" / "penguins.csv", "species")
    assert is_whole(opened(fit_dataset(table).system), 390)


def test_a_card_shows_every_level_with_its_own_factor_and_step(opened):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.uniform(0.2, 5, 6000), "grade": rng.choice(list("abcdefghijkl"), 6000)})
    y = 1000 * X["size"] ** 3 * 1.25 ** X.grade.map(ord).sub(97) * rng.gamma(400, 1 / 400, 6000)
    system = CompactRegressor(loss="gamma").fit(X, y).system_
    rows = opened(system).locator(".cards > li", has_text="2. grade").locator("tbody tr").all_inner_texts()
    cells, effects = [row.split() for row in rows], system.effects("grade")["effect"]
    assert [own[0] for own in cells] == list("abcdefghijkl")
    assert [float(own[1][1:]) for own in cells] == list(effects)
    assert all(22 <= int(own[-2].strip("+%")) <= 28 for own in cells[1:])


def test_each_output_has_its_own_ranking_and_seek_answers_for_it(opened, mix):
    X = mix[0][:600]
    system = CompactRegressor().fit(X, pd.DataFrame({"first": X.a + X.c, "second": 100 * X.c + X.a})).system_
    page = opened(system)
    assert [page.locator(f"{deck} .cards h3").first.inner_text() for deck in ("#matters", "#matters2")] == [
        "1. a",
        "1. c",
    ]
    page.select_option("#seek-output", label="second")
    page.fill("#seek-value", "90")
    page.click("#find")
    assert float(re.search(r"Then: second ([\d.]+\d)", page.get_by_text("Then: ").inner_text())[1]) >= 90


def test_a_name_with_and_in_it_is_one_condition_and_edits_are_stated(opened, mix):
    X = mix[0].rename(columns={"a": "R AND D"})
    model = CompactRegressor(monotonic_cst={"c": 1}).fit(X, X["R AND D"] + X.c)
    edited = model.system_.add_rule("IF R AND D is above 8 AND c is above 0.5 THEN y +2")
    page = opened(edited.lock_rule(len(edited.rules)))
    assert page.locator("#rules li", has_text="edited").locator(".word").all_inner_texts() == ["IF", "AND", "THEN"]
    assert all(words in page.inner_text("#notes") for words in ("never fall as c rises", "locked", "by hand"))


def test_the_flag_names_what_clashes_and_goes_when_that_is_unknown(opened, mix):
    system = mix[1]
    page = opened(system)
    predicted(page, system, {"a": 9.9, "b": 1.0, "c": 0.5})
    assert re.search("(a and b|b and a) do not go together", page.inner_text("#remark"))
    for row in ({"a": 9.9, "b": np.nan, "c": 0.5}, {"a": np.nan, "b": 11.0, "c": 0.5}):
        predicted(page, system, row)
        assert "unlike" not in page.inner_text("#remark") and not system.unfamiliar(row)[0]


def test_seek_shows_what_is_held_and_keeps_the_pin_and_the_typing(opened, mix):
    system = mix[1]
    page = opened(system)
    page.click("#pin")
    pinned = page.inner_text("#against").split("against")[1]
    page.fill("#x1", "0.25")
    page.uncheck("#free1")
    assert page.inner_text("#held1") == "held at 0.25" and not page.is_visible("#low1") and page.is_visible("#low0")
    page.fill("#seek-value", "18")
    page.click("#find")
    page.get_by_text("Your pin stays").wait_for()
    assert page.inner_text("#against").endswith(pinned)
    page.fill("#seek-value", "20")
    assert page.inner_text("#found") == ""
    page.evaluate(
        """() => {
          document.getElementById("find").click();
          Object.assign(document.getElementById("x0"), { value: "3.5" }).dispatchEvent(new Event("input"));
        }"""
    )
    page.get_by_text("changed during the search").wait_for()
    assert page.input_value("#x0") == "3.5"


def test_numbers_are_accepted_as_the_page_prints_them(opened, classifier):
    page = opened(FuzzySystem.from_rules("IF a is high THEN y +12000", {"a": {"low": 0, "high": 12_000}}, "y"))
    page.fill("#x0", "1,500")
    assert figure(page, "values") == [1500] and "Read as 1500" in page.inner_text("#note0")
    page.fill("#seek-value", "5,000")
    page.click("#find")
    page.get_by_text("Then: y 5,000").wait_for()
    page = opened(classifier)
    page.fill("#seek-value", "90%")
    page.click("#find")
    page.get_by_text(re.compile("reach the target|meets the target")).wait_for()
    assert figure(page, "values")[0] >= 0.9


def test_a_sparse_rule_base_opens_on_a_case_with_an_answer(opened, data_dir):
    page = opened(load(data_dir / "fis" / "mamdani_three_outputs.fis"))
    assert any(value is not None for value in figure(page, "values")) and "No rule on" in page.inner_text("#remark")
    assert all(path.get_attribute("d") for path in page.locator(".cards path").all())
    assert not re.search(r"\d{9}", page.inner_text("body"))
