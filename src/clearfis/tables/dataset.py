"""From a file and the user's choices to inputs and a target."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisError, listing
from clearfis.files import PathLike
from clearfis.system import CategoricalInput
from clearfis.tables.columns import DATE, describe_columns
from clearfis.tables.options import ReadOptions
from clearfis.tables.reader import find_column, open_table

TASKS = ("auto", "regression", "classification")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs `X` and target `y`, and what was decided on the way. It unpacks as `X, y`.

    `names` are all the file's columns, `left_out` gives the reason for each one that is not an input, and `notes`
    says what was skipped or merged.
    """

    X: pd.DataFrame
    y: pd.Series
    for_classes: bool
    names: list[str]
    categories: list[str]
    left_out: dict[str, str]
    rows_without_target: int
    notes: list[str]
    n_rows: int

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    def find(self, wanted: str) -> str:
        """The input with this name, or at this position in the file."""
        if (name := find_column(self.names, wanted)) not in self.X:
            raise ClearfisError(f"{name!r} is not an input: {self.left_out.get(name, 'it is the target')}.")
        return name


def read_dataset(
    source: PathLike | pd.DataFrame,
    target: str | int,
    *,
    task: str = "auto",
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    category: Collection[str] = (),
    **reading: Any,
) -> Dataset:
    """Read a table and choose its inputs and target, as `clearfis fit` does.

    Parameters
    ----------
    source : A file, or a data frame whose columns already have their types.
    target : The column to predict. Here and below, a column is a name or a position from 1.
    task : "regression", "classification", or "auto" to take a text or true/false target as classes.
    drop, keep, category : Columns to leave out; to use though they look like identifiers; and to take as categories.
    **reading : `sheet`, `missing`, `decimal`, `delimiter`, `encoding` and `header`, as in `ReadOptions`.
    """
    if task not in TASKS:
        raise ClearfisError(f"task must be one of {listing(TASKS)}, not {task!r}.")
    table = None
    if isinstance(source, pd.DataFrame):
        frame = source.rename(columns=str)
    else:
        with open_table(source, ReadOptions(**reading)) as table:
            frame = table.whole()
    names = list(frame)
    target = find_column(names, target)
    drop, keep, category = (_found(names, given) for given in (drop, keep, category))
    if target in drop:
        raise ClearfisError(f"{target!r} is the target, so it cannot be dropped.")
    left_out = {name: "as asked" for name in names if name in drop}
    if table is None:
        return _understood(frame.astype(dict.fromkeys(category, "category")), target, task, keep, left_out, [])
    left_out |= {name: DATE for name in names if name not in {target, *drop, *category} and table.is_date(frame[name])}
    for name in names:
        if name == target and task == "regression":
            frame[name] = table.numbers(frame[name])
        elif name not in left_out:
            frame[name] = table.values(frame[name], name in category)
    return _understood(frame.reset_index(drop=True), target, task, keep, left_out, table.notes)


def _found(names: list[str], wanted: Collection[str]) -> set[str]:
    return {find_column(names, name) for name in ([wanted] if isinstance(wanted, str) else wanted)}


def _understood(
    frame: pd.DataFrame, target: str, task: str, keep: Collection[str], left_out: dict[str, str], notes: list[str]
) -> Dataset:

    known = frame[frame[target].notna()]
    X, y = known.drop(columns=[target, *left_out]), known[target]
    if y.nunique() < 2:
        raise ClearfisError(
            f"The target {target!r} {'is empty' if y.empty else 'never varies'}, so there is nothing to learn."
        )
    declared = {*keep, *X.select_dtypes("category")}
    described = describe_columns(X, wanted=declared)
    left_out = left_out | described.left_out
    X = X.drop(columns=list(described.left_out))
    if X.columns.empty:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items()) or "the table has only one column"
        raise ClearfisError(f"There is no input to learn from ({reasons}).")
    categories = [v.name for v in described.inputs if isinstance(v, CategoricalInput) and v.name in X]
    for name in categories:
        levels = X[name].dropna().astype(str).drop_duplicates()
        if len(alike := levels[levels.str.casefold().duplicated(keep=False)]):
            notes = [*notes, f"{name} has levels that differ only in case, and count as different: {listing(alike)}"]
    # What was decided here must hold for any subset of the rows too.
    X = X.astype({name: "category" if name in categories else float for name in X})
    for_classes = task == "classification" or (task == "auto" and y.dtype.kind not in "iuf")
    if for_classes and y.dtype.kind == "f":
        y = y.astype("int64") if (y % 1 == 0).all() else y.astype(str)
    return Dataset(X, y, for_classes, list(frame), categories, left_out, len(frame) - len(known), notes, len(y))
