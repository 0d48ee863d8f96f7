from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.errors import ClearfisError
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
    column: Annotated[str | None, typer.Option(help="The series to forecast: a name, or a position from 1.")] = None,
    time: Annotated[list[str] | None, typer.Option(help="The column that gives the time. May be repeated.")] = None,
    method: Annotated[Method, typer.Option(help="The forecaster.")] = Method.COMPACT,
    horizon: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How many steps ahead: 12, or as many as --known has.")
    ] = None,
    season: Annotated[
        list[int] | None, typer.Option(min=1, help="A season's length in steps, or 1 for none. May be given twice.")
    ] = None,
    known: Annotated[
        list[str] | None, typer.Option(help="An input known ahead, which the file's last rows give. May be repeated.")
    ] = None,
    holidays: Annotated[str | None, typer.Option(help="The country whose holidays count, such as US or DE-BY.")] = None,
    max_delay: Annotated[int, typer.Option(min=0, help="A known input may act up to so many steps later.")] = 0,
    by: Annotated[
        list[str] | None, typer.Option(help="A column that tells many series apart. May be repeated.")
    ] = None,
    update: Annotated[Path | None, typer.Option(help="A saved run of many series, to carry on with the data.")] = None,
    interval: Annotated[float, typer.Option(min=0.01, max=0.9999, help="The intervals' coverage.")] = 0.9,
    extra: Annotated[list[str] | None, typer.Option(help="Another series that helps. May be repeated.")] = None,
    lags: Annotated[int, typer.Option(min=1, help="Readings needed before the first forecast.")] = 9,
    dates: Annotated[Dates, typer.Option(help="How to read dates such as 01/02/2024.")] = Dates.AUTO,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the forecaster, or the run, to this file.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the times, forecasts and bounds to this file.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the forecasts and the noise: .png, .svg or .pdf.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page about the forecast.")] = None,
    show_rows: Annotated[bool, typer.Option("--show-rows", help="Plot the past readings on that page.")] = False,
    reading: ReadOptions,
) -> None:
    """Find a series' level, trend, seasons and rules, test them in time order, and forecast."""
    options.check_outputs([output, plot, csv, report], [data])
    options.check_formats(model=output, page=report, table=csv)
    options.check_outputs([plot, csv, report], [update])
    if (by or update) and plot:
        raise ClearfisError("--plot is for one series. For many, use --report.")
    if method == Method.ADONIS and (season or known or holidays or max_delay):
        raise ClearfisError("--season, --known, --holidays and --max-delay need --method compact.")
    if update and (column or season or known or holidays or max_delay or by or extra):
        raise ClearfisError("With --update, the saved run says which columns and which model to use.")
    if not update and column is None:
        raise ClearfisError("Name the series to forecast with --column.")
    import clearfis

    if plot is not None:
        from clearfis.report.plots.figures import picture_format

        picture_format(plot)
    forecaster = clearfis.CompactForecaster(
        lags, seasons=tuple(season) if season else "auto", holidays=holidays, max_delay=max_delay
    )
    forecaster = clearfis.ADONiSForecaster(lags) if method == Method.ADONIS else forecaster
    columns, known = [column or "", *(extra or ())], list(dict.fromkeys(known or ()))
    choices = {"known": known, "time": time or (), "dates": dates.value, **asdict(reading)}
    result: Any
    if update is not None:
        result = _updated(update, data, horizon, choices)
    elif not by:
        series = clearfis.read_series(data, columns, **choices)
        with console.working("Learning"):
            result = clearfis.forecast_series(
                series, forecaster, horizon=horizon, coverage=interval, known=_last_columns(series, len(known))
            )
    else:
        many = clearfis.read_many_series(data, columns, by, **choices)
        names = next((_last_columns(one, len(known)) for one in many.values() if not isinstance(one, Exception)), [])
        with console.working("Learning"):
            result = clearfis.forecast_many(many, forecaster, by=by, horizon=horizon, coverage=interval, known=names)
    if output is not None:
        (result if by or update else result.forecaster).save(output)
    if plot is not None:
        result.save_plot(plot)
    if report is not None:
        result.write_report(report, show_rows=show_rows)
    if csv is not None:
        result.save_csv(csv)
    print(result)


def _updated(path: Path, data: Path, horizon: int | None, choices: dict[str, Any]) -> Any:
    import clearfis
    from clearfis.workflow.series.many_series import ManyForecasts

    run: object = clearfis.load(path)
    if not isinstance(run, ManyForecasts):
        raise ClearfisError(f"{path} is no run of many series. Feed one forecaster with: clearfis stream {path}")
    fitted = run.example.forecaster.fitted_
    choices |= {"known": fitted.known, "schema": fitted.schema}
    many = clearfis.read_many_series(data, [fitted.name, *fitted.extra], run.by_columns, **choices)
    with console.working("Learning"):
        return run.update(many, horizon=horizon)


def _last_columns(table: Any, count: int) -> list[str]:
    """The known inputs' names as the file has them."""
    return list(table.columns[table.shape[1] - count :])
