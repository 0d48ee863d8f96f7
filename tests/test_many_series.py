"""Many series: borrowing, and a run that is saved, updated and reported."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from clearfis import ClearfisError, ClearfisWarning, forecast_many, forecast_series, load

WEEKS = pd.date_range("2022-01-07", periods=160, freq="7D")
YEAR = np.exp(0.1 * np.random.default_rng(0).normal(size=52) + 0.6 * (np.arange(52) == 50))
BY = ["region", "store"]


def stores():
    """Store 4 is noisy, and store 5 opened in week 140."""
    rng, parts = np.random.default_rng(1), []
    for store in range(6):
        truth = 100 * (store + 1) * np.resize(YEAR, 160)
        sales = truth * np.exp(rng.normal(0, 0.1 if store == 4 else 0.02, 160))
        own = {"region": "<b>north", "store": store, "week": WEEKS, "sales": sales.round(2)}
        parts.append(pd.DataFrame(own)[140 * (store == 5) :])
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def many():
    table = stores()
    return forecast_many(table[table.week < WEEKS[148]].sample(frac=1, random_state=0), by=BY, horizon=8)


pytestmark = pytest.mark.filterwarnings("ignore:.*order of time")


def test_a_new_store_borrows_the_season_and_the_noisy_one_is_ranked_low(many):
    both = many.to_frame().merge(stores(), left_on=[*BY, "time"], right_on=[*BY, "week"])
    assert len(both) == 48 and many.borrowers == {("<b>north", 5)}
    assert_allclose(both.forecast[both.store == 5], both.sales[both.store == 5], rtol=0.12)
    assert {store for _, store in many.ranked()[-2:]} == {4, 5}


def test_short_series_share_the_effect_of_a_price():
    rng, series, actual = np.random.default_rng(0), {}, {}
    for store in range(25):
        price = np.append(rng.uniform(2, 3, 12), rng.uniform(2.2, 2.8, 4))
        actual[store] = 100 * np.exp(-1.2 * price)
        units = actual[store] * np.exp(rng.normal(0, 0.35, 16))
        series[store] = pd.DataFrame({"units": np.where(np.arange(16) < 12, units, np.nan), "price": price})

    def error(results):
        return np.mean([np.var(np.log(results[store].ahead.values / actual[store][12:])) for store in series])

    alone = {store: forecast_series(own, known=["price"]) for store, own in series.items()}
    assert error(forecast_many(series, known=["price"]).results) < error(alone) / 3


def test_a_saved_run_is_updated_as_each_forecaster_would_be(many, tmp_path):
    many.save(tmp_path / "run.json")
    loaded, table = load(tmp_path / "run.json"), stores()
    assert_frame_equal(loaded.to_frame(), many.to_frame())
    assert str(loaded) == str(many)
    # Old rows are passed over, an absent week is bridged, and a new store is fitted.
    rows = table[table.week.isin(WEEKS[[146, 147, 149, 150, 151, 152, 153]]) & (table.store > 0)]
    rows = pd.concat([rows, rows[rows.store == 1].assign(store=9)])
    with pytest.warns(ClearfisWarning, match="had no rows"):
        later = loaded.update(rows)
    one = load(tmp_path / "run.json").results["<b>north", 2].forecaster
    for reading in [None, *table.sales[table.store == 2][149:154]]:
        one.update(reading)
    pd.testing.assert_series_equal(later.results["<b>north", 2].ahead.values, one.forecast(8))
    assert later.results["<b>north", 9].ahead.values.iloc[0] == pytest.approx(200 * YEAR[50], rel=0.1)
    assert len(later.results) == 7 and later.results["<b>north", 0].times[0] == WEEKS[148]


def test_the_command_saves_updates_and_reports_a_run(run, tmp_path):
    table = stores()
    table[table.week < WEEKS[148]].to_csv(tmp_path / "past.csv", index=False)
    table[table.week == WEEKS[149]].to_csv(tmp_path / "new.csv", index=False)
    text = run("forecast", "past.csv", "--column", "sales", "--by", "region", "--by", "store", "-o", "run.json").stdout
    assert "6 of 6 series" in text and "borrowed from the others for <b>north / 5" in " ".join(text.split())
    run("forecast", "new.csv", "--update", "run.json", "-o", "run.json", "--csv", "out.csv")
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written) == ["time", "forecast", "low", "high", *BY] and written.time.min() == str(WEEKS[150].date())
    run("report", "run.json", "-o", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<b>north" not in page and page.index("north / 0") < page.index("north / 4")
    assert "holds many series" in run("stream", "run.json", code=2).stderr


def test_a_frame_must_say_which_column_is_the_series():
    with pytest.raises(ClearfisError, match="column="):
        forecast_many(stores().assign(cost=1.0), by=BY)
    with pytest.raises(ClearfisError, match="no column 'shop'"):
        forecast_many(stores(), by="shop")


def test_a_store_of_one_week_and_series_by_year_keep_their_times(tmp_path):
    table = stores()
    opened = forecast_many(table[table.week <= WEEKS[140]], by=BY, horizon=2).results["<b>north", 5]
    assert list(opened.times) == list(WEEKS[141:143]) and opened.forecaster.seasons_ == (52,)
    yearly = pd.DataFrame({"farm": np.repeat(["a", "b"], 9), "year": [*range(2010, 2019)] * 2, "tons": YEAR[:18]})
    forecast_many(yearly, by="farm", horizon=1).save(tmp_path / "run.json")
    assert list(load(tmp_path / "run.json").to_frame().time) == [2019, 2019]
    later = load(tmp_path / "run.json").update(pd.DataFrame({"farm": ["a", "b"], "year": 2019, "tons": 1.0}))
    assert list(later.to_frame().time) == [2020, 2020]
