from pathlib import Path
from typing import Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.tables.options import ReadOptions


@options.reads_table
def command(
    model: options.Model,
    data: Annotated[Path | None, typer.Argument(help="A table, for histograms and, with the target, errors.")] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file to write.")],
    show_rows: Annotated[bool, typer.Option("--show-rows", help="Plot single rows, not only counts.")] = False,
    reading: ReadOptions,
) -> None:
    """Write one self-contained HTML page about a model."""
    options.check_outputs([output], [model, data])
    from clearfis.loading import load
    from clearfis.report import write_report
    from clearfis.tables.reader import open_table

    loaded, X, y = load(model), None, None
    if data is not None:
        with open_table(data, reading) as table:
            X, y = _data_for(loaded, table)
    write_report(loaded, output, X, y, show_rows=show_rows)
    console.note(f"Wrote {output}.")


def _data_for(model: Any, table: Any) -> tuple[Any, Any]:
    import pandas as pd

    from clearfis.errors import ClearfisError
    from clearfis.system import FuzzySystem

    cells = table.whole()
    if not isinstance(model, FuzzySystem):
        names = model.fitted_.name, *model.fitted_.extra
        return pd.DataFrame({name: table.numbers(cells[table.find(name)]) for name in names}).reset_index(
            drop=True
        ), None
    X = table.inputs_of(model, cells)
    try:
        target = cells[table.find((model.classes or model.outputs[0]).name)]
    except ClearfisError:
        console.note("Note: the table has no column for the target, so the report shows no errors on it.")
        return X, None
    y = table.values(target, as_category=True) if model.classes else table.numbers(target)
    return (X[y.notna()], y[y.notna()]) if y.notna().any() else (X, None)
