"""From a file and the user's choices to inputs and a target."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, listing
from clearfis.files import PathLike
from clearfis.system import CategoricalInput
from clearfis.system.variables import Input
from clearfis.tables import weights
from clearfis.tables.cells.interpreter import Interpreter
from clearfis.tables.cells.text_column import Cells
from clearfis.tables.checks import dependence, doubts
from clearfis.tables.columns import DATE, column_names, describe
from clearfis.tables.frames import as_frame, has_names, numbers
from clearfis.tables.names import find_column, find_columns, refuse_namesakes, without_positions
from clearfis.tables.options import ReadOptions, as_words
from clearfis.tables.reader import open_table
from clearfis.tables.schema import attach
from clearfis.tables.time.time_columns import TimeColumns

TASKS = ("auto", "regression", "classification")
_ROLES = {"sample_weight": "it is the weight", "counts": "it is the count", "exposure": "it is the exposure"}
_ORDERS, _GROUPS = "it orders the rows", "it names the groups"
_LEAST_TIMES = 4


@dataclass(frozen=True, eq=False)
class Dataset:
    """The inputs and the target of a table, and what was decided on the way. It unpacks as `X, y`.

    Attributes
    ----------
    X : DataFrame of shape (rows, inputs)
        The inputs. It carries the way its cells were read, and a model that is fitted to it keeps that.
    y : Series of shape (rows,), or DataFrame
        The target, or several.
    for_classes : bool
        Whether the target holds classes.
    names, categories : lists of str
        All the file's columns, and the inputs that are categories.
    left_out : dict
        The reason for each column that is not an input.
    notes : list of str
        What was skipped or merged, and what looks like a mistake.
    n_rows, rows_without_target : int
        How many rows were kept, and how many were dropped.
    amounts : dict of Series
        The rows' `sample_weight`, `counts` and `exposure`, where the table gives them, as `fit` takes them.
    order, groups : Series or None
        Each row's time, and its subject or batch.
    likely_groups : dict
        The columns that look like subjects or batches, with how many they name.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import read_dataset
    >>> read_dataset(pd.DataFrame({"plant": [1, 1], "load": [2, 5], "wear": [3, 4]}), "wear").left_out
    {'plant': 'it never varies'}
    """

    X: pd.DataFrame
    y: Any
    for_classes: bool
    names: list[str]
    categories: list[str]
    left_out: dict[str, str]
    rows_without_target: int
    notes: list[str]
    n_rows: int
    amounts: dict[str, pd.Series] = field(default_factory=dict, kw_only=True)
    order: pd.Series | None = field(default=None, kw_only=True)
    groups: pd.Series | None = field(default=None, kw_only=True)
    likely_groups: dict[str, int] = field(default_factory=dict, kw_only=True)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))

    @property
    def targets(self) -> list[pd.Series]:
        return [self.y] if self.y.ndim == 1 else [values for _, values in self.y.items()]

    def for_numbers(self) -> Self:
        """The dataset for a learner of numbers, which takes the classes 0 and 1 as numbers."""
        return replace(self, for_classes=False) if _is_zero_or_one(self.y) else self

    def find(self, wanted: str) -> str:
        """The input with this name, or at this position in the file."""
        if (name := find_column(self.names, wanted)) not in self.X:
            raise ClearfisError(f"{name!r} is not an input: {self.left_out.get(name, 'it is the target')}.")
        return name


def read_dataset(
    source: PathLike | pd.DataFrame,
    target: str | int | Sequence[str | int],
    *,
    task: str = "auto",
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    category: Collection[str] = (),
    weight: str | int | None = None,
    count: str | int | None = None,
    exposure: str | int | None = None,
    order_by: str | int | Sequence[str | int] | None = None,
    group: str | int | None = None,
    **reading: Any,
) -> Dataset:
    r"""Read a table and choose its inputs and target, as `clearfis fit` does.

    A column is named by its name, or by its position from 1.

    Parameters
    ----------
    source : str, Path or DataFrame
        A file, or a data frame of any library, whose columns already have their types.
    target : column or list of columns
        What to predict. Several targets must hold numbers.
    task : {"auto", "regression", "classification"}
        By default a target of text, of true and false, or of only 0 and 1 without an exposure, holds classes.
    drop, keep, category : lists of columns
        Columns to leave out, to use although they look like identifiers or give the time, and to take as categories.
    weight, count, exposure : column, optional
        Columns that hold each row's relative weight, how many observations it stands for, and the time or size over
        which its target was added up. They are not inputs.
    order_by : column or list of columns, optional
        What says when each row was. By default dates are found, and `()` takes none.
    group : column, optional
        What names each row's subject or batch. Neither it nor `order_by` is an input unless it is in `keep`.
    **reading
        `sheet`, `missing`, `decimal`, `delimiter`, `encoding`, `header` and `skip` say how the file is written, as the
        command's options of those names do. `decimal` is "." or ",".

    Returns
    -------
    Dataset
        It unpacks as `X, y`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import read_dataset
    >>> _ = Path("trial.csv").write_text("load;wear\n1,5;3\n2,5;5\n4;8\n")
    >>> X, y = read_dataset("trial.csv", target="wear")
    >>> X["load"].tolist(), y.tolist()
    ([1.5, 2.5, 4.0], [3, 5, 8])
    """
    if task not in TASKS:
        raise ClearfisError(f"task must be one of {listing(TASKS)}, not {task!r}.")
    if not isinstance(source, str | os.PathLike):
        source = as_frame(source)
        names = column_names(source) if has_names(source) else [str(name) for name in source.columns]
    else:
        with open_table(source, ReadOptions(**reading), without_positions(as_words(target))) as table:
            chunk, names = table.whole(), table.names
        for name in as_words(target):
            table.find(name)
    targets = list(dict.fromkeys(find_column(names, name) for name in as_words(target)))
    if not targets or (len(targets) > 1 and task == "classification"):
        raise ClearfisError("Name one target, or several that hold numbers.")
    task = task if len(targets) == 1 else "regression"
    drop, keep, category = (find_columns(names, as_words(given)) for given in (drop, keep, category))
    if both := drop & set(targets):
        raise ClearfisError(f"{min(both)!r} is the target, so it cannot be dropped.")
    left_out = {name: "as asked" for name in names if name in drop}
    given = {"sample_weight": weight, "counts": count, "exposure": exposure}
    roles = {parameter: find_column(names, name) for parameter, name in given.items() if name is not None}
    if both := set(targets) & set(roles.values()):
        raise ClearfisError(f"{min(both)!r} is the target, so it cannot also be a weight, a count or an exposure.")
    left_out |= {name: _ROLES[parameter] for parameter, name in roles.items()}
    time = [find_column(names, name) for name in as_words(() if order_by is None else order_by)]
    group = None if group is None else find_column(names, group)
    if both := set(targets) & {*time, group}:
        raise ClearfisError(f"{min(both)!r} is the target, so it cannot also order or group the rows.")
    left_out |= {name: _ORDERS if name in time else _GROUPS for name in (*time, group) if name and name not in keep}
    finds_time, taken = order_by is None and group is None, [*targets, *roles.values()]
    if isinstance(source, pd.DataFrame):
        frame = source.set_axis(names, axis=1).reset_index(drop=True).astype(dict.fromkeys(category, "category"))
        time_columns = TimeColumns.of_frame(dependence.with_index(frame, source.index))
        written = [n for n in names if time_columns.is_date(n) and pd.api.types.infer_dtype(frame[n]) == "string"]
        left_out |= {name: DATE for name in written if name not in (*taken, *left_out, *keep)}
        columns = {name: frame[name] for name in names if name not in left_out}
        dataset = _understood(columns, names, targets, task, keep, left_out, [])
        dataset = _with_amounts(dataset, roles, lambda name: numbers(frame[name], name))
        groups = None if group is None else frame[group]
    else:
        time_columns, columns = TimeColumns(chunk, table.interpreter.number_reader), {}
        for name, cells in chunk.items():
            if name in targets:
                columns[name] = _target(table.interpreter, cells, task, name in category)
            elif name in left_out:
                continue
            elif name in category:
                columns[name] = table.interpreter.category(cells)
            elif time_columns.is_time(name):
                left_out[name] = DATE
            else:
                columns[name] = table.interpreter.values(cells)
        as_series = {name: pd.Series(values, dtype=values.dtype, copy=False) for name, values in columns.items()}
        dataset = _understood(as_series, names, targets, task, keep, left_out, table.notes)
        dataset = _with_amounts(dataset, roles, lambda name: table.interpreter.number_reader.read(chunk[name]))
        groups = None if group is None else pd.Series(table.interpreter.category(chunk[group]), name=group)
    if task == "auto" and exposure is not None:
        dataset = dataset.for_numbers()
    dataset = _without(dataset, {name: DATE for name in dataset.X if time_columns.is_stamp(name)}, keep | category)
    if finds_time:
        dataset = _with_found_time(dataset, time_columns, taken, keep | category)
    elif time:
        is_typed = isinstance(source, pd.DataFrame) and set(time).isdisjoint(written)
        order = dependence.order_in(frame, time) if is_typed else dependence.order_of(time_columns, time)
        dataset = replace(dataset, order=order[dataset.y.index])
    dataset = _with_groups(dataset, groups)
    if isinstance(source, pd.DataFrame):
        return _with_doubts(dataset, lambda row: f"row {row + 1}")
    attach(dataset.X, table.schema([*dataset.X, *taken]))
    return _with_doubts(dataset, chunk[targets[0]].place)


def _without(dataset: Dataset, reasons: dict[str, str], kept: Collection[str]) -> Dataset:
    """Without these inputs. But where the time is all there is to learn from, the user is after a curve through it."""
    reasons = {name: reason for name, reason in reasons.items() if name in dataset.X and name not in kept}
    if not reasons or len(reasons) == dataset.X.shape[1]:
        return dataset
    categories = [name for name in dataset.categories if name not in reasons]
    likely = {name: count for name, count in dataset.likely_groups.items() if name not in reasons}
    X, left_out = dataset.X.drop(columns=list(reasons)), dataset.left_out | reasons
    return replace(dataset, X=X, left_out=left_out, categories=categories, likely_groups=likely)


def _with_found_time(dataset: Dataset, columns: TimeColumns, taken: list[str], kept: Collection[str]) -> Dataset:
    try:
        time = columns.find_calendar(taken)
        if not time or set(dataset.X) <= set(time):
            return dataset
        order = dependence.order_of(columns, time)[dataset.y.index]
    except ClearfisError as error:
        note = f"the rows are held out at random, since their times cannot be read. {error}"
        return replace(dataset, notes=[*dataset.notes, note])
    if order.nunique() < _LEAST_TIMES:
        return dataset
    # The date or the year never comes again. The finer parts, such as the month or the hour, do.
    return _without(replace(dataset, order=order), {time[0]: _ORDERS}, kept)


def _with_groups(dataset: Dataset, groups: pd.Series | None) -> Dataset:
    if groups is None:
        return dataset
    groups = groups[dataset.y.index]
    if groups.isna().any():
        raise ClearfisError(f"Column {groups.name!r} names the groups, and row {groups.isna().idxmax() + 1} has none.")
    return replace(dataset, groups=groups, likely_groups={})


def _with_doubts(dataset: Dataset, place: Callable[[int], str]) -> Dataset:
    notes = doubts.likely_codes(dataset.X, dataset.targets[0])
    if not dataset.for_classes and "exposure" not in dataset.amounts:
        notes += [note for y in dataset.targets for note in doubts.wild_targets(y, place)]
    return replace(dataset, notes=[*dataset.notes, *notes])


def _with_amounts(dataset: Dataset, roles: dict[str, str], read: Callable[[str], Floats]) -> Dataset:
    amounts = {parameter: pd.Series(read(name), name=name)[dataset.y.index] for parameter, name in roles.items()}
    for values in amounts.values():
        if (is_wrong := ~(values >= 0)).any():
            raise ClearfisError(
                f"Column {values.name!r} needs a number of 0 or more, and row {is_wrong.idxmax() + 1} has none."
            )
    if "exposure" not in amounts or amounts["exposure"].all():
        return replace(dataset, amounts=amounts)
    every = pd.RangeIndex(dataset.y.index.max() + 1)
    exposure, totals = amounts["exposure"].reindex(every, fill_value=1.0), pd.DataFrame(dataset.y).reindex(every)
    rows = weights.are_exposed(exposure.to_numpy(), totals, f"Column {exposure.name!r}")[dataset.y.index]
    return replace(
        dataset,
        X=dataset.X[rows],
        y=dataset.y[rows],
        n_rows=int(rows.sum()),
        amounts={parameter: values[rows] for parameter, values in amounts.items()},
        notes=[*dataset.notes, weights.idle_note(rows)],
    )


def _target(interpreter: Interpreter, cells: Cells, task: str, is_category: bool) -> Any:
    if task == "regression":
        return interpreter.number_reader.read(cells)
    if is_category:
        return interpreter.category(cells)
    return interpreter.values(cells, is_target=True, are_names=task == "classification")


def _understood(
    columns: dict[str, pd.Series],
    names: list[str],
    targets: list[str],
    task: str,
    keep: Collection[str],
    left_out: dict[str, str],
    notes: list[str],
) -> Dataset:
    has_target = np.all([columns[target].notna() for target in targets], axis=0)
    known = columns if has_target.all() else {name: column[has_target] for name, column in columns.items()}
    each = [known.pop(target).rename(target) for target in targets]
    for y in each:
        if y.nunique() < 2:
            fault = "is empty" if y.empty else "never varies"
            raise ClearfisError(f"The target {y.name!r} {fault}, so there is nothing to learn.")
    y = each[0] if len(each) == 1 else pd.DataFrame({y.name: numbers(y, y.name) for y in each}, each[0].index)
    declared = {name for name, column in known.items() if isinstance(column.dtype, pd.CategoricalDtype)}
    described = describe(known, (), {*keep, *declared})
    left_out = left_out | described.left_out
    inputs = [variable for variable in described.inputs if variable.name not in left_out]
    refuse_namesakes([*targets, *(variable.name for variable in inputs)])
    if not inputs:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in left_out.items()) or "the table has only one column"
        raise ClearfisError(f"There is no input to learn from ({reasons}).")
    # What was decided here must hold for any subset of the rows too.
    X = pd.DataFrame({variable.name: _typed(known[variable.name], variable) for variable in inputs}, index=y.index)
    categories = [variable.name for variable in inputs if isinstance(variable, CategoricalInput)]
    for_classes = task == "classification" or (task == "auto" and (y.dtype.kind not in "iuf" or _is_zero_or_one(y)))
    if for_classes and y.dtype.kind == "f":
        y = y.astype("int64") if (y % 1 == 0).all() else y.astype(str)
    n_dropped, likely = int((~has_target).sum()), dependence.likely_groups(known)
    return Dataset(X, y, for_classes, names, categories, left_out, n_dropped, notes, len(y), likely_groups=likely)


def _is_zero_or_one(y: Any) -> bool:
    return bool(y.ndim == 1 and y.dtype.kind in "iuf" and y.isin((0, 1)).all())


def _typed(column: pd.Series, variable: Input) -> Any:
    if not isinstance(variable, CategoricalInput):
        return numbers(column, variable.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    codes, levels = pd.factorize(column.to_numpy())
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=levels.dtype), validate=False)
