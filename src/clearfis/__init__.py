"""Fuzzy models that people can read and that predict well."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clearfis.errors import ClearfisError as ClearfisError
    from clearfis.estimators.anfis import ANFISRegressor as ANFISRegressor
    from clearfis.estimators.anfis import MOANFISRegressor as MOANFISRegressor
    from clearfis.estimators.anfis import XANFISRegressor as XANFISRegressor
    from clearfis.estimators.compact import CompactClassifier as CompactClassifier
    from clearfis.estimators.compact import CompactRegressor as CompactRegressor
    from clearfis.estimators.wang_mendel import WangMendelRegressor as WangMendelRegressor
    from clearfis.exchange import export as export
    from clearfis.forecast import ADONiSForecaster as ADONiSForecaster
    from clearfis.forecast import CompactForecaster as CompactForecaster
    from clearfis.loading import load as load
    from clearfis.studies.sweep import pareto_sweep as pareto_sweep
    from clearfis.system import FuzzySystem as FuzzySystem

# Imported on first use, so that the command starts without NumPy, Numba or scikit-learn.
_HOMES = {
    "ADONiSForecaster": "forecast",
    "ANFISRegressor": "estimators.anfis",
    "ClearfisError": "errors",
    "CompactClassifier": "estimators.compact",
    "CompactForecaster": "forecast",
    "CompactRegressor": "estimators.compact",
    "FuzzySystem": "system",
    "MOANFISRegressor": "estimators.anfis",
    "WangMendelRegressor": "estimators.wang_mendel",
    "XANFISRegressor": "estimators.anfis",
    "export": "exchange",
    "load": "loading",
    "pareto_sweep": "studies.sweep",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("clearfis")
    if name not in _HOMES:
        raise AttributeError(f"module 'clearfis' has no attribute {name!r}")
    return getattr(import_module(f"clearfis.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
