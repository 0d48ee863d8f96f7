"""From checked data to the `Training` that a learner is given, and from its system to the user's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats, Integers
from clearfis.digits import rounded
from clearfis.learn.rows import Rows, Shard, Training, distinct_rows, weighted_quantiles
from clearfis.learn.threads import Threads
from clearfis.system import FuzzySystem, NumericInput
from clearfis.system.variables import Input, Output
from clearfis.tables import columns, frames
from clearfis.tables.checks import copies
from clearfis.tables.schema import Schema

_LARGE_CELLS = 1_000_000


def column_major(frame: pd.DataFrame, workers: Threads) -> pd.DataFrame:
    """A large table of floats stored row by row, turned once so that every later pass over a column is quick."""
    if frame.size < _LARGE_CELLS or (frame.dtypes != np.float64).any() or frame.iloc[:, 0].to_numpy().flags.contiguous:
        return frame
    source, turned = frame.to_numpy(), np.empty(frame.shape, order="F")
    stretches = [slice(start, start + 2048) for start in range(0, len(frame), 2048)]
    workers.apply(lambda rows: np.copyto(turned[rows], source[rows]), stretches)
    return pd.DataFrame(turned, columns=frame.columns, copy=False)


def shard_of(
    part: tuple[pd.DataFrame, pd.Series],
    described: columns.Columns,
    classes: Any,
    name: str,
    seed: int,
    drops_copies: bool = False,
    roles: Integers | None = None,
) -> Shard:
    frame, target = part
    y = frames.numbers(target, name) if classes is None else pd.Index(classes).get_indexer(target).astype(float)
    matrix = frames.encode(frame, described.inputs, described.needed, missing_ok=True)
    shard = Shard(matrix, y, np.ones(len(y)), np.ones(len(y), np.int64), roles)
    return distinct_rows(without_copies(shard) if drops_copies else shard, seed, Threads())


def without_copies(shard: Shard) -> Shard:
    amounts = [shard.weight] if shard.exposure is None else [shard.weight, shard.exposure]
    rows = copies.originals(list(shard.x.T), [*shard.targets.T, *amounts])
    return shard if rows is None else shard.take(rows)


def training_on(
    described: columns.Columns,
    names: Sequence[str],
    y: Floats,
    rows: Rows,
    sample: Shard,
    n_rows: float,
    workers: Threads,
    seed: int,
) -> Training:
    inputs = tuple(_with_fill(variable, sample, index) for index, variable in enumerate(described.inputs))
    usable = tuple(index for index, variable in enumerate(inputs) if variable.name not in described.left_out)
    columns = zip(names, y.reshape(len(y), -1).T, strict=True)
    outputs = tuple(Output(name, (float(values.min()), float(values.max()))) for name, values in columns)
    return Training(inputs, usable, outputs, rows, sample, n_rows, workers, seed)


def _with_fill(variable: Input, sample: Shard, column: int) -> Input:
    """Make a missing number count as the median."""
    if not isinstance(variable, NumericInput) or variable.fill is not None:
        return variable
    values = sample.x[:, column]
    if np.isnan(values).all():
        return variable.replace(fill=variable.range[0])
    low, median, high = weighted_quantiles(values, sample.weight, [0.25, 0.5, 0.75])
    return variable.replace(fill=float(np.clip(rounded(median, (high - low) / 200), *variable.range)))


def finished(system: FuzzySystem, schema: Schema | None, is_scored: bool = True) -> FuzzySystem:
    """Scores of a population with weighted classes promise nothing about real rows, so such a system is not scored."""
    return system.replace(schema=schema, scorecard=system.scorecard if is_scored else None).without_unused_levels()
