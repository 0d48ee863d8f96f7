"""A forecaster to and from the latest version's records."""

import math
from numbers import Integral

import msgspec
import numpy as np

from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.forecast import ADONiSForecaster, CompactForecaster, Forecaster
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.effects.calendar import Calendar, Holiday, Occasion
from clearfis.forecast.effects.delays import Delay
from clearfis.forecast.features import Feature, features_by_name
from clearfis.forecast.fitted import Filter, Fitted, Frame
from clearfis.forecast.intervals import Spreads
from clearfis.forecast.patterns.parts import Patterns, Season
from clearfis.forecast.runtime.stream import named_arrays
from clearfis.store import model_file, systems, v1, v2, v3
from clearfis.store.conversion import Classes, Converter

CLASSES: Classes = {
    **systems.CLASSES,
    v1.Frame: Frame,
    v2.Filter: Filter,
    v2.Feature: Feature,
    v2.Season: Season,
    v3.Patterns: Patterns,
    v2.Spreads: Spreads,
    v3.Fitted: Fitted,
    v3.Timeline: Timeline,
    v3.Delay: Delay,
    v3.Holiday: Holiday,
    v3.Occasion: Occasion,
    v3.Calendar: Calendar,
}
_CONVERTER = Converter(CLASSES)


def save(forecaster: Forecaster, path: PathLike) -> None:
    model_file.write(path, "forecaster", record_of(forecaster))


def record_of(forecaster: Forecaster) -> v3.Forecaster:
    state = {
        name: tuple(None if math.isnan(value) else value for value in array.ravel().tolist())
        for name, array in named_arrays(forecaster.state())
    }
    fitted, timeline = map(_CONVERTER.to_record, (forecaster.fitted_, forecaster.position()))
    return v3.Forecaster(fitted, state, _parameters(forecaster), timeline)


def _parameters(forecaster: Forecaster) -> v3.CompactParameters | v3.ADONiSParameters:
    given = {
        name: value.item() if isinstance(value, np.generic) else _CONVERTER.to_record(value)
        for name, value in forecaster.get_params(deep=False).items()
    }
    if isinstance(forecaster, CompactForecaster) and not isinstance(forecaster.random_state, Integral):
        # A generator object has moved on since the fit, so like None it gives a new seed each time.
        given["random_state"] = None
    try:
        if isinstance(forecaster, CompactForecaster):
            given["seasons"] = forecaster.given_seasons() if np.ndim(given["seasons"]) else given["seasons"]
            return msgspec.convert(given, v3.CompactParameters)
        return msgspec.convert(given, v3.ADONiSParameters)
    except msgspec.ValidationError as error:
        raise ClearfisError(f"The forecaster's parameters cannot be saved: {error}") from None


def restore(record: v3.Forecaster) -> Forecaster:
    kind = CompactForecaster if isinstance(record.parameters, v3.CompactParameters) else ADONiSForecaster
    parameters = {name: _CONVERTER.to_live(value) for name, value in msgspec.structs.asdict(record.parameters).items()}
    state = {name: np.array(values, dtype=float) for name, values in record.state.items()}
    stored = record.fitted
    if not stored.features:
        features = features_by_name(_CONVERTER.to_live(stored.system, "$.fitted.system"), stored.extra)
        stored = msgspec.structs.replace(stored, features=_CONVERTER.to_record(features))
    fitted, timeline = _CONVERTER.to_live(stored, "$.fitted"), _CONVERTER.to_live(record.timeline, "$.timeline")
    return kind(**parameters).resume(fitted, state, timeline)
