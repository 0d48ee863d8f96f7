"""What the page about a forecaster says."""

import copy
import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from clearfis.digits import counted, percent
from clearfis.forecast import Forecaster, wording
from clearfis.forecast.base import DEFAULT_HORIZON
from clearfis.forecast.data.alignment import as_dates, times_of
from clearfis.forecast.evaluation import backtesting
from clearfis.forecast.many import ABOUT_RANKING, Outlooks, name_of
from clearfis.forecast.outlook import Outlook
from clearfis.kernels.series.patterns import CLOSED
from clearfis.report.pages import tables
from clearfis.report.pages.charts import Axis, Chart
from clearfis.report.pages.system_page import rule_base
from clearfis.seek.grid import typical_row
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.fitted.scorecard import COVERAGE
from clearfis.tables.cells.levels import level_name
from clearfis.tables.time import calendar
from clearfis.text.results.scores import score_rows

_MOST_ROWS, _MOST_DOTS, _MOST_CHARTS = 400, 40, 6
# With single rows, the past that is plotted is so many horizons long, and has at least the second figure of steps.
_PAST_HORIZONS, _LEAST_PAST = 4, 60
_ABOUT_ERRORS = (
    "Both figures say how far a forecast was from the reading. The typical miss counts large misses for more."
)
_TRUE_INPUTS = (
    "That test used the true values of the inputs that are known ahead, so guessing them would add to the errors."
)


def outlook_of(forecaster: Forecaster, series: Any) -> tuple[Outlook | None, list[str]]:
    """A saved forecaster's outlook, and what had to be assumed. It takes in any readings of `series` that are new."""
    forecaster, fitted, backtest = copy.deepcopy(forecaster), forecaster.fitted_, None
    horizon, readings, future = getattr(forecaster, "horizon", DEFAULT_HORIZON), pd.Series(dtype=float), None
    if series is not None:
        data, future = backtesting.Columns.of(pd.DataFrame(series), fitted.known).past_and_future()
        backtest = backtesting.backtest(clone(forecaster), data, forecaster.seasons_, horizon, COVERAGE)
        dated, times, readings = forecaster.timeline(), times_of(data.series), data.series
        if dated is not None and times is not None:
            new = data.take(slice(int(np.searchsorted(as_dates(times), dated.following(1)[0])), None))
            if len(new.series):
                forecaster.extend(new.series, new.extra, known=new.known)
            if (dated := forecaster.timeline()) is None or dated.steps_until(times[-1:]) != dated.elapsed - 1:
                readings, future = readings[:0], None
    if np.isnan(forecaster.state().progress["forecast"][0]):
        return None, []
    known, assumed = None, []
    if future is not None and future.known is not None and len(future.series):
        horizon, known = len(future.series), future.undated().known
    elif fitted.known_rules is not None:
        usual = _usual_inputs(fitted.known_rules)
        known = pd.DataFrame(usual, range(horizon))
        listed = ", ".join(f"{name} = {level_name(value)}" for name, value in usual.items())
        assumed = [f"The inputs that are known ahead were not given, and are taken to be typical: {listed}."]
    steps = None if forecaster.timeline() else pd.Index([f"step {step + 1}" for step in range(horizon)])
    return Outlook.of(forecaster, horizon, COVERAGE, known, backtest=backtest, series=readings, times=steps), assumed


def _usual_inputs(rules: FuzzySystem) -> dict[str, Any]:
    pairs = [(v, value) for v, value in zip(rules.inputs, typical_row(rules), strict=True) if v in rules.used_inputs]
    return {v.name: v.levels[int(value)] if isinstance(v, CategoricalInput) else value for v, value in pairs}


