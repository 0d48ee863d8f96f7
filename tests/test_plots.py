import html
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import systems
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from clearfis import ClearfisError, CompactRegressor, FuzzySystem, XANFISRegressor, report
from clearfis.report.plots.forecast import forecast_figure
from clearfis.report.plots.style import BLUE, GREY, ORANGE
from clearfis.system import CategoricalInput, Condition, Constant, Group, Inference, Levels, NumericInput, Output, Rule

ODD_NAMES = ["<b>", "</script><script>alert(1)", "$x^$", "давление"]
LOW_AND_HEAVY = "2. age is low (full at 0, none at 5)\nAND load is heavy"
AT_LEAST_MEDIUM = "1. age is at least medium (none at 0, full at 5)"


def drawn(plot, *arguments, **options):
    ax = Figure().add_subplot()
    assert plot(*arguments, **options, ax=ax) is ax
    ax.figure.draw_without_rendering()
    return ax


def words(texts):
    return [text.get_text().strip() for text in texts]


def labels(ax):
    return ax.get_xlabel(), ax.get_ylabel()


def bars(ax):
    return [(bar.get_x(), bar.get_width()) for bar in ax.patches]


def colours(ax):
    return [to_hex(bar.get_facecolor()) for bar in ax.patches]


def strength(age, is_heavy):
    """What `systems.additive` predicts."""
    return 20 + 10 * np.interp(age, [0, 5], [0, 1]) - 4 * np.interp(age, [0, 5], [1, 0]) * is_heavy


def test_terms_are_drawn_over_the_rows_histogram():
    ax = drawn(report.plot_terms, systems.additive(), "age", {"age": [0.1, 0.2, 9.9, np.nan]})
    for line, peak in zip(ax.lines, np.eye(3), strict=True):
        age, match = line.get_data()
        assert (age[0], age[-1]) == (0, 10)
        assert_allclose(match, np.interp(age, [0, 5, 10], peak), atol=1e-12)
    assert words(ax.get_legend().texts) == ["low", "medium", "high"] and labels(ax) == ("age", "match")
    assert_allclose(ax.patches[0].get_data().values, [0.9, *[0] * 28, 0.45])


def test_a_group_is_drawn_at_its_levels():
    ax = drawn(report.plot_terms, systems.additive(), "load")
    assert_array_equal(ax.lines[0].get_xydata(), [(0, 0), (1, 0), (2, 1)])
    assert words(ax.get_xticklabels()) == ["light", "medium", "heavy"]


def test_a_response_keeps_the_other_inputs_typical():
    rows = {"age": [0.0, 1.0, 9.0], "load": ["light", "heavy", "heavy"]}
    ax = drawn(report.plot_response, systems.additive(), "age", rows)
    age, response = ax.lines[0].get_data()
    assert_allclose(response, strength(age, is_heavy=True))
    assert (age[0], age[-1]) == (0, 10) and labels(ax) == ("age", "strength")
    ax = drawn(report.plot_response, systems.additive(), "load", rows)
    assert_allclose(ax.lines[0].get_xydata(), [(0, 22), (1, 22), (2, 18.8)])
    assert words(ax.get_xticklabels()) == ["light", "medium", "heavy"]


def test_a_surface_has_the_first_input_across():
    ax = drawn(report.plot_surface, systems.additive(), "age", "load")
    mesh = ax.collections[0]
    corners = mesh.get_coordinates()
    age, load = np.moveaxis(corners[:-1, :-1] + corners[1:, 1:], 2, 0) / 2
    assert_allclose([age.min(), age.max()], [0, 10], atol=1e-12)
    assert_allclose(mesh.get_array(), strength(age, is_heavy=load == 2))
    assert labels(ax) == ("age", "load") and mesh.colorbar.ax.get_ylabel() == "strength"


def test_each_rule_has_a_bar_as_long_as_its_effect():
    ax = drawn(report.plot_rules, systems.additive())
    assert bars(ax) == [(0, 10), (0, -4), (0, 1)] and colours(ax) == [BLUE, ORANGE, BLUE]
    assert words(ax.get_yticklabels()) == [AT_LEAST_MEDIUM, LOW_AND_HEAVY, "3. age is missing"] and ax.yaxis_inverted()
    assert words(ax.texts) == ["+10 (50%)", "-4", "+1"]
    assert ax.get_xlabel() == "effect on strength, from a baseline of 20; share of rows in brackets"


def test_a_waterfall_leads_from_the_baseline_to_the_rows_prediction():
    ax = drawn(report.plot_waterfall, systems.additive(), {"age": [9.0, 1.0], "load": ["light", "heavy"]}, 1)
    assert_allclose(bars(ax), [(20, 0), (20, -3.2), (16.8, 2), (18.8, 0)])
    assert words(ax.get_yticklabels()) == ["baseline", LOW_AND_HEAVY, AT_LEAST_MEDIUM, "prediction"]
    assert words(ax.texts) == ["20", "-3.2", "+2", "18.8"] and colours(ax) == [GREY, ORANGE, BLUE, GREY]
    with pytest.raises(ClearfisError, match="no contributions that add up"):
        drawn(report.plot_waterfall, systems.controller(), {"error": [0.1], "change": [0.2]})


