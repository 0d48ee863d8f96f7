"""Fuzzy models that people can read and that predict well."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clearfis.control.tuning import tune as tune
    from clearfis.errors import ClearfisError as ClearfisError
    from clearfis.errors import ClearfisWarning as ClearfisWarning
    from clearfis.estimators.anfis import ANFISRegressor as ANFISRegressor
    from clearfis.estimators.anfis import MOANFISRegressor as MOANFISRegressor
    from clearfis.estimators.compact import CompactClassifier as CompactClassifier
    from clearfis.estimators.compact import CompactRegressor as CompactRegressor
    from clearfis.estimators.splitting import TimeSplit as TimeSplit
    from clearfis.estimators.wang_mendel import WangMendelRegressor as WangMendelRegressor
    from clearfis.estimators.xanfis import XANFISClassifier as XANFISClassifier
    from clearfis.estimators.xanfis import XANFISRegressor as XANFISRegressor
    from clearfis.exchange import export as export
    from clearfis.forecast import ADONiSForecaster as ADONiSForecaster
    from clearfis.forecast import CompactForecaster as CompactForecaster
    from clearfis.studies.sweep import pareto_sweep as pareto_sweep
    from clearfis.system import FuzzySystem as FuzzySystem
    from clearfis.tables.dataset import read_dataset as read_dataset
    from clearfis.tables.time.series import read_many_series as read_many_series
    from clearfis.tables.time.series import read_series as read_series
    from clearfis.workflow.loading import load as load
    from clearfis.workflow.reporting import report_file as report_file
    from clearfis.workflow.series.forecasting import forecast_series as forecast_series
    from clearfis.workflow.series.many_series import forecast_many as forecast_many
    from clearfis.workflow.series.streaming import stream_forecasts as stream_forecasts
    from clearfis.workflow.table.checking import check_file as check_file
    from clearfis.workflow.table.cluster import cluster_dataset as cluster_dataset
    from clearfis.workflow.table.comparison import compare as compare
    from clearfis.workflow.table.fitting import fit_dataset as fit_dataset
    from clearfis.workflow.table.predicting import explain_row as explain_row
    from clearfis.workflow.table.predicting import predict_file as predict_file

# Imported on first use, so that the command starts without NumPy, Numba or scikit-learn.
_HOMES = {
    "ADONiSForecaster": "forecast",
    "ANFISRegressor": "estimators.anfis",
    "ClearfisError": "errors",
    "ClearfisWarning": "errors",
    "CompactClassifier": "estimators.compact",
    "CompactForecaster": "forecast",
    "CompactRegressor": "estimators.compact",
    "FuzzySystem": "system",
    "MOANFISRegressor": "estimators.anfis",
    "TimeSplit": "estimators.splitting",
    "WangMendelRegressor": "estimators.wang_mendel",
    "XANFISClassifier": "estimators.xanfis",
    "XANFISRegressor": "estimators.xanfis",
    "check_file": "workflow.table.checking",
    "cluster_dataset": "workflow.table.cluster",
    "compare": "workflow.table.comparison",
    "explain_row": "workflow.table.predicting",
    "export": "exchange",
    "fit_dataset": "workflow.table.fitting",
    "forecast_many": "workflow.series.many_series",
    "forecast_series": "workflow.series.forecasting",
    "load": "workflow.loading",
    "pareto_sweep": "studies.sweep",
    "predict_file": "workflow.table.predicting",
    "read_dataset": "tables.dataset",
    "read_many_series": "tables.time.series",
    "read_series": "tables.time.series",
    "report_file": "workflow.reporting",
    "stream_forecasts": "workflow.series.streaming",
    "tune": "control.tuning",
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
