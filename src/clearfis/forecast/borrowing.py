"""What one series can learn from others like it: a season that it has not yet been through, and the size of effects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.effects.curves import Bend
from clearfis.forecast.effects.regression import Belief
from clearfis.forecast.patterns.parts import Patterns
from clearfis.forecast.patterns.seasons import least_length

_LEAST_LENDERS, _WORTH = 2, 0.25
# No step of a season that adds is taken to lie below this share of the level.
_LEAST_SHARE = 0.01


class Lesson(NamedTuple):
    """From a series that was fitted alone. Its seasons start after its `timeline`."""

    patterns: Patterns | None
    timeline: Timeline | None
    level: float
    beliefs: Mapping[Any, Belief]


class Loan(NamedTuple):
    """The `season` holds the logarithms of factors, from the step after the `timeline`.

    `variance` is that of the lenders' own seasons around it.
    """

    beliefs: Mapping[Any, Belief] = {}
    season: Floats | None = None
    timeline: Timeline | None = None
    variance: float = 0.0

    def informs(self, lesson: Lesson) -> bool:
        """Whether it would count for much beside what that series showed of some effect."""
        own = lesson.beliefs
        return any(key not in own or own[key].variance > _WORTH * lent.variance for key, lent in self.beliefs.items())

    def has_season_for(self, dated: Timeline | None, n_steps: float) -> bool:
        """Whether a series is on the same steps, and too short to show the season itself."""
        if self.season is None or self.timeline is None or dated is None:
            return False
        return n_steps < least_length(len(self.season)) and _steps_of(dated) == _steps_of(self.timeline)

    def season_from(self, times: pd.Index) -> Floats | None:
        place = self.timeline and self.timeline.steps_until(times)
        return None if self.season is None or not isinstance(place, int) else np.roll(self.season, -place)


def pooled(lessons: Sequence[Lesson]) -> Loan:
    """What most of the series that could show it have in common."""
    by_key, lenders = defaultdict(list), defaultdict(list)
    for lesson in lessons:
        for key, belief in lesson.beliefs.items():
            by_key[key].append(belief)
        for period in lesson.patterns.periods if lesson.patterns and lesson.timeline else ():
            lenders[period].append(lesson)
    with_calendar = sum(any(not isinstance(key, Bend) for key in lesson.beliefs) for lesson in lessons)
    beliefs = {
        key: common
        for key, own in by_key.items()
        if len(own) >= max(_LEAST_LENDERS, 0 if isinstance(key, Bend) else with_calendar / 2)
        and (common := _common(own))
    }
    for period, own in sorted(lenders.items(), reverse=True):
        n_long = sum(one.patterns is None or one.patterns.drift_memory >= least_length(period) for one in lessons)
        if len(own) >= max(_LEAST_LENDERS, n_long / 2):
            return _with_season(Loan(beliefs), own, period)
    return Loan(beliefs)


def _common(beliefs: Sequence[Belief]) -> Belief | None:
    """The mean, and the variance from series to series as DerSimonian and Laird estimate it. None for no effect."""
    means, variances = np.transpose(beliefs)
    weights = 1 / (variances + 1e-100)
    scatter = weights @ (means - np.average(means, weights=weights)) ** 2
    between = max(scatter - (len(means) - 1), 0.0) / max(weights.sum() - weights @ weights / weights.sum(), 1e-300)
    weights = 1 / (variances + between + 1e-100)
    mean, doubt = float(np.average(means, weights=weights)), 1 / weights.sum()
    return Belief(mean, between + doubt) if mean**2 > 4 * doubt else None


def _steps_of(timeline: Timeline) -> tuple[Any, ...]:
    return timeline.step_length, timeline.schedule


def _with_season(loan: Loan, lenders: Sequence[Lesson], period: int) -> Loan:
    start, cycles = lenders[0].timeline, []
    assert start is not None
    for patterns, timeline, level, _ in lenders:
        assert patterns is not None and timeline is not None
        place = start.steps_until(timeline.following(1))
        if place is not None and _steps_of(timeline) == _steps_of(start) and not patterns.has_closed:
            own = np.array(patterns.seasons[patterns.periods.index(period)].pattern)
            if patterns.least is not None or level > 0:
                own = own if patterns.least is not None else np.log(np.maximum(1 + own / level, _LEAST_SHARE))
                cycles.append(np.roll(own, place))
    if len(cycles) < _LEAST_LENDERS:
        return loan
    return loan._replace(season=np.mean(cycles, axis=0), timeline=start, variance=float(np.var(cycles, axis=0).mean()))
