"""The default forecaster on series with a level, a trend, seasons and inputs known ahead."""

import copy
import json
import signal
import subprocess
import sys

import engines
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from clearfis import ClearfisError, ClearfisWarning, CompactForecaster, export, forecast_series, load
from clearfis.forecast import mackey_glass
from clearfis.forecast.patterns.parts import Patterns, Season
from clearfis.forecast.patterns.seasons import candidates
from clearfis.kernels.series import patterns as kernel

MONTHS = np.array([-8, -9, 0, -2, -2, 11, 27, 22, 6, -7, -18, -9]) / 100


def rmse(errors):
    return np.sqrt(np.nanmean(np.square(np.asarray(errors))))


def seasonal(n_steps, periods, seed=0, noise=0.3, slope=0.01):
    """The truth and its readings."""
    rng, t = np.random.default_rng(seed), np.arange(n_steps)
    truth = slope * t + sum((rng.normal(size=period)[t % period] for period in periods), np.zeros(n_steps))
    return truth, truth + rng.normal(0, noise, n_steps)


def sales(n_months=144):
    times = pd.date_range("2010-01-01", periods=n_months, freq="MS")
    truth = 100 * 1.01 ** np.arange(n_months) * (1 + MONTHS[times.month - 1])
    return pd.Series(truth * np.random.default_rng(0).normal(1, 0.01, n_months), times, name="sales")


def demand(n_days=400, seed=0):
    rng, t = np.random.default_rng(seed), np.arange(n_days)
    heat = (20 + 8 * np.sin(t / 30) + rng.normal(0, 4, n_days)).round(1)
    offer = rng.choice(["none", "small", "large"], n_days, p=[0.7, 0.2, 0.1])
    level = np.cumsum(rng.normal(0, 0.4, n_days)) + np.array([5, 5, 4, 3, 0, -8, -9])[t % 7]
    values = level + 2.5 * np.clip(heat - 24, 0, 12) + 20 * (offer == "large") + rng.normal(0, 1, n_days)
    columns = {
        "demand": values.round(2),
        "heat": heat,
        "offer": offer,
        "idle": rng.normal(size=n_days).cumsum().round(2),
    }
    return pd.DataFrame(columns, pd.date_range("2024-01-01", periods=n_days, name="day"))


@pytest.fixture(scope="module")
def with_known():
    table = demand()
    return CompactForecaster(horizon=7).fit(table.demand[:300], known=table.iloc[:, 1:])


def test_the_kernel_follows_its_equations_and_tuning_sees_its_forecasts():
    patterns = Patterns(
        0.3, 0.05, 0.9, 0.02, 50.0, 0.7, (0.5, -0.2), 1.0, 99.0, [Season([1, -1, 0], 0.1), Season([0.5] * 5, 0.2)]
    )
    readings, out = seasonal(40, [3])[1], np.empty((3, 40))
    readings[[10, 11]] = np.nan
    kernel.run(patterns.rates(), patterns.cold(0), readings.copy(), out)
    level, trend, now, before, seen, unseen, first, second = 0, 0.02, 0, 0, 0, 0, [1, -1, 0], [0.5] * 5
    for t, reading in enumerate(readings):
        expected = 0.5 * now - 0.2 * before
        forecast = level + trend + first[t % 3] + second[t % 5] + expected
        assert t == 0 or out[0, t - 1] == pytest.approx(forecast)
        error, seen, unseen = (0, seen, unseen + 1) if np.isnan(reading) else (reading - forecast, seen + 1, 0)
        rate, drift = max(0.3, 1 / seen), 0.02 * np.exp(-unseen / 50)
        level, now, before = level + trend + rate * error, expected + 0.7 * (1 - rate) * error, now
        trend = drift + 0.9 * (trend - drift) + 0.05 * error * (t > 0)
        first[t % 3] += 0.1 * error * (t > 0)
        second[t % 5] += 0.2 * error * (t > 0)
    errors, state, ahead = np.empty((2, 40)), patterns.cold(0), np.empty((3, 36))
    kernel.errors_ahead(patterns.rates(), patterns.cold(0), readings, np.full(40, 0.02), np.array([1, 7]), errors)
    kernel.run(patterns.rates(), state, np.append(readings[:30], np.full(6, np.nan)), ahead)
    assert errors[1, 36] == pytest.approx(readings[36] - ahead[0, -1])


