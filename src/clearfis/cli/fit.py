import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from clearfis.cli import console, learning, options
from clearfis.cli.dataset import Choices, OptionalData, chooses_columns
from clearfis.cli.learning import Method
from clearfis.tables.options import ReadOptions


@options.reads_table
@chooses_columns
def command(
    data: OptionalData = None,
    *,
    method: Annotated[Method, typer.Option(help="The learner.")] = Method.COMPACT,
    rules: Annotated[int | None, typer.Option(min=1, help="The most rules to use.")] = None,
    increasing: Annotated[list[str] | None, typer.Option(help="An input that may only raise the prediction.")] = None,
    decreasing: Annotated[list[str] | None, typer.Option(help="An input that may only lower it.")] = None,
    terms: Annotated[list[str] | None, typer.Option(help="Fix an input's terms: 'age: young=7, old=90'.")] = None,
    seed: options.Seed = 0,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the model to this .json file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="Learn from Parquet on this Dask scheduler.")] = None,
    choices: Choices,
    reading: ReadOptions,
) -> None:
    """Learn rules from a table, and say how well they predict."""
    options.check_outputs([output, report], [data])
    options.check_model_name(output)
    from clearfis.cli import sources

    with sources.open_rows(data, choices, reading, scheduler, seed) as rows:
        dataset = rows.dataset
        estimator = learning.estimator_for(
            method,
            dataset.for_classes,
            rules,
            seed,
            monotonic_cst=learning.directions(increasing or (), decreasing or (), dataset.find),
            vocabulary=learning.vocabulary(terms or (), dataset.find, lambda name: name not in dataset.categories),
        )
        estimator.set_params(categorical_features=dataset.categories)
        print(dataset.account(), end="\n\n", file=sys.stderr if as_json else sys.stdout, flush=True)
        with console.working("Learning"):
            held_out = rows.hold_out(estimator, seed)
            system = estimator.fit(*rows.whole).system_.replace(scorecard=held_out.scorecard(dataset.n_rows))
    if output is not None:
        system.save(output)
    if report is not None:
        from clearfis.report import write_report

        write_report(system, report, dataset.X, errors=(held_out.actual, held_out.predicted))
    print((_as_json if as_json else _in_words)(system, dataset, held_out))
    if output is not None:
        console.note(f"Saved the model to {output}.")


def _as_json(system: Any, dataset: Any, held_out: Any) -> str:
    import msgspec

    result = {
        "rows": dataset.n_rows,
        "rows_without_target": dataset.rows_without_target,
        "target": dataset.y.name,
        "inputs": list(dataset.X),
        "categories": dataset.categories,
        "left_out": dataset.left_out,
        "rules": len(system.rules),
        "fitted_on": "all rows",
        "test_rows": len(held_out.actual),
        "test": held_out.scores,
        "linear_test": held_out.linear_scores,
        "interpretability": system.interpretability(dataset.X),
    }
    return msgspec.json.format(msgspec.json.encode(result).decode())


def _in_words(system: Any, dataset: Any, held_out: Any) -> str:
    from clearfis.system.commentary import readability, score_rows

    table = score_rows({"fuzzy rules": held_out.scores, "linear model": held_out.linear_scores})
    return (
        f"{system}\n\nHow well it predicts\n{console.grid(table)}\n"
        f"  Scored on {len(held_out.actual):,} held-out rows after learning from {held_out.train_rows:,} others.\n"
        f"  The rules above were then fitted on all {dataset.n_rows:,} rows.\n\n"
        f"How readable it is\n{console.paragraphs(readability(system.interpretability(dataset.X)))}"
    )
