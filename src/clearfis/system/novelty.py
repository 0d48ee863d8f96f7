"""Which rows are unlike those that a system learned from."""

import numpy as np

from clearfis.arrays import Flags, Floats
from clearfis.system.core import System
from clearfis.system.inference import columns_of

_ROWS_AT_ONCE = 4096


def unfamiliar(system: System, matrix: Floats) -> Flags:
    """Whether each encoded row is unlike those in training."""
    return strangeness(system, matrix) > 0


def strangeness(system: System, matrix: Floats) -> Floats:
    """How far each row's log density lies below the limit, by the first mixture for which it has the inputs."""
    result, is_judged = np.zeros(len(matrix)), np.zeros(len(matrix), dtype=bool)
    given = columns_of(system, matrix)
    columns = given | {v.name: v.effective(given[v.name]) for v in system.used_inputs}
    for mixture in system.mixtures:
        values = np.column_stack([columns[name] for name in mixture.inputs])
        rows = np.flatnonzero(~is_judged & ~np.isnan(values).any(axis=1))
        for part in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            result[part] = np.maximum(mixture.least - mixture.log_density(values[part]), 0.0)
        is_judged[rows] = True
        # An unknown value clashes with nothing, whatever it counts as.
        rows = rows[result[rows] > 0]
        blanks = np.column_stack([np.isnan(given[name][rows]) for name in mixture.inputs])
        rows, blanks = rows[blanks.any(axis=1)], blanks[blanks.any(axis=1)]
        patterns, which = np.unique(blanks, axis=0, return_inverse=True)
        for number, is_blank in enumerate(patterns):
            own = rows[which.ravel() == number]
            result[own] = np.maximum(mixture.least - mixture.log_density_at_best(values[own], ~is_blank), 0.0)
    return result