@pytest.mark.parametrize(("periods", "n_steps"), [((4,), 40), ((12,), 72), ((7,), 100), ((19,), 140), ((168,), 1200)])
def test_seasons_are_found_from_the_values(periods, n_steps):
    truth, readings = seasonal(n_steps + 24, periods)
    forecaster = CompactForecaster().fit(readings[:n_steps])
    assert forecaster.seasons_ == periods
    assert rmse(forecaster.forecast(24) - truth[n_steps:]) < 0.3


@pytest.mark.parametrize("period", [3, 6])
def test_a_short_season_is_not_called_by_its_usual_multiple(period):
    found = [CompactForecaster().fit(seasonal(100, [period], seed)[1]).seasons_ for seed in range(10)]
    assert found.count((period,)) >= 8


def test_a_day_is_found_inside_a_week():
    weekend = 1.5 * (np.arange(1000) % 168 >= 120)
    assert CompactForecaster().fit(seasonal(1000, [24])[1] - weekend).seasons_ == (24, 168)


def test_days_that_differ_by_chance_make_no_longer_season():
    sun = np.clip(-np.cos(np.arange(24) / 12 * np.pi), 0, None)
    powers = [np.outer(days, sun).ravel() for days in np.random.default_rng(0).uniform(300, 900, (40, 16))]
    for hours in (pd.date_range("2025-03-01", periods=384, freq="h"), None):
        found = [CompactForecaster().fit(pd.Series(power, hours)).seasons_ for power in powers]
        assert np.mean([periods == (24,) for periods in found]) >= 0.85


@pytest.mark.parametrize(("period", "n_steps"), [(20, 80), (30, 140), (100, 400)])
def test_a_season_of_few_cycles_is_not_taken_for_its_harmonic(period, n_steps):
    for seed in range(10):
        assert (period,) in candidates(seasonal(n_steps, [period], seed, noise=0.5)[1], [], 2100)


def test_a_faint_week_is_offered_with_its_day_even_without_dates():
    busy_monday = 0.5 * (np.arange(1000) % 200 < 40)
    assert (40, 200) in candidates(seasonal(1000, [40], noise=0.6)[1] + busy_monday, [], 2100)


def test_a_growing_seasonal_series_keeps_its_season():
    rng, t = np.random.default_rng(6), np.arange(220)
    swing = 1 + np.cumsum(rng.normal(0, 0.05, 220))
    readings = np.exp(0.015 * t + 3 * swing * MONTHS[t % 12] + rng.normal(0, 0.1, 220))
    assert CompactForecaster().fit(readings).seasons_ == (12,)


def test_noise_and_a_wandering_series_seldom_get_a_season():
    noise = np.random.default_rng(0).normal(size=(40, 100))
    for many in (noise, noise.cumsum(axis=1)):
        assert np.mean([bool(CompactForecaster().fit(series).seasons_) for series in many]) <= 0.1


def test_the_parts_are_printed_and_make_up_the_forecast():
    series = sales(168)
    forecaster = CompactForecaster().fit(series[:144])
    text, parts = " ".join(str(forecaster).split()), forecaster.parts(24)
    assert float(text.split("rising ")[1].split("% a month")[0]) == pytest.approx(1, abs=0.05)
    assert "No rule on recent values was found to help" in text and "Season of 12 months: January" in text
    july = float(text.split("July ")[1].split("%")[0])
    assert july == pytest.approx(27, abs=1.5)
    assert parts["season of 12"]["2022-07-01"] == pytest.approx(1 + july / 100, abs=1e-3)
    assert_allclose(parts.iloc[:, :-1].prod(axis=1), parts.forecast)
    pd.testing.assert_series_equal(forecaster.forecast(24), series[144:], rtol=0.05, check_freq=False)
    by_period = CompactForecaster().fit(series[:144].to_period("M")).forecast(2, coverage=0.8)
    assert list(map(str, by_period.low.index)) == ["2022-01", "2022-02"]


def test_the_floor_is_printed_where_it_applies():
    falling = np.arange(30.0, -1, -1)
    floored, free = CompactForecaster().fit(falling), CompactForecaster().fit(falling - 1)
    assert floored.forecast(3).max() == 0 and "below 0 is raised to 0" in str(floored)
    assert free.forecast(3).max() < 0 and "raised" not in str(free)


