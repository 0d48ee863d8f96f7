"""A dataset whose rows stay on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from clearfis.errors import ClearfisError
from clearfis.estimators.splitting import TimeSplit, dealt, ranks
from clearfis.files import PathLike
from clearfis.system import FuzzySystem
from clearfis.tables.dataset import Dataset, read_dataset
from clearfis.tables.names import find_column
from clearfis.workflow.table import scoring
from clearfis.workflow.table.splits import FOLDS, TEST_SHARE, Subset

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class ClusterDataset(Dataset):
    """`X` and `y` are a sample of the Dask data frame `table`."""

    table: Any

    def subset(self, table: Any) -> Subset:
        """The inputs, the target and any times or groups of `table` or of a part of it."""
        numbers = {name: float for name in self.X if name not in self.categories}
        groups = table[self._by] if self._by else None
        return Subset(table[list(self.X)].astype(numbers), table[self.y.name], {}, self._rows.kind, groups)

    @cached_property
    def _rows(self) -> Subset:
        return Subset.of(self)

    @property
    def _by(self) -> str:
        return next((str(own.name) for own in (self.order, self.groups) if own is not None), "")

    def hold_out(self, estimator: Any, system: FuzzySystem, seed: int) -> scoring.HeldOut:
        rows, by = self._rows, self._by
        pieces = self._split(by, seed)
        model = self.subset(pieces[0]).fit(clone(estimator))
        train, test = (self.subset(_sample(piece, seed)) for piece in pieces)
        result = scoring.judged([(model, train, test)], system, test.parts(np.arange(len(test.y))), self.n_rows)
        units = rows.n_units if rows.kind == "group" else self.n_rows
        return replace(result, scorecard=result.scorecard.replace(split=rows.kind, by=by, units=units))

    def _split(self, by: str, seed: int) -> list[Any]:
        """The training rows and the test rows. The sample says where the latest begin, or which groups to test."""
        if self.order is not None:
            _, latest = next(TimeSplit(1, TEST_SHARE).split(self.X, groups=self.order))
            is_test = (self.table[by] >= self.order.iloc[latest].min()).fillna(False)
        elif self.groups is not None:
            is_test = self.table[by].isin(self.groups[dealt(self.groups, FOLDS, seed) == 0].unique().tolist())
        else:
            return self.table.random_split([1 - TEST_SHARE, TEST_SHARE], random_state=seed)
        return [self.table[~is_test], self.table[is_test]]


def _sample(table: Any, seed: int) -> Any:
    share = min(1.0, _SAMPLE_ROWS / max(len(table), 1))
    return table.sample(frac=share, random_state=seed).compute().reset_index(drop=True)


@contextmanager
def cluster_dataset(
    path: PathLike, target: str | int, scheduler: str, *, seed: int = 0, **choices: Any
) -> Iterator[ClusterDataset]:
    """A context manager for a dataset whose rows stay on a Dask cluster, as in `clearfis fit --scheduler`.

    Parameters
    ----------
    path : str or Path
        A Parquet file or folder, which the workers must see at the same path.
    target : str or int
        The column to predict.
    scheduler : str
        The scheduler's address.
    seed : int
        The seed of the sample that describes the table.
    **choices
        `task`, `drop`, `keep`, `category`, and one column as `order_by` or `group`, as in `read_dataset`.

    Yields
    ------
    Dataset
        `fit_dataset` takes it. Its `X` and `y` are a sample of up to 100,000 rows.

    Examples
    --------
    >>> import pandas as pd
    >>> from distributed import LocalCluster
    >>> from clearfis import cluster_dataset
    >>> pd.DataFrame({"load": [1.5, 2.5, 4.0], "wear": [3, 5, 8]}).to_parquet("wear.parquet")
    >>> local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "processes": False}
    >>> with LocalCluster(n_workers=1, **local) as cluster:
    ...     with cluster_dataset("wear.parquet", "wear", cluster.scheduler_address) as dataset:
    ...         print(dataset.n_rows)
    3
    """
    try:
        import dask.dataframe
        from distributed import Client
    except ImportError:
        raise ClearfisError("--scheduler needs Dask: pip install 'dask[dataframe,distributed]'") from None
    try:
        table = dask.dataframe.read_parquet(Path(path).resolve())
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise ClearfisError(f"--scheduler needs Parquet and a scheduler that answers: {error}") from None
    with client:
        known = table.dropna(subset=[find_column(list(table.columns), target)]).persist()
        rows = _sample(known, seed)
        sample = read_dataset(rows, target, **choices)
        if sample.order is not None:
            # The workers compare the column's own values, so those must sort as the times do.
            own = rows.get(sample.order.name)
            if own is None or sample.groups is not None or (ranks(own) != ranks(sample.order)).any():
                raise ClearfisError(
                    "On a cluster, one column that sorts gives the time or the groups. For more, fit in memory, or "
                    "pass --random-split."
                )
            sample = replace(sample, order=own)
        whole = replace(sample, n_rows=len(known), rows_without_target=len(table) - len(known))
        yield ClusterDataset(**vars(whole), table=known)
