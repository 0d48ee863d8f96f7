"""Known inputs: their curves, their limits, and the delays of a soft sensor."""

import copy

import engines
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from clearfis import ClearfisError, ClearfisWarning, CompactForecaster, export, forecast_series, load
from clearfis.forecast.effects import regression
from clearfis.forecast.effects.delays import Delay


def rmse(errors):
    return np.sqrt(np.nanmean(np.square(np.asarray(errors))))


def lagged(values, dead, smoothing):
    return values.shift(dead).bfill().ewm(alpha=1 / smoothing, adjust=False).mean()


def column(n_steps=2400, seed=0):
    """Inputs that wander and come back, and a purity that follows two of them late."""
    rng = np.random.default_rng(seed)
    inputs = pd.DataFrame(rng.normal(size=(n_steps, 3)), columns=["reflux", "steam", "idle"]).ewm(alpha=0.3).mean()
    truth = 5 + 2 * lagged(inputs.reflux, 12, 4) - lagged(inputs.steam, 3, 1)
    return inputs, (truth + rng.normal(0, 0.03, n_steps)).rename("purity")


@pytest.fixture(scope="module")
def sensor():
    inputs, purity = column()
    return CompactForecaster(max_delay=40).fit(purity[:2000], known=inputs[:2000])


def test_a_delay_is_a_shift_and_an_exponential_mean():
    values = pd.Series(np.random.default_rng(0).normal(size=60)).mask(np.arange(60) % 7 == 3)
    for dead, smoothing in [(0, 1), (0, 3), (5, 1), (12, 4)]:
        assert_allclose(Delay("x", dead, smoothing).acting(values), lagged(values.ffill(), dead, smoothing))


def test_planted_delays_are_found_and_printed(sensor):
    inputs, purity = column()
    text = str(sensor)
    assert "reflux acts after 12 steps, smoothed over 4." in text and "steam acts after 3 steps." in text
    assert "idle" not in text
    assert rmse(sensor.forecast(400, known=inputs[2000:]) - purity[2000:]) < 0.06
    assert_allclose(sensor.forecast(3), sensor.forecast(3, known=inputs[2000:2003]))
    with pytest.raises(ClearfisError, match="needs known="):
        sensor.forecast(4)


@pytest.mark.parametrize("in_training", [1, 10])
def test_rare_laboratory_values_correct_the_bias(in_training):
    inputs, purity = column()
    purity[2100:] += 0.5
    steps = np.arange(2400)
    laboratory = purity.where(steps % np.where(steps < 2000, in_training, 10) == 0)
    forecaster = CompactForecaster(max_delay=40).fit(laboratory[:2000], known=inputs[:2000])
    found = forecaster.extend(laboratory[2000:], known=inputs[2000:]).forecast
    assert rmse((found - purity[2000:].to_numpy())[150:]) < 0.1


@pytest.mark.parametrize("start", ["reset", "resume"])
def test_a_soft_sensor_is_the_same_by_update_in_a_file_and_in_c(sensor, start, tmp_path):
    inputs, purity = (part[2000:2100].copy() for part in column())
    purity[np.arange(100) % 5 > 0], inputs.iloc[40, 0] = np.nan, np.nan
    sensor.save(tmp_path / "f.json")
    export(sensor, tmp_path / "sensor.c")
    loaded = load(tmp_path / "f.json") if start == "resume" else load(tmp_path / "f.json").reset()
    steps = copy.deepcopy(loaded).extend(purity, known=inputs)
    by_update = [loaded.update(value, known=row) for value, row in zip(purity, inputs.to_dict("records"), strict=True)]
    assert_allclose(by_update[:-1], steps.forecast[1:])
    columns = np.zeros((100, 1)), np.ascontiguousarray(inputs), np.full((100, 3), np.nan)
    assert_allclose(engines.c_stream(tmp_path / "sensor.c", purity, *columns, start=start), by_update)


def test_fit_points_to_delays_and_the_commands_run_the_sensor(run, tmp_path):
    inputs, purity = column(1260)
    table = inputs.assign(purity=5 + lagged(inputs.reflux, 25, 4) + purity.diff().fillna(0) / 20)
    table[:1200].to_csv(tmp_path / "past.csv", index=False)
    assert "--max-delay" in run("fit", "past.csv", "--target", "purity").stdout
    options = "--column", "purity", "--known", "reflux", "--max-delay", "40", "-o", "f.json"
    # The dead time alone gives the next forecasts, so no future rows are needed.
    assert "reflux acts after 25 steps" in run("forecast", "past.csv", *options).stdout
    lines = table[1200:].assign(purity=table.purity[::6])[["reflux", "purity"]].to_csv(index=False)
    done = run("stream", "f.json", stdin=lines)
    assert rmse(np.array(done.stdout.split(), dtype=float)[:-1] - table.purity[1201:]) < 0.06
    assert "no reading" not in done.stderr and "no forecast" not in done.stderr


@pytest.mark.parametrize("n_closed", [2, 4])
def test_a_large_effect_seen_on_a_few_days_is_kept(n_closed):
    rng = np.random.default_rng(0)
    closed = np.isin(np.arange(368), [*rng.choice(360, n_closed), 366]).astype(int)
    sales = (1 - closed) * rng.normal(100, 3, 368)
    ahead = CompactForecaster().fit(sales[:365], known=closed[:365]).forecast(3, known=closed[365:])
    assert_allclose(ahead, [100, 0, 100], atol=4)


def test_an_input_that_is_empty_or_beyond_its_range_gets_a_note_and_no_interval(tmp_path):
    rng = np.random.default_rng(0)
    heat = np.append(rng.uniform(10, 20, 150), [15, 35, np.nan])
    table = pd.DataFrame({"y": np.append(100 + 5 * heat[:150] + rng.normal(size=150), [np.nan] * 3), "heat": heat})
    with pytest.warns(ClearfisWarning, match="heat is empty at 1 step, and heat is beyond 10 to 20 at 1 step"):
        result = forecast_series(table, known=["heat"])
    assert np.isnan(result.ahead.low).tolist() == [False, True, True] and "no range" in str(result)
    result.write_report(tmp_path / "page.html")
    assert "nan" not in (tmp_path / "page.html").read_text("utf-8").split("<main>")[1].split("<script")[0].lower()
    with pytest.warns(ClearfisWarning, match="'flat' cannot get an effect: it never varies"):
        CompactForecaster().fit(table.y[:150], known={"flat": np.zeros(150)})


def test_the_regression_finds_a_few_planted_effects_among_many():
    rng = np.random.default_rng(0)
    design, truth = rng.normal(size=(200, 600)), np.zeros(200)
    truth[[3, 50, 199]] = 1.0, -2.0, 0.5
    goal = truth @ design + rng.standard_t(3, 600)
    sizes = regression.selected(design, goal, np.full(200, 16.0), {}, np.zeros(200, dtype=bool), 0).sizes
    assert np.flatnonzero(sizes).tolist() == [3, 50, 199]
    assert_allclose(sizes, truth, atol=0.15)
