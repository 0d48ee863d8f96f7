"""`FuzzySystem.refit`: new conclusions, and then what the rows show of the result."""

from clearfis.arrays import Floats
from clearfis.learn.conclusions import refitting
from clearfis.learn.diagnostics import leads, support
from clearfis.learn.rows import LocalRows
from clearfis.system import FuzzySystem


def refit(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats) -> FuzzySystem:
    """`goal` is (rows, outputs) or, for classes, 1 at each row's own."""
    result = refitting.refit(system, matrix, goal, weight)
    if system.inference.kind == "average" and system.rules:
        rows = refitting.shard_of(system, matrix, goal, weight)
        result = leads.with_leads(result, LocalRows([rows]), weight.sum())
        result = leads.with_gists(result, rows) if leads.has_gists(system) else result
    return support.described(result, matrix, weight)
