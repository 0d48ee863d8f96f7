"""A condition in words, with the numbers that say what its label means."""

from collections.abc import Sequence
from math import inf

import numpy as np

from clearfis.digits import number, rounded
from clearfis.system.firing import term_run
from clearfis.system.rules import Condition
from clearfis.system.shapes.basic import Gaussian, Levels
from clearfis.system.shapes.catalogue import BumpShape
from clearfis.system.shapes.ramps import Ramp
from clearfis.system.variables import CategoricalInput, Input, NumericInput
from clearfis.text.rules import phrases
from clearfis.text.rules.shapes import shape_text

HEDGES = {0.5: "somewhat", 2.0: "very", 3.0: "extremely"}
_NEARLY_FULL = 0.9
_MOST_LEVELS_LISTED, _MOST_DEGREES_LISTED = 12, 4


def condition_text(variable: Input, condition: Condition, unit: str = "") -> str:
    words = qualified(run_phrase(variable, term_run(variable, condition), unit), condition.negated, condition.power)
    # Saved models may have labels such as "the higher the more".
    return f"{variable.name}: {words}" if words.startswith("the ") else f"{variable.name} is {words}"


def qualified(words: str, negated: bool, power: float) -> str:
    if power != 1:
        words = f"{HEDGES[power]} ({words})" if power in HEDGES else f"({words})^{number(power)}"
    elif negated and (" or " in words or words.endswith(")")):
        words = f"({words})"
    return f"not {words}" if negated else words


def run_phrase(variable: Input, run: range, unit: str = "") -> str:
    """A term, or a run of neighbouring ones, and its numbers."""
    words = run_words(variable, run)
    if not run:
        return words
    if isinstance(variable, CategoricalInput):
        numbers = _level_numbers(variable.terms[run[0]].shape, words) if len(run) == 1 else words
        return words if numbers in (words, words.replace(" or ", ", ")) else f"{words} ({numbers})"
    if numbers := _numbers(variable, run, unit):
        return f"{words} ({numbers})"
    return f"{words} (in {unit})" if unit else words


def run_words(variable: Input, run: range) -> str:
    labels = [variable.terms[position].label for position in run]
    if len(run) <= 1:
        return labels[0] if labels else "missing"
    # "At least low" and "at most high" would read as the opposite of what they cover, so such terms are listed.
    from_low, to_high = "low" in labels[0].lower().split(), "high" in labels[-1].lower().split()
    if isinstance(variable, CategoricalInput):
        return " or ".join(labels)
    if run == at_most(variable, run[-1]):
        return " or ".join(labels) if to_high else f"at most {labels[-1]}"
    if run == at_least(variable, run[0]):
        return " or ".join(labels) if from_low else f"at least {labels[0]}"
    return " or ".join(labels) if from_low and to_high else f"{labels[0]} to {labels[-1]}"


def at_least(variable: NumericInput, first: int) -> range:
    """The terms from this one to the first that stays matched for all higher values, or else to the last."""
    ramps = [Ramp.of(term.shape) for term in variable.terms]
    last = next((n for n, ramp in enumerate(ramps) if n >= first and ramp and ramp.d == inf), len(ramps) - 1)
    return range(first, last + 1)


def at_most(variable: NumericInput, last: int) -> range:
    ramps = [Ramp.of(term.shape) for term in variable.terms[: last + 1]]
    return range(max((n for n, ramp in enumerate(ramps) if ramp and ramp.a == -inf), default=0), last + 1)


def is_all_or_nothing(variable: Input, condition: Condition) -> bool:
    """Whether a row of the table meets the condition wholly or not at all."""
    run = term_run(variable, condition)
    if isinstance(variable, CategoricalInput):
        return not any(variable.terms[position].shape.degrees for position in run)
    return not run or (len(run) == 1 and not _numbers(variable, run, ""))


def members_and_rest(group: Levels) -> tuple[tuple[str, ...], float] | None:
    """The levels that match fully and the one degree of all others, if that is all there is to say."""
    degrees = group.degrees or (1.0,) * len(group.levels)
    rest = set(degrees) - {1.0}
    members = tuple(level for level, degree in zip(group.levels, degrees, strict=True) if degree == 1)
    return (members, min(rest, default=0.0)) if members and len(rest) <= 1 else None


def _level_numbers(group: Levels, label: str) -> str:
    if (found := members_and_rest(group)) is None:
        best = sorted(zip(group.degrees, group.levels, strict=True), key=lambda pair: -pair[0])
        return _listed([f"{number(degree)} for {level}" for degree, level in best], _MOST_DEGREES_LISTED)
    members, rest = _listed(found[0], _MOST_LEVELS_LISTED), found[1]
    if label.startswith("other than "):
        return f"{number(rest)} for {label.removeprefix('other than ')}"
    others = f"{number(rest)} for other levels"
    return members if not rest else others if label == " or ".join(found[0]) else f"{members}; {others}"


def _listed(items: Sequence[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def _numbers(variable: NumericInput, run: range, unit: str) -> str:
    terms, after = [variable.terms[position] for position in run], f" {unit}" if unit else ""
    if ramp := Ramp.of_sum([term.shape for term in terms]):
        if len(run) == 1 and phrases.is_sharp(terms[0].label, ramp, variable.range[1] - variable.range[0]):
            return ""
        return phrases.corner_words(ramp) + (after if ramp.sides else "")
    if len(run) > 1:
        return f"peaks from {number(terms[0].shape.center)} to {number(terms[-1].shape.center)}{after}"
    shape = terms[0].shape
    return (
        _bump_numbers(terms[0].label, shape, variable.range) + after
        if isinstance(shape, BumpShape)
        else shape_text(shape)
    )


def _bump_numbers(label: str, shape: BumpShape, bounds: tuple[float, float]) -> str:
    """What the curve does inside the range, roughly. The legend has its exact centre and width."""
    if not bounds[0] <= shape.center <= bounds[1]:
        return shape_text(shape).removeprefix(f"centre {label.removeprefix('about ')}, ")
    half_width = shape.width * (np.sqrt(2 * np.log(2)) if isinstance(shape, Gaussian) else 1.0)
    step = min(half_width, bounds[1] - bounds[0] or inf) / 10
    # A term that is named by one of two values is told by its match at the other.
    is_one_of_two = label == number(shape.center) and shape.center in bounds
    sides = np.array(bounds) if is_one_of_two else np.clip(shape.center + half_width * np.array([-1, 1]), *bounds)
    parts = {} if is_one_of_two else {shape.center: f"full at {number(shape.center)}"}
    for place, match in zip(sides.tolist(), shape.membership(sides).tolist(), strict=True):
        if place not in bounds:
            parts[place] = f"half at {number(rounded(place, step))}"
        elif match < _NEARLY_FULL:
            parts[place] = f"{match:.2g} at {number(rounded(place, step / 100))}"
    return ", ".join(parts[place] for place in sorted(parts))
