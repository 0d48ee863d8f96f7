from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import console, options
from clearfis.tables.options import ReadOptions


class Method(StrEnum):
    COMPACT = "compact"
    ADONIS = "adonis"


class Dates(StrEnum):
    AUTO = "auto"
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    IGNORE = "ignore"


@options.reads_table
def command(
    data: options.Data,
    *,
    column: Annotated[str, typer.Option(help="The series to forecast: a name, or a position from 1.")],
    time: Annotated[list[str] | None, typer.Option(help="The column that gives the time. May be repeated.")] = None,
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
    from clearfis.forecast import ADONiSForecaster, CompactForecaster
    from clearfis.tables.series import read_series
    from clearfis.workflow.forecasting import forecast_series

    if plot is not None:
        from clearfis.report.figures import picture_format

        picture_format(plot)
    series = read_series(data, [column, *(extra or ())], time=time or (), dates=dates.value, **asdict(reading))
    forecaster = (CompactForecaster if method == Method.COMPACT else ADONiSForecaster)(lags)
    with console.working("Learning"):
        result = forecast_series(series, forecaster, horizon=horizon, coverage=interval)
    if output is not None:
        result.forecaster.save(output)
    if plot is not None:
        result.save_plot(plot)
    print(result)
