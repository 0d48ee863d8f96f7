"""The time of every command and every public call, on a small and a large made-up input, beside a reference.

A command's time is that of a whole new process. Name `commands`, `calls` or `first` to time only those.
"""

import io
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import partial
from pathlib import Path

import common
import joblib
import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import clearfis as cf
from clearfis import report

# Rows of the table, readings of the series, and how many short series there are.
SIZES = {"small": (500, 200, 5), "large": (200_000, 20_000, 300)}
VALVE = ["IF e is low THEN u -1", "IF e is high THEN u +1"]
READ = "import joblib, pandas as pd; X = pd.read_csv('table.csv'); y = X.pop('cost')\n"
SCRIPTS = {
    "cross-validate boosting": READ
    + "from sklearn.ensemble import HistGradientBoostingRegressor as Boosting\n"
    + "from sklearn.model_selection import cross_val_score\n"
    + "X = X.astype(dict.fromkeys(X.select_dtypes(exclude='number'), 'category'))\n"
    + "cross_val_score(Boosting(), X, y); Boosting().fit(X, y)",
    "predict by boosting": READ + "X.assign(prediction=joblib.load('boosting').predict(X)).to_csv('out.csv')",
    "score boosting": READ + "joblib.load('boosting').score(X, y)",
    "load boosting": "import joblib; joblib.load('boosting')",
}
COMMANDS = {
    "fit table.csv --target cost": "cross-validate boosting",
    "fit table.csv --target cost --method xanfis": "cross-validate boosting",
    "compare table.csv --target cost": "cross-validate boosting",
    "predict model.json table.csv -o out.csv": "predict by boosting",
    "predict model.json table.csv -o out.csv --interval 0.9 --reasons 3": "predict by boosting",
    "explain model.json table.csv": "score boosting",
    "check model.json table.csv": "score boosting",
    "report model.json table.csv -o out.html": "score boosting",
    "rules model.json": "load boosting",
    "seek model.json --target 150": "load boosting",
    "export model.json -o out.sql": "load boosting",
    "export model.json -o out.xlsx": "load boosting",
    "forecast series.csv --column load": "load boosting",
    "forecast many.csv --column sales --by shop": "load boosting",
    "stream series.json --fresh < series.csv": "load boosting",
}


def table(n_rows):
    """Sixteen numbers, of which some are skewed or have gaps, and four categories."""
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(n_rows, 16))).add_prefix("x")
    X.iloc[:, 8:] = np.exp(X.iloc[:, 8:])
    codes = {f"kind{n}": rng.zipf(1.5, n_rows) % n for n in (2, 5, 12, 30)}
    signal = 20 * np.tanh(X.x0) + 8 * X.x1.abs() + 6 * np.log(X.x8) + 10 * (X.x2 > 0) * codes["kind2"]
    y = 100 + signal + 4 * np.sin(codes["kind12"]) + rng.normal(0, 5, n_rows)
    X = X.round(3).mask(rng.random(X.shape) < 0.02 * (np.arange(16) % 4 == 1))
    return X.assign(**{name: pd.Categorical(own).rename_categories("k{}".format) for name, own in codes.items()}), y


def series(n_readings, seed=0):
    rng, hours = np.random.default_rng(seed), pd.date_range("2021", periods=n_readings, freq="h", name="time")
    pattern = 20 * np.sin(hours.hour / 4) - 10 * (hours.day_of_week > 4) + rng.normal(0, 0.2, n_readings).cumsum()
    return pd.Series(200 + pattern + rng.normal(0, 3, n_readings), hours, name="load").round(2)


def many(count):
    rng, months = np.random.default_rng(0), pd.date_range("2018", periods=72, freq="MS")
    shops = (rng.poisson(np.resize(rng.uniform(50, 150, 12), 72)) for _ in range(count))
    return pd.concat(pd.DataFrame({"shop": n, "month": months, "sales": own}) for n, own in enumerate(shops))


