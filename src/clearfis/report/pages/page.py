"""One self-contained HTML page about a model."""

import re
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from clearfis.endings import check_page_name
from clearfis.files import PathLike, atomic_write
from clearfis.forecast import Forecaster
from clearfis.forecast.many import Outlooks
from clearfis.forecast.outlook import Outlook
from clearfis.report.pages import tables
from clearfis.report.pages.forecast_page import forecast_page, many_page, outlook_of
from clearfis.report.pages.system_page import system_page
from clearfis.system import FuzzySystem

_TEMPLATES = Environment(
    loader=PackageLoader("clearfis.report.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"fit_class": tables.fit_class, "shortened": tables.shortened}
# Each module comes after those that it imports.
_SYSTEM_SCRIPTS = "dom defuzzify formula model format fields waterfall answer evolution seek seek_form main print"


def write_report(
    model: Any,
    path: PathLike,
    X: Any = None,
    y: Any = None,
    *,
    errors: tuple[Any, Any] | None = None,
    show_rows: bool = False,
) -> None:
    """Write one self-contained HTML page about a model.

    Parameters
    ----------
    model : FuzzySystem, fitted estimator, Forecaster or ForecastResult
        The model.
    path : str or Path
        The page to write.
    X : data frame, dict or array of shape (rows, inputs), optional
        Rows, which add histograms. For a forecaster it is a series, or a frame of it and its other inputs, and adds a
        backtest.
    y : array of shape (rows,) or (rows, outputs), optional
        The rows' true values, which add the errors on them.
    errors : pair of arrays, optional
        Actual and predicted values from elsewhere, in place of `y`.
    show_rows : bool
        Whether the plots may show single rows or past readings. Otherwise the page holds only summaries.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> from clearfis.report import write_report
    >>> system = FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk")
    >>> write_report(system, "risk.html", {"age": [40, 70, 80]}, [0, 3, 4])
    """
    check_page_name(path)
    if isinstance(model, Outlooks):
        page = _TEMPLATES.get_template("many.html").render(many_page(model, show_rows), script=_bundled("print"))
    elif isinstance(model, Forecaster | Outlook):
        outlook, assumed = (model, []) if isinstance(model, Outlook) else outlook_of(model, X)
        forecaster: Any = model if outlook is None else outlook.forecaster
        content = forecast_page(forecaster, outlook, assumed, show_rows)
        page = _TEMPLATES.get_template("forecast.html").render(content, script=_bundled("print"))
    else:
        content = system_page(model if isinstance(model, FuzzySystem) else model.system_, X, y, errors, show_rows)
        page = _TEMPLATES.get_template("system.html").render(content, script=_bundled(_SYSTEM_SCRIPTS))
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def _bundled(names: str) -> str:
    """The modules as one script, since a page that is one file cannot import."""
    sources = (
        files("clearfis.report.pages").joinpath("script", f"{name}.js").read_text("utf-8") for name in names.split()
    )
    return re.sub(r"^(import [^;]+;\n|export )", "", "\n".join(sources), flags=re.MULTILINE)
