"""Matching a table to a system that is to be tuned on it."""

import numpy as np
import pandas as pd

from clearfis.system import FuzzySystem, NumericInput
from clearfis.tables import frames
from clearfis.tables.columns import Columns

UNUSED = "the given system does not use it"


def columns_for(system: FuzzySystem, frame: pd.DataFrame) -> Columns:
    """The system's own inputs, with their ranges widened to take in the table."""
    needed = {variable.name for variable in system.used_inputs}
    matrix = frames.encode(frame, system.inputs, needed, missing_ok=True)
    inputs = []
    for variable, values in zip(system.inputs, matrix.T, strict=True):
        if isinstance(variable, NumericInput) and not variable.clip:
            ends = np.append(values, variable.range)
            variable = variable.replace(range=(np.nanmin(ends), np.nanmax(ends)))
        inputs.append(variable)
    return Columns(tuple(inputs), {v.name: UNUSED for v in system.inputs if v.name not in needed})