def forecast_page(
    forecaster: Forecaster, outlook: Outlook | None, assumed: list[str], show_rows: bool
) -> dict[str, Any]:
    """There is no `outlook` for a forecaster that was reset."""
    fitted, test = forecaster.fitted_, None if outlook is None else outlook.backtest
    page: dict[str, Any] = {
        "title": f"Forecast of {fitted.name}",
        "trust": [
            f"This forecaster has been reset, and needs {counted(fitted.lags, 'reading')} before it can forecast."
        ],
        "forecast": None,
        "parts": wording.part_sentences(fitted, forecaster.state(), forecaster.timeline()),
        "seasons": _season_charts(forecaster),
        "calendar": wording.calendar_sentences(fitted.patterns) if fitted.patterns else [],
        "known_rules": None if fitted.known_rules is None else _known_rules(fitted.known_rules),
        "recent_rules": rule_base(fitted.system) if fitted.system.rules else None,
        "feed": " ".join(wording.feed_sentences(fitted)),
        "test": None,
    }
    if outlook is None:
        return page
    times, figures = (
        _time_names(outlook.times),
        (map(outlook.figure, own) for own in map(np.asarray, outlook.ahead)),
    )
    rows = [["", "forecast", *outlook.rows()[0][2:]], *map(list, zip(times, *figures, strict=True))]
    (time, value, low, high), share = rows[1], f"{outlook.coverage * 100:g}%"
    next_one = f"For {time} the forecast is {value}" + (f", with a {share} range from {low} to {high}." if low else ".")
    shown = {"chart": _forecast_chart(outlook, show_rows), "rows": rows[: _MOST_ROWS + 1], "parts": _part_rows(outlook)}
    shown["known"] = [] if assumed else _known_rows(outlook)
    notes = [*assumed, *outlook.assumptions()]
    notes += [f"The tables show the first {_MOST_ROWS} steps."] if len(rows) > _MOST_ROWS + 1 else []
    if test:
        table = [["", "typical miss (RMSE)", "average miss (MAE)"], *score_rows(test.errors)[1:]]
        page["test"] = {"table": table, "notes": [*backtesting.sentences(test, outlook.coverage), _ABOUT_ERRORS]}
    trust = _trust_sentence(test, has_readings=len(outlook.series) > 0)
    return page | {
        "trust": [next_one, *notes, trust, *[_TRUE_INPUTS] * bool(test and fitted.known_rules)],
        "forecast": shown,
    }


def many_page(run: Outlooks, show_rows: bool) -> dict[str, Any]:
    ranked, name = run.ranked(), next(iter(run.results.values())).forecaster.fitted_.name
    tests = [test for own in run.results.values() if (test := own.backtest) is not None]
    trust = [f"{len(ranked):,} series were forecast, and {len(tests):,} were long enough to test."]
    if tests:
        trust.append(
            f"The middle one of those missed by {np.median([test.miss for test in tests]):.1%} of its readings, and "
            f"{sum(test.ratio <= 1 for test in tests):,} did better than the naive forecast."
        )
    charts = [(name_of(key), _forecast_chart(run.results[key], show_rows)) for key in ranked[::-1][:_MOST_CHARTS]]
    page = {"rows": run.rows(), "about": ABOUT_RANKING, "notes": run.notes(), "charts": charts}
    return page | {"title": f"Forecasts of {name}", "trust": trust}


def _time_names(times: pd.Index) -> list[str]:
    """Months are written as months, and whole minutes without their seconds."""
    if isinstance(times, pd.PeriodIndex) and times.freqstr == "M":
        return list(times.strftime("%b %Y"))
    is_dated = isinstance(times, pd.DatetimeIndex) and (times == times.normalize()).all()
    if is_dated and (times.is_month_start.all() or times.is_month_end.all()) and len(times) > 1:
        return list(times.strftime("%b %Y"))
    labels = calendar.labels(times)
    return [label[:-3] for label in labels] if all(re.search(r" \d\d:\d\d:00$", x) for x in labels) else labels


def _known_rows(outlook: Outlook) -> list[list[str]]:
    if outlook.known is None or outlook.forecaster.fitted_.known_rules is None:
        return []
    values = outlook.known.astype(object).where(outlook.known.notna(), "empty").map(level_name).map(tables.shortened)
    rows = zip(_time_names(outlook.times)[:_MOST_ROWS], values.to_numpy().tolist(), strict=False)
    return [["", *map(str, values)], *([time, *own] for time, own in rows)]


def _known_rules(rules: FuzzySystem) -> dict[str, Any]:
    """Their baseline changes nothing, and is left out."""
    base = rule_base(rules)
    return base | {"rows": base["rows"][1:]}


