"""Opening a saved model."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.system import FuzzySystem, model_file

if TYPE_CHECKING:
    from clearfis.forecast import Forecaster


def _saved_forecaster() -> type[Any]:
    from clearfis.forecast.stored import Saved

    return Saved


_KINDS: dict[str, Callable[[], type[Any]]] = {"system": lambda: FuzzySystem, "forecaster": _saved_forecaster}


def load(path: PathLike) -> FuzzySystem | Forecaster:
    """Read a .json model file, or import a .fis or .fll. One that cannot be used raises ClearfisError."""
    if Path(path).suffix.lower() in (".fis", ".fll"):
        from clearfis.exchange import read

        return read(path)
    model = model_file.read(path, _KINDS)
    if isinstance(model, FuzzySystem):
        return model
    from clearfis.forecast.restore import restore

    try:
        return restore(model)
    except ClearfisError as error:
        raise ClearfisError(f"{path} is not a valid model: {error}") from None


def load_system(path: PathLike) -> FuzzySystem:
    """Read a model that predicts rows of a table."""
    model = load(path)
    if not isinstance(model, FuzzySystem):
        raise ClearfisError(f"{path} is a forecaster. Feed it readings with: clearfis stream {path}")
    return model
