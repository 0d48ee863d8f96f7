"""`FuzzySystem.refit`: new conclusions, their errors on held-out rows, and what the rows show of the result."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import counted
from clearfis.errors import ClearfisError
from clearfis.learn.conclusions import refitting
from clearfis.learn.diagnostics import leads, support
from clearfis.learn.folds import FOLDS
from clearfis.learn.rows import SAMPLE_ROWS, LocalRows, Shard, Training, distinct_rows
from clearfis.learn.threads import Threads
from clearfis.system import FuzzySystem
from clearfis.system.inference import evaluate

_LEAST_ROWS_TO_TEST = 20
_REFITTED = "The conclusions were fitted again"


def refit(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats, exposure: Floats | None) -> FuzzySystem:
    """`goal` is (rows, outputs) or, for classes, 1 at each row's own."""
    result = refitting.refit(system, matrix, goal, weight)
    rows = refitting.shard_of(system, matrix, goal, weight, exposure)
    if system.inference.kind == "average" and system.rules:
        result = leads.with_leads(result, LocalRows([rows]), weight.sum())
        result = leads.with_gists(result, rows) if leads.has_gists(system) else result
    result = _tested(support.described(result, matrix, weight), system, rows)
    note = f"{_REFITTED}, on {counted(len(rows.y), 'row')}."
    if result.each[0].scorecard is not None:
        note += " The scores take the terms and conditions as given, and so flatter them if they came from those rows."
    return result.replace(notes=[*(old for old in system.notes if not old.startswith(_REFITTED)), note])


def _tested(result: FuzzySystem, system: FuzzySystem, rows: Shard) -> FuzzySystem:
    """With scores and intervals from refits that each leave a fold of the rows out. Equal rows stay together."""
    n_rows = len(rows.y)
    sample = distinct_rows(rows._replace(x=rows.x.copy()), 0, Threads()).take(slice(SAMPLE_ROWS))
    if len(sample.y) < _LEAST_ROWS_TO_TEST:
        return result
    goal = sample.targets if system.classes is None else sample.targets == np.arange(len(system.classes.labels))
    fold, outputs = np.arange(len(sample.y)) % FOLDS, np.empty((len(sample.y), len(system.outputs)))
    try:
        for is_out in (fold == number for number in range(FOLDS)):
            blind = refitting.refit(system, sample.x[~is_out], goal[~is_out].astype(float), sample.weight[~is_out])
            outputs[is_out] = evaluate(blind, sample.x[is_out])
    except ClearfisError:
        # A fold may hold every event of a count, or all that upholds a constraint.
        return result
    answered = np.flatnonzero(~np.isnan(outputs).any(axis=1))
    if len(answered) < _LEAST_ROWS_TO_TEST:
        return result
    data = Training(result.inputs, (), result.outputs, LocalRows([sample]), sample, n_rows, Threads(), 0)
    return support.judged(result, data, sample.take(answered), outputs[answered])