def _trust_sentence(test: backtesting.Backtest | None, has_readings: bool) -> str:
    if test is None and not has_readings:
        return "This page has no test of the forecasts. To add one, pass the data to the report as well as the model."
    if test is None:
        return "This page has no test of the forecasts, which takes a long enough series."
    size = f"{percent(1 - test.ratio)} smaller" if test.ratio <= 1 else f"{percent(test.ratio - 1)} larger"
    return (
        f"In a test on past readings, up to {counted(test.horizon, 'step')} ahead, its errors were {size} than those "
        f"of {test.rival_in_words}, and its ranges held {test.coverage:.0%} of the readings."
    )


def _labelled(names: list[str]) -> Axis:
    """An axis of steps with a few of their names, kept clear of the edges."""
    count = max(1, min(len(names), 7, 36 // (max(map(len, names)) + 1)))
    every = max(round(len(names) / count), 1)
    return Axis(-0.5, len(names) - 0.5, [(step, names[step]) for step in range((every - 1) // 2, len(names), every)])


def _forecast_chart(outlook: Outlook, show_rows: bool) -> Chart:
    (values, low, high), name = map(np.asarray, outlook.ahead), outlook.forecaster.fitted_.name
    past = outlook.series.iloc[-max(_PAST_HORIZONS * len(values), _LEAST_PAST) :] if show_rows else outlook.series[:0]
    is_one_index = past.index.dtype == outlook.times.dtype
    names = _time_names(past.index.append(outlook.times) if is_one_index else outlook.times)
    names = names if is_one_index else [f"step {step + 1}" for step in range(-len(past), 0)] + names
    x = np.arange(len(names))
    chart = Chart(f"The forecast of {name}", _labelled(names), Axis.over(np.r_[past, low, high], name, margin=0.06))
    if len(past):
        chart.line(x[: len(past)], past, None, "readings")
    ahead, wide = x[len(past) :], np.repeat(np.arange(len(values)), 1 if len(values) > 1 else 2)
    across = ahead if len(values) > 1 else ahead + np.array([-0.2, 0.2])
    # Where there is no range, the band narrows to the line.
    low, high = (np.where(np.isnan(bound), values, bound) for bound in (low, high))
    chart.area(across, low[wide], high[wide], 0, f"{outlook.coverage * 100:g}% range").line(
        ahead, values, 0, "forecast"
    )
    return chart.dots(ahead, values) if len(values) <= _MOST_DOTS else chart


def _part_rows(outlook: Outlook) -> list[list[str]]:
    """Empty if the forecast is all one part."""
    if outlook.forecaster.fitted_.patterns is None:
        return []
    multiplies, parts = outlook.forecaster.multiplies_, outlook.parts[:_MOST_ROWS]
    parts = parts.loc[:, (parts != float(multiplies)).any() | parts.columns.isin(["level", "forecast"])]

    def text(name: str, value: float) -> str:
        if name in ("level", "forecast"):
            return outlook.figure(value)
        return (
            f"\N{MULTIPLICATION SIGN}{value:.3f}"
            if multiplies
            else "+" * bool(value >= 0) + outlook.figure(float(value))
        )

    times = _time_names(outlook.times)[:_MOST_ROWS]
    rows = [[time, *map(text, parts.columns, row)] for time, row in zip(times, parts.to_numpy(), strict=True)]
    header = ["recent departure" if name == "remainder" else name for name in parts.columns]
    return [["", *header], *rows] if parts.shape[1] > 2 else []


def _season_charts(forecaster: Forecaster) -> list[Chart]:
    patterns, state, charts = forecaster.fitted_.patterns, forecaster.state().patterns, []
    for pattern in patterns.seasons_ahead(state) if patterns and state else ():
        names, order = wording.place_names(len(pattern), forecaster.timeline())
        # A place that is always 0 leaves a gap.
        pattern = np.where(pattern == CLOSED, np.nan, pattern)
        effects = (np.expm1(pattern) if forecaster.multiplies_ else pattern)[order]
        title = f"season of {len(pattern)}"
        upward = Axis.over(effects, title, margin=0.08, in_percent=forecaster.multiplies_)
        short = [re.sub(r"([A-Z][a-z]{2})[a-z]+", r"\1", names[place]) for place in order]
        chart = Chart(f"The {title}", _labelled(short), upward)
        chart.line(np.arange(len(effects)), effects)
        charts.append(chart.dots(np.arange(len(effects)), effects) if len(effects) <= _MOST_DOTS else chart)
    return charts
