"""Learning from a series, testing in time order, and forecasting."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from clearfis.digits import counted
from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.forecast import CompactForecaster, Forecaster
from clearfis.forecast.base import DEFAULT_HORIZON
from clearfis.forecast.borrowing import Loan
from clearfis.forecast.data.alignment import as_dates, times_of
from clearfis.forecast.data.clock import Clock
from clearfis.forecast.data.timeline import NUMBERS, Timeline
from clearfis.forecast.evaluation import backtesting
from clearfis.forecast.evaluation.backtesting import Columns
from clearfis.forecast.outlook import Outlook
from clearfis.forecast.runtime.known import notice
from clearfis.tables.formats.writer import has_types, write_table
from clearfis.tables.schema import attached
from clearfis.tables.time import calendar
from clearfis.text.layout import grid, section
from clearfis.text.results.scores import score_rows

_MOST_RULES_SHOWN = 30


@dataclass(frozen=True, eq=False)
class ForecastResult(Outlook):
    """What `forecast_series` returns. `print` it to read it.

    `to_frame()` gives the forecast as a table. `save_csv`, `save_plot` and `write_report` each take a path.

    Attributes
    ----------
    forecaster : Forecaster
        It was fitted on the whole `series`.
    ahead : Forecast
        The forecast and its bounds at `times`.
    times : Index of shape (horizon,)
        The times or steps that follow the series.
    parts : DataFrame
        The forecast's parts, as from `Forecaster.parts`.
    backtest : Backtest or None
        The `errors` of each method and the intervals' `coverage`, unless the series is too short for a test.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import forecast_series
    >>> forecast_series(pd.Series([5.0, 6, 4, 5, 6, 5]), horizon=2).to_frame()["step"].tolist()
    [7, 8]
    """

    def to_frame(self) -> pd.DataFrame:
        """The columns `time`, or `step` if the series has no times, and `forecast`, `low` and `high`."""
        schema = self.forecaster.fitted_.schema
        is_timed = times_of(self.parts) is not None or bool(schema and schema.time)
        columns = zip(("forecast", "low", "high"), map(np.asarray, self.ahead), strict=True)
        return pd.DataFrame({"time" if is_timed else "step": self.times, **dict(columns)})

    def save_csv(self, path: PathLike) -> None:
        """Write `to_frame` as CSV, or in the format that the name says, as `predict_file` does."""
        write_csv(self.to_frame(), path)

    def save_plot(self, path: PathLike) -> None:
        """Draw the backtest, the forecast and the noise, as .png, .svg or .pdf."""
        # These load Matplotlib, which forecasting does without.
        from clearfis.report.plots.figures import save_figure
        from clearfis.report.plots.forecast import forecast_figure

        steps = pd.DataFrame({"reading": self.series, "forecast": np.nan, "noise": np.nan})
        if self.backtest is not None and len(self.series):
            steps.iloc[self.backtest.train_steps :] = self.backtest.steps[list(steps)].to_numpy()
        save_figure(forecast_figure(self.forecaster.fitted_.name, steps, self.ahead, self.times), path)

    def write_report(self, path: PathLike, *, show_rows: bool = False) -> None:
        """Write the HTML page. It shows past readings only with `show_rows`."""
        from clearfis.report import write_report

        write_report(self, path, show_rows=show_rows)

    def __str__(self) -> str:
        rules = str(self.forecaster)
        if (count := len(self.forecaster.system_.rules)) > _MOST_RULES_SHOWN:
            rules = (
                f"{count} rules, too many to show here. Save them with -o, and print them with: clearfis rules MODEL"
            )
        return "\n\n".join([rules, self._accuracy(), self._next_values()])

    def _accuracy(self) -> str:
        test = self.backtest
        if test is None:
            return "The series is too short to test the forecasts on."
        notes = section("", backtesting.sentences(test, self.coverage))
        return (
            f"How well it forecasts up to {counted(test.horizon, 'step')} ahead\n{grid(score_rows(test.errors))}{notes}"
        )

    def _next_values(self) -> str:
        return f"Next values\n{grid(self.rows())}{section('', self.assumptions())}"


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    columns = {name: table[name] for name in table}
    for name in columns.keys() & {"time", "step"}:
        if not has_types(path) or table[name].dtype.kind not in "Miuf":
            columns[name] = pd.Series(calendar.labels(pd.Index(table[name])))
    write_table(path, list(columns.values()), list(columns))


def forecast_series(
    series: pd.Series | pd.DataFrame,
    forecaster: Forecaster | None = None,
    *,
    horizon: int | None = None,
    coverage: float = 0.9,
    known: Sequence[str] = (),
) -> ForecastResult:
    """Test a forecaster in time order, fit it on all readings and forecast, as `clearfis forecast` does.

    Parameters
    ----------
    series : Series of shape (steps,), or DataFrame
        What `read_series` returns. In a data frame the first column is forecast, and those that are not `known` are
        extra series.
    forecaster : Forecaster, optional
        A copy of this is fitted. By default it is a CompactForecaster, which is tuned for the horizon.
    horizon : int, optional
        How many steps to forecast. By default that is 12, or as many as the known inputs go on for.
    coverage : float
        The share of true values that the intervals should hold.
    known : list of str
        The columns that are known ahead. The last rows, whose reading is missing, give their future.

    Returns
    -------
    ForecastResult
        Its `ahead` is the forecast. `print` it to read it.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import forecast_series
    >>> result = forecast_series(pd.Series([10.0, 20, 30, 20] * 10), horizon=2)
    >>> result.ahead.values.round()
    array([10., 20.])
    """
    table = _on_steps(series)
    has_delays = bool(getattr(forecaster, "max_delay", 0))
    times, (data, future) = times_of(table), _past_and_future(table, known, horizon, has_delays)
    asked, horizon = horizon, horizon if future is None else len(future)
    horizon, unfitted = horizon or DEFAULT_HORIZON, CompactForecaster() if forecaster is None else clone(forecaster)
    if isinstance(unfitted, CompactForecaster):
        unfitted.set_params(horizon=horizon)
    fitted = data.fit(clone(unfitted))
    if known and future is None:
        horizon = _within_notice(fitted, asked, horizon)
    backtest = backtesting.backtest(unfitted, data, fitted.seasons_, horizon, coverage)
    index, schema = data.series.index, fitted.fitted_.schema
    if times is None and len(index) > 1 and schema and schema.time and index.dtype.kind in "if":
        # Years and other numbers are no dates to forecast by, but a stream keeps its place by them.
        fitted.resume(fitted.fitted_, fitted.state(), Timeline.of(index))
    if future is not None:
        times = table.index[len(index) : len(index) + horizon]
    elif len(index) > 1 and (times is not None or (index.dtype.kind in "if" and attached(table) is not None)):
        times = calendar.following(index, horizon)
    else:
        times = pd.RangeIndex(len(index) + 1, len(index) + 1 + horizon)
    return ForecastResult.of(fitted, horizon, coverage, future, backtest=backtest, series=data.series, times=times)


def borrowed(alone: ForecastResult, loan: Loan, series: pd.Series | pd.DataFrame) -> ForecastResult:
    """Fitted again to the same series, with what others showed. Their later readings would flatter a new backtest."""
    data, _ = Columns.of(_on_steps(series), alone.forecaster.fitted_.known).past_and_future()
    fitted = data.fit(clone(alone.forecaster).borrowing(loan))
    past = {"backtest": alone.backtest, "series": alone.series, "times": alone.times}
    return ForecastResult.of(fitted, len(alone.times), alone.coverage, alone.known, **past)


def updated(result: ForecastResult, series: pd.Series | pd.DataFrame, horizon: int | None) -> ForecastResult:
    """Once the forecaster has taken in the readings that are later than its own. Without dates, all are."""
    forecaster, table = copy.deepcopy(result.forecaster), pd.DataFrame(series)
    if (dated := forecaster.position()) is not None:
        if (times := table.index if dated.kind == NUMBERS else times_of(table)) is None:
            raise ClearfisError("The forecaster knows its dates, so the new readings need theirs.")
        clock = Clock(dated, "auto", is_fresh=False)
        places = [clock.steps_to(time) for time in (times if dated.kind == NUMBERS else as_dates(times))]
        if len(set(places)) < len(places):
            raise ClearfisError("A time occurs more than once. Keep one reading for each time.")
        table = table.set_axis(places).reindex(range(1, max(places, default=0) + 1))
    fitted = forecaster.fitted_
    data, future = _past_and_future(table.reset_index(drop=True), fitted.known, horizon, notice(fitted) > 0)
    forecaster.extend(data.series, data.extra, known=data.known)
    horizon = horizon or len(result.times) if future is None else len(future)
    return ForecastResult.of(forecaster, horizon, result.coverage, future, backtest=result.backtest)


def _on_steps(series: pd.Series | pd.DataFrame) -> pd.DataFrame:
    table = series.to_frame() if isinstance(series, pd.Series) else series
    if (times := times_of(table)) is None:
        return table
    steps = calendar.grid_of(times)
    steps.warn()
    return steps.spread(table)


def _past_and_future(
    table: pd.DataFrame, known: Sequence[str], horizon: int | None, may_lack: bool
) -> tuple[Columns, Any]:
    """The future is that of the known inputs. It is None without any, or if they `may_lack` it and do."""
    data, later = Columns.of(table, known).past_and_future()
    if not known or (may_lack and not len(later.series)):
        return data, None
    steps = _horizon_with_known(horizon, len(later.series), str(data.series.name))
    return data, later.take(slice(steps)).undated().known


def _within_notice(fitted: Forecaster, asked: int | None, usual: int) -> int:
    """Without their future, the known inputs reach as far as the shortest dead time."""
    reach = notice(fitted.fitted_)
    if reach < (asked or 1):
        return _horizon_with_known(asked, 0, fitted.fitted_.name)
    return asked or int(min(usual, reach))


def _horizon_with_known(horizon: int | None, n_future: int, name: str) -> int:
    if n_future < (horizon or 1):
        raise ClearfisError(
            f"The known inputs must go on for {counted(horizon or 1, 'step')} after the last reading, and do for "
            f"{n_future}. Add rows for the future in which {name!r} is empty."
        )
    return horizon or n_future