@pytest.mark.parametrize("start", [0, 5, 150])
def test_a_cold_start_finds_its_place_in_the_season(start):
    series = sales(200)
    forecaster = CompactForecaster().fit(series[:144])
    for readings, settled in ((series[start:], 9), (series[start:].to_numpy(), 12)):
        assert rmse((forecaster.one_step(readings) / np.asarray(readings) - 1)[settled:]) < 0.025


@pytest.mark.parametrize(
    ("readings", "low", "high"),
    [
        ([7], 7, 7),
        ([7, 8], 7, 8),
        ([3, 9, 4, 8], 4, 8),
        (range(1, 9), 8, 30),
        ([0] * 32 + [3, 5, 4, 6], 3, 9),
        (np.random.default_rng(0).poisson(0.15, 120) * 10, 0.3, 3),
        (2.0 ** np.arange(20), 2**19, np.inf),
        (np.arange(30, 0, -1), 0, 1),
    ],
)
def test_short_and_sparse_series_get_sane_forecasts(readings, low, high):
    values, lower, upper = CompactForecaster().fit(list(readings)).forecast(100_000, coverage=0.9)
    assert low <= values[:12].min() and values[:12].max() <= high
    assert lower.min() >= 0 and (lower <= values).all() and (values <= upper).all() and np.isfinite(upper).all()
    assert values[-1] == pytest.approx(values[-1000])


def test_a_season_that_has_hardly_come_round_is_left_out():
    with pytest.warns(ClearfisWarning, match="season of 12"):
        assert CompactForecaster(seasons=(4, 12)).fit(seasonal(14, [4])[1]).seasons_ == (4,)
    assert CompactForecaster(seasons=(4, 12)).fit(seasonal(20, [4])[1]).seasons_ == (4, 12)


def test_intervals_cover_at_each_step_ahead():
    rng, hits = np.random.default_rng(0), []
    for seed in range(100):
        readings = seasonal(112, [12], seed)[1] + rng.normal(0, 0.2, 112).cumsum()
        _, low, high = CompactForecaster().fit(readings[:100]).forecast(12, coverage=0.9)
        hits.append((low <= readings[100:]) & (readings[100:] <= high))
    assert_allclose(np.mean(hits, axis=0).reshape(3, 4).mean(axis=1), 0.9, atol=0.06)


@pytest.mark.parametrize("kind", ["patterns", "filter"])
def test_a_wild_reading_does_no_harm_and_a_shift_is_followed(kind):
    series = (
        seasonal(400, [12])[1] if kind == "patterns" else mackey_glass(400) + seasonal(400, [], noise=0.01, slope=0)[1]
    )
    clean, spoiled = (
        CompactForecaster(max_rules=2).fit(np.where(np.arange(300) == at, 900, series[:300])) for at in (-1, 100)
    )
    assert (clean.fitted_.fuzzifier is None) == (kind == "patterns")
    usual, live = rmse(copy.deepcopy(clean).extend(series[300:]).eval("reading - forecast")), copy.deepcopy(clean)
    assert rmse(spoiled.extend(series[300:]).eval("reading - forecast")) < 1.15 * usual
    live.update(-900), clean.update(None)
    assert_allclose(live.forecast(6, coverage=0.9), clean.forecast(6, coverage=0.9))
    shifted = live.extend(series[301:] + 30)
    assert rmse(shifted.eval("reading - forecast")[3 if kind == "patterns" else 60 :]) < 2 * usual


@pytest.mark.parametrize(("bump", "level"), [([20, 20, 20, 16, 12, 8, 4], 0), ([20] * 5 + [-900] + [20] * 54, 20)])
def test_a_burst_that_dies_away_is_not_kept_as_a_shift(bump, level):
    patterns = Patterns(0.01, 0.0, 0.0, 0.0, 50.0, 1.0, (0.8, 0.0), 1.0, 12.0)
    readings, state = np.concatenate([np.zeros(200), bump, np.full(5, level)]), patterns.cold(0)
    kernel.run(patterns.rates(), state, readings, np.empty((3, len(readings))))
    assert state.now["level"][0] == pytest.approx(level, abs=1)


