"""A forecaster in words: its patterns, its rules, and what feeds those."""

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import counted, factor, number, roughly, rounded, signed
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.effects.calendar import Calendar, Occasion
from clearfis.forecast.features import CHANGE, TREND, Feature, lag_name
from clearfis.forecast.fitted import Filter, Fitted, Frame
from clearfis.forecast.patterns.parts import Patterns
from clearfis.forecast.runtime.stream import State
from clearfis.kernels.series.patterns import CLOSED
from clearfis.tables.time.schedule import DAY
from clearfis.text.layout import in_words, section
from clearfis.text.rules import listing

_FIRING = {
    "expected": "its mean membership over that set",
    "standard": "the height of the overlap between that set and the term",
    "centroid": "the height of their overlap at its centroid",
    "similarity": "the area of their overlap over that of their union",
    "subsethood": "the share of that set's area that lies under the term",
    "singleton": "its plain membership, whatever the width",
}


_STEP_NAMES = {
    1 / 1440: "minute",
    1 / 24: "hour",
    1: "day",
    7: "week",
    15.21875: "half-month",
    30.4375: "month",
    91.3125: "quarter",
    365.25: "year",
}
# A longer season is summed up by its highest and its lowest.
_LONGEST_LISTED = 24
_ABOUT_SMOOTHING = "Smoothed over n means that at each step, what acts moves 1/n of the way to the delayed value."


def describe(fitted: Fitted, state: State, dated: Timeline | None) -> str:
    sections = [section("The parts of the forecast", part_sentences(fitted, state, dated))]
    if fitted.patterns and fitted.calendar:
        sections.append(section("The calendar", calendar_sentences(fitted.patterns)))
    if (rules := fitted.known_rules) is not None:
        _, *lines = listing.rules_text(rules).splitlines()
        sections.append("\n".join(["Rules on the known inputs", *lines]))
    if fitted.system.rules:
        sections.append(str(fitted.system))
    if fitted.fuzzifier is not None:
        heading = "What feeds the rules" if fitted.system.rules else "The linear model"
        sections.append(section(heading, [" ".join(feed_sentences(fitted))]))
    return "\n\n".join(filter(None, sections))


def part_sentences(fitted: Fitted, state: State, dated: Timeline | None) -> list[str]:
    """The level, the seasons and the remainder as they now stand, and which rules there are none of."""
    patterns, sentences = fitted.patterns, []
    if patterns is not None and state.patterns is not None:
        now, step = state.patterns.now[0], _step_name(dated)
        parts = ["a level", *["a season", "a second season"][: len(patterns.seasons)]]
        parts += ["the calendar"] if patterns.calendar else []
        parts += ["the rules on known inputs"] if patterns.rules else []
        parts += ["a recent departure"] if any(patterns.fading) or fitted.fuzzifier else []
        if len(parts) > 1:
            how = "sum" if patterns.least is None else "product"
            sentences.append(f"The forecast of {fitted.name} is the {how} of {in_words(parts)}.")
        level = _level_sentence(patterns, float(now["level"]), float(now["trend"]), step)
        sentences.append(level if now["seen"] else "The level is set by the first reading.")
        placed = None if now["seeking"] else dated
        sentences += [_season_sentence(patterns, own, placed) for own in patterns.seasons_ahead(state.patterns)]
        if any(patterns.fading):
            sentences.append(_remainder_sentence(patterns, float(now["remainder"])))
        sentences.append(f"The level takes on {patterns.level_rate:.0%} of each error.")
        sentences += [f"{delay}." for delay in patterns.delays]
        sentences += [_ABOUT_SMOOTHING] * any(delay.smoothing > 1 for delay in patterns.delays)
    elif isinstance(fitted.fuzzifier, Filter) and fitted.spreads is not None:
        sentences.append(f"The recent values of {fitted.name} forecast it better than a level, a trend and seasons do.")
    if fitted.floor is not None and (patterns is None or patterns.least is None):
        sentences.append(f"A forecast below {number(fitted.floor)} is raised to {number(fitted.floor)}.")
    if fitted.known and fitted.known_rules is None:
        sentences.append(f"No rule on {', '.join(fitted.known)} helps, so the forecast needs no known input.")
    if not fitted.system.rules:
        sentences.append("No rule on recent values was found to help.")
    if idle := [name for name in fitted.extra if name not in extras_in_use(fitted)]:
        sentences.append(f"The forecast does without {', '.join(idle)}, which did not help.")
    return sentences


