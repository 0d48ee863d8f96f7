"""What the page's script needs to know of a system, as JSON."""

import math
from typing import Any

import numpy as np
from msgspec.structs import asdict

from clearfis.exchange.code.program import Program, compile_system
from clearfis.report.pages.tables import shortened
from clearfis.seek import evolution, goals
from clearfis.seek.grid import grid_of, typical_row
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.explain import attribution
from clearfis.system.expression import Expr
from clearfis.system.fitted.mixture import whitening
from clearfis.system.fitted.scorecard import COVERAGE
from clearfis.system.mamdani.defuzzification import Defuzzify
from clearfis.system.variables import Input
from clearfis.tables.cells.levels import level_name
from clearfis.text.rules import listing
from clearfis.text.rules.conclusions import units

_MOST_PHRASES = 4
_CONSTANTS = (
    (evolution, ("POINTS", "GENERATIONS", "MOST_COUNTED", "ELITE", "BACK", "ANYWHERE")),
    (goals, ("TIE_BREAK", "LEAD")),
)


def script_data(system: FuzzySystem, inputs: list[Input]) -> dict[str, Any]:
    """A row in the script has a value for each of `inputs`, which are those in use."""
    program, classes = compile_system(system), system.classes
    place = {variable.name: position for position, variable in enumerate(inputs)}
    typical, weights = typical_row(system), goals.change_weights(system)
    columns = [system.inputs.index(variable) for variable in inputs]
    # A rate's interval depends on an exposure, for which the page has no field.
    has_intervals = system.has_intervals and system.exposure is None
    return {
        "steps": [[step.name, _as_json(step.value)] for step in program.steps],
        "results": program.results,
        "firing": program.firing,
        "inputs": [_input(system, j) | {"typical": typical[j], "weight": weights[j]} for j in columns],
        "outputs": [{"name": o.name, "unit": units(system).get(o.name, ""), "range": o.range} for o in system.outputs],
        "classes": classes and asdict(classes) | {"labels": [level_name(label) for label in classes.labels]},
        "multiplies": system.multiplies,
        "isLearned": bool(system.distributions),
        "rules": [_short(listing.rule_phrases(system, rule)) for rule in system.rules],
        "reasons": None if attribution.obstacle(system) else _reasons(system, program, place),
        "intervals": [_interval(one, place) for one in system.each] if has_intervals else None,
        "mixture": _mixture(system, place),
        "constants": {name: getattr(module, name) for module, names in _CONSTANTS for name in names},
    }


def _short(phrases: list[str]) -> str:
    """A long rule is printed in full above."""
    if len(phrases) > _MOST_PHRASES:
        phrases = [f"IF its {len(phrases) - 1} conditions hold", phrases[-1]]
    return shortened(" ".join(phrases))


def _as_json(value: Any) -> Any:
    if isinstance(value, Defuzzify):
        tallies = [[name, kind, _as_json(formula)] for tallies in value.passes for name, kind, formula in tallies]
        job: dict[str, Any] = {"low": value.low, "high": value.high, "steps": value.steps, "tallies": tallies}
        job |= {"merged": _as_json(value.merged), "result": _as_json(value.result)}
        job |= {"knots": [*map(_as_json, value.knots), value.beyond]}
        return ["defuzzify", job | {"samples": [[name, _as_json(place)] for name, place in value.samples.items()]}]
    if isinstance(value, Expr):
        return [value.op, *map(_as_json, value.args)]
    # JSON has no NaN or infinity, and JavaScript's Number reads these words.
    return value if isinstance(value, str) or math.isfinite(value) else str(value).replace("inf", "Infinity")


def _input(system: FuzzySystem, column: int) -> dict[str, Any]:
    variable = system.inputs[column]
    conditions = system.rule_table.conditions
    return {
        "name": variable.name,
        "column": column,
        "unit": units(system).get(variable.name, ""),
        "levels": variable.levels if isinstance(variable, CategoricalInput) else None,
        "isPartial": isinstance(variable, CategoricalInput) and variable.partial,
        "fill": variable.fill,
        "hasRulesOnMissing": any(c.input == variable.name and c.term is None for c in conditions),
        **grid_of(system, variable)._asdict(),
    }


def _reasons(system: FuzzySystem, program: Program, place: dict[str, int]) -> dict[str, Any]:
    """See `system.explain.attribution`."""
    rules = []
    for rule in system.rules:
        factors = [
            {
                "input": place[name],
                "matches": [program.matches[condition] for condition in conditions],
                "mean": attribution.mean_match(system, conditions),
            }
            for name, conditions in attribution.by_input(rule).items()
        ]
        nodes, weights = attribution.quadrature(len(factors))
        effects = rule.weight * attribution.effects_of(system, rule)
        rules.append({"factors": factors, "effects": effects.tolist(), "nodes": [*nodes], "weights": [*weights]})
    return {"average": attribution.reasons(system, np.empty((0, len(system.inputs))))[0].tolist(), "rules": rules}


def _interval(system: FuzzySystem, place: dict[str, int]) -> dict[str, Any]:
    calibration = system.calibration
    assert calibration is not None
    factors = [asdict(factor) | {"input": place.get(factor.input or "")} for factor in calibration.factors]
    blanks = [place[name] for name in calibration.blanks]
    return {"reaches": calibration.reaches(COVERAGE), "floor": calibration.floor, "factors": factors, "blanks": blanks}


def _mixture(system: FuzzySystem, place: dict[str, int]) -> dict[str, Any] | None:
    """The first mixture for which the page has a field for each input."""
    mixture = next((mixture for mixture in system.mixtures if place.keys() >= set(mixture.inputs)), None)
    if mixture is None:
        return None
    size = len(mixture.inputs)
    inverse, log_determinants = whitening(np.reshape(mixture.covariances, (-1, size, size)))
    return {name: getattr(mixture, name) for name in ("center", "spread", "means", "least")} | {
        "inputs": [place[name] for name in mixture.inputs],
        "precisions": (inverse.transpose(0, 2, 1) @ inverse).tolist(),
        "heights": (np.log(mixture.shares) + log_determinants).tolist(),
    }
