"""Forecasts by the calendar: short histories, days of the month, holidays, closed times and uneven calendars."""

import copy
from itertools import pairwise

import engines
import holidays
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from clearfis import ClearfisError, ClearfisWarning, CompactForecaster, export, forecast_series, load, read_series
from clearfis.forecast.data.timeline import Timeline

WEEK = np.array([1.0, 1.05, 1.05, 1.1, 1.2, 0.8, 0.7])


def noise(count, size=0.02, seed=0):
    return np.random.default_rng(seed).normal(1, size, count)


def riders(days):
    """With a year, a week, a payday, Thanksgiving and the day after it."""
    names = holidays.US(years=range(2015, 2030))
    thanks = np.array(["Thanksgiving" in names.get(day, "") for day in days])
    year = 1 + 0.15 * np.cos(2 * np.pi * (days.day_of_year - 200) / 365)
    special = np.where(thanks, 0.3, 1) * np.where(np.roll(thanks, 1), 0.6, 1) * np.where(days.day == 15, 1.4, 1)
    return pd.Series(1000 * year * WEEK[days.day_of_week] * special, days, name="riders")


@pytest.fixture(scope="module")
def dated():
    past = riders(pd.date_range("2020-01-01", "2023-10-31"))
    return CompactForecaster(horizon=28, holidays="US").fit(past * noise(len(past)))


def test_holidays_paydays_and_the_year_land_on_their_days(dated):
    truth = riders(pd.date_range("2023-11-01", periods=120))
    assert_allclose(dated.forecast(120), truth, rtol=0.05)
    text, parts = " ".join(str(dated).split()), dated.parts(120)
    assert dated.seasons_ == (7,) and "Labor Day" not in text and "The year is a curve" in text
    assert_allclose(parts.iloc[:, :-1].prod(axis=1), parts.forecast)
    # On the 15th of November the curve is at its peak.
    november, payday = (float(text.split(name)[1].split()[0][:-1]) for name in ("November x", "month: x"))
    assert parts.calendar["2023-11-15"] == pytest.approx(november * payday, rel=1e-9)
    assert "Thanksgiving Day: x0.3" in text and "1 day after x0." in text


def test_the_calendar_is_the_same_by_update_in_a_file_and_in_c(dated, tmp_path):
    later = riders(pd.date_range("2023-11-01", periods=600)) * noise(600, seed=1)
    dated.save(tmp_path / "f.json")
    export(dated, tmp_path / "dated.c")
    loaded, steps = load(tmp_path / "f.json"), copy.deepcopy(dated).extend(later)
    by_update = [loaded.update(reading) for reading in later]
    assert_allclose(by_update[:-1], steps.forecast[1:])
    assert_allclose(engines.c_stream(tmp_path / "dated.c", later, np.zeros((600, 1)), start="resume"), by_update)
    with pytest.warns(ClearfisWarning, match="date is not known"):
        loaded.reset().update(1000)


@pytest.mark.parametrize("thanksgiving", ["2024-11-28", "2022-11-24"], ids=["later", "within training"])
def test_a_fresh_stream_learns_the_date_from_its_lines(dated, run, tmp_path, thanksgiving):
    dated.save(tmp_path / "f.json")
    lines = riders(pd.date_range(end=thanksgiving, periods=59))
    result = run("stream", "f.json", "--fresh", "-o", "f.json", stdin=lines[:-1].to_csv(header=False))
    assert float(result.stdout.split()[-1]) == pytest.approx(lines.iloc[-1], rel=0.06) and not result.stderr
    assert load(tmp_path / "f.json").forecast()[thanksgiving] == pytest.approx(float(result.stdout.split()[-1]))


def test_a_stream_without_dates_says_once_that_it_lacks_the_calendar(dated, run, tmp_path):
    dated.save(tmp_path / "f.json")
    assert run("stream", "f.json", "--fresh", "--flag", stdin="1000\n" * 30).stderr.count("date is not known") == 1


