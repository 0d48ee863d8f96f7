"""A dataset whose rows stay on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.tables.dataset import Dataset, read_dataset
from clearfis.tables.names import find_column
from clearfis.workflow import scoring

_SAMPLE_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class ClusterDataset(Dataset):
    """`X` and `y` are a sample of the Dask data frame `table`."""

    table: Any

    def columns_of(self, table: Any) -> tuple[Any, Any]:
        """The inputs and the target of `table` or of a part of it."""
        numbers = {name: float for name in self.X if name not in self.categories}
        return table[list(self.X)].astype(numbers), table[self.y.name]

    def hold_out(self, estimator: Any, seed: int) -> scoring.HeldOut:
        train, test = self.table.random_split([1 - scoring.TEST_SHARE, scoring.TEST_SHARE], random_state=seed)
        model = clone(estimator).fit(*self.columns_of(train))
        samples = (scoring.Part(*self.columns_of(_sample(part, seed))) for part in (train, test))
        return scoring.judged(model, len(train), *samples)


def _sample(table: Any, seed: int) -> Any:
    share = min(1.0, _SAMPLE_ROWS / max(len(table), 1))
    return table.sample(frac=share, random_state=seed).compute().reset_index(drop=True)


@contextmanager
def cluster_dataset(
    path: PathLike, target: str | int, scheduler: str, *, seed: int = 0, **choices: Any
) -> Iterator[ClusterDataset]:
    """Within the block, a Parquet file or folder as a dataset on the Dask cluster at the address `scheduler`.

    `choices` are `task`, `drop`, `keep` and `category`, as in `read_dataset`.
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
        sample = read_dataset(_sample(known, seed), target, **choices)
        whole = replace(sample, n_rows=len(known), rows_without_target=len(table) - len(known))
        yield ClusterDataset(**vars(whole), table=known)
