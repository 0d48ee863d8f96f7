"""Opening a saved model."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.store import model_file, systems, v3
from clearfis.system import FuzzySystem

if TYPE_CHECKING:
    from clearfis.forecast import Forecaster
    from clearfis.workflow.series.many_series import ManyForecasts


def load(path: PathLike) -> FuzzySystem | Forecaster | ManyForecasts:
    """Read a model file, or import a system from another program. No code in the file is run.

    Parameters
    ----------
    path : str or Path
        A .json model file, or a .fis, .fll or .fcl file. One that cannot be used raises ClearfisError.

    Returns
    -------
    FuzzySystem or Forecaster
        The model.

    Examples
    --------
    >>> from clearfis import FuzzySystem, export, load
    >>> export(FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk"), "risk.fis")
    >>> load("risk.fis").predict({"age": 70})
    array([3.])
    """
    if Path(path).suffix.lower() in (".fis", ".fll", ".fcl"):
        from clearfis.exchange import read

        return read(path)
    record = model_file.read(path)
    try:
        if isinstance(record, v3.Forecaster):
            from clearfis.store import forecasters  # Loads scikit-learn and Numba, which a system does without.

            return forecasters.restore(record)
        if isinstance(record, v3.Run):
            from clearfis.store import runs
            from clearfis.workflow.series.many_series import ManyForecasts

            return ManyForecasts.of(runs.restore(record))
        return systems.restore(record)
    except ClearfisError as error:
        raise ClearfisError(f"{path} is not a valid model: {error}") from None


def load_one(path: PathLike) -> FuzzySystem | Forecaster:
    """Read a model that is not a run of many series."""
    model = load(path)
    if hasattr(model, "results"):
        raise ClearfisError(f"{path} holds many series. Use it with clearfis report, or clearfis forecast --update.")
    return model


def load_system(path: PathLike) -> FuzzySystem:
    """Read a model that predicts rows of a table."""
    model = load_one(path)
    if not isinstance(model, FuzzySystem):
        raise ClearfisError(f"{path} is a forecaster. Feed it readings with: clearfis stream {path}")
    return model


def load_forecaster(path: PathLike) -> Forecaster:
    """Read a model that forecasts a series."""
    model = load_one(path)
    if isinstance(model, FuzzySystem):
        raise ClearfisError(f"{path} predicts rows of a table. Make a forecaster with: clearfis forecast -o")
    return model
