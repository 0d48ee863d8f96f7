"""The page about a model, with what a file of data adds to it."""

import warnings
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.files import PathLike
from clearfis.forecast import Forecaster
from clearfis.report import write_report
from clearfis.system import FuzzySystem
from clearfis.tables.options import ReadOptions
from clearfis.tables.reader import Table, open_table


def report_file(
    model: FuzzySystem | Forecaster, path: PathLike | None, output: PathLike, *, show_rows: bool = False, **reading: Any
) -> None:
    """Write the HTML page as `clearfis report` does. The table at `path` adds histograms and errors."""
    X, y = None, None
    if path is not None:
        with open_table(path, ReadOptions(**reading)) as table:
            X, y = _rows_for(model, table) if isinstance(model, FuzzySystem) else (_series_for(model, table), None)
    write_report(model, output, X, y, show_rows=show_rows)


def _series_for(forecaster: Forecaster, table: Table) -> pd.DataFrame:
    cells, names = table.whole(), (forecaster.fitted_.name, *forecaster.fitted_.extra)
    return pd.DataFrame({name: table.numbers(cells[table.find(name)]) for name in names}).reset_index(drop=True)


def _rows_for(system: FuzzySystem, table: Table) -> tuple[pd.DataFrame, pd.Series | None]:
    cells = table.whole()
    X = table.inputs_of(system, cells)
    try:
        target = cells[table.find((system.classes or system.outputs[0]).name)]
    except ClearfisError:
        warnings.warn(
            "the table has no column for the target, so the report shows no errors on it.",
            ClearfisWarning,
            stacklevel=3,
        )
        return X, None
    y = table.values(target, as_category=True) if system.classes else table.numbers(target)
    return (X[y.notna()], y[y.notna()]) if y.notna().any() else (X, None)