def write_files(n_rows, n_readings, n_series):
    X, y = table(n_rows)
    X.assign(cost=y.round(2)).to_csv("table.csv", index=False)
    series(n_readings).to_csv("series.csv")
    many(n_series).to_csv("many.csv", index=False)
    joblib.dump(HistGradientBoostingRegressor().fit(X, y), "boosting")
    cf.fit_dataset(cf.read_dataset("table.csv", "cost")).system.save("model.json")
    cf.CompactForecaster().fit(cf.read_series("series.csv", "load")).save("series.json")


def run(command, **settings):
    program = Path(sys.executable).with_name("clearfis")
    subprocess.run(f"{program} {command}", shell=True, check=True, capture_output=True, env=os.environ | settings)


def commands(*_):
    """Each job with the name of its reference, and the references by name."""
    scripts = {
        name: partial(subprocess.run, [sys.executable, "-c", text], check=True) for name, text in SCRIPTS.items()
    }
    return {command: (partial(run, command), reference) for command, reference in COMMANDS.items()}, scripts


def calls(n_rows, n_readings, n_series):
    (X, y), readings, shops = table(n_rows), series(n_readings), many(n_series)
    system, boosting, row, high = cf.load("model.json"), joblib.load("boosting"), X[:1], y > y.median()
    forecaster, dataset = cf.load("series.json"), cf.read_dataset("table.csv", "cost")
    scorecard, lines = cf.CompactClassifier().fit(X, high).system_, "\n".join(map(str, readings))
    valve = cf.FuzzySystem.from_rules(VALVE, {"e": {"low": -1, "zero": 0, "high": 1}}, "u")

    def cost(step):
        return sum(abs(step(e) - math.tanh(3 * e)) for e in np.linspace(-1, 1, n_readings).tolist())

    def plots():
        report.plot_terms(system, "x0", X)
        report.plot_response(system, "x0", X)
        report.plot_surface(system, "x0", "x1", X)
        report.plot_waterfall(system, X)
        report.plot_rules(system)
        report.plot_predictions(y, system.predict(X))
        pyplot.close("all")

    references = {
        "fit boosting": lambda: HistGradientBoostingRegressor().fit(X, y),
        "fit boosting to classes": lambda: HistGradientBoostingClassifier().fit(X, high),
        "predict by boosting": lambda: boosting.predict(X),
        "predict a row by boosting": lambda: boosting.predict(row),
        "pandas.read_csv": lambda: pd.read_csv("table.csv"),
    }
    by_reference = {
        "fit boosting": {
            "CompactRegressor.fit": lambda: cf.CompactRegressor(loss="auto").fit(X, y),
            "XANFISRegressor.fit": lambda: cf.XANFISRegressor().fit(X, y),
            "ANFISRegressor.fit": lambda: cf.ANFISRegressor().fit(X, y),
            "MOANFISRegressor.fit": lambda: cf.MOANFISRegressor().fit(X, y),
            "WangMendelRegressor.fit, on three inputs": lambda: cf.WangMendelRegressor().fit(X.iloc[:, :3], y),
            "fit_dataset": lambda: cf.fit_dataset(dataset),
            "refit": lambda: system.refit(X, y),
            "pareto_sweep, of two weights": lambda: cf.pareto_sweep(X, y, weights=[1e-4, 1e-2]),
        },
        "fit boosting to classes": {
            "CompactClassifier.fit": lambda: cf.CompactClassifier().fit(X, high),
            "XANFISClassifier.fit": lambda: cf.XANFISClassifier().fit(X, high),
        },
        "predict by boosting": {
            "predict": lambda: system.predict(X),
            "predict_proba": lambda: scorecard.predict_proba(X),
            "predict_interval": lambda: system.predict_interval(X),
            "firing": lambda: system.firing(X),
            "unfamiliar": lambda: system.unfamiliar(X),
            "explain, with reasons": lambda: system.explain(X).reasons,
            "importance": lambda: system.importance(X),
            "interpretability": lambda: system.interpretability(X),
            "calibrate": lambda: system.calibrate(X, y),
            "check": lambda: system.check(X, y),
        },
        "predict a row by boosting": {"predict, one row": lambda: system.predict(row)},
        "pandas.read_csv": {
            "read_dataset": lambda: cf.read_dataset("table.csv", "cost"),
            "predict_file": lambda: cf.predict_file(system, "table.csv", "out.csv"),
            "check_file": lambda: cf.check_file(system, "table.csv"),
            "explain_row": lambda: cf.explain_row(system, "table.csv"),
            "report_file": lambda: cf.report_file(system, "table.csv", "out.html"),
        },
        "": {
            "text, effects and points": lambda: (system.text(), system.effects("x0"), scorecard.points()),
            "add_rule, then drop_rule": lambda: system.add_rule("IF x3 is above 1 THEN cost +1").drop_rule(1),
            "seek": lambda: system.seek(150),
            "save, then load": lambda: (system.save("out.json"), cf.load("out.json")),
            "export to .sql, .xlsx and .c": lambda: [cf.export(system, f"out.{end}") for end in ("sql", "xlsx", "c")],
            "write_report": lambda: report.write_report(system, "out.html"),
            "six plots": plots,
            "tune, 100 evaluations": lambda: cf.tune(valve, cost, max_evaluations=100),
            "read_series": lambda: cf.read_series("series.csv", "load"),
            "read_many_series": lambda: cf.read_many_series("many.csv", "sales", "shop"),
            "CompactForecaster.fit": lambda: cf.CompactForecaster().fit(readings),
            "ADONiSForecaster.fit": lambda: cf.ADONiSForecaster().fit(readings),
            "forecast and parts, 168 steps": lambda: (forecaster.forecast(168, coverage=0.9), forecaster.parts(168)),
            "one_step": lambda: forecaster.one_step(readings),
            "stream_forecasts": lambda: list(cf.stream_forecasts(forecaster, io.StringIO(lines))),
            "forecast_series": lambda: cf.forecast_series(readings),
            "forecast_many": lambda: cf.forecast_many(shops, by="shop", column="sales"),
        },
    }
    return {name: (job, own) for own, jobs in by_reference.items() for name, job in jobs.items()}, references