def test_rules_on_known_inputs_say_why(with_known):
    table, forecaster = demand(), copy.deepcopy(with_known)
    assert {variable.name for variable in forecaster.system_.used_inputs} == {"heat", "offer"}
    assert "IF offer is large THEN demand +" in str(forecaster) and "Monday +" in str(forecaster)
    errors = []
    for day in range(300, 390):
        errors.append(forecaster.forecast(7, known=table[["offer", "heat"]]) - table.demand[day : day + 7])
        forecaster.update(table.demand.iloc[day], known=table.iloc[day, 1:])
    assert rmse(errors) < 1.9
    with pytest.raises(ClearfisError, match="needs known="):
        forecaster.forecast(7)
    with pytest.raises(ClearfisError, match="lack 2025-02-04"):
        forecaster.forecast(30, known=table.iloc[:, 1:])


def test_inputs_that_do_not_help_do_not_hurt(data_dir):
    readings, idle = seasonal(140, [7])[1], demand(150, seed=1).iloc[:, 1:].reset_index(drop=True)
    forecaster = CompactForecaster().fit(readings, known=idle[:140])
    assert_array_equal(forecaster.forecast(10, known=idle[140:]), CompactForecaster().fit(readings).forecast(10))
    assert "No rule on heat, offer, idle helps" in str(forecaster)
    furnace = pd.read_csv(data_dir / "series" / "gas_furnace.csv")

    def error(**given):
        fitted = CompactForecaster().fit(furnace.co2[:207], **{name: rate[:207] for name, rate in given.items()})
        return rmse((fitted.one_step(furnace.co2, **given) - furnace.co2)[207:])

    assert max(error(extra=furnace.gas_rate), error(known=furnace.gas_rate)) <= error()


def test_rules_on_recent_values_work_behind_a_season(tmp_path):
    chaos = [0.3]
    for _ in range(499):
        chaos.append(3.9 * chaos[-1] * (1 - chaos[-1]))
    series = 5 * seasonal(500, [30], slope=0)[0] + chaos
    forecaster = CompactForecaster(seasons=30, horizon=1, memory=9).fit(series[:420])
    assert forecaster.seasons_ == (30,) and forecaster.system_.rules
    export(forecaster, tmp_path / "both.c")
    steps = forecaster.extend(series[420:])
    assert rmse(steps.reading - steps.forecast) < 0.7 * np.std(chaos)
    assert_allclose(
        engines.c_stream(tmp_path / "both.c", series[420:], np.zeros((80, 1)), start="resume")[:-1], steps.forecast[1:]
    )


@pytest.mark.parametrize("start", ["reset", "resume"])
@pytest.mark.parametrize("case", ["product", "known"])
def test_patterns_step_in_c_as_in_python(with_known, case, start, tmp_path):
    forecaster, known, columns = CompactForecaster().fit(sales()[:100]), None, []
    readings = sales(200).to_numpy(copy=True)[100:]
    if case == "known":
        forecaster, readings, known = (
            copy.deepcopy(with_known),
            demand().demand.to_numpy(copy=True)[300:],
            demand()[300:].iloc[:, 1:],
        )
        matrix = np.ascontiguousarray(forecaster.system_.encode(known))
        known, columns = known.reset_index(drop=True), [matrix, np.roll(matrix, -1, axis=0)]
    readings[[2, 40, 41]], readings[50], readings[70:] = np.nan, 5000, readings[70:] + 900
    readings[56:60] += 900
    export(forecaster, tmp_path / "small.c")
    found = engines.c_stream(tmp_path / "small.c", readings, np.zeros((100, 1)), *columns, start=start)
    steps = (forecaster.backtest if start == "reset" else forecaster.extend)(readings, known=known)
    assert_allclose(found[:-1], steps.forecast[1:], rtol=1e-10)
    if case == "known":
        columns[1][30, 0] = np.nan
        waiting = engines.c_stream(tmp_path / "small.c", readings, np.zeros((100, 1)), *columns, start=start)
        assert_array_equal(waiting, np.where(np.arange(100) == 30, np.nan, found))
    (tmp_path / "size.c").write_text('#include "small.c"\nchar fits[sizeof(small_state) < 1024 ? 1 : -1];\n')
    engines.compiled(tmp_path / "size.c")


