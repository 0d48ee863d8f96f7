"""A forecaster as one C99 file: a state struct and a step function."""

from typing import Any

import numpy as np

from clearfis.errors import ClearfisError
from clearfis.exchange.code import c_system
from clearfis.exchange.code.c_text import TEMPLATES
from clearfis.exchange.names import identifiers
from clearfis.forecast.data.timeline import Timeline
from clearfis.forecast.data.validation import LARGEST_LOG
from clearfis.forecast.effects.calendar import YEARS_AHEAD
from clearfis.forecast.features import CHANGE
from clearfis.forecast.fitted import Filter, Fitted, Frame
from clearfis.forecast.runtime.engine import compiled_rules
from clearfis.forecast.runtime.fuzzifiers import FilterStream
from clearfis.forecast.runtime.known import read_positions
from clearfis.forecast.runtime.stream import State
from clearfis.kernels.series import filtering, frames, patterns
from clearfis.tables.time.calendar import labels
from clearfis.tables.time.schedule import DAY
from clearfis.text.rules.listing import rule_text

# The effects of the calendar are written out for so many steps.
DATED_STEPS = 10_000


def render(fitted: Fitted, state: State, dated: Timeline | None, name: str) -> str:
    delays = {delay.input: delay for delay in fitted.patterns.delays} if fitted.patterns else {}
    if fitted.calendar and dated is None:
        raise ClearfisError("this forecaster has a calendar, and has not known the date since it was reset")
    times = (
        dated.following(min(DATED_STEPS, 365 * YEARS_AHEAD * DAY // dated.step_length))
        if fitted.calendar and dated
        else None
    )
    name, rules = identifiers([name], "model")[0].lower(), fitted.known_rules
    names, read = ([v.name for v in rules.inputs], read_positions(rules)) if rules else ([], [])
    common = {
        "name": name,
        "fitted": fitted,
        "saved": state,
        "rates": fitted.patterns.rates()[0] if fitted.patterns else None,
        "smoothing": vars(patterns) | {"LARGEST_LOG": LARGEST_LOG},
        # The effects are wanted on the scale on which the parts add up.
        "known_code": rules and c_system.render(rules.replace(loss=None), f"{name}_known"),
        "known_read": [n for n in read if not (names[n] in delays and delays[names[n]].dead)],
        "delays": [(names.index(delay.input), delay) for delay in delays.values()],
        "times": None if times is None else labels(times[[0, -1]]),
        "by_date": fitted.calendar.effects(times) if fitted.calendar else None,
        "texts": [rule_text(fitted.system, rule) for rule in fitted.system.rules],
    }
    if isinstance(fitted.fuzzifier, Filter):
        return TEMPLATES.get_template("filter.c").render(**common, **_filter_parts(fitted, fitted.fuzzifier))
    if isinstance(fitted.fuzzifier, Frame):
        return TEMPLATES.get_template("adonis.c").render(**common, **_adonis_parts(fitted, fitted.fuzzifier))
    return TEMPLATES.get_template("forecaster.c").render(**common)


def _filter_parts(fitted: Fitted, bank: Filter) -> dict[str, Any]:
    if bank.rule_variance is None:
        raise ClearfisError("the filter is written out with learned rules only, not with an expert's system")
    return {"model": FilterStream(fitted, bank).dynamics, "constants": vars(filtering)}


def _adonis_parts(fitted: Fitted, frame: Frame) -> dict[str, Any]:
    system = fitted.system
    if (rules := compiled_rules(system)) is None:
        raise ClearfisError("ADONiS is written out only with plain rules on Gaussian sets and the height defuzzifier")
    return {
        "rules": rules,
        "reads": np.array([(feature.series, feature.lag) for feature in fitted.features]),
        "estimator": frames.ESTIMATORS[frame.estimator],
        "firing": system.inference.firing,
        "default": system.outputs[0].default,
        "concludes_change": system.outputs[0].name == CHANGE,
    }