def compared(kind, rounds):
    """A line for each job, with its seconds at each size and those over its reference's."""
    cells = {}
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            write_files(*size)
            jobs, references = kind(*size)
            seconds = common.timings(references | {name: job for name, (job, _) in jobs.items()}, rounds)
        for name, (_, reference) in jobs.items():
            ratio = f" ({seconds[name] / seconds[reference]:.2g})" if reference else ""
            cells.setdefault(name, [f"`{name}`", reference]).append(f"{seconds[name]:.2g}{ratio}")
    print(f"\n| {kind.__name__.capitalize()} | Reference | {' | '.join(SIZES)} |\n" + "|---" * 4 + "|")
    print(*(f"| {' | '.join(line)} |" for line in cells.values()), sep="\n", flush=True)


def first():
    """The first run on a machine, which compiles its kernels, over the second."""
    print("\n| First run | Seconds | Over the second run |\n" + "|---" * 3 + "|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_files(*SIZES["small"])
        for number, command in enumerate(c for c in COMMANDS if c.startswith(("fit", "forecast series"))):
            times = [time.perf_counter()]
            for _ in range(2):
                run(command, NUMBA_CACHE_DIR=f"{folder}/{number}")
                times.append(time.perf_counter())
            cold, warm = np.diff(times)
            print(f"| `{command}` | {cold:.0f} | {cold / warm:.0f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"commands": partial(compared, commands, 1), "calls": partial(compared, calls, 1), "first": first}
    for part in sys.argv[1:] or parts:
        parts[part]()
