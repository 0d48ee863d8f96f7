"""New conclusions for given rules, their errors on held-out rows, and what the rows show of the result."""

from dataclasses import replace

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.digits import counted
from clearfis.errors import ClearfisError
from clearfis.learn.conclusions import refitting
from clearfis.learn.diagnostics import leads, support
from clearfis.learn.folds import FOLDS, Split
from clearfis.learn.rows import SAMPLE_ROWS, LocalRows, Shard, Training, distinct_rows
from clearfis.learn.threads import Threads
from clearfis.system import FuzzySystem
from clearfis.system.inference import evaluate

_LEAST_ROWS_TO_TEST = 20
_REFITTED = "The conclusions were fitted again"


def refit(
    system: FuzzySystem,
    matrix: Floats,
    goal: Floats,
    weight: Floats,
    exposure: Floats | None,
    held_out: tuple[Split, Integers] | None,
) -> FuzzySystem:
    """`goal` is (rows, outputs) or, for classes, 1 at each row's own. `held_out` has a split and each row's role."""
    result, (split, roles) = refitting.refit(system, matrix, goal, weight), held_out or (None, None)
    rows = refitting.shard_of(system, matrix, goal, weight, exposure, roles)
    if system.inference.kind == "average" and system.rules:
        result = leads.with_leads(result, LocalRows([rows]), weight.sum())
        result = leads.with_gists(result, rows) if leads.has_gists(system) else result
    result = support.described(result, matrix, weight)
    # Folds at random would promise far more than a model of dated or grouped rows can keep.
    if split is not None or system.split == "random":
        result = _tested(result, system, rows, split)
    note = f"{_REFITTED}, on {counted(len(rows.y), 'row')}."
    if result.each[0].scorecard is not None:
        note += " The scores take the terms and conditions as given, and so flatter them if they came from those rows."
    return result.replace(notes=[*(old for old in system.notes if not old.startswith(_REFITTED)), note])


def _tested(result: FuzzySystem, system: FuzzySystem, rows: Shard, split: Split | None) -> FuzzySystem:
    """With scores and intervals from refits of `system` that each leave some rows out. Equal rows stay together."""
    sample = distinct_rows(rows._replace(x=rows.x.copy()), 0, Threads()).take(slice(SAMPLE_ROWS))
    if len(sample.y) < _LEAST_ROWS_TO_TEST:
        return result
    data = Training(result.inputs, (), result.outputs, LocalRows([sample]), sample, len(rows.y), Threads(), 0, split)
    goal = sample.targets if system.classes is None else sample.targets == np.arange(len(system.classes.labels))
    # Repeats of a row would otherwise be dealt to different folds.
    folds = replace(data, sample=sample._replace(count=np.ones_like(sample.count))).folds(FOLDS)
    fold_of = np.zeros(len(sample.y), np.int64)
    outputs = np.full((len(sample.y), len(system.outputs)), np.nan)
    try:
        for number, (train, test) in enumerate(zip(folds.trains, folds.blocks, strict=False)):
            blind = refitting.refit(system, sample.x[train > 0], goal[train > 0].astype(float), train[train > 0])
            outputs[test > 0], fold_of[test > 0] = evaluate(blind, sample.x[test > 0]), number
    except ClearfisError:
        # A fold may hold every event of a count, or all that upholds a constraint.
        return result
    answered = np.flatnonzero(~np.isnan(outputs).any(axis=1))
    if len(answered) < _LEAST_ROWS_TO_TEST:
        return result
    parts = None if split is None else fold_of[answered]
    return support.judged(result, data, sample.take(answered), outputs[answered], parts)