@pytest.mark.parametrize("step", ["D", "B", "h", "MS", "ME", "SMS", "QE", "W-FRI", pd.DateOffset(months=1)], ids=str)
def test_a_timeline_steps_back_over_the_times_that_it_was_made_from(step):
    times = pd.date_range("2015-01-20", periods=60, freq=step)
    assert Timeline.of(times).replace(elapsed=-50).following(50).tolist() == times[10:].tolist()


def test_a_moving_holiday_gets_its_week():
    days = pd.date_range("2018-01-01", periods=7 * 320)
    easter = [day for day, name in holidays.DE(years=range(2018, 2025), language="en_US").items() if "Good" in name]
    weekly = pd.Series(np.where(days.isin(pd.to_datetime(easter)), 500.0, 100.0), days).resample("W").sum()
    forecaster = CompactForecaster(holidays="DE-BY").fit(weekly * noise(320))
    ahead = forecaster.forecast(12)
    assert str(ahead.idxmax().date()) == "2024-03-31" and ahead.max() == pytest.approx(1100, rel=0.05)


def test_holidays_need_dates_and_a_known_country():
    with pytest.raises(ClearfisError, match="need a series with dates"):
        CompactForecaster(holidays="US").fit(noise(50))
    with pytest.raises(ClearfisError, match="No holidays are known for 'Atlantis'"):
        CompactForecaster(holidays="Atlantis").fit(pd.Series(noise(50), pd.date_range("2024", periods=50)))


def test_noise_and_a_lone_outlier_get_no_calendar():
    days, found = pd.date_range("2019-01-01", periods=1500), []
    for seed in range(8):
        readings = pd.Series(100 * noise(1500, 0.1, seed), days)
        readings.iloc[[300 + seed, 777]] = 170
        found.append(CompactForecaster().fit(readings).fitted_.calendar)
    assert sum(calendar is not None for calendar in found) <= 1


@pytest.mark.parametrize("slip", [False, True])
def test_a_christmas_seen_once_comes_again_but_a_slip_of_the_pen_does_not(slip):
    weeks = pd.date_range("2022-02-04", periods=102, freq="7D")
    truth = (
        1000 * (1 + 0.08 * np.random.default_rng(1).normal(size=52) + 0.8 * (np.arange(52) == 46))[np.arange(102) % 52]
    )
    readings = pd.Series(truth * noise(102), weeks)[:92]
    readings.iloc[43] *= 10 if slip else 1
    errors = (CompactForecaster(horizon=10).fit(readings).forecast(10) / truth[92:] - 1).to_numpy()
    assert np.abs(np.delete(errors, 3) if slip else errors).max() < 0.12 and abs(errors[3]) < 0.3


def solar(n_days):
    sun = np.clip(-np.cos(np.arange(24) / 12 * np.pi), 0, None).round(3)
    power = np.outer(np.random.default_rng(0).uniform(500, 900, n_days), sun).ravel()
    return pd.Series(power, pd.date_range("2025-03-01", periods=len(power), freq="h"), name="Wh")


def test_an_hour_that_is_always_zero_stays_zero_until_it_is_not():
    forecaster = CompactForecaster(horizon=24).fit(solar(30))
    values, _, high = forecaster.forecast(48, coverage=0.9)
    is_night, parts = solar(2).to_numpy() == 0, forecaster.parts(48)
    assert not high[is_night].any() and (values[values.index.hour == 12] > 400).all()
    assert_allclose(parts.iloc[:, :-1].agg("prod" if forecaster.multiplies_ else "sum", axis=1), values, atol=1e-9)
    assert "At the other 13 hours it is always 0" in " ".join(str(forecaster).split())
    forecaster.extend(solar(1).to_numpy() + 40 * (np.arange(24) == 6))
    assert forecaster.forecast(24).iloc[6] > 0 == forecaster.forecast(24).iloc[5]


@pytest.mark.parametrize("start", ["reset", "resume"])
def test_closed_hours_step_in_c_as_in_python(start, tmp_path):
    forecaster, readings = CompactForecaster().fit(solar(30)), solar(6).to_numpy(copy=True)
    readings[78] = 40
    export(forecaster, tmp_path / "sun.c")
    steps = (forecaster.backtest if start == "reset" else forecaster.extend)(readings)
    found = engines.c_stream(tmp_path / "sun.c", readings, np.zeros((144, 1)), start=start)
    assert_allclose(found[:-1], steps.forecast[1:], rtol=1e-9)
    assert not steps.forecast[120:125].any()


