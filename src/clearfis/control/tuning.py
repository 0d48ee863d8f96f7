"""Tuning a controller against any cost, such as that of a simulation."""

import sys
from collections.abc import Callable
from contextlib import suppress
from math import inf, isnan
from typing import Any

import numpy as np
from cmaes import CMA
from joblib import Parallel, delayed, effective_n_jobs

from clearfis.arrays import Floats
from clearfis.control.controller import RefusedInput
from clearfis.errors import ClearfisError
from clearfis.estimators.parameters import whole
from clearfis.learn.tuning import holding
from clearfis.learn.tuning.candidates import Candidates
from clearfis.learn.tuning.descent import MAX_TERMS
from clearfis.system import FuzzySystem

# The first candidates lie about so far from the given system, in ranges.
_FIRST_SPREAD, _POPULATION, _REPORTS = 0.1, 16, 10


def tune(
    system: FuzzySystem,
    cost: Callable[[Callable[..., Any]], float],
    *,
    pin: Any = (),
    conclusions: bool = False,
    weights: bool = False,
    keep_symmetry: bool = True,
    max_evaluations: int = 1000,
    random_state: int | None = 0,
    n_jobs: int = -1,
    verbose: bool = True,
) -> FuzzySystem:
    """Move a system's terms so that a cost falls, by CMA-ES. The terms stay in order and distinct.

    Ctrl-C stops the search, and gives the best system so far.

    Parameters
    ----------
    system : FuzzySystem
        Where to start. Its rules and labels are kept.
    cost : function
        It takes a candidate's `controller()` and returns the number to minimise. A candidate is the worst if that is
        NaN, or if the loop runs away to values that the controller refuses.
    pin : list of pairs
        Inputs by name, and the output that must come out there, as in `[({"e": 0, "de": 0}, 0)]`.
    conclusions, weights : bool
        Whether to tune what each rule concludes, and its weight. Locked rules stay as they are.
    keep_symmetry : bool
        If negating the inputs negates the output, whether that stays so.
    max_evaluations : int
        About how often the cost is called.
    random_state : int
        The seed. The result does not depend on `n_jobs`.
    n_jobs : int
        The number of processes, or -1 for one on each core. With 1, the cost runs in this one.
    verbose : bool
        Whether to write the progress to standard error.

    Returns
    -------
    FuzzySystem
        The one with the least cost.

    Examples
    --------
    >>> from clearfis import FuzzySystem, tune
    >>> rules = "IF error is low THEN push -1; IF error is high THEN push +1".split("; ")
    >>> system = FuzzySystem.from_rules(rules, {"error": {"low": -2, "high": 2}}, "push")
    >>> options = {"conclusions": True, "max_evaluations": 200, "n_jobs": 1, "verbose": False}
    >>> tuned = tune(system, lambda step: abs(step(1.0) - 0.8), **options)
    >>> round(tuned.controller()(1.0), 1)
    0.8
    """
    if not isinstance(system, FuzzySystem) or system.classes is not None or system.multiplies:
        raise ClearfisError("tune takes a FuzzySystem that predicts numbers, and whose effects are not factors.")
    if sum(len(variable.terms) for variable in (*system.used_inputs, *system.outputs)) > MAX_TERMS:
        raise ClearfisError(f"tune takes a system of up to {MAX_TERMS} terms.")
    rounds = -(-whole("max_evaluations", max_evaluations, 1, 10**8) // _POPULATION)
    system, pins = system.bare().replace(rules=[r.unmeasured() for r in system.rules]), holding.Pins.of(system, pin)
    mirrored = keep_symmetry and pins.keep_symmetric(system)
    candidates = Candidates(system, pins, mirrored, conclusions, weights)
    if not candidates.size:
        raise ClearfisError("No term of this system can move. To tune its rules, pass conclusions=True.")
    best = candidates.at(np.zeros(candidates.size))[1]
    least = first = _cost_of(best.controller(), cost)
    # CMA-ES needs two coordinates.
    search = CMA(np.zeros(max(candidates.size, 2)), _FIRST_SPREAD, seed=random_state, population_size=_POPULATION)
    n_parts = min(effective_n_jobs(n_jobs), _POPULATION)
    with suppress(KeyboardInterrupt), Parallel(n_parts) as parallel:
        for done in range(1, rounds + 1):
            parts = np.array_split(np.array([search.ask() for _ in range(_POPULATION)]), n_parts)
            tried = [one for part in parallel(delayed(_tried)(candidates, cost, own) for own in parts) for one in part]
            for _, value, candidate in tried:
                if candidate is not None and value < least:
                    best, least = candidate, value
            search.tell([(point, value) for point, value, _ in tried])
            if verbose and done * _REPORTS // rounds > (done - 1) * _REPORTS // rounds:
                print(f"Tuning: {done / rounds:4.0%}, the cost is {least:.4g}, from {first:.4g}", file=sys.stderr)
            if search.should_stop():
                break
    if least == inf:
        raise ClearfisError("No candidate had a finite cost. Check the cost on system.controller().")
    return best


def _tried(candidates: Candidates, cost: Any, points: Floats) -> list[tuple[Floats, float, FuzzySystem | None]]:
    results: list[tuple[Floats, float, FuzzySystem | None]] = []
    for point in points.copy():
        try:
            point[: candidates.size], system = candidates.at(point[: candidates.size])
        except ClearfisError:
            results.append((point, inf, None))
        else:
            results.append((point, _cost_of(system.controller(), cost), system))
    return results


def _cost_of(step: Callable[..., Any], cost: Any) -> float:
    try:
        value = float(cost(step))
    except (RefusedInput, OverflowError):
        return inf
    return inf if isnan(value) else value
