"""From a file and the user's choices to inputs and a target, with an account of what was understood."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.errors import ClearfisError, listing
from clearfis.tables.options import ReadOptions

if TYPE_CHECKING:
    from collections.abc import Collection

    import pandas as pd


class Task(StrEnum):
    AUTO = "auto"
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


class Example(StrEnum):
    DIABETES = "diabetes"


@dataclass(frozen=True, kw_only=True)
class Choices:
    target: Annotated[str | None, typer.Option(help="The column to predict: a name, or a position from 1.")] = None
    example: Annotated[Example | None, typer.Option(help="Use a built-in table instead of DATA.")] = None
    task: Annotated[Task, typer.Option(help="Auto takes a text or true/false target as classes.")] = Task.AUTO
    drop: Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")] = None
    keep: Annotated[list[str] | None, typer.Option(help="A column to use though it looks like an identifier.")] = None
    category: Annotated[list[str] | None, typer.Option(help="A column of category codes. May be repeated.")] = None


chooses_columns = options.grouped("choices", Choices)
OptionalData = Annotated[Path | None, typer.Argument(help="A table to learn from; - for standard input.")]


@dataclass(frozen=True)
class Dataset:
    """`names` are all the file's columns, for options that give a position."""

    X: pd.DataFrame
    y: pd.Series
    for_classes: bool
    names: list[str]
    categories: list[str]
    left_out: dict[str, str]
    rows_without_target: int
    notes: list[str]
    n_rows: int

    def find(self, wanted: str) -> str:
        from clearfis.tables.reader import find_column

        if (name := find_column(self.names, wanted)) not in self.X:
            raise ClearfisError(f"{name!r} is not an input: {self.left_out.get(name, 'it is the target')}.")
        return name

    def account(self) -> str:
        from clearfis.tables.leaks import leak_warnings

        X, y = self.X, self.y
        rows = f"{self.n_rows:,}"
        if self.rows_without_target:
            rows += f", after dropping {self.rows_without_target:,} with no {y.name}"
        kind = (
            f"classes {listing(map(str, sorted(y.unique())))}"
            if self.for_classes
            else f"a number from {y.min():g} to {y.max():g}"
        )
        if not self.for_classes and y.nunique() == 2:
            kind += ". It has two values: for probabilities, pass --task classification"
        lines = [("Rows", rows), ("Target", f"{y.name}, {kind}")]
        numbers = [name for name in X if name not in self.categories]
        gaps = [f"{name} ({count:,})" for name, count in X.isna().sum().items() if count]
        levels = [f"{name} ({X[name].nunique()} levels)" for name in self.categories]
        lines += [
            (title, ", ".join(names))
            for title, names in (("Numbers", numbers), ("Categories", levels), ("Missing", gaps))
            if names
        ]
        lines += [("Left out", f"{name}: {reason}") for name, reason in self.left_out.items()]
        lines += [("Note", note[0].upper() + note[1:]) for note in self.notes]
        lines += [("Warning", warning) for warning in ([] if self.for_classes else leak_warnings(X[numbers], y))]
        return f"What was read\n{console.paragraphs(lines)}"


def read_dataset(data: Path | None, choices: Choices, reading: ReadOptions, frame: Any = None) -> Dataset:
    """With a `frame` of typed columns, that stands in for the file."""
    import pandas as pd

    from clearfis.estimators.columns import DATE
    from clearfis.tables import examples
    from clearfis.tables.reader import find_column, open_table

    table = None
    if frame is not None and choices.target is not None:
        names, target = list(frame), choices.target
    elif choices.example is not None and data is None:
        frame = examples.diabetes()
        names, target = list(frame), choices.target or "progression"
    elif data is None or choices.target is None or choices.example is not None:
        raise ClearfisError("Give a table and its --target column, or --example diabetes.")
    else:
        with open_table(data, reading) as table:
            frame, names, target = table.whole(), table.names, choices.target
    target = find_column(names, target)
    drop, keep, category = (
        {find_column(names, name) for name in given or ()} for given in (choices.drop, choices.keep, choices.category)
    )
    if target in drop:
        raise ClearfisError(f"{target!r} is the target, so it cannot be dropped.")
    left_out = {name: "as asked" for name in names if name in drop}
    if table is None:
        return _understood(frame.astype(dict.fromkeys(category, "category")), target, choices.task, keep, left_out, [])
    left_out |= {name: DATE for name in names if name not in {target, *drop, *category} and table.is_date(frame[name])}
    if choices.task == Task.CLASSIFICATION and table.values(frame[target], as_category=True).isna().all():
        raise ClearfisError(f"The target {target!r} is empty.")
    for name in names:
        if name == target and choices.task == Task.REGRESSION:
            frame[name] = table.numbers(frame[name])
        elif name not in left_out:
            frame[name] = table.values(frame[name], name in category)
    return _understood(pd.DataFrame(frame).reset_index(drop=True), target, choices.task, keep, left_out, table.notes)


def _understood(
    frame: pd.DataFrame, target: str, task: Task, keep: Collection[str], left_out: dict[str, str], notes: list[str]
) -> Dataset:
    from clearfis.estimators.columns import describe_columns
    from clearfis.system import CategoricalInput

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
    for_classes = task == Task.CLASSIFICATION or (task == Task.AUTO and y.dtype.kind not in "iuf")
    if for_classes and y.dtype.kind == "f":
        y = y.astype("int64") if (y % 1 == 0).all() else y.astype(str)
    return Dataset(X, y, for_classes, list(frame), categories, left_out, len(frame) - len(known), notes, len(y))
