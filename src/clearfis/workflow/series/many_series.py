"""Forecasting many series at once."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.files import PathLike
from clearfis.forecast import CompactForecaster, Forecaster, borrowing
from clearfis.forecast.data.alignment import times_of
from clearfis.forecast.many import ABOUT_RANKING, Outlooks, name_of
from clearfis.store import runs
from clearfis.tables.options import as_words
from clearfis.tables.time.series import series_in_frame
from clearfis.text.layout import grid, section
from clearfis.workflow.series.forecasting import ForecastResult, borrowed, forecast_series, updated, write_csv

# Starting other processes takes as long as forecasting about this many readings does.
_READINGS_WORTH_PROCESSES = 10_000


@dataclass(frozen=True, eq=False)
class ManyForecasts(Outlooks):
    """What `forecast_many` returns, and `load` for a saved run."""

    results: dict[Hashable, ForecastResult]

    @classmethod
    def of(cls, run: Outlooks) -> "ManyForecasts":
        results = {
            key: ForecastResult(*(getattr(own, field.name) for field in fields(own)))
            for key, own in run.results.items()
        }
        return cls(run.by, results, run.failures, run.borrowers)

    def to_frame(self) -> pd.DataFrame:
        """As `ForecastResult.to_frame`, for one series after another, with their names in the last columns."""
        frames = []
        for key, result in self.results.items():
            names = zip(
                self.by_columns, key if isinstance(key, tuple) and len(self.by_columns) > 1 else (key,), strict=True
            )
            frames.append(result.to_frame().assign(**{column: [name] * len(result.times) for column, name in names}))
        timed = "time" if any("time" in frame for frame in frames) else "step"
        return pd.concat([frame.rename(columns={frame.columns[0]: timed}) for frame in frames], ignore_index=True)

    def save_csv(self, path: PathLike) -> None:
        """Write `to_frame` as CSV, or in the format that the name says, as `predict_file` does."""
        write_csv(self.to_frame(), path)

    def save(self, path: PathLike) -> None:
        """Write all the forecasters, with their states and scores, as one model file."""
        runs.save(self, path)

    def write_report(self, path: PathLike, *, show_rows: bool = False) -> None:
        """Write the HTML page that ranks the series. It shows past readings only with `show_rows`."""
        from clearfis.report import write_report  # Loads Matplotlib, which forecasting does without.

        write_report(self, path, show_rows=show_rows)

    @property
    def example(self) -> ForecastResult:
        """One that shows which columns the series have, and how they were fitted."""
        return next(iter(self.results.values()))

    def update(self, series: Any, *, time: Any = (), horizon: int | None = None, n_jobs: int = -1) -> "ManyForecasts":
        """A run that has taken in the later readings, given as to `forecast_many`. Only new series are fitted."""
        example = self.example
        fitted, results = example.forecaster.fitted_, self.results
        if not isinstance(series, Mapping):
            series = series_in_frame(
                series,
                self.by_columns,
                [fitted.name, *fitted.extra],
                fitted.known,
                time or (fitted.schema.time if fitted.schema else ()),
            )
        # A file gives as text the names that a data frame gave as numbers.
        keys = {name_of(key): key for key in (*self.failures, *results)}
        series = {keys.get(name_of(key), key): table for key, table in series.items()}
        horizon = horizon or (None if fitted.known else len(example.times))
        options: dict[str, Any] = {"horizon": horizon, "coverage": example.coverage, "known": fitted.known}
        new = {key: table for key, table in series.items() if key not in results}
        outcomes = _each({key: partial(updated, results[key], horizon=horizon) for key in results}, series, 1)
        outcomes |= _each(
            dict.fromkeys(new, partial(forecast_series, forecaster=clone(example.forecaster), **options)), new, n_jobs
        )
        if idle := [name_of(key) for key in results if key not in series]:
            message = f"{len(idle)} of the series, such as {idle[0]}, had no rows and keep their last forecast."
            warnings.warn(message, ClearfisWarning, stacklevel=2)
        for key in [key for key in results if isinstance(outcomes.get(key), Exception)]:
            # It must not drop out of the saved run.
            warnings.warn(f"{name_of(key)} was not updated: {outcomes.pop(key)}", ClearfisWarning, stacklevel=2)
        return _gathered(self.by, {**self.failures, **results, **outcomes}, new, self.borrowers, n_jobs)

    def __str__(self) -> str:
        count = f"{len(self.results)} of {len(self.results) + len(self.failures)} series"
        return f"{count}\n{grid(self.rows())}{section('', [ABOUT_RANKING, *self.notes()])}"


def forecast_many(
    series: Mapping[Any, Any] | pd.DataFrame,
    forecaster: Forecaster | None = None,
    *,
    by: str | Sequence[str] = "series",
    column: str | Sequence[str] = (),
    time: str | Sequence[str] = (),
    n_jobs: int = -1,
    **options: Any,
) -> ManyForecasts:
    """Forecast many series in parallel, as `clearfis forecast --by` does. One that fails does not stop the others.

    A series that is too short to show a season, or the size of an effect, borrows it from the others.

    Parameters
    ----------
    series : DataFrame or dict
        A row for each series and time, or the series by name, as from `read_many_series`.
    forecaster : Forecaster, optional
        A copy of this is fitted to each.
    by : str or list of str
        The columns that tell the series apart, here and in `to_frame`.
    column : str or list of str
        In a data frame, the series to forecast and after it any extra ones. By default it is the one column left over.
    time : str or list of str
        In a data frame, what gives the time. By default that is found.
    n_jobs : int
        The number of processes, or -1 for one on each core. Under joblib's Dask backend, the cluster does the work.
    **options
        `horizon`, `coverage` and `known`, as in `forecast_series`.

    Returns
    -------
    ManyForecasts
        It has `results` and `failures` by name, `to_frame()` and `update(series)`. `save`, `save_csv` and
        `write_report` each take a path. `print` it to read it.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import forecast_many
    >>> result = forecast_many({"north": pd.Series([5.0, 6, 4, 5]), "south": pd.Series([], dtype=float)}, horizon=2)
    >>> list(result.results), list(result.failures)
    (['north'], ['south'])
    """
    names = tuple(map(str, as_words(by)))
    if taken := set(names) & {"time", "step", "forecast", "low", "high"}:
        raise ClearfisError(
            f"The column that tells the series apart cannot be named {min(taken)!r}, as one of the forecast's is."
        )
    if not isinstance(series, Mapping):
        series = series_in_frame(series, names, as_words(column), options.get("known", ()), time)
    series = _with_steps(series)
    outcomes = _each(dict.fromkeys(series, partial(forecast_series, forecaster=forecaster, **options)), series, n_jobs)
    return _gathered(names if len(names) > 1 else names[0], outcomes, series, frozenset(), n_jobs)


def _with_steps(series: Mapping[Any, Any]) -> dict[Any, Any]:
    """One reading shows no step, so it gets an empty row at the time that the longest series has before it."""
    result, dated = dict(series), {key: times for key, own in series.items() if (times := times_of(own)) is not None}
    longest = max(dated.values(), key=len, default=pd.Index([]))
    for key, times in dated.items():
        if len(times) == 1 and times.dtype == longest.dtype and len(before := longest[longest < times[0]]):
            result[key] = series[key].set_axis(times).reindex(times.insert(0, before.max()))
    return result


def _gathered(
    by: Any, outcomes: dict[Hashable, Any], new: Mapping[Hashable, Any], borrowers: frozenset[Hashable], n_jobs: int
) -> ManyForecasts:
    """Once the series that were just fitted, from the `new` tables, have borrowed from all."""
    results = {key: outcome for key, outcome in outcomes.items() if isinstance(outcome, ForecastResult)}
    failures = {key: str(outcome) for key, outcome in outcomes.items() if key not in results}
    if not results:
        reasons = (f"{name_of(key)}: {why}" for key, why in list(failures.items())[:3])
        raise ClearfisError(f"No series could be forecast. {' '.join(reasons)}")
    lessons = {
        key: own.forecaster.lesson() for key, own in results.items() if isinstance(own.forecaster, CompactForecaster)
    }
    loan, fresh = borrowing.pooled(list(lessons.values())), [key for key in new if key in lessons]
    short = {key for key in fresh if loan.has_season_for(lessons[key].timeline, len(results[key].series))}
    jobs = {key: partial(borrowed, results[key], loan) for key in fresh if key in short or loan.informs(lessons[key])}
    with warnings.catch_warnings(action="ignore", category=ClearfisWarning):
        again = {key: own for key, own in _each(jobs, new, n_jobs).items() if isinstance(own, ForecastResult)}
    return ManyForecasts(
        by,
        results | again,
        failures,
        borrowers | {key for key in short if key in again and again[key].forecaster.seasons_},
    )


def _each(
    jobs: Mapping[Hashable, Callable[[Any], Any]], tables: Mapping[Hashable, Any], n_jobs: int
) -> dict[Hashable, Any]:
    """For each series with both a job and a table, the result or the error."""
    outcomes = {key: table for key, table in tables.items() if key in jobs}
    ready = {key: table for key, table in outcomes.items() if not isinstance(table, ClearfisError)}
    n_jobs = n_jobs if sum(map(len, ready.values())) >= _READINGS_WORTH_PROCESSES else 1
    done = Parallel(n_jobs)(delayed(_attempt)(jobs[key], table) for key, table in ready.items())
    for key, (outcome, notes) in zip(ready, done, strict=True):
        outcomes[key] = outcome
        for note in notes:
            warnings.warn(f"{name_of(key)}: {note}", ClearfisWarning, stacklevel=3)
    return outcomes


def _attempt(job: Callable[[Any], Any], table: Any) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True, action="always", category=ClearfisWarning) as notes:
        try:
            outcome = job(table)
        except (ClearfisError, np.linalg.LinAlgError) as error:
            outcome = error
    return outcome, [str(note.message) for note in notes if note.category is ClearfisWarning]
