"""A model reads new rows as it read those that it learned from."""

import csv
import io
import random

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import clearfis
from clearfis import ClearfisError, ClearfisWarning, CompactRegressor, WangMendelRegressor, load, read_dataset


@pytest.fixture
def trained(tmp_path):
    """Fit y = x on a file in which x is written by `spelled`, and return a function that predicts a file's rows."""

    def trained(spelled, delimiter=",", **options):
        rows = "".join(f"{spelled(x)}{delimiter}{x}\n" for x in range(0, 41, 2))
        (tmp_path / "train.csv").write_text(f"x{delimiter}y\n{rows}", encoding="utf-8")
        model = WangMendelRegressor(n_terms=2, membership="triangle", conjunction="product")
        model.fit(*read_dataset(tmp_path / "train.csv", "y", **options)).system_.save(tmp_path / "m.json")
        return lambda content: inputs_read(load(tmp_path / "m.json"), tmp_path / "new", content)

    return trained


def inputs_read(system, path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return clearfis.explain_row(system, path).matrix[0, 0]


def percent_workbook(value):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["x"])
    book.active.append([value])
    book.active["A2"].number_format = "0%"
    book.save(file)
    return file.getvalue()


def test_the_decimal_mark_is_the_models_unless_the_file_settles_it(trained):
    read = trained(lambda x: f"{x},5", ";")
    assert read('id,x\n1,"2,125"\n') == read("id;x\n1;2,125\n") == read("id,x\n1,2.125\n") == 2.125
    assert read('id,x,w\n1,"2,125",0.5\n') == 2125
    with pytest.raises(ClearfisError, match="ambiguous"):
        trained(lambda x: f"{x}.5")("id;x\n1;2,125\n")
    assert trained(lambda x: f"{x + 1}.000,5", ";")("id;x\n1;2.125\n") == 2125


def test_units_must_agree(trained):
    read = trained(lambda x: f"{x} km")
    assert read("x\n7 km\n") == read("x\n7\n") == 7
    for content in ("x\n7 mi\n", "x,k\n[mi],[s]\n7,1\n"):
        with pytest.raises(ClearfisError, match=r"'mi'.*'km'"):
            read(content)
    with pytest.raises(ClearfisError, match="without a unit"):
        trained(str)("x\n7 k\n")


def test_percentages(trained):
    read = trained(lambda x: f"{x}%")
    assert read(percent_workbook(0.35)) == read("x\n35\n") == 35
    with pytest.raises(ClearfisError, match="fractions"):
        read("x\n0.35\n")
    assert trained(lambda x: x / 100)(percent_workbook(0.35)) == 0.35


def test_words_for_missing_are_kept(trained, tmp_path):
    read = trained(lambda x: x or -99, missing=[-99, "lost"])
    assert np.isnan([read("x,k\n-99.0,1\n"), read("x,k\nlost,1\n")]).all()
    system = load(tmp_path / "m.json")
    assert system.predict({"x": -99}) == system.predict({"x": np.nan}) and "-99 is a missing value" in str(system)


def test_booleans_are_one_value_in_every_spelling(trained):
    read = trained(lambda x: x > 20)
    assert {read(f"x\n{word}\n") for word in ("True", "TRUE", "true", "1", "1.0", "yes")} == {1}
    assert {read(f"x\n{word}\n") for word in ("False", "FALSE", "0")} == {0}
    assert trained(lambda x: int(x > 20))("x\nTRUE\n") == 1


def test_levels(trained):
    read = trained(lambda x: "Low" if x < 20 else "High")
    assert read("x\nLOW\n") == read("x\nLow\n") == 1 and read("x\nodd\n") == 2
    with pytest.raises(ClearfisError, match=r"no level that the model knows.*'lo'"):
        read("x\n" + "lo\nhi\n" * 10)
    exact = trained(lambda x: "1.1" if x < 20 else "Beta", category="x")
    assert exact("x\n1.1\n") == 0 and exact("x\n1.10\n") == exact("x\nBETA\n") == 2


@pytest.fixture(scope="module")
def pumps():
    rng = np.random.default_rng(0)
    size = pd.Categorical(rng.choice(["small", "medium", "large"], 200), ["small", "medium", "large"], ordered=True)
    X = pd.DataFrame({"a": rng.random(200), "b": rng.random(200), "on": rng.random(200) < 0.5, "size": size})
    return X, CompactRegressor(6).fit(X, 3 * X.a - X.b + 2 * X.on + size.codes)


