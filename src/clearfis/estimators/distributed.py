"""Dask arrays and data frames. The rows stay on the workers; sums, one sample and a few extreme rows come back.

Every partition is a pure function of its source, so Dask can make it again when a worker is lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd

from clearfis.errors import ClearfisError
from clearfis.learn.rows import SAMPLE_ROWS
from clearfis.system.variables import MAX_LEVELS
from clearfis.tables import frames

Partition = tuple[pd.DataFrame, pd.Series]


class _Bound:
    """A function with its further arguments, in a form that Dask does not look inside."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self._function, self._args = function, args

    def __call__(self, shard: Any) -> Any:
        return self._function(shard, *self._args)


class DaskRows:
    def __init__(self, shards: Sequence[Any]) -> None:
        self._shards = shards

    def _lazily(self, function: Callable[..., Any], args: tuple[Any, ...]) -> list[Any]:
        return list(map(dask.delayed(_Bound(function, args), name=function.__name__, pure=False), self._shards))

    def map(self, function: Callable[..., Any], *args: Any) -> "DaskRows":
        return DaskRows(dask.persist(*self._lazily(function, args)))

    def sum(self, function: Callable[..., Any], *args: Any) -> Any:
        return reduce(add, dask.compute(*self._lazily(function, args)))


def _pieces(values: Any) -> list[Any]:
    if isinstance(values, da.Array):
        values = values.rechunk({1: -1}) if values.ndim == 2 else values
    return list(np.ravel(values.to_delayed()) if isinstance(values, da.Array) else values.to_delayed())


def _paired(X: Any, y: Any) -> Partition:
    frame, target = frames.as_frame(X), y if isinstance(y, pd.Series) else pd.Series(np.ravel(y))
    if len(frame) != len(target):
        raise ClearfisError(f"A partition has {len(frame)} rows of X and {len(target)} of y. Partition them alike.")
    if target.isna().any():
        raise ClearfisError(f"The target {target.name or 'y'!r} is missing (NaN) in some rows. Drop such rows.")
    return frame.reset_index(drop=True), target.reset_index(drop=True)


def _alone(values: Any) -> Partition:
    return pd.DataFrame(index=range(len(values))), pd.Series(values)


def _length(part: Partition) -> list[int]:
    return [len(part[1])]


def _sampled(part: Partition, share: float, seed: int) -> list[Partition]:
    rows = np.flatnonzero(np.random.default_rng([seed, len(part[1])]).random(len(part[1])) < share)
    return [(part[0].iloc[rows], part[1].iloc[rows])]


def _witnesses(part: Partition, levelled: Sequence[int]) -> list[Partition]:
    """Rows that show each column's least and greatest values, a missing one, and each of its levels."""
    rows = set()
    for position, column in enumerate([*(column for _, column in part[0].items()), part[1]]):
        rows.add(int(column.isna().argmax()))
        if column.dtype.kind in "iuf" and column.notna().any():
            rows |= {int(column.argmin()), int(column.argmax())}
        if column.dtype.kind not in "iuf" or position in levelled:
            rows.update(np.flatnonzero(~column.duplicated())[: MAX_LEVELS + 1].tolist())
    return [(part[0].iloc[sorted(rows)], part[1].iloc[sorted(rows)])]


def _joined(parts: Sequence[Partition]) -> Partition:
    return pd.concat([X for X, _ in parts], ignore_index=True), pd.concat([y for _, y in parts], ignore_index=True)


@dataclass(frozen=True)
class Partitions:
    """`rows` are pairs of inputs and target, and `sample` is a uniform sample of them."""

    rows: DaskRows
    n_rows: int
    sample: Partition

    @classmethod
    def of(cls, X: Any, y: Any, seed: int) -> "Partitions":
        if isinstance(X, da.Array) and not np.isnan(X.shape[0]) and np.shape(y)[:1] == X.shape[:1]:
            y = da.asarray(y).rechunk({0: X.chunks[0]})
        if not dask.is_dask_collection(y) or len(inputs := _pieces(X)) != len(targets := _pieces(y)):
            raise ClearfisError("With a Dask X, y must be a Dask collection with the same partitions.")
        pairs = dask.persist(*map(dask.delayed(_paired), inputs, targets))
        lengths = DaskRows(pairs).sum(_length)
        if not sum(lengths):
            raise ClearfisError("The data has no rows.")
        rows = DaskRows([pair for pair, length in zip(pairs, lengths, strict=True) if length])
        return cls(rows, sum(lengths), _joined(rows.sum(_sampled, SAMPLE_ROWS / sum(lengths), seed)))

    def sample_of(self, column: Any, seed: int) -> pd.Series:
        """A further column, which is partitioned as the rows are, at the rows of the `sample`."""
        if not dask.is_dask_collection(column):
            raise ClearfisError("With a Dask X, groups must be a Dask collection with the same partitions.")
        pieces = DaskRows(_pieces(column)).map(_alone)
        if [length for length in pieces.sum(_length) if length] != self.rows.sum(_length):
            raise ClearfisError("groups must be partitioned as X is.")
        return _joined(pieces.sum(_sampled, SAMPLE_ROWS / self.n_rows, seed))[1]

    def survey(self, levelled: Sequence[int]) -> Partition:
        """Few rows with the ranges and levels of all. `levelled` are the columns of codes; the target is last."""
        if len(self.sample[1]) == self.n_rows:
            return self.sample
        X, y = _joined([self.sample, *self.rows.sum(_witnesses, levelled)])
        distinct = ~X.duplicated() | ~y.duplicated() | (X.index < len(self.sample[1]))
        return X[distinct], y[distinct]


def lazily(function: Callable[[Any], Any], X: Any, like: np.ndarray) -> Any:
    """A Dask array of `function` on each partition, whose results are shaped and typed as `like`."""
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * X.npartitions
    tasks = map(dask.delayed(_Bound(function, ()), name="predict", pure=False), _pieces(X))
    return da.concatenate(
        [da.from_delayed(t, (n, *like.shape[1:]), like.dtype) for t, n in zip(tasks, lengths, strict=True)]
    )
