"""Queries and workbooks, run by SQLite, DuckDB, PostgreSQL and LibreOffice against Python's own predictions."""

import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import prerequisites
import pytest
from numpy.testing import assert_allclose
from test_exchange import every_shape

from clearfis import (
    ClearfisError,
    CompactClassifier,
    CompactRegressor,
    FuzzySystem,
    XANFISRegressor,
    export,
    read_dataset,
)
from clearfis.system import Condition, Constant, Inference, Linear, Rule

NAMES = ['"; DROP TABLE data; --', "=1+1 größe\nm", "select", "flag", "code"]
LEVELS = ["O'Brien", "=cmd|' /C calc'!A0", "a*", "ab", "É", "-- x;\ny"]
KINDS = ["number", "factors", "two classes", "three classes", "two outputs", "edited", "points", "from a file"]
KINDS += ["no rules", "shapes by min", "shapes by product"]


def table(seed, n_rows):
    rng = np.random.default_rng(seed)
    columns = rng.uniform(0, 10, n_rows).round(2), rng.integers(0, 9, n_rows), rng.choice(LEVELS, n_rows)
    X = pd.DataFrame(dict(zip(NAMES, (*columns, rng.random(n_rows) < 0.5, rng.integers(1, 4, n_rows)), strict=True)))
    a, b, kind = columns[0], columns[1], X["select"].map(LEVELS.index)
    y = (
        np.sin(a / 2) * 4
        + b / 2
        + kind
        + 3 * X.flag
        + 2 * (X.code == 2)
        + 4 * (a > 6) * (kind > 2)
        + 9 * (X.index % 9 == 0)
    )
    X[NAMES[0]], X["select"] = X[NAMES[0]].mask(X.index % 9 == 0), X["select"].mask(X.index % 11 == 0)
    return X, (y + 8 + rng.normal(0, 0.3, n_rows)).rename("it's y")


@cache
def case(kind):
    """A system, and rows with missing values, unseen levels and numbers far out."""
    if kind.startswith("shapes"):
        return shapes(kind.split()[-1])
    (X, y), rows = table(0, 1500), table(1, 40)[0].astype({NAMES[1]: float})
    rows.loc[1, "select"], rows.loc[2, "code"], rows.loc[3, NAMES[0]], rows.loc[4, NAMES[1]] = "a?", 7, 1e9, np.nan
    rows.loc[5, "select"] = "AB"
    options = {"categorical_features": ["code"]}
    if kind in ("two classes", "points"):
        system = CompactClassifier(threshold=0.3, **options).fit(X, np.where(y > 19, "it's", "=no")).system_
        return system.points() if kind == "points" else system, rows
    if kind == "three classes":
        return CompactClassifier(**options).fit(X, pd.qcut(y, 3, labels=False)).system_, rows
    if kind == "from a file":
        with tempfile.TemporaryDirectory() as folder:
            X, rows = (own.set_axis(list("abcde"), axis=1).replace("-- x;\ny", "z") for own in (X, rows))
            X.assign(y=y).to_csv(Path(folder) / "t.csv", index=False)
            dataset = read_dataset(Path(folder) / "t.csv", "y", category=["e"], missing=["-200"])
        return CompactRegressor().fit(*dataset).system_, rows.assign(a=rows.a.mask(rows.index == 7, -200))
    targets = {"factors": np.exp(y / 6), "two outputs": pd.DataFrame({"u": y, "v": X[NAMES[1]]}), "no rules": 0 * y + 2}
    system = CompactRegressor(loss="gamma" if kind == "factors" else "squared_error", **options)
    system = system.fit(X, targets.get(kind, y)).system_
    if kind == "edited":
        system = system.drop_rule(1).add_rule(f"IF {NAMES[0]} is missing OR code is 3 THEN it's y +2.5 WITH weight 0.5")
    return system, rows


def shapes(conjunction):
    mamdani = every_shape()
    variable, rules = mamdani.inputs[0].replace(clip=conjunction == "min", fill=2.5), []
    for n, term in enumerate(variable.terms):
        asked = Condition(variable.name, term.label, negated=n % 3 == 0, power=1 + n % 2)
        conditions = [asked, Condition(variable.name, variable.terms[n - 1].label)]
        slopes = [0.25] + [0] * (len(mamdani.inputs) - 1)
        rules.append(Rule(conditions, [Linear(n, slopes) if n % 4 == 0 else Constant(n - 5)], ("and", "or")[n % 2]))
    inference = Inference("sum", conjunction=conjunction, disjunction="max" if conjunction == "min" else "probor")
    outputs = [mamdani.outputs[0].replace(terms=(), baseline=1.5)]
    system = FuzzySystem([variable, *mamdani.inputs[1:]], outputs, rules, inference)
    return system, pd.DataFrame({variable.name: [*np.linspace(-2, 12, 57), -1e4, 1e4]})


def assert_agrees(system, rows, found):
    if system.classes is not None:
        assert list(found["prediction"]) == list(system.predict(rows))
        names = [f"prediction_probability_{label}" for label in system.classes.labels]
        assert_allclose(found[names].astype(float), system.predict_proba(rows), rtol=0, atol=1e-9)
    else:
        names = ["prediction"] if len(system.outputs) == 1 else [f"prediction_{o.name}" for o in system.outputs]
        assert_allclose(found[names].astype(float), system.evaluate(rows), rtol=1e-11, atol=1e-9)


