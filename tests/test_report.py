import json
import shutil

import numpy as np
import pandas as pd
import pytest
import systems
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from clearfis import ADONiSForecaster, CompactClassifier, CompactRegressor, XANFISRegressor, report
from clearfis.forecast import mackey_glass
from clearfis.system import Condition, Inference, Is, Rule

ODD_NAMES = ["<b>", "</script><script>alert(1)", "$x^$", "давление"]


@pytest.fixture(scope="module")
def odd(plant):
    X, y = plant
    X = X.assign(kind=np.where(X.index % 3, "<i>", "_b")).set_axis(ODD_NAMES, axis=1)
    return X, (y + 9 * (X.index % 3 > 0) + 4000 * X["$x^$"]).rename("{{ y }} $\\bad$")


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("install Chromium to test the page")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path):
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))

    def opened(model, *data):
        report.write_report(model, tmp_path / "page.html", *data)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield opened
    assert faults == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def predicted(page, system, row):
    for variable in system.used_inputs:
        field, value = page.locator(f"#x{system.inputs.index(variable)}"), row[variable.name]
        field.select_option(label=value) if isinstance(value, str) else field.fill(
            "" if np.isnan(value) else str(value)
        )
    return json.loads(page.locator("#prediction").get_attribute("data-values"))


@pytest.mark.parametrize(
    "model",
    [CompactRegressor(6), XANFISRegressor(order=1, membership="gaussian", max_epochs=30), CompactClassifier(4)],
    ids=str,
)
def test_the_page_predicts_as_python_does_and_names_stay_text(opened, odd, model):
    X, y = odd
    y = pd.cut(y, 3, labels=["<u>", "b", "c"]).astype(str) if isinstance(model, CompactClassifier) else y
    system = model.fit(X, y).system_
    page, rows = opened(model, X, y), pd.concat([X[:3], X[:1].assign(**{"<b>": np.nan, "$x^$": 5.0})])
    expected = system.predict_proba(rows) if system.classes else system.evaluate(rows)
    assert_allclose([predicted(page, system, row) for row in rows.to_dict("records")], expected, rtol=0, atol=1e-9)
    assert all(variable.name in page.inner_text("body") for variable in system.used_inputs)
    assert page.locator("b, i, u").count() == 0 and page.locator("#firing progress").count() > 0


@pytest.mark.parametrize("defuzzifier", ["centroid", "height", "bisector", "mean_of_maximum", "largest_of_maximum"])
def test_mamdani_pages(opened, defuzzifier):
    rules = [Rule([Condition("a", "low")], [Is("high")]), Rule([Condition("b", "medium")], [Is("medium")])]
    system = systems.two_inputs(rules, Inference("mamdani", defuzzifier=defuzzifier), terms=systems.THIRDS)
    assert_allclose(
        predicted(opened(system), system, {"a": 1.0, "b": 2.0}), system.predict([[1, 2]]), rtol=0, atol=1e-9
    )


def test_a_forecaster_gets_a_report(opened):
    series = mackey_glass(200)
    assert "the last reading" in opened(ADONiSForecaster(2).fit(series), series).inner_text("body")


def test_the_page_holds_no_rows(run, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1000, 9000, (200, 2)).round(5), columns=["a", "b"])
    X.assign(y=X.a + X.b**0.5).to_csv(tmp_path / "t.csv", index=False)
    run("fit", "t.csv", "--target", "y", "--rules", "3", "-o", "m.json", "--report", "fit.html")
    run("report", "m.json", "t.csv", "-o", "later.html")
    inner = X.a[(X.a > X.a.min()) & (X.a < X.a.max())]
    for name in ("fit.html", "later.html"):
        page = (tmp_path / name).read_text(encoding="utf-8")
        assert "played no part in learning" in page and not any(str(value) in page for value in inner)


def test_plots_draw_on_the_axes_given(odd):
    X, y = odd
    model = CompactRegressor(6).fit(X, y)
    system, (first, _, dollars, category) = model.system_, ODD_NAMES
    calls = {
        report.plot_terms: (system, dollars, X),
        report.plot_rules: (system,),
        report.plot_response: (system, category, X),
        report.plot_surface: (system, first, dollars),
        report.plot_waterfall: (system, X, 3),
        report.plot_predictions: (y, model.predict(X)),
        report.plot_history: (XANFISRegressor(max_epochs=20).fit(X, y),),
        report.plot_path: (model,),
    }
    for plot, arguments in calls.items():
        ax = Figure().add_subplot()
        assert plot(*arguments, ax=ax) is ax and ax.has_data()
        ax.figure.draw_without_rendering()
    assert "&lt;b&gt; is" in system._repr_html_() and "<b>" not in system._repr_html_()
