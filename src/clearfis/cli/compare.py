from typing import Annotated

import typer

from clearfis.cli import console, options
from clearfis.cli.dataset import Choices, OptionalData, chooses_columns, chosen_dataset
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
    from clearfis.text.results.data_summary import what_was_read
    from clearfis.workflow.table.comparison import compare

    dataset = chosen_dataset(data, choices, reading)
    print(what_was_read(dataset), end="\n\n", flush=True)
    with console.working("Comparing"):
        comparison = compare(dataset, folds=folds, seed=seed)
    print(comparison)
