"""Whether a model still holds on new rows."""

from math import sqrt
from typing import Any

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import percent
from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.learn.diagnostics import drift
from clearfis.system import FuzzySystem, intervals, novelty
from clearfis.system.fitted.scorecard import COVERAGE, PARTS, Scorecard, scorecard
from clearfis.tables import frames, weights
from clearfis.tables.model_inputs import open_for
from clearfis.tables.options import ReadOptions
from clearfis.text.results import scores
from clearfis.text.rules.conclusions import FIRM
from clearfis.workflow.table.check_result import Check, effect_now, part_name, shift_text

# A model fails only by this many standard errors, and beyond this share of its error or this much of its coverage.
_Z, _ERROR_SLACK, _COVERAGE_SLACK = 2.6, 0.1, 0.03
# The share of rows that may be unlike any in training.
_MOST_UNFAMILIAR = 0.05
# A firm part whose effect has changed by this many standard errors fails the model on its own.
_Z_FOR_A_RULE = 5.0
_MOST_ROWS_FOR_RULES = 50_000


def check(system: FuzzySystem, X: Any, y: Any = None, sample_weight: Any = None, exposure: Any = None) -> Check:
    """See `FuzzySystem.check`."""
    matrix = frames.encode_watched(X, system, system.schema)
    if not len(matrix):
        raise ClearfisError("There are no rows to check.")
    if y is not None and system.exposure is not None and exposure is None:
        raise ClearfisError("This model predicts rates, so checking its scores needs the rows' exposure.")
    if y is None:
        amounts = weights.exposures(exposure, len(matrix))
        weight = weights.effective(weights.amounts(sample_weight, "sample_weight", len(matrix)) * amounts)
    else:
        totals = frames.targets(system, y, len(matrix))
        matrix, goal, weight, amounts = weights.observed(system, matrix, y, sample_weight, exposure)
    promise = system.each[0].scorecard
    # Rows of one group tell about as much of the inputs as one row does.
    rows_per_unit = promise.rows / promise.units if promise and promise.units else 1.0
    n_before, n_after = promise.rows / rows_per_unit if promise else np.inf, max(weight.sum() / rows_per_unit, 1.0)
    moved = {
        shift.input: shift_text(system, shift) for shift in drift.shifts(system, matrix, weight, n_before, n_after)
    }
    unfamiliar = float(np.average(novelty.unfamiliar(system, matrix), weights=weight))
    if y is None:
        failures = [f"These inputs have moved: {', '.join(moved)}."] if moved else []
        if unfamiliar > _MOST_UNFAMILIAR + _Z * sqrt(_MOST_UNFAMILIAR / n_after):
            failures.append(f"{percent(unfamiliar).capitalize()} of the rows are unlike any in training.")
        return Check(system, len(matrix), None, moved, {}, unfamiliar, failures)
    if len(system.each) > 1:
        pairs = zip(system.each, totals.T, strict=True)
        each = [check(one, X, own, sample_weight, exposure) for one, own in pairs]
        failures = [f"{one.system.target}: {failure}" for one in each for failure in one.failures]
        return Check(system, len(matrix), None, moved, {}, unfamiliar, failures, tuple(each))
    card = _scored(system, matrix, goal, weight, amounts)
    rows = slice(None, None, -(-len(matrix) // _MOST_ROWS_FOR_RULES))
    changed = drift.changes(system, matrix[rows], goal[rows, -len(system.outputs) :].T, weight[rows], rows_per_unit)
    failures = _score_failures(system, card, rows_per_unit)
    failures += [
        f"{part_name(change.part)} was firm, and {effect_now(change.ratio)}"
        for change in changed
        if change.z > _Z_FOR_A_RULE and max(system.rules[n].recurrence or 0.0 for n in change.part.rules) >= FIRM
    ]
    broken = {position + 1: round(change.ratio, 2) for change in changed for position in change.part.rules}
    return Check(system, len(matrix), card, moved, broken, unfamiliar, failures)


def _scored(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats, exposure: Floats) -> Scorecard:
    actual = goal.argmax(axis=1).astype(float) if system.classes else goal[:, 0]
    # Neighbouring rows share a part, so that errors which run in spells widen the margins.
    parts = np.arange(len(matrix)) * PARTS // len(matrix)
    outcomes = intervals.outcomes(system, matrix, actual, weight, parts, exposure)
    if np.isnan(outcomes.predicted).any():
        raise ClearfisError(
            f"No rule fires on row {int(np.isnan(outcomes.predicted).argmax()) + 1}, so it has no prediction."
        )
    return scorecard(outcomes, system.classes, len(matrix), system.loss)


def _score_failures(system: FuzzySystem, card: Scorecard, rows_per_unit: float) -> list[str]:
    failures, promise, key = [], system.scorecard, "log_loss" if system.classes else "mae"
    if promise is not None and key in promise.ours:
        was, now, sizes = promise.ours[key], card.ours[key], promise.test_rows / card.test_rows
        # The new rows' own spread speaks for them only as far as one wild row may explain the difference.
        own = min(dict(card.errors).get(key, 0.0), now * sqrt(2 / card.test_rows))
        before = dict(promise.errors).get(key, own / sqrt(sizes))
        by_chance = _Z * np.hypot(before, max(own, before * sqrt(sizes)))
        if now - was > max(_ERROR_SLACK * was, by_chance, 1e-12):
            found, promised = (scores.score_text(key, value) for value in (now, was))
            failures.append(f"The {scores.NAMES[key]} is {found}, where {promised} was promised.")
    if system.calibration is not None and "coverage" in card.ours:
        variance = COVERAGE * (1 - COVERAGE) * rows_per_unit * (1 / card.test_rows + 1 / system.calibration.rows)
        if card.ours["coverage"] < COVERAGE - _COVERAGE_SLACK - _Z * sqrt(variance):
            failures.append(f"The {COVERAGE:.0%} intervals hold {card.ours['coverage']:.0%} of the true values.")
    return failures


def check_file(system: FuzzySystem, path: PathLike, **reading: Any) -> Check:
    r"""Check a model on the rows of a file, as `clearfis check` does.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    path : str or Path
        The table. If some of its rows have a target, only those count.
    **reading
        How the file is written, as in `read_dataset`.

    Returns
    -------
    Check
        It is as from `FuzzySystem.check`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import FuzzySystem, check_file
    >>> _ = Path("later.csv").write_text("age,risk\n40,1\n70,4\n80,2\n")
    >>> check_file(FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk"), "later.csv").scores["mae"]
    1.0
    """
    with open_for(system, path, ReadOptions(**reading)) as inputs:
        chunk = inputs.table.whole()
        (X, y), exposure = inputs.with_target(chunk), inputs.exposure(chunk)
    inputs.table.warn()
    if y is None or exposure is None:
        return check(system, X, y)
    return check(system, X, y.mul(exposure[y.index], axis=0), exposure=exposure[y.index])
