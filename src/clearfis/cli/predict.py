import sys
from collections.abc import Collection
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from clearfis.cli import console, options
from clearfis.files import atomic_write
from clearfis.tables.options import ReadOptions


@options.reads_table
def command(
    model: options.Model,
    data: options.Data,
    *,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write this CSV file.")] = None,
    interval: Annotated[float | None, typer.Option(help="Add intervals with this coverage, such as 0.9.")] = None,
    reading: ReadOptions,
) -> None:
    """Add a prediction to every row of a table, and a note where there is reason to doubt it."""
    options.check_outputs([output], [model, data])
    from clearfis.loading import load_system
    from clearfis.tables.reader import open_table
    from clearfis.tables.writer import csv_bytes

    system, n_rows, n_noted = load_system(model), 0, 0
    with open_table(data, reading) as table, atomic_write(output) if output else nullcontext(sys.stdout.buffer) as file:
        for cells in table.chunks():
            added = _predictions(system, table.inputs_of(system, cells), interval)
            stem = _free_stem(list(added), table.names)
            header = None if n_rows else [*table.layout.written, *(stem + suffix for suffix in added)]
            file.write(csv_bytes([*(cells[name] for name in cells), *(added[name] for name in added)], header))
            n_rows, n_noted = n_rows + len(cells), n_noted + int((added["_note"] != "").sum())
    notes = table.notes + [f"the table has a prediction column already, so the new one is {stem}"] * (
        stem != "prediction"
    )
    notes += [f"{n_noted:,} of {n_rows:,} rows have a remark in {stem}_note"] * (n_noted > 0)
    for note in notes:
        console.note(f"Note: {note}.")


def _predictions(system: Any, X: Any, coverage: float | None) -> Any:
    """The new columns, each named by what follows "prediction"."""
    import pandas as pd

    from clearfis.system.cautions import cautions

    predicted = system.predict(X)
    if predicted.ndim == 1:
        columns = {"": predicted}
    else:
        columns = {f"_{output.name}": values for output, values in zip(system.outputs, predicted.T, strict=True)}
    if coverage is not None:
        columns["_low"], columns["_high"] = system.predict_interval(X, coverage).T
    if system.classes is not None:
        columns |= {
            f"_probability_{c}": p for c, p in zip(system.classes.labels, system.predict_proba(X).T, strict=True)
        }
    return pd.DataFrame(columns).assign(_note=["; ".join(notes) for notes in cautions(system, system.encode(X))])


def _free_stem(suffixes: list[str], taken: Collection[str]) -> str:
    stems = ("prediction" if n == 1 else f"prediction_{n}" for n in count(1))
    return next(stem for stem in stems if not any(stem + suffix in taken for suffix in suffixes))
