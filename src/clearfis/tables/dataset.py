"""From a file and the user's choices to inputs and a target."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clearfis.errors import ClearfisError, listing
from clearfis.files import PathLike
from clearfis.system import CategoricalInput
from clearfis.system.variables import Input
from clearfis.tables import dates
from clearfis.tables.columns import DATE, column_names, describe
from clearfis.tables.frames import has_names, numbers
from clearfis.tables.interpreter import Interpreter
from clearfis.tables.names import find_column, without_positions
from clearfis.tables.options import ReadOptions, as_words
from clearfis.tables.reader import open_table
from clearfis.tables.schema import attach
from clearfis.tables.text_column import Cells

TASKS = ("auto", "regression", "classification")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Inputs `X` and target `y`, and what was decided on the way. It unpacks as `X, y`.

    `names` are all the file's columns, `left_out` gives the reason for each one that is not an input, and `notes`
    says what was skipped or merged. `X` carries the way its cells were read, and a model fitted to it keeps that.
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
    **reading : `sheet`, `missing`, `decimal`, `delimiter`, `encoding`, `header` and `skip`, as in `ReadOptions`.
    """
    if task not in TASKS:
        raise ClearfisError(f"task must be one of {listing(TASKS)}, not {task!r}.")
    if isinstance(source, pd.DataFrame):
        names = column_names(source) if has_names(source) else [str(name) for name in source.columns]
    else:
        with open_table(source, ReadOptions(**reading), without_positions([target])) as table:
            chunk, names = table.whole(), table.names
        table.find(target)
    target = find_column(names, target)
    drop, keep, category = ({find_column(names, name) for name in as_words(given)} for given in (drop, keep, category))
    if target in drop:
        raise ClearfisError(f"{target!r} is the target, so it cannot be dropped.")
    left_out = {name: "as asked" for name in names if name in drop}
    if isinstance(source, pd.DataFrame):
        frame = source.set_axis(names, axis=1).astype(dict.fromkeys(category, "category"))
        return _understood(
            {name: frame[name] for name in names if name not in drop}, names, target, task, keep, left_out, []
        )
    columns = {}
    for name, cells in chunk.items():
        if name == target:
            columns[name] = _target(table.interpreter, cells, task, name in category)
        elif name in category - drop:
            columns[name] = table.interpreter.category(cells)
        elif name not in drop and dates.looks_like_time(cells.sample(200)):
            left_out[name] = DATE
        elif name not in drop:
            columns[name] = table.interpreter.values(cells)
    as_series = {name: pd.Series(values, dtype=values.dtype, copy=False) for name, values in columns.items()}
    dataset = _understood(as_series, names, target, task, keep, left_out, table.notes)
    attach(dataset.X, table.schema([*dataset.X, target]))
    return dataset


def _target(interpreter: Interpreter, cells: Cells, task: str, is_category: bool) -> Any:
    if task == "regression":
        return interpreter.number_reader.read(cells)
    if is_category:
        return interpreter.category(cells)
    return interpreter.values(cells, is_target=True, are_names=task == "classification")


def _understood(
    columns: dict[str, pd.Series],
    names: list[str],
    target: str,
    task: str,
    keep: Collection[str],
    left_out: dict[str, str],
    notes: list[str],
) -> Dataset:
    has_target = columns[target].notna().to_numpy()
    known = columns if has_target.all() else {name: column[has_target] for name, column in columns.items()}
    y = known.pop(target).rename(target)
    if y.nunique() < 2:
        raise ClearfisError(
            f"The target {target!r} {'is empty' if y.empty else 'never varies'}, so there is nothing to learn."
        )
    declared = {name for name, column in known.items() if isinstance(column.dtype, pd.CategoricalDtype)}
    described = describe(known, (), {*keep, *declared})
    left_out = left_out | described.left_out
    inputs = [variable for variable in described.inputs if variable.name not in left_out]
    if not inputs:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items()) or "the table has only one column"
        raise ClearfisError(f"There is no input to learn from ({reasons}).")
    # What was decided here must hold for any subset of the rows too.
    X = pd.DataFrame({variable.name: _typed(known[variable.name], variable) for variable in inputs}, index=y.index)
    categories = [variable.name for variable in inputs if isinstance(variable, CategoricalInput)]
    for_classes = task == "classification" or (task == "auto" and y.dtype.kind not in "iuf")
    if for_classes and y.dtype.kind == "f":
        y = y.astype("int64") if (y % 1 == 0).all() else y.astype(str)
    return Dataset(X, y, for_classes, names, categories, left_out, int((~has_target).sum()), notes, len(y))


def _typed(column: pd.Series, variable: Input) -> Any:
    if not isinstance(variable, CategoricalInput):
        return numbers(column, variable.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    codes, levels = pd.factorize(column.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=levels.dtype), validate=False)
