"""A model in a few plain sentences: the inputs that matter, which way and by how much, and how good it is."""

from math import exp

import numpy as np

from clearfis.arrays import Flags, Floats
from clearfis.digits import number, percent, roughly, rounded
from clearfis.system import FuzzySystem
from clearfis.system.explain import importance
from clearfis.system.inference import probabilities
from clearfis.system.variables import CategoricalInput
from clearfis.text.layout import in_words
from clearfis.text.results import verdict
from clearfis.text.rules.conclusions import units, with_unit

# At most so many inputs are named, and only those with this share of the first one's importance.
_MOST_INPUTS, _LEAST_SHARE = 4, 0.1
# The rarest values, this share at each end, do not count toward what an input usually does.
_TAIL = 0.05
# A curve rises or falls if its net change is this share of all its ups and downs.
_STEADY = 0.7
# Effects within this share of their span are tied, and so many are named.
_TIED, _MOST_TIED = 0.005, 4


def sentences(system: FuzzySystem) -> list[str]:
    """Nothing is said of a system that holds no summary of its training rows and no score."""
    return [*(influence_sentences(system) if system.distributions else []), *verdict.sentences(system)]


def influence_sentences(system: FuzzySystem) -> list[str]:
    if len(system.each) > 1:
        return verdict.for_each(system, influence_sentences)
    ranking = importance.ranking(system)
    largest = max(ranking.values(), default=0.0)
    names = [name for name, size in ranking.items() if size > _LEAST_SHARE * largest][:_MOST_INPUTS]
    if not names:
        return [f"No input was found to tell anything about {system.target}."]
    opening = f"The input that matters most is {names[0]}."
    if len(names) > 1:
        opening = f"The inputs that matter most are, in order, {in_words(names)}."
    return [opening, *(influence_sentence(system, name) for name in names)]


def _usual_values(system: FuzzySystem, name: str) -> Floats:
    values, shares = importance.points_of(system, name)
    is_known = ~np.isnan(values)
    if isinstance(system.input(name), CategoricalInput):
        return values[shares >= min(_TAIL / 5, shares.max())]
    low, high = np.quantile(values[is_known], [_TAIL, 1 - _TAIL], weights=shares[is_known], method="inverted_cdf")
    return values[((low <= values) & (values <= high)) | (~is_known & (shares >= _TAIL))]


def influence_sentence(system: FuzzySystem, name: str) -> str:
    """What one input does to the prediction, with the others averaged out."""
    values = _usual_values(system, name)
    curves = importance.response(system, name, values)
    if not _spans(curves).any():
        values = importance.points_of(system, name)[0]
        curves = importance.response(system, name, values)
    subject, curve = _moved_most(system, curves)
    values, curve = values[~np.isnan(curve)], curve[~np.isnan(curve)]
    if not len(curve):
        return f"For most values of {name}, no rule fires."
    lowest, highest = int(np.argmin(curve)), int(np.argmax(curve))
    if not curve[lowest] < curve[highest]:
        return f"On its own, {name} does not move {subject}; it acts together with other inputs."
    is_known = ~np.isnan(values)
    is_scale = not isinstance(system.input(name), CategoricalInput) and is_known.sum() > 2
    if is_scale and is_known[[lowest, highest]].all():
        (start, *_, end), known = values[is_known], curve[is_known]
        if abs(known[-1] - known[0]) >= _STEADY * np.abs(np.diff(known)).sum():
            stretch = f"from {_value(system, name, start, with_units=False)} to {_value(system, name, end)}"
            way = "rises" if known[-1] > known[0] else "falls"
            return f"As {name} rises {stretch}, {subject} {way} {_change(system, known[0], known[-1], subject)}."
    tolerance = _TIED * (curve[highest] - curve[lowest])
    top, bottom = (_tied(system, name, values, np.abs(curve - curve[end]) <= tolerance) for end in (highest, lowest))
    if len(values) == 2:
        change = _change(system, curve[lowest], curve[highest], subject)
        return f"Where {name} is {top} and not {bottom}, {subject} rises {change}."
    at, gap = "at" if is_scale else "for", _gap(system, curve[lowest], curve[highest], subject)
    return f"By {name}, {subject} is highest {at} {top}, and lowest {at} {bottom}: {gap}."


def _tied(system: FuzzySystem, name: str, values: Floats, is_tied: Flags) -> str:
    """Every value that shares the highest or the lowest effect, with neighbouring numbers as a stretch."""
    if isinstance(system.input(name), CategoricalInput):
        words = [_value(system, name, value) for value in values[is_tied]]
    else:
        places = np.flatnonzero(is_tied)
        stretches = np.split(values[places], np.flatnonzero((np.diff(places) > 1) | np.isnan(values[places[1:]])) + 1)
        words = [" to ".join(dict.fromkeys(_value(system, name, end) for end in own[[0, -1]])) for own in stretches]
    if len(words) > _MOST_TIED:
        words[_MOST_TIED - 1 :] = [f"{len(words) - _MOST_TIED + 1} more"]
    return in_words(words)


def _spans(curves: Floats) -> Floats:
    """How far each output moves where there is a prediction."""
    return np.nan_to_num(np.fmax.reduce(curves) - np.fmin.reduce(curves))


def _moved_most(system: FuzzySystem, curves: Floats) -> tuple[str, Floats]:
    """The output and its curve or, of several classes, the one that moves most."""
    if system.classes is None:
        return system.target, curves[:, 0]
    chances = probabilities(system.classes, curves)
    index = 1 if len(system.classes.labels) == 2 else int(np.argmax(np.ptp(chances, axis=0)))
    return f"an average row's chance of {system.classes.name} = {system.classes.labels[index]}", chances[:, index]


def _chances(*pair: float) -> list[str]:
    """With decimals where whole percentages would not tell the two apart."""
    if percent(pair[0]) != percent(pair[1]):
        return [percent(chance) for chance in pair]
    return [f"{chance:.2%}" for chance in pair]


def _change(system: FuzzySystem, start: float, end: float, subject: str) -> str:
    if system.classes is not None:
        return "from {} to {}".format(*_chances(start, end))
    if not system.multiplies:
        return with_unit(f"by about {roughly(abs(end - start))}", subject, units(system))
    ratio = exp(end - start)
    return f"by a factor of about {roughly(ratio)}" if ratio >= 2 else f"by about {roughly(100 * abs(ratio - 1))}%"


def _gap(system: FuzzySystem, low: float, high: float, subject: str) -> str:
    if system.classes is not None:
        return "{} against {}".format(*_chances(high, low))
    if system.multiplies:
        return f"a factor of about {roughly(exp(high - low))} apart"
    return with_unit(f"about {roughly(high - low)}", subject, units(system)) + " apart"


def _value(system: FuzzySystem, name: str, value: float, with_units: bool = True) -> str:
    variable = system.input(name)
    if np.isnan(value):
        return "missing"
    if isinstance(variable, CategoricalInput):
        return variable.level_at(value)
    step = min(variable.range[1] - variable.range[0], abs(value)) / 100
    return with_unit(number(rounded(value, step)), name, units(system) if with_units else {})