def test_a_saved_forecaster_keeps_its_rules_seasons_and_dates(with_known, tmp_path):
    with_known.save(tmp_path / "f.json")
    loaded, known = load(tmp_path / "f.json"), demand().iloc[:, 1:]
    assert str(loaded) == str(with_known)
    for ours, theirs in zip(*(one.forecast(9, coverage=0.9, known=known) for one in (loaded, with_known)), strict=True):
        pd.testing.assert_series_equal(ours, theirs, check_exact=True)


def test_the_command_reads_the_future_off_the_last_rows(run, tmp_path):
    table = demand(207)
    table.assign(demand=table.demand[:200])[::-1].to_csv(tmp_path / "d.csv")
    options = "--column", "demand", "--known", "heat", "--known", "offer"
    text = run("forecast", "d.csv", *options, "--csv", "out.csv", "-o", "f.json", "--plot", "f.png").stdout
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written) == ["time", "forecast", "low", "high"] and written.time[0] == "2024-07-19"
    assert rmse(written.forecast - table.demand[200:].to_numpy()) < 3
    assert "up to 7 steps ahead" in text and "seasonal naive" in text and "loses" not in text
    assert "do for 7" in run("forecast", "d.csv", *options, "--horizon", "8", code=2).stderr
    lines = "".join(
        f"{row.demand + 50 * (n == 3)},{row.heat},{row.offer}\n" for n, row in enumerate(table[200:].itertuples())
    )
    flags = [line.split("\t")[1] for line in run("stream", "f.json", "--flag", stdin=lines).stdout.splitlines()]
    assert flags[3] == "outside" and flags.count("ok") >= 5


def test_the_backtest_matches_a_plain_loop_and_owns_up_to_a_loss():
    series = pd.Series(
        np.append(seasonal(70, [4], noise=0.05, slope=0)[1], 3 * seasonal(30, [4], 1, 0.05, 0)[1]), name="x"
    )
    result, errors, naive = forecast_series(series, CompactForecaster(seasons=4), horizon=6), [], []
    forecaster = CompactForecaster(seasons=4, horizon=6).fit(series[:70])
    for origin in range(70, 95):
        errors.append(forecaster.forecast(6) - series[origin : origin + 6].to_numpy())
        naive.append(np.resize(series[origin - 4 : origin], 6) - series[origin : origin + 6].to_numpy())
        forecaster.update(series[origin])
    found = [result.backtest.errors[name]["rmse"] for name in ("this forecaster", "seasonal naive")]
    assert found == pytest.approx([rmse(errors), rmse(naive)])
    assert "loses here" in str(result) and list(result.to_frame().step[:2]) == [101, 102]


def test_many_series_in_one_file(run, tmp_path):
    base = sales(48).rename_axis("month").reset_index()
    shops = [
        base.assign(shop="=north"),
        base[:3].assign(shop="new"),
        base[::-1].assign(shop="south", sales=base.sales * 2),
    ]
    shops += [base.assign(shop="twice").iloc[[0, 1, 2, 2, 3]], base.assign(shop="typo", sales=["12", "1O"] * 24)]
    pd.concat(shops).sample(frac=1, random_state=0).to_csv(tmp_path / "s.csv", index=False)
    text = run("forecast", "s.csv", "--column", "sales", "--by", "shop", "--horizon", "3", "--csv", "out.csv").stdout
    written = pd.read_csv(tmp_path / "out.csv").set_index("shop")
    assert "3 of 5 series" in text and "twice was not forecast" in text and "typo was not forecast" in text
    assert_allclose(written.forecast["south"], 2 * written.forecast["'=north"].to_numpy(), rtol=1e-3)
    assert list(written.time["new"]) == ["2010-04-01", "2010-05-01", "2010-06-01"]


def test_a_stream_saves_its_state_when_told_to_stop(tmp_path):
    forecaster = CompactForecaster().fit(sales())
    forecaster.save(tmp_path / "f.json")
    command = [sys.executable, "-m", "clearfis", "stream", tmp_path / "f.json", "-o", tmp_path / "f.json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"390\n")
        assert float(process.stdout.readline()) == forecaster.update(390)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 143
    assert json.loads((tmp_path / "f.json").read_text())["model"]["timeline"]["elapsed"] == 1
    pd.testing.assert_series_equal(load(tmp_path / "f.json").forecast(3), forecaster.forecast(3))
