"""Opening a saved model."""

from __future__ import annotations

from collections.abc import Callable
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
    """Read a model file. One that cannot be used raises ClearfisError, naming the cause."""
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