def extras_in_use(fitted: Fitted) -> list[str]:
    read = {feature.series - 1 for feature in fitted.features}
    if isinstance(fitted.fuzzifier, Filter):
        read |= {position % len(fitted.extra) for position, slope in enumerate(fitted.fuzzifier.by_extra) if slope}
    return [name for position, name in enumerate(fitted.extra) if position in read]


def _step_name(dated: Timeline | None) -> str:
    if dated is not None and dated.schedule and dated.step_length == DAY:
        return "working day"
    days = None if dated is None else dated.step_length / DAY
    return next((name for length, name in _STEP_NAMES.items() if days and np.isclose(days, length)), "step")


def _amount(patterns: Patterns, value: float) -> str:
    """To about a twentieth of the usual error."""
    return number(rounded(value, np.sqrt(patterns.variance) / 20 * (1 if patterns.least is None else value)))


def _effect(patterns: Patterns, value: float) -> str:
    if patterns.least is None:
        return signed(float(_amount(patterns, value)))
    return f"{signed(round(100 * float(np.expm1(value)), 0 if patterns.variance > 0.02**2 else 1) + 0.0)}%"


def _level_sentence(patterns: Patterns, level: float, trend: float, step: str) -> str:
    def pace(slope: float) -> str:
        size = roughly(abs(slope)) if patterns.least is None else f"{roughly(100 * abs(np.expm1(slope)))}%"
        return f"{'rising' if slope > 0 else 'falling'} {size} {'an' if step == 'hour' else 'a'} {step}"

    # A slope that would take longer than the series to add up to one error is none to speak of.
    least = np.sqrt(patterns.variance) / patterns.drift_memory
    text = (
        f"Level {_amount(patterns, float(patterns.outward(level)))}, {pace(trend) if abs(trend) > least else 'steady'}"
    )
    if patterns.trend_rate and abs(trend - patterns.drift) > least:
        later = pace(patterns.drift) if abs(patterns.drift) > least else "steady"
        text += f", and in the long run {later}; {patterns.damping:.0%} of the difference lasts each {step}"
    return f"{text}."


def _remainder_sentence(patterns: Patterns, remainder: float) -> str:
    first, second = patterns.fading
    before = f", {'less' if second < 0 else 'plus'} {number(abs(second))} times the one before that" if second else ""
    now = _effect(patterns, remainder)
    return f"Recent departure from the other parts {now}, which fades: each is {number(first)} times the last{before}."


def _season_sentence(patterns: Patterns, pattern: Floats, dated: Timeline | None) -> str:
    names, order = place_names(len(pattern), dated)
    step = _step_name(dated)
    start = f"Season of {len(pattern)} {step}s" + (", from the next" if dated is None else "")
    is_closed = pattern == CLOSED
    closed = f" At {'the other ' * (len(pattern) <= _LONGEST_LISTED)}{counted(is_closed.sum(), step)} it is always 0."
    closed *= bool(is_closed.any())
    if len(pattern) <= _LONGEST_LISTED:
        listed = (f"{names[place]} {_effect(patterns, pattern[place])}" for place in order if not is_closed[place])
        return f"{start}: {', '.join(listed)}.{closed}"
    ends = pattern.argmax(), np.where(is_closed, np.inf, pattern).argmin()
    high, low = (f"{_effect(patterns, pattern[place])} at {names[place]}" for place in ends)
    return f"{start}: at most {high}, and at least {low}.{closed}"


def calendar_sentences(patterns: Patterns) -> list[str]:
    """The year's curve, and a line for each holiday or day. The numbers are exact."""
    calendar = patterns.calendar or Calendar()

    def size(effect: float) -> str:
        return signed(effect) if patterns.least is None else f"x{factor(effect)}"

    def piece(own: Occasion) -> str:
        unit = "week" if calendar.in_weeks else "day"
        when = f"{counted(abs(own.offset), unit)} {'before' if own.offset < 0 else 'after'}"
        when = f"{when} " if own.offset else "in its week " * calendar.in_weeks
        return f"{when}{size(own.effect)}" + (own.on and f" on a {own.on}")

    sentences, by_name = [], dict[str, list[str]]()
    if calendar.year:
        months = pd.date_range("2001", periods=len(calendar.year), freq="MS").month_name()
        peaks = ", ".join(f"{month} {size(effect)}" for month, effect in zip(months, calendar.year, strict=True))
        sentences.append(f"The year is a curve through the 15th of each month: {peaks}.")
    for occasion in calendar.occasions:
        by_name.setdefault(occasion.name, []).append(piece(occasion))
    sentences += [f"{name[0].upper()}{name[1:]}: {'; '.join(pieces)}." for name, pieces in by_name.items()]
    return sentences + ["Where several of these fall together, all of them count."] * (len(by_name) > 1)


