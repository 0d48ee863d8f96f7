"""A system applied to the rows of a file, a chunk at a time."""

import warnings
from collections.abc import Collection
from itertools import count
from typing import Any, BinaryIO

import pandas as pd

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.files import PathLike
from clearfis.system import Explanation, FuzzySystem, inference, intervals
from clearfis.system.explain import attribution
from clearfis.tables import frames, weights
from clearfis.tables.formats import writer
from clearfis.tables.model_inputs import open_for
from clearfis.tables.options import ReadOptions
from clearfis.text.results.cautions import cautions
from clearfis.text.results.explanation import main_reasons

MAX_REASONS = 50


def predict_file(
    system: FuzzySystem,
    path: PathLike,
    output: PathLike | BinaryIO,
    *,
    interval: float | None = None,
    reasons: int = 0,
    **reading: Any,
) -> None:
    r"""Write a table's rows with their predictions added, as `clearfis predict` does.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    path : str or Path
        The table. It is read in chunks, so it may be larger than memory. Remarks come as warnings.
    output : str, Path or binary file
        Where to write. A name's ending gives the format: .csv or .tsv, perhaps followed by .gz, .bz2, .xz or .zip, or
        else .xlsx or .parquet. An open file gets CSV.
    interval : float, optional
        With a coverage such as 0.9, the bounds are added too.
    reasons : int
        So many of each row's largest reasons are added, each as the input, its value and its part. A class has only
        those that speak for it.
    **reading
        How the file is written, as in `read_dataset`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import FuzzySystem, predict_file
    >>> system = FuzzySystem.from_rules("IF load is heavy THEN wear +4", {"load": {"light": 0, "heavy": 80}}, "wear")
    >>> _ = Path("new.csv").write_text("load\n20\n60\n")
    >>> predict_file(system, "new.csv", "predicted.csv")
    >>> Path("predicted.csv").read_text().split()
    ['load,prediction,prediction_note', '20,1.0,', '60,3.0,']
    """
    if not 0 <= reasons <= MAX_REASONS:
        raise ClearfisError(f"The number of reasons must be from 0 to {MAX_REASONS}, not {reasons}.")
    if reasons and (cause := attribution.obstacle(system)):
        raise ClearfisError(f"This model gives no reasons: {cause}.")
    n_rows, n_noted = 0, 0
    ending, has_types = writer.ending_of(output), writer.has_types(output)
    with open_for(system, path, ReadOptions(**reading)) as inputs, writer.open_writer(output) as write:
        table = inputs.table
        # Only the whole of a column of text shows its type, and only the whole table whether it fits a sheet.
        is_whole = ending == ".xlsx" or (has_types and not table.is_typed)
        for chunk, is_last in [(table.whole(), True)] if is_whole else table.chunks():
            writer.check_length(output, len(chunk[table.names[0]].lines))
            X = inputs.of(chunk, is_last)
            matrix = frames.encode_watched(X, system, None, warn=False)
            added = _new_columns(system, matrix, interval, weights.exposures_in(X, system))
            why = main_reasons(system, matrix, reasons) if reasons else {}
            stem, reason = _free_stem("prediction", added, table.names), _free_stem("reason", why, table.names)
            typed = table.interpreter.number_reader.typed
            written = [typed(cells) if has_types and not table.is_typed else cells.array for cells in chunk.values()]
            header = [*table.layout.written, *(stem + suffix for suffix in added), *(reason + suffix for suffix in why)]
            texts = (pd.Series(own, dtype=object) for own in why.values())
            write([*written, *(added[name] for name in added), *texts], header)
            n_rows += len(added)
            n_noted += int((added["_note"] != "").sum())
    notes = table.notes
    if stem != "prediction":
        notes.append(f"the table has a prediction column already, so the new one is {stem}")
    if n_noted:
        notes.append(f"{n_noted:,} of {n_rows:,} rows have a remark in {stem}_note")
    for note in notes:
        warnings.warn(f"{note}.", ClearfisWarning, stacklevel=2)


def _new_columns(system: FuzzySystem, matrix: Floats, coverage: float | None, exposure: Floats | None) -> pd.DataFrame:
    """Each is named by what follows "prediction"."""
    outputs = inference.evaluate(system, matrix)
    predicted = inference.predictions(system, outputs)
    if predicted.ndim == 1:
        columns = {"": predicted}
    else:
        columns = {f"_{output.name}": values for output, values in zip(system.outputs, predicted.T, strict=True)}
    names = list(columns)
    if exposure is not None:
        columns |= {f"{name}_total": columns[name] * exposure for name in names}
    if coverage is not None:
        bounds = intervals.bounds(system, matrix, outputs, coverage, exposure).reshape(len(matrix), len(names), 2)
        for name, own in zip(names, bounds.transpose(1, 2, 0), strict=True):
            columns[f"{name}_low"], columns[f"{name}_high"] = own
            if exposure is not None:
                columns[f"{name}_total_low"], columns[f"{name}_total_high"] = (own * exposure).round(9)
    if system.classes is not None:
        chances = inference.probabilities(system.classes, outputs).T
        columns |= {f"_probability_{label}": p for label, p in zip(system.classes.labels, chances, strict=True)}
    return pd.DataFrame(columns).assign(_note=["; ".join(notes) for notes in cautions(system, matrix)])


def _free_stem(word: str, suffixes: Collection[str], taken: Collection[str]) -> str:
    stems = (word if n == 1 else f"{word}_{n}" for n in count(1))
    return next(stem for stem in stems if not any(stem + suffix in taken for suffix in suffixes))


def explain_row(system: FuzzySystem, path: PathLike, row: int = 1, **reading: Any) -> Explanation:
    r"""Why one row of a file gets its prediction, as `clearfis explain` prints it.

    Parameters
    ----------
    system : FuzzySystem
        The model.
    path : str or Path
        The table.
    row : int
        The row, counted from 1.
    **reading
        How the file is written, as in `read_dataset`.

    Returns
    -------
    Explanation
        It is about that one row.

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import FuzzySystem, explain_row
    >>> _ = Path("people.csv").write_text("age\n40\n70\n")
    >>> explain_row(FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk"), "people.csv", 2).firing
    array([[1.]])
    """
    return system.explain(read_row(system, path, row, **reading))


def read_row(system: FuzzySystem, path: PathLike, row: int, **reading: Any) -> pd.DataFrame:
    passed = 0
    with open_for(system, path, ReadOptions(**reading)) as inputs:
        for chunk, is_last in inputs.table.chunks():
            # The whole stretch is read, since the other rows may show how this one is written.
            X = inputs.of(chunk, is_last)
            if passed < row <= passed + len(X):
                inputs.table.warn()
                return X.iloc[[row - passed - 1]]
            passed += len(X)
    raise ClearfisError(f"There is no row {row:,}: the table has {passed:,}.")
