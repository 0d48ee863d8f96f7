import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import CompactRegressor, XANFISRegressor, fit_dataset, load, predict_file, read_dataset


def test_fit_save_print_and_predict(run, plant, plant_csv, tmp_path):
    fitted = run("fit", plant_csv, "--target", "power", "--method", "xanfis", "--details", "-o", "model.json")
    assert fitted.stdout.count(" IF ") == len(load(tmp_path / "model.json").rules) > 2
    assert "linear model" in fitted.stdout and "400 rows held out at random" in fitted.stdout
    assert run("rules", "model.json").stdout in fitted.stdout
    table = pd.read_csv(io.StringIO(run("predict", "model.json", plant_csv).stdout))
    assert_allclose(table["prediction"], XANFISRegressor().fit(*plant).predict(plant[0]), rtol=1e-14)


def test_the_same_file_gives_the_same_model_from_python_and_from_the_command(run, plant, tmp_path):
    X, y = plant
    table = X.assign(id=range(400), site=np.resize([1, 2, 3], 400), day="2020-01-01", power=y.mask(y.index < 3))
    table.assign(power=table.power + 9 * (table.site == 2)).to_csv(
        tmp_path / "t.csv", sep=";", decimal=",", index=False
    )
    run("fit", "t.csv", "--target", "power", "--category", "site", "--drop", "flow", "--rules", "4", "-o", "m.json")
    saved = load(tmp_path / "m.json")

    dataset = read_dataset(tmp_path / "t.csv", "power", category=["site"], drop=["flow"])
    assert list(dataset.X) == ["temperature", "pressure", "site"]
    assert fit_dataset(dataset, CompactRegressor(4)).system == saved
    assert CompactRegressor(4).fit(*dataset).system_.replace(scorecard=None) == saved.replace(scorecard=None)
    predict_file(saved, tmp_path / "t.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == run("predict", "m.json", "t.csv").stdout


def test_json_output(run, plant_csv):
    arguments = "--target", "4", "--drop", "flow", "--method", "anfis", "--rules", "3", "--json"
    result = json.loads(run("fit", plant_csv, *arguments).stdout)
    assert (result["rows"], result["inputs"], result["rules"]) == (400, ["temperature", "pressure"], 3)
    assert result["test"]["r2"] > 0.95
    assert result["test"]["rmse"] ** 2 == pytest.approx(result["test"]["mse"])
    assert result["interpretability"]["longest_rule"] == 2


def test_the_example_is_in_real_units(run):
    assert "bmi (range 18 to 42.2" in run("fit", "--example", "diabetes", "--details").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "plant.csv", "--target", "powr"], "Did you mean 'power'?"),
        (["fit", "plant.csv"], "--target"),
        (["fit", "absent.csv", "--target", "y"], "absent.csv: No such file"),
        (["rules", "plant.csv"], "not a JSON model"),
        (["fit", "plant.csv", "--target", "power", "--rules", "2", "--rules=3"], "--rules takes one value"),
        (["predict", "m.json", "plant.csv", "-o", "a.csv", "--output", "b.csv"], "--output / -o takes one value"),
        (["forecast", "plant.csv", "--column", "flow", "--column", "power"], "--column takes one value"),
        (["check", "m.json", "plant.csv", "--header", "--no-header"], "--no-header takes one value"),
        (["fit", "plant.csv", "--target", "power", "-o", "m.pkl"], "saved as .json"),
        (["fit", "plant.csv", "--target", "power", "--report", "r.pdf"], "written as .html"),
        (["forecast", "plant.csv", "--column", "flow", "--csv", "f.xls"], "written as .xlsx"),
        (["forecast", "plant.csv", "--column", "flow", "-o", "f.json.gz"], "saved as .json"),
        (["stream", "m.json", "-o", "f.csv"], "saved as .json"),
    ],
)
def test_a_mistake_exits_2_with_one_message(run, plant_csv, arguments, message):
    result = run(*arguments, code=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_help_imports_nothing_heavy():
    # Older releases of Typer load Rich themselves.
    heavy = "import sys, typer; heavy = {'numpy', 'pandas', 'numba', 'sklearn', 'rich'} - set(sys.modules)"
    code = f"{heavy}; import clearfis.cli; print(*heavy & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_classes_and_expert_knowledge(run, plant, tmp_path):
    X, y = plant
    X.assign(state=(y > 455).map({True: "good", False: "poor"}), code=(y > 455) * 1).to_csv(
        tmp_path / "t.csv", index=False
    )
    result = json.loads(run("fit", "t.csv", "--target", "state", "--drop", "code", "--rules", "3", "--json").stdout)
    assert set(result["test"]) == {"accuracy", "auc", "log_loss"} and result["test"]["auc"] > 0.98
    knowledge = "--terms", "temperature: cold=0, warm=30", "--decreasing", "temperature", "--rules", "2"
    printed = run("fit", "t.csv", "--target", "code", "--drop", "state", "--task", "classification", *knowledge).stdout
    printed = " ".join(printed.split())
    assert re.search(r"temperature cold warm \S+ recurs \S+ (\[0\] 30 0 -\d|0 \[30\] \+\S+ 0 )", printed)
