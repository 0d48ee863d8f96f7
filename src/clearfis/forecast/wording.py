"""A forecaster in words: its rules, and what feeds them."""

import textwrap

from clearfis.digits import number
from clearfis.forecast.fitted import Filter, Fitted
from clearfis.forecast.inputs import CHANGE, TREND, lag_name, lags_read

_FIRING = {
    "expected": "its mean membership over that set",
    "standard": "the height of the overlap between that set and the term",
    "centroid": "the height of their overlap at its centroid",
    "similarity": "the area of their overlap over that of their union",
    "subsethood": "the share of that set's area that lies under the term",
    "singleton": "its plain membership, whatever the width",
}


def feed_sentences(fitted: Fitted) -> list[str]:
    """How readings become the rules' inputs, and the rules' answer a forecast."""
    system, fuzzifier = fitted.system, fitted.fuzzifier
    sentences = [f"{lag_name(fitted.name, 0)} is the latest value and {lag_name(fitted.name, 1)} the one before."]
    if isinstance(fuzzifier, Filter):
        sentences.append("A Kalman filter gives each value a centre, its best guess, and a width, its uncertainty.")
        sentences.append("If the series leaves its usual range, the rules see it shifted back.")
    else:
        sentences.append(f"Each reading has a width: the noise in the {fuzzifier.size} readings up to it.")
    sentences.append(
        f"A value with a width is a Gaussian set, and matches a term by {_FIRING[system.inference.firing]}."
    )
    if isinstance(fuzzifier, Filter) and (0, -1) in lags_read(system, fitted.extra):
        sentences.append(f"{TREND} is the change that a linear model expects: {_linear_change(fitted, fuzzifier)}.")
    if system.outputs[0].name == CHANGE:
        sentences.append(f"The forecast is the filter's latest value plus the {CHANGE}.")
    return sentences


def _linear_change(fitted: Fitted, bank: Filter) -> str:
    names = [lag_name(fitted.name, lag) for lag in range(len(bank.by_lag))]
    names += [lag_name(series, lag) for lag in range(fitted.lags) for series in fitted.extra]
    slopes = (bank.by_lag[0] - 1, *bank.by_lag[1:], *bank.by_extra)
    parts = [f"{'-' if s < 0 else '+'} {number(abs(s))} * {name}" for s, name in zip(slopes, names, strict=True) if s]
    return " ".join([number(bank.intercept + bank.mean * (1 - sum(bank.by_lag))), *parts])


def describe(fitted: Fitted) -> str:
    text = textwrap.fill(" ".join(feed_sentences(fitted)), 100, initial_indent="  ", subsequent_indent="  ")
    return f"{fitted.system}\n\nWhat feeds the rules\n{text}"
