"""Dates beside a series: whether they are evenly spaced, and what comes next."""

import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError

_MOST_ABSENT = 0.2


def step_of(dates: pd.DatetimeIndex) -> pd.DateOffset:
    """The usual distance between ascending dates: a fixed time, a number of months, or a working day."""
    gaps = np.diff(dates.to_numpy())
    if (backward := np.flatnonzero(~(gaps > np.timedelta64(0)))).size:
        at = backward[0]
        raise ClearfisError(f"The dates must rise, but {dates[at]} is followed by {dates[at + 1]} in row {at + 2}.")
    months = np.diff(dates.year * 12 + dates.month)
    at_month_ends = (dates.day == dates.days_in_month).all()
    if months.min() > 0 and (at_month_ends or dates.day.nunique() == 1):
        count = int(np.bincount(months).argmax())
        return pd.offsets.MonthEnd(count) if at_month_ends else pd.DateOffset(months=count)
    usual = pd.Series(gaps).mode().iloc[0]
    is_working_week = usual == pd.Timedelta(days=1) and len(dates) > 10 and dates.day_of_week.max() < 5
    return pd.offsets.BDay() if is_working_week else pd.tseries.frequencies.to_offset(usual)


def regular(dates: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The dates with the few absent ones put in. Dates that keep no even step are an error."""
    if len(dates) < 3:
        return dates
    step = step_of(dates)
    gaps = pd.Series(dates[1:] - dates[:-1])
    usual, odd = gaps.mode().iloc[0], None
    if gaps.sum() / usual < 2 * len(dates):
        full = pd.date_range(dates[0], dates[-1], freq=step)
        if (off := np.flatnonzero(~dates.isin(full))).size:
            odd = off[0] - 1
        elif len(dates) >= (1 - _MOST_ABSENT) * len(full):
            return full
    at = int(gaps.argmax() if odd is None else odd)
    raise ClearfisError(
        f"The dates are unevenly spaced: the usual step is {usual}, but {dates[at]} is followed by {dates[at + 1]}. "
        "Resample the series to an even step."
    )


def following(dates: pd.DatetimeIndex, count: int) -> pd.DatetimeIndex:
    try:
        return pd.date_range(dates[-1], periods=count + 1, freq=step_of(dates))[1:]
    except (OverflowError, pd.errors.OutOfBoundsDatetime):
        raise ClearfisError(f"{count:,} steps after {dates[-1]} pass the end of the calendar.") from None