def test_frames_of_any_library_are_matched_by_name(pumps):
    X, model = pumps
    turned = X[X.columns[::-1]]
    table = pa.Table.from_pandas(turned)
    for other in (
        table,
        table.to_batches()[0],
        pl.from_pandas(turned),
        pl.from_pandas(turned).lazy(),
        turned.to_records(),
    ):
        assert_array_equal(model.predict(other), model.predict(X))
        assert_array_equal(model.system_.predict(other), model.predict(X))
    for spelled in (X.on.astype(int), X.on.astype(str).str.upper()):
        assert_array_equal(model.predict(X.assign(on=spelled)), model.predict(X))


def test_an_ordered_category_keeps_its_order(pumps, tmp_path):
    X, model = pumps
    X.to_parquet(tmp_path / "t.parquet")
    from_file = WangMendelRegressor().fit(*read_dataset(tmp_path / "t.parquet", "a"))
    from_arrow = WangMendelRegressor().fit(pa.Table.from_pandas(X), X.a)
    for fitted in (model, from_file, from_arrow):
        assert fitted.system_.input("size").levels == ("small", "medium", "large")


def test_an_unseen_level_warns(pumps):
    with pytest.warns(ClearfisWarning, match="'size' has the unseen level.*'huge'"):
        pumps[1].predict(pumps[0].assign(size="huge"))


def test_masked_cells_are_missing():
    X = np.random.default_rng(0).random((100, 2))
    masked, model = np.ma.masked_greater(np.where(X > 0.9, 1e6, X), 10), CompactRegressor(2)
    assert model.fit(masked, X[:, 0]).system_ == CompactRegressor(2).fit(masked.filled(np.nan), X[:, 0]).system_
    assert_array_equal(model.predict(masked), model.predict(masked.filled(np.nan)))
    with pytest.raises(ClearfisError, match="target 'y' is missing"):
        model.fit(X, masked[:, 0])


def written(table, path, rng, booleans):
    """Save the table in one of many ways."""
    kind = rng.choice(["text"] * 6 + ["xlsx", "parquet"])
    if kind == "parquet":
        return table.to_parquet(path, index=False)
    if kind == "xlsx":
        with path.open("wb") as file:
            return table.to_excel(file, index=False, startrow=rng.choice([0, 2]), engine="openpyxl")
    delimiter, mark = rng.choice([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), ("|", ".")])
    groups, absent, case = rng.choice(["", ","]), rng.choice(["", "NA", "?", "#N/A"]), rng.choice([str, str.upper])
    truths = rng.choice([("False", "True"), ("FALSE", "TRUE"), booleans])

    def spelled(value):
        if isinstance(value, bool):
            return truths[value]
        if isinstance(value, str):
            return case(value)
        number = f"{value:{groups}}".removesuffix(".0")
        return absent if np.isnan(value) else number.translate(str.maketrans(".,", ",.") if mark == "," else {})

    text = io.StringIO()
    text.write(rng.choice(["", "Pump trials\n\n"]))
    writer = csv.writer(text, delimiter=delimiter, quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer.writerows([list(table), *([spelled(value) for value in row] for row in table.astype(object).to_numpy())])
    return path.write_bytes(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def test_fitting_on_one_spelling_and_predicting_on_another_gives_equal_numbers_or_a_refusal(tmp_path):
    numbers = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "dose": numbers.uniform(1, 3, 60).round(3),
            "rpm": np.where(np.arange(60) % 9 == 4, np.nan, numbers.integers(800, 4000, 60)),
            "on": numbers.random(60) < 0.5,
            "site": numbers.choice(["Malmö", "Genève"], 60),
        }
    )
    table["y"] = (table.dose + table.rpm.fillna(2000) / 1000 + table.on + (table.site == "Malmö")).round(2)
    model = WangMendelRegressor(n_terms=3)
    expected, n_read = model.fit(table.drop(columns="y"), table.y).predict(table), 0
    for seed in range(200):
        rng, output = random.Random(seed), io.BytesIO()
        rows = rng.sample(range(60), rng.choice([1, 2, 25]))
        written(table, tmp_path / "train", rng, ("false", "true"))
        written(table.iloc[rows, rng.sample(range(4), 4)], tmp_path / "new", rng, ("0", "1"))
        try:
            clearfis.predict_file(model.fit(*read_dataset(tmp_path / "train", "y")).system_, tmp_path / "new", output)
        except ClearfisError as error:
            assert "--decimal" in str(error), seed
        else:
            found = pd.read_csv(io.BytesIO(output.getvalue())).prediction
            assert_allclose(found, expected[rows], rtol=1e-9, err_msg=str(seed))
            n_read += 1
    # Every number here could be read by either mark, so a file of one or two rows often settles nothing.
    assert n_read >= 120
