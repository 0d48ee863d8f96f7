import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clearfis.cli import console, learning, options
from clearfis.cli.dataset import Choices, OptionalData, Task, chooses_columns, chosen_dataset
from clearfis.cli.learning import Loss, Method, Size
from clearfis.errors import ClearfisError
from clearfis.tables.options import ReadOptions

if TYPE_CHECKING:
    from clearfis.tables.dataset import Dataset


@options.reads_table
@chooses_columns
def command(
    data: OptionalData = None,
    *,
    method: Annotated[Method | None, typer.Option(help="The learner. By default it is compact.")] = None,
    rules: Annotated[int | None, typer.Option(min=1, help="The most rules to use.")] = None,
    size: Annotated[Size | None, typer.Option(help="How much there may be to read. By default it is medium.")] = None,
    max_conditions: Annotated[int | None, typer.Option(min=1, help="The most in a rule. 1 gives curves alone.")] = None,
    init: Annotated[Path | None, typer.Option(help="Tune this system, by X-ANFIS or with --method anfis.")] = None,
    asymmetric: Annotated[bool, typer.Option("--asymmetric", help="Let --init lose its symmetry.")] = False,
    loss: Annotated[
        Loss | None,
        typer.Option(help="Huber for wild values, poisson for counts, gamma or tweedie for costs. By default, auto."),
    ] = None,
    tweedie_power: Annotated[float | None, typer.Option(help="Between 1 and 2. By default it is 1.5.")] = None,
    weight: Annotated[str | None, typer.Option(help="A column of relative weights.")] = None,
    count: Annotated[
        str | None, typer.Option(help="A column that says how many observations a row stands for.")
    ] = None,
    exposure: Annotated[str | None, typer.Option(help="A column such as years insured. The rules give a rate.")] = None,
    positive: Annotated[str | None, typer.Option(help="The class of interest.")] = None,
    threshold: Annotated[
        str | None, typer.Option(help="Predict it from this probability up: 0.2, or 'balanced' for its base rate.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Score the model on this table, not on held-out rows.")] = None,
    increasing: Annotated[list[str] | None, typer.Option(help="An input that may only raise the prediction.")] = None,
    decreasing: Annotated[list[str] | None, typer.Option(help="An input that may only lower it.")] = None,
    terms: Annotated[list[str] | None, typer.Option(help="Fix an input's terms: 'age: young=7, old=90'.")] = None,
    seed: options.Seed = 0,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the model to this .json file.")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    details: Annotated[bool, typer.Option("--details", help="Add every term, the arithmetic and readability.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead.")] = False,
    scheduler: Annotated[str | None, typer.Option(help="Learn from Parquet on this Dask scheduler.")] = None,
    choices: Choices,
    reading: ReadOptions,
) -> None:
    """Learn rules from a table, and say how well they predict."""
    options.check_outputs([output, report], [data, test, init])
    options.check_formats(model=output, page=report)
    from clearfis.text.results.data_summary import what_was_read
    from clearfis.workflow.loading import load_system
    from clearfis.workflow.table.fitting import fit_dataset

    amounts = {name: c for name, c in (("weight", weight), ("count", count), ("exposure", exposure)) if c is not None}
    if choices.task == Task.AUTO and (positive is not None or threshold is not None):
        choices = replace(choices, task=Task.CLASSIFICATION)
    loss = loss if loss not in (None, Loss.AUTO) else None if exposure is None else Loss.POISSON
    if asymmetric and init is None:
        raise ClearfisError("--asymmetric needs --init.")
    method = method or (Method.COMPACT if init is None else Method.XANFIS)
    with _opened(data, choices, reading, amounts, scheduler, seed) as dataset:
        if choices.task == Task.AUTO and (
            loss is not None or init is not None or method not in (Method.COMPACT, Method.XANFIS)
        ):
            dataset = dataset.for_numbers()
        estimator = learning.estimator_for(
            method,
            dataset.for_classes,
            rules,
            seed,
            init=init and load_system(init),
            loss=loss and loss.value,
            tweedie_power=tweedie_power,
            size=size and size.value,
            max_conditions=max_conditions,
            positive=positive,
            threshold=learning.threshold(threshold),
            monotonic_cst=learning.directions(increasing or (), decreasing or (), dataset.find),
            vocabulary=learning.vocabulary(terms or (), dataset.find, lambda name: name not in dataset.categories),
        )
        if asymmetric:
            estimator.set_params(keep_symmetry=False)
        print(what_was_read(dataset), end="\n\n", file=sys.stderr if as_json else sys.stdout, flush=True)
        with console.working("Learning"):
            result = fit_dataset(dataset, estimator, seed=seed, test=test, **asdict(reading))
    if output is not None:
        result.system.save(output)
    if report is not None:
        result.write_report(report)
    print(console.as_json(result.to_dict()) if as_json else result.text(details))
    if output is not None:
        console.note(f"Saved the model to {output}.")


def _opened(
    data: Path | None, choices: Choices, reading: ReadOptions, amounts: dict[str, str], scheduler: str | None, seed: int
) -> AbstractContextManager["Dataset"]:
    from clearfis.workflow.table.cluster import cluster_dataset

    if scheduler is None:
        return nullcontext(chosen_dataset(data, choices, reading, **amounts))
    if data is None or not choices.target or choices.target[1:] or reading != ReadOptions() or amounts:
        raise ClearfisError(
            "--scheduler needs a Parquet file or folder and one --target, and takes no weights or options for text."
        )
    return cluster_dataset(data, choices.target[0], scheduler, seed=seed, **choices.of_columns())
