"""Models in and out: MATLAB's .fis, FuzzyLite's .fll, the standard .fcl, ONNX, C, SQL and a workbook."""

import io
import warnings
from pathlib import Path
from typing import Any

from clearfis.errors import ClearfisError, ClearfisWarning
from clearfis.exchange.fuzzy import fcl, fis, fll
from clearfis.files import PathLike, atomic_write, encoding_of
from clearfis.system import FuzzySystem

MAX_BYTES = 16 * 2**20
TEXT_FORMATS = {".fis": fis, ".fll": fll, ".fcl": fcl}
SUFFIXES = (*TEXT_FORMATS, ".onnx", ".c", ".sql", ".xlsx", ".json")


def read(path: PathLike) -> FuzzySystem:
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ClearfisError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB.")
    encoding = encoding_of(io.BytesIO(content))
    text = content.decode(encoding, errors="replace").removeprefix("\ufeff")
    if not text.strip():
        raise ClearfisError(f"{path} is empty.")
    if not encoding.startswith("utf-8"):
        message = f"{path} is not UTF-8, and was read as {encoding}. If a name looks wrong, save it as UTF-8."
        warnings.warn(message, ClearfisWarning, stacklevel=3)
    try:
        return TEXT_FORMATS[Path(path).suffix.lower()].parse(text)
    except ClearfisError as error:
        raise ClearfisError(f"{path}: {error}") from None


def export(model: Any, path: PathLike, *, precision: str = "double", table: str | None = None) -> None:
    """Write a model in the format that the path's ending names.

    A model that the format cannot hold raises ClearfisError, and nothing is written.

    Parameters
    ----------
    model : FuzzySystem, fitted estimator or Forecaster
        The model.
    path : str or Path
        It ends in .fis, .fll, .fcl, .onnx, .c, .sql, .xlsx or .json.
    precision : {"double", "single"}
        In single precision a system's C file computes in floats, as suits a microcontroller.
    table : str, optional
        The table that a .sql query reads. By default it is "data".

    Examples
    --------
    >>> from pathlib import Path
    >>> from clearfis import FuzzySystem, export
    >>> system = FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk")
    >>> export(system, "risk.c", precision="single")
    >>> "float risk_predict(const float *x)" in Path("risk.c").read_text()
    True
    """
    suffix, name = Path(path).suffix.lower(), Path(path).stem
    if suffix not in SUFFIXES:
        raise ClearfisError(f"{path} must end in one of {', '.join(SUFFIXES)}.")
    is_forecaster = hasattr(model, "one_step")
    if precision not in ("single", "double"):
        raise ClearfisError(f"precision must be 'single' or 'double', not {precision!r}.")
    if precision == "single" and (is_forecaster or suffix != ".c"):
        raise ClearfisError("Single precision is for a system's .c file. A forecaster's state needs double precision.")
    if table is not None and (suffix != ".sql" or not table):
        raise ClearfisError("table names the table that a .sql query reads, and cannot be empty.")
    name = (table or "data") if suffix == ".sql" else name
    if not is_forecaster and not isinstance(model, FuzzySystem):
        model = model.system_
    if suffix == ".json":
        model.save(path)
        return
    try:
        content = _forecaster(model, suffix, name) if is_forecaster else _system(model, suffix, name, precision)
    except ClearfisError as error:
        raise ClearfisError(f"This model cannot be written as {suffix}: {error}.") from None
    with atomic_write(path) as file:
        file.write(content)


def _system(system: FuzzySystem, suffix: str, name: str, precision: str) -> bytes:
    system = system.without_unused_levels()
    if suffix == ".onnx":
        from clearfis.exchange.code import onnx_graph

        return onnx_graph.render(system)
    if suffix == ".sql":
        from clearfis.exchange.office import sql

        return sql.render(system, name).encode()
    if suffix == ".xlsx":
        from clearfis.exchange.office import workbook

        return workbook.render(system)
    from clearfis.exchange.code import c_system

    if suffix == ".c":
        return c_system.render(system, name, precision == "single").encode()
    return TEXT_FORMATS[suffix].render(system, name).encode()


def _forecaster(forecaster: Any, suffix: str, name: str) -> bytes:
    from clearfis.exchange.code import c_forecaster

    if suffix != ".c":
        raise ClearfisError("a forecaster has a state, which only .c and .json can hold")
    return c_forecaster.render(forecaster.fitted_, forecaster.state(), forecaster.timeline(), name).encode()
