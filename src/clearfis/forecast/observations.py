"""What a forecaster is given, checked and put on even steps: readings, extra series and inputs known ahead."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Floats, Integers
from clearfis.digits import counted
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.forecast.data import validation
from clearfis.forecast.data.alignment import aligned, as_dates, rows_at, times_of
from clearfis.tables import frames


class Observations(NamedTuple):
    """`places` are the steps of the rows as they were given. `known` has a row for each step."""

    readings: Floats
    extras: Floats
    known: pd.DataFrame | None
    places: Integers
    times: pd.Index | None

    def since(self, start: int) -> "Observations":
        known, times = (None if part is None else part[start:] for part in (self.known, self.times))
        return Observations(self.readings[start:], self.extras[start:], known, self.places - start, times)


def observed(series: Any, name: str, extra: Any, extra_names: tuple[str, ...], known: Any) -> Observations:
    readings, extras, places, times = aligned(series, name, extra, extra_names)
    if known is None:
        return Observations(readings, extras, None, places, times)
    if times is not None and (own := times_of(known)) is not None and not own.equals(times_of(series)):
        return Observations(readings, extras, known_at(known, as_dates(times)), places, times)
    rows = known_rows(known if times is None or times_of(known) is None else known.reset_index(drop=True), len(places))
    frame = rows.set_axis(places).reindex(range(len(readings)))
    return Observations(readings, extras, frame, places, times)


def known_frame(known: Any) -> pd.DataFrame:
    frame = validation.extra_frame(known, "known")
    return frame.rename(columns=str if frames.has_names(frame) else "known{}".format)


def known_rows(known: Any, n_steps: int) -> pd.DataFrame:
    """Matched by position."""
    frame, times = known_frame(known), times_of(known)
    if len(frame) != n_steps:
        raise ClearfisError(f"The known inputs have {counted(len(frame), 'row')} for {counted(n_steps, 'step')}.")
    return (frame if times is None else frame.iloc[times.argsort()]).reset_index(drop=True)


def known_at(known: Any, wanted: pd.DatetimeIndex, need_all: bool = False) -> pd.DataFrame:
    """Matched by date. A date that they lack has missing values."""
    own = as_dates(times_of(known))
    rows = rows_at(own, wanted, "known inputs")
    if (rows < 0).all() or (need_all and (rows < 0).any()):
        raise ClearfisError(
            f"The known inputs run from {own.min()} to {own.max()}, and lack {wanted[rows < 0][0]}. "
            "To match them by row, pass them without their dates."
        )
    if lacking := int(np.count_nonzero(rows < 0)):
        warnings.warn(
            f"the known inputs lack {counted(lacking, 'date')}, where they are missing.", ClearfisWarning, stacklevel=4
        )
    return known_frame(known).reset_index(drop=True).reindex(rows).reset_index(drop=True)