@pytest.fixture(scope="module")
def postgres():
    """A server of our own, on a socket in a folder of its own."""
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin")) or [Path(prerequisites.program("pg_ctl")).parent]
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        user and shutil.chown(folder, user)

        def run(program, *arguments, script=None):
            options = {"user": user, "cwd": folder, "input": script, "capture_output": True, "encoding": "utf-8"}
            done = subprocess.run([programs[-1] / program, *arguments], check=False, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        run("initdb", "-D", "data", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {folder} -h ''", "start")
        yield lambda script: run(
            "psql", "-h", folder, "-q", "--csv", "-v", "ON_ERROR_STOP=1", "postgres", script=script
        )
        run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


@pytest.mark.parametrize("kind", KINDS)
def test_a_query_gives_pythons_predictions(kind, postgres, tmp_path):
    system, rows = case(kind)
    export(system, tmp_path / "m.sql", table="my rows")
    query = (tmp_path / "m.sql").read_text(encoding="utf-8")
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("my rows", database, index=False)
        assert_agrees(system, rows, pd.read_sql(query, database))
    assert_agrees(system, rows, duckdb.connect().register("my rows", rows).sql(query).df())
    types = {"f": "double precision", "i": "integer", "b": "boolean", "O": "text"}
    columns = ", ".join(f'"{name.replace(chr(34), chr(34) * 2)}" {types[own.dtype.kind]}' for name, own in rows.items())
    load = f'CREATE TEMP TABLE "my rows" ({columns});\nCOPY "my rows" FROM STDIN CSV;\n'
    answer = postgres(f"{load}{rows.to_csv(index=False, header=False)}\\.\n{query}")
    assert_agrees(system, rows, pd.read_csv(io.StringIO(answer), float_precision="round_trip"))


def test_a_table_that_sqlite_holds_as_text_gives_the_same(tmp_path):
    system, rows = case("number")
    export(system, tmp_path / "m.sql")
    with sqlite3.connect(":memory:") as database:
        pd.read_csv(io.StringIO(rows.to_csv(index=False)), dtype=str, na_filter=False).to_sql("data", database)
        assert_agrees(system, rows, pd.read_sql((tmp_path / "m.sql").read_text(encoding="utf-8"), database))


@pytest.mark.parametrize("kind", ["number", "factors", "edited"])
def test_text_that_is_no_number_gives_no_prediction(kind, tmp_path):
    system, rows = case(kind)
    export(system, tmp_path / "m.sql")
    with sqlite3.connect(":memory:") as database:
        rows[:4].assign(**{NAMES[0]: ["unknown", "1,200", "5 kg", "2.5e0"]}).to_sql("data", database)
        found = pd.read_sql((tmp_path / "m.sql").read_text(encoding="utf-8"), database)
    assert found.prediction.isna().tolist() == [True, True, True, False]


def recalculated(folder):
    """The first sheet of each workbook in the folder, as LibreOffice calculates it."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    books = sorted(folder.glob("*.xlsx"))
    command = [
        prerequisites.program("soffice"),
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        folder / "out",
    ]
    subprocess.run([*command, *books], check=True, capture_output=True)
    return {book.stem: pd.read_excel(folder / "out" / book.name, engine="calamine") for book in books}


def paste(sheet, rows):
    for column, heading in enumerate([cell.value for cell in sheet[1]], start=1):
        for row, value in enumerate(rows[heading].tolist() if heading in rows else (), start=2):
            cell = sheet.cell(row, column)
            cell.value = None if pd.isna(value) else value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("clearfis.exchange.office.workbook.ROWS", 60)
        for kind in KINDS:
            export(case(kind)[0], folder / f"{kind}.xlsx")
            book = openpyxl.load_workbook(folder / f"{kind}.xlsx")
            paste(book["Score"], case(kind)[1])
            book.save(folder / f"{kind}.xlsx")
    book = openpyxl.load_workbook(folder / "factors.xlsx")
    book["Curves"]["C2"].value *= 2
    book.save(folder / "doubled.xlsx")
    return folder, recalculated(folder)


def test_workbooks_give_pythons_predictions_from_their_tables(workbooks):
    folder, found = workbooks
    for kind in KINDS:
        system, rows = case(kind)
        assert_agrees(system, rows, found[kind][: len(rows)])
        assert kind == "no rules" or found[kind].filter(like="prediction")[len(rows) :].isna().all(axis=None)
    assert_allclose(found["doubled"]["prediction"], 2 * found["factors"]["prediction"])
    book = openpyxl.load_workbook(folder / "two classes.xlsx")
    formulas = [c.value for sheet in book for row in sheet.iter_rows() for c in row if c.data_type == "f"]
    assert formulas and not any(text in formula for formula in formulas for text in ("calc", "größe", "DROP", "=no"))
    assert len(book["Curves"]._charts) == len(case("two classes")[0].used_inputs)


@pytest.mark.parametrize("ending", ["sql", "xlsx"])
def test_what_cannot_be_held_is_refused_by_name(ending, plant, tmp_path):
    for system, words in ((every_shape(), "Mamdani"), (XANFISRegressor(max_epochs=5).fit(*plant), "weighted average")):
        with pytest.raises(ClearfisError, match=words):
            export(system, tmp_path / f"m.{ending}")
    assert not list(tmp_path.glob("m.*"))


def test_a_number_without_a_fill_gives_null_and_a_thousand_rules_run(tmp_path):
    system = FuzzySystem.from_rules([f"IF a is above {n} THEN y +1" for n in range(1100)], {}, "y")
    export(system, tmp_path / "m.sql", table="main.t")
    with sqlite3.connect(":memory:") as database:
        pd.DataFrame({"a": [10.5, None]}).to_sql("t", database, index=False)
        assert database.execute((tmp_path / "m.sql").read_text()).fetchall() == [(10.5, 11), (None, None)]
