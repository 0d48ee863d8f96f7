"""The page about a model, with what a file of data adds to it."""

from typing import Any

from clearfis.endings import check_page_name
from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.forecast import Forecaster
from clearfis.forecast.many import Outlooks
from clearfis.report import write_report
from clearfis.system import FuzzySystem
from clearfis.tables.model_inputs import open_for
from clearfis.tables.options import ReadOptions
from clearfis.tables.time.series import read_series


def report_file(
    model: FuzzySystem | Forecaster | Outlooks,
    path: PathLike | None,
    output: PathLike,
    *,
    show_rows: bool = False,
    **reading: Any,
) -> None:
    """Write the HTML page about a model, as `clearfis report` does.

    Parameters
    ----------
    model : FuzzySystem or Forecaster
        The model.
    path : str, Path or None
        A table, which adds histograms and errors or, for a forecaster, a backtest.
    output : str or Path
        The page to write.
    show_rows : bool
        Whether the plots may show single rows or past readings. Otherwise the page holds only summaries.
    **reading
        How the file is written, as in `read_dataset`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import FuzzySystem, report_file
    >>> report_file(FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk"), None, "risk.html")
    >>> "age is above 65" in Path("risk.html").read_text(encoding="utf-8")
    True
    """
    check_page_name(output)
    X, y = None, None
    if path is not None and isinstance(model, FuzzySystem):
        with open_for(model, path, ReadOptions(**reading)) as inputs:
            X, y = inputs.with_target(inputs.table.whole())
        if y is None:
            inputs.table.layout.notes.append(
                "the table has no values of the target, so the report shows no errors on it"
            )
        inputs.table.warn()
    elif path is not None and isinstance(model, Forecaster):
        fitted = model.fitted_
        X = read_series(path, [fitted.name, *fitted.extra], known=fitted.known, schema=fitted.schema, **reading)
    elif path is not None:
        raise ClearfisError("A run of many series holds its own tests, and its page takes no data.")
    write_report(model, output, X, y, show_rows=show_rows)