def place_names(period: int, dated: Timeline | None) -> tuple[list[str], list[int]]:
    """Names for a season's places from the next step on, and those places in the calendar's order."""
    if dated is not None and dated.kind != "durations":
        times, days = dated.following(period), period * (dated.step_length / DAY)
        if dated.schedule and period in dated.periods:
            days = 7 if period == dated.periods[-1] else 1
        clock = "" if dated.step_length >= DAY else " %H:%M"
        if 360 < days < 370:
            by_period = {4: [f"Q{time.quarter}" for time in times], 12: list(times.month_name())}
            names = by_period.get(period) or [f"{time.day} {time.month_name()}" for time in times]
            return names, np.argsort(times.day_of_year, kind="stable").tolist()
        if np.isclose(days, 7):
            names = [f"{time.day_name()}{time.strftime(clock)}" for time in times]
            return names, np.lexsort((times.hour, times.day_of_week)).tolist()
        if np.isclose(days, 1):
            return list(times.strftime("%H:%M")), np.lexsort((times.minute, times.hour)).tolist()
    return [f"step {place + 1}" for place in range(period)], list(range(period))


def feed_sentences(fitted: Fitted) -> list[str]:
    """How readings become the rules' inputs, and the rules' answer a forecast."""
    system, fuzzifier = fitted.system, fitted.fuzzifier
    if fuzzifier is None:
        return []
    value = "value" if fitted.patterns is None else "remainder"
    sentences = [f"{lag_name(fitted.name, 0)} is the latest {value} and {lag_name(fitted.name, 1)} the one before."]
    if isinstance(fuzzifier, Frame):
        sentences.append(f"Each reading has a width: the noise in the {fuzzifier.size} readings up to it.")
    else:
        sentences.append("A Kalman filter gives each value a centre, its best guess, and a width, its uncertainty.")
        sentences.append("If the series leaves its usual range, it is shifted back first.")
    if system.rules:
        sentences.append(
            f"A value with a width is a Gaussian set, and matches a term by {_FIRING[system.inference.firing]}."
        )
    if isinstance(fuzzifier, Filter) and fuzzifier.adds_linear:
        rules = f", plus the {CHANGE} that the rules conclude" if system.rules else ""
        centred = f"With each {fitted.name} counted from {number(fuzzifier.mean)}"
        sentences.append(f"{centred}, the next is {_linear_text(fitted, fuzzifier)}{rules}.")
        return sentences + _fallback(fitted, fuzzifier)
    if isinstance(fuzzifier, Filter) and Feature(0, None) in fitted.features:
        centred = f"with each value counted from {number(fuzzifier.mean)}, the next would be"
        sentences.append(
            f"{TREND} is the change that a linear model expects: {centred} {_linear_text(fitted, fuzzifier)}."
        )
    if system.outputs[0].name == CHANGE:
        sentences.append(f"The next {value} is the filter's latest plus the {CHANGE}.")
    return sentences + _fallback(fitted, fuzzifier)


def _fallback(fitted: Fitted, bank: Filter | Frame) -> list[str]:
    if isinstance(bank, Frame) or not bank.fallback:
        return []
    plain = bank.replace(intercept=bank.fallback[0], by_lag=bank.fallback[1:], by_extra=np.zeros(len(bank.by_extra)))
    return [
        f"As far as the extra series have not helped lately, the forecast leans toward {_linear_text(fitted, plain)}, "
        f"counted from {number(bank.mean)}."
    ]


def _linear_text(fitted: Fitted, bank: Filter) -> str:
    names = [lag_name(fitted.name, lag) for lag in range(len(bank.by_lag))]
    names += [lag_name(series, lag) for lag in range(fitted.lags) for series in fitted.extra]
    slopes = zip((*bank.by_lag, *bank.by_extra), names, strict=True)
    return " ".join(
        [number(bank.intercept), *(f"{'-' if s < 0 else '+'} {number(abs(s))} * {name}" for s, name in slopes if s)]
    )
