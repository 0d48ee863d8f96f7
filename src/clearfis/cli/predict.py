import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clearfis.cli import options
from clearfis.tables.options import ReadOptions


@options.reads_table
def command(
    model: options.Model,
    data: options.Data,
    *,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write .csv, .tsv, .xlsx or .parquet.")] = None,
    interval: Annotated[float | None, typer.Option(help="Add intervals with this coverage, such as 0.9.")] = None,
    reasons: Annotated[int, typer.Option(help="Add so many of each row's main reasons.")] = 0,
    reading: ReadOptions,
) -> None:
    """Add a prediction to every row of a table, and a note where there is reason to doubt it."""
    options.check_outputs([output], [model, data])
    options.check_formats(table=output)
    from clearfis.workflow.loading import load_system
    from clearfis.workflow.table.predicting import predict_file

    target = output or sys.stdout.buffer
    predict_file(load_system(model), data, target, interval=interval, reasons=reasons, **asdict(reading))