def test_predictions_are_drawn_against_the_truth():
    actual, predicted = [1, 1, 4, 9], [0, 0, 5, np.nan]
    ax = drawn(report.plot_predictions, actual, predicted, name="wear")
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 0], [1, 0], [4, 5]], [[0, 0], [5, 5]]]
    assert labels(ax) == ("actual wear", "predicted wear")
    counts = drawn(report.plot_predictions, actual, predicted, binned=True).collections[0].get_array().filled(0)
    # There are 24 cells each way, from 0 to 5.
    assert (counts[0, 4], counts[23, 19], counts.sum()) == (2, 1, 3)


def assert_curves(ax, x, train, held_out, chosen):
    lines = {line.get_label(): line.get_data() for line in ax.lines}
    assert_array_equal(lines["training rows"], [x, train])
    assert_array_equal(lines["held-out rows"], [x, held_out])
    assert list(lines["chosen"][0]) == [chosen, chosen] and words(ax.get_legend().texts) == list(lines)


@pytest.mark.parametrize("plot", [report.plot_path, report.plot_history])
def test_a_path_shows_the_error_at_each_size(plant, plot):
    model = CompactRegressor(3).fit(*plant)
    ax, history = drawn(plot, model), model.history_
    assert_curves(ax, history["rules"], history["train_loss"], history["validation_loss"], len(model.system_.rules))
    # With no rule, the error is the target's deviation.
    assert_allclose(ax.lines[0].get_xydata()[0], [0, plant[1].std()], rtol=0.02)
    assert labels(ax) == ("rules", "RMSE")


def test_a_history_shows_the_error_at_each_epoch(plant):
    model = XANFISRegressor(terms="own", max_epochs=20).fit(*plant)
    ax, history = drawn(report.plot_history, model), model.history_
    (chosen,) = np.flatnonzero(history["chosen"])
    assert_curves(ax, range(len(history["chosen"])), history["train_rmse"], history["validation_rmse"], chosen)
    assert labels(ax) == ("epoch", "RMSE")


def test_a_forecast_follows_the_readings_with_its_interval():
    steps = pd.DataFrame({"reading": [1, 2, 3], "forecast": [1.5, 2.5, 2], "noise": [0.1, 0.2, 0.3]})
    ahead = SimpleNamespace(values=[4, 5], low=[3, 3.5], high=[5, 6.5])
    top, bottom = forecast_figure("level", steps, ahead, None).axes
    assert {line.get_label(): line.get_xydata().tolist() for line in top.lines} == {
        "readings": [[0, 1], [1, 2], [2, 3]],
        "one step ahead": [[0, 1.5], [1, 2.5], [2, 2]],
        "forecast": [[3, 4], [4, 5]],
    }
    assert set(map(tuple, top.collections[0].get_paths()[0].vertices)) == {(3, 3), (3, 5), (4, 3.5), (4, 6.5)}
    assert_array_equal(bottom.lines[0].get_ydata(), steps.noise)
    assert (top.get_ylabel(), bottom.get_ylabel()) == ("level", "estimated noise")


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_text(name):
    """Matplotlib would fail on these as mathematics, and would leave a label that starts with _ out of a legend."""
    kind = CategoricalInput("kind", ("<i>", "_b"), (Group("_b", Levels(("_b",))),))
    rules = [Rule([Condition(name, "high"), Condition("kind", "_b")], [Constant(1)])]
    inputs, output = [NumericInput(name, (0, 10), systems.THIRDS), kind], Output("{{ y }} $\\bad$", (0, 1))
    system, row = FuzzySystem(inputs, [output], rules, Inference("sum")), {name: [10.0], "kind": ["_b"]}
    shown, target = name.replace("$", r"\$"), r"{{ y }} \$\bad\$"
    assert labels(drawn(report.plot_terms, system, name, row)) == (shown, "match")
    assert words(drawn(report.plot_terms, system, "kind").get_legend().texts) == ["_b"]
    assert labels(ax := drawn(report.plot_response, system, "kind", row)) == ("kind", target)
    assert words(ax.get_xticklabels()) == ["<i>", "_b"]
    assert labels(drawn(report.plot_surface, system, name, "kind")) == (shown, "kind")
    for ax in (drawn(report.plot_rules, system), drawn(report.plot_waterfall, system, row)):
        assert any(shown in label for label in words(ax.get_yticklabels())) and target in ax.get_xlabel()
    assert drawn(report.plot_predictions, [1, 2], [1, 2], name=name).get_xlabel() == f"actual {shown}"
    assert f"{html.escape(name)} is" in system._repr_html_() and "<b>" not in system._repr_html_()