def test_sparse_demand_has_no_closed_days():
    days = pd.date_range("2024-01-01", periods=120)
    for seed in range(10):
        demand = pd.Series(np.random.default_rng(seed).poisson(0.15, 120), days)
        assert not CompactForecaster().fit(demand).fitted_.patterns.has_closed


HOURS = pd.date_range("2025-03-03", periods=24 * 60, freq="h")
DAYS = pd.date_range("2025-01-06", periods=200)
MONTHS = pd.date_range("2021-01-01", periods=48, freq="MS")
CALENDARS = {
    "no Sundays": DAYS[DAYS.day_of_week < 6],
    "Sunday to Thursday": DAYS[~DAYS.day_of_week.isin([4, 5])],
    "three days a week": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
    "opening hours": HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)],
    "short Saturdays": HOURS[(HOURS.hour >= 8) & (HOURS.hour < np.array([18] * 5 + [12, 0])[HOURS.day_of_week])],
    "zoned opening hours": HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17)].tz_localize("Europe/Berlin"),
    "the 1st and 15th": pd.date_range("2022-01-01", periods=60, freq="SMS"),
    "the 15th and last": pd.date_range("2022-01-15", periods=60, freq="SME"),
    "the 30th": pd.DatetimeIndex([month + pd.DateOffset(day=30) for month in MONTHS]),
    "London in UTC": MONTHS.tz_localize("Europe/London").tz_convert("UTC"),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_a_calendar_goes_on_as_it_began(name, run, tmp_path):
    times, split = CALENDARS[name], 26 if name == "the 30th" else len(CALENDARS[name]) * 2 // 3
    series = pd.Series(100 * noise(len(times)), times, name="y")
    CompactForecaster().fit(series[:split]).save(tmp_path / "f.json")
    assert_array_equal(load(tmp_path / "f.json").forecast(len(times) - split).index == times[split:], True)
    assert_array_equal(forecast_series(series[:split], horizon=9).times == times[split : split + 9], True)
    done = run("stream", "f.json", "-o", "f.json", stdin=series[split:-1].drop(times[split + 3]).to_csv(header=False))
    assert "1 absent step" in done.stderr and load(tmp_path / "f.json").forecast(1).index[0] == times[-1]


def test_opening_hours_have_a_day_of_their_own_length():
    times = CALENDARS["opening hours"][:120]
    forecaster = CompactForecaster().fit(pd.Series(10.0 * (times.hour - 8) * noise(120), times))
    assert forecaster.seasons_ == (8,) and "09:00" in str(forecaster)
    assert_allclose(forecaster.forecast(3), [10, 20, 30], rtol=0.1)


@pytest.mark.filterwarnings("ignore::clearfis.ClearfisWarning")
@pytest.mark.parametrize("order", ["as logged", "sorted", "newest first"])
def test_the_autumn_hour_may_come_in_any_order(order, tmp_path):
    wall = pd.date_range("2025-10-25", periods=300, freq="15min", tz="Europe/Berlin").tz_localize(None)
    table = pd.DataFrame({"time": wall, "kW": np.arange(300.0)})
    table = {"as logged": table, "sorted": table.sort_values("time", kind="stable"), "newest first": table[::-1]}[order]
    table.to_csv(tmp_path / "d.csv", index=False)
    assert_array_equal(read_series(tmp_path / "d.csv", "kW"), np.arange(300))


@pytest.mark.parametrize("form", ["{a} to {b}", "{a} - {b}", "{a:%Y-%m-%d %H:%M} \N{EN DASH} {b:%H:%M}"])
def test_a_time_written_as_a_range_is_its_start(form, tmp_path):
    lines = [f"{form.format(a=a, b=b)},1" for a, b in pairwise(HOURS[:31])]
    (tmp_path / "d.csv").write_text("\n".join(["period,usage", *lines]), "utf-8")
    assert list(read_series(tmp_path / "d.csv", "usage").index) == list(HOURS[:30])
