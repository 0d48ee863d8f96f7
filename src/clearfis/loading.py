"""Opening a saved model."""

from clearfis.files import PathLike
from clearfis.system import FuzzySystem, model_file


def load(path: PathLike) -> FuzzySystem:
    """Read a model file. A file that cannot be used raises ClearfisError, naming the cause."""
    return model_file.read(path, {"system": FuzzySystem})
