"""A classifier of two classes as a scorecard: the same rules, adding up whole points."""

from math import log
from typing import TypeVar

import numpy as np

from clearfis.digits import number
from clearfis.errors import suggestion
from clearfis.system.core import System
from clearfis.system.explain.attribution import effects_of
from clearfis.system.rules import Constant
from clearfis.system.value import require
from clearfis.system.variables import CategoricalInput, Output

AnySystem = TypeVar("AnySystem", bound=System)


def points(system: AnySystem, score: float, odds: float, double: float, favours: object) -> AnySystem:
    """See `FuzzySystem.points`."""
    classes = system.classes
    is_plain = classes is not None and classes.link == "logistic" and not system.has_slopes
    require(is_plain, "Points need a model of two classes whose effects are factors on the odds, as compact rules are.")
    assert classes is not None
    require(odds > 0 and double > 0 and np.isfinite(score + odds + double), "odds and double must be numbers above 0.")
    labels, baseline = [str(label) for label in classes.labels], system.outputs[0].baseline
    effects = np.array([effects_of(system, rule)[0] for rule in system.rules])
    if favours is None:
        favours = labels[bool(baseline + effects @ [rule.support or 0.0 for rule in system.rules] > 0)]
    require(str(favours) in labels, f"The model has no class {str(favours)!r}. {suggestion(str(favours), labels)}")
    scale, sign = double / log(2), 1 if str(favours) == labels[1] else -1
    start = round(score + scale * (sign * baseline - log(odds)))
    rules = [
        rule.replace(
            conclusions=[Constant(round(sign * scale * effect))],
            effect_ranges=[sorted(round(sign * scale * end) for end in ends) for ends in rule.effect_ranges],
        )
        for rule, effect in zip(system.rules, effects, strict=True)
    ]
    values = np.round(sign * scale * effects)
    taken = {variable.name for variable in system.inputs}
    output = Output(
        "total_points" if "points" in taken else "points",
        (start + values[values < 0].sum(), start + values[values > 0].sum()),
        baseline=start,
    )
    meaning = (
        f"{number(score)} points are odds of {number(odds)} to 1 that {classes.name} is {favours}, and every "
        f"{number(double)} more double those odds. Each figure is rounded to a whole point, and so is a row's total."
    )
    notes = [meaning]
    if classes.threshold is not None:
        cut = score + scale * (sign * log(classes.threshold / (1 - classes.threshold)) - log(odds))
        notes.append(f"The model answers {labels[1]} at about {cut:.0f} points or {'more' if sign > 0 else 'fewer'}.")
    inputs = [v if isinstance(v, CategoricalInput) else v.replace(direction=sign * v.direction) for v in system.inputs]
    return system.changed(inputs=inputs, outputs=[output], rules=rules, classes=None, notes=[*notes, *system.notes])
