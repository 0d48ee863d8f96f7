"""The forecasts of many series, and how far to trust each."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from clearfis.digits import counted
from clearfis.forecast.outlook import Outlook
from clearfis.tables.cells.levels import level_name

ABOUT_RANKING = (
    "The series are in order of their miss, which is the average error in a rolling backtest as a share of the average "
    "reading. Against naive, a figure below 1 means smaller errors than those of repeating the last season or reading."
)
_MOST_NAMED = 12


def name_of(key: Hashable) -> str:
    return " / ".join(map(level_name, key if isinstance(key, tuple) else (key,)))


@dataclass(frozen=True, eq=False)
class Outlooks:
    """`results` has each series that could be forecast, and `failures` says why each other could not.

    With several columns in `by`, a series is named by a tuple. Those in `borrowers` took a season from the others.
    """

    by: str | tuple[str, ...]
    results: Mapping[Hashable, Outlook]
    failures: Mapping[Hashable, str]
    borrowers: frozenset[Hashable] = frozenset()

    @property
    def by_columns(self) -> tuple[str, ...]:
        return (self.by,) if isinstance(self.by, str) else self.by

    def ranked(self) -> list[Hashable]:
        """The most trustworthy first, and those without a backtest last."""
        misses = {key: own.backtest.miss if own.backtest else np.nan for key, own in self.results.items()}
        return sorted(misses, key=lambda key: (np.isnan(misses[key]), np.nan_to_num(misses[key])))

    def rows(self) -> list[list[str]]:
        """A header, and a line for each series."""
        rows = [[" / ".join(self.by_columns), "seasons", "next", "at the horizon", "miss", "against naive", "covered"]]
        for key in self.ranked():
            result, figures = self.results[key], ["untested", "", ""]
            if (test := result.backtest) is not None:
                figures = [f"{test.miss:.1%}", f"{test.ratio:.2f}", f"{test.coverage:.0%}"]
            seasons = ", ".join(map(str, result.forecaster.seasons_)) or "none"
            rows.append(
                [name_of(key), seasons, *map(result.figure, np.asarray(result.ahead.values)[[0, -1]]), *figures]
            )
        return rows

    def notes(self) -> list[str]:
        groups = {
            "The naive forecast did better on {}.": [
                key for key, own in self.results.items() if own.backtest and own.backtest.ratio > 1
            ],
            "A season was borrowed from the others for {}. A backtest is of a series on its own.": [
                key for key in self.results if key in self.borrowers
            ],
            "Some forecasts of {} have no range, since a known input is empty or beyond what training had.": [
                key for key, own in self.results.items() if np.isnan(own.ahead.low).any()
            ],
        }
        notes = [sentence.format(_listed(keys)) for sentence, keys in groups.items() if keys]
        return notes + [f"{name_of(key)} was not forecast: {reason}" for key, reason in self.failures.items()]


def _listed(keys: list[Hashable]) -> str:
    rest = f" and {counted(len(keys) - _MOST_NAMED, 'other')}" if len(keys) > _MOST_NAMED else ""
    return ", ".join(map(name_of, keys[:_MOST_NAMED])) + rest
