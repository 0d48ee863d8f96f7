"""Where `fit` keeps its rows: in memory, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from clearfis.cli.dataset import Choices, Dataset, read_dataset
from clearfis.errors import ClearfisError
from clearfis.estimators import scoring
from clearfis.tables.options import ReadOptions
from clearfis.tables.reader import find_column

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class InMemory:
    dataset: Dataset

    @property
    def whole(self) -> tuple[Any, Any]:
        return self.dataset.X, self.dataset.y

    def hold_out(self, estimator: Any, seed: int) -> scoring.HeldOut:
        return scoring.hold_out(estimator, *self.whole, seed)


@dataclass(frozen=True)
class OnCluster:
    """`dataset` describes a sample of the Dask data frame `table`."""

    dataset: Dataset
    table: Any

    def _columns(self, table: Any) -> tuple[Any, Any]:
        X, y = self.dataset.X, self.dataset.y
        return table[list(X)].astype({name: float for name in X if name not in self.dataset.categories}), table[y.name]

    @property
    def whole(self) -> tuple[Any, Any]:
        return self._columns(self.table)

    def hold_out(self, estimator: Any, seed: int) -> scoring.HeldOut:
        train, test = self.table.random_split([1 - scoring.TEST_SHARE, scoring.TEST_SHARE], random_state=seed)
        model = clone(estimator).fit(*self._columns(train))
        samples = (self._columns(_sample(part, seed)) for part in (train, test))
        return scoring.judged(model, len(train), *samples)


def _sample(table: Any, seed: int) -> Any:
    return (
        table.sample(frac=min(1.0, _SAMPLE_ROWS / max(len(table), 1)), random_state=seed)
        .compute()
        .reset_index(drop=True)
    )


@contextmanager
def open_rows(
    data: Path | None, choices: Choices, reading: ReadOptions, scheduler: str | None, seed: int
) -> Iterator[InMemory | OnCluster]:
    if scheduler is None:
        yield InMemory(read_dataset(data, choices, reading))
        return
    if data is None or choices.target is None or reading != ReadOptions():
        raise ClearfisError(
            "--scheduler needs a Parquet file or folder and --target, and takes no options for reading text."
        )
    try:
        import dask.dataframe
        from distributed import Client
    except ImportError:
        raise ClearfisError("--scheduler needs Dask: pip install 'dask[dataframe,distributed]'") from None
    try:
        table = dask.dataframe.read_parquet(data.resolve())
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise ClearfisError(f"--scheduler needs Parquet and a scheduler that answers: {error}") from None
    with client:
        known = table.dropna(subset=[find_column(list(table.columns), choices.target)]).persist()
        dataset = read_dataset(data, choices, reading, _sample(known, seed))
        yield OnCluster(replace(dataset, n_rows=len(known), rows_without_target=len(table) - len(known)), known)
