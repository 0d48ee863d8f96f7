from __future__ import annotations

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clearfis.cli import console, learning
from clearfis.cli.learning import Method, Task
from clearfis.errors import ClearfisError

if TYPE_CHECKING:
    from clearfis.estimators.scoring import HeldOut


class Example(StrEnum):
    DIABETES = "diabetes"


def command(
    data: Annotated[Path | None, typer.Argument(help="A table to learn from.")] = None,
    target: Annotated[str | None, typer.Option(help="The column to predict: a name, or a position from 1.")] = None,
    example: Annotated[Example | None, typer.Option(help="Use a built-in table instead.")] = None,
    method: Annotated[Method, typer.Option(help="The learner.")] = Method.COMPACT,
    rules: Annotated[int | None, typer.Option(min=1, help="The most rules to use.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")] = None,
    task: Annotated[Task, typer.Option(help="Auto takes a text or true/false target as classes.")] = Task.AUTO,
    category: Annotated[list[str] | None, typer.Option(help="A column of category codes. May be repeated.")] = None,
    increasing: Annotated[list[str] | None, typer.Option(help="An input that may only raise the prediction.")] = None,
    decreasing: Annotated[list[str] | None, typer.Option(help="An input that may only lower it.")] = None,
    terms: Annotated[list[str] | None, typer.Option(help="Fix an input's terms: 'age: young=7, old=90'.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same model.")] = 0,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the model to this file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")] = False,
) -> None:
    """Learn rules from a table, and say how well they predict."""
    import msgspec

    from clearfis.estimators.scoring import hold_out
    from clearfis.system.commentary import readability
    from clearfis.tables import examples
    from clearfis.tables.reader import find_column, read_table

    if example is not None and data is None:
        table, target = examples.diabetes(), target or "progression"
    elif data is not None and target is not None and example is None:
        table = read_table(data)
    else:
        raise ClearfisError("Give a table and its --target column, or --example diabetes.")
    target = find_column(list(table.columns), target)
    table = table.dropna(subset=target)
    X = table.drop(columns=[target, *(find_column(list(table.columns), name) for name in drop or ())])
    find = partial(find_column, list(table.columns))
    X = X.astype({find(name): "category" for name in category or ()})
    for_classes = task == Task.CLASSIFICATION or (task == Task.AUTO and table[target].dtype.kind not in "iuf")
    estimator = learning.estimator_for(
        method,
        for_classes,
        rules,
        seed,
        monotonic_cst=learning.directions(increasing or (), decreasing or (), find),
        vocabulary=learning.vocabulary(terms or (), find, lambda name: name in X and X[name].dtype.kind in "iuf"),
    )
    with console.working("Learning"):
        system = estimator.fit(X, table[target]).system_
        held_out = hold_out(estimator, X, table[target], seed)
    measures = system.interpretability(X)
    if output is not None:
        system.save(output)
    if as_json:
        result: dict[str, Any] = {
            "rows": len(X),
            "inputs": list(X.columns),
            "rules": len(system.rules),
            "test": held_out.scores,
            "interpretability": measures,
        }
        print(msgspec.json.format(msgspec.json.encode(result).decode()))
        return
    print(system, _accuracy(held_out, len(X)), sep="\n\n")
    print("\nHow readable it is", console.paragraphs(readability(measures)), sep="\n")


def _accuracy(held_out: HeldOut, n_rows: int) -> str:
    from clearfis.system.commentary import score_rows

    table = score_rows({"fuzzy rules": held_out.scores, "linear model": held_out.linear_scores})
    return (
        f"How well it predicts\n{console.grid(table)}\n"
        f"  Scored on {len(held_out.actual):,} held-out rows after learning from "
        f"the other {held_out.train_rows:,}.\n"
        f"  The rules above were then fitted on all {n_rows:,} rows."
    )
