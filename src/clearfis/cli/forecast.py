from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.tables.options import ReadOptions

if TYPE_CHECKING:
    from clearfis.forecast import Forecast
    from clearfis.forecast.evaluation import Backtest


class Method(StrEnum):
    COMPACT = "compact"
    ADONIS = "adonis"


class Dates(StrEnum):
    AUTO = "auto"
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    IGNORE = "ignore"


_MOST_RULES_SHOWN = 30


@options.reads_table
def command(
    data: options.Data,
    *,
    column: Annotated[str, typer.Option(help="The series to forecast: a name, or a position from 1.")],
    method: Annotated[Method, typer.Option(help="The forecaster.")] = Method.COMPACT,
    horizon: Annotated[int, typer.Option(min=1, max=100_000, help="How many steps ahead.")] = 12,
    interval: Annotated[float, typer.Option(min=0.01, max=0.9999, help="The intervals' coverage.")] = 0.9,
    extra: Annotated[list[str] | None, typer.Option(help="Another series that helps. May be repeated.")] = None,
    lags: Annotated[int, typer.Option(min=1, help="Readings needed before the first forecast.")] = 9,
    dates: Annotated[Dates, typer.Option(help="How to read dates such as 01/02/2024.")] = Dates.AUTO,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the forecaster to this file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the forecasts and the noise: .png, .svg or .pdf.")] = None,
    reading: ReadOptions,
) -> None:
    """Learn rules from a series, test them in time order, and forecast."""
    options.check_outputs([output, plot], [data])
    options.check_model_name(output)
    import pandas as pd

    from clearfis.cli.series import evenly_spaced
    from clearfis.forecast import ADONiSForecaster, CompactForecaster, calendar, evaluation
    from clearfis.report.figures import picture_format, save_figure
    from clearfis.report.forecast_plots import forecast_figure
    from clearfis.tables.reader import open_table

    if plot is not None:
        picture_format(plot)
    with open_table(data, reading) as table:
        names = list(dict.fromkeys(table.find(name) for name in (column, *(extra or ()))))
        series = evenly_spaced(table, names, dates)
    unfitted = (CompactForecaster if method == Method.COMPACT else ADONiSForecaster)(lags)
    with console.working("Learning"):
        forecaster = evaluation.fitted_on(unfitted, series)
        backtest = evaluation.backtest(unfitted, series)
        ahead = forecaster.forecast(horizon, coverage=interval)
    if isinstance(series.index, pd.DatetimeIndex):
        times = calendar.following(series.index, horizon)
    else:
        times = pd.RangeIndex(len(series) + 1, len(series) + 1 + horizon)
    if output is not None:
        forecaster.save(output)
    if plot is not None:
        save_figure(forecast_figure(names[0], backtest.steps, ahead, times), plot)
    rules = str(forecaster)
    if (count := len(forecaster.system_.rules)) > _MOST_RULES_SHOWN:
        rules = f"{count} rules, too many to show here. Save them with -o, and print them with: clearfis rules MODEL"
    print(_accuracy(backtest, len(series)), rules, _ahead(names, ahead, times, interval), sep="\n\n")


def _accuracy(backtest: "Backtest", n_steps: int) -> str:
    from clearfis.system.commentary import score_rows

    return (
        f"How well it forecasts one step ahead\n{console.grid(score_rows(backtest.errors))}\n"
        f"  Scored on the last {len(backtest.steps):,} steps after learning from the first {backtest.train_steps:,}.\n"
        f"  The rules below were then fitted on all {n_steps:,}."
    )


def _ahead(names: list[str], ahead: "Forecast", times: Any, interval: float) -> str:
    from clearfis.system.digits import number, rounded

    step = float((ahead.high - ahead.low).min()) / 100
    rows = [["", names[0], f"{interval * 100:g}% from", "to"]]
    rows += [
        [time, *(number(rounded(v, step)) for v in values)]
        for time, *values in zip(times.astype(str), *ahead, strict=True)
    ]
    held = f"\n  Past the first step, {', '.join(names[1:])} is taken to stay where it is." if names[1:] else ""
    return f"Next values\n{console.grid(rows)}{held}"
