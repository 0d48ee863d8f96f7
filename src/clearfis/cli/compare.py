from typing import Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.cli.dataset import Choices, OptionalData, chooses_columns, read_dataset
from clearfis.tables.options import ReadOptions


@options.reads_table
@chooses_columns
def command(
    data: OptionalData = None,
    *,
    folds: Annotated[int, typer.Option(min=2, max=20, help="Folds of cross-validation.")] = 5,
    seed: options.Seed = 0,
    choices: Choices,
    reading: ReadOptions,
) -> None:
    """Cross-validate rules beside a linear model, a small tree and gradient boosting."""
    from clearfis.estimators.comparison import compare
    from clearfis.system.commentary import score_rows

    dataset = read_dataset(data, choices, reading)
    print(dataset.account(), end="\n\n", flush=True)
    with console.working("Comparing"):
        table = compare(dataset.X, dataset.y, dataset.categories, dataset.for_classes, folds, seed)
    costs = [
        ["size", "fit time"],
        *([f"{r['size']:,.0f} {r['unit']}", f"{r['seconds']:.2f} s"] for _, r in table.iterrows()),
    ]
    rows = [scores + cost for scores, cost in zip(score_rows(table.to_dict("index")), costs, strict=True)]
    print(f"Mean of {folds} folds\n{console.grid(rows)}\n\n{_cost(table, dataset.for_classes)}")


def _cost(table: Any, for_classes: bool) -> str:
    from clearfis.estimators.comparison import OURS

    scores, measure = (table["accuracy"], "accuracy") if for_classes else (table["r2"], "R2")
    best = scores.drop(OURS).idxmax()
    if (gap := scores[best] - scores[OURS]) < 0.0005:
        return f"Readability costs nothing here: no other model has a higher {measure} than the {OURS}."
    return (
        f"Readability costs {gap:.3f} in {measure} here: {scores[OURS]:.3f} for {OURS}, {scores[best]:.3f} for {best}."
    )
