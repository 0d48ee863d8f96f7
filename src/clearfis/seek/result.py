"""What `seek` found, as values and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clearfis.arrays import Floats
from clearfis.digits import number, roughly
from clearfis.seek.goals import Goal, beyond, shortfall
from clearfis.system import CategoricalInput, FuzzySystem, inference, intervals, novelty
from clearfis.system.fitted.scorecard import COVERAGE
from clearfis.text.layout import grid, section
from clearfis.text.results.cautions import cautions
from clearfis.text.results.verdict import amount, range_sentence
from clearfis.text.rules.conclusions import units, with_unit


@dataclass(frozen=True, eq=False, repr=False)
class SeekResult:
    """What `FuzzySystem.seek` found. If the target was not `reached`, it is the row that comes nearest.

    Examples
    --------
    >>> from clearfis import FuzzySystem
    >>> system = FuzzySystem.from_rules("IF load is heavy THEN wear +4", {"load": {"light": 0, "heavy": 80}}, "wear")
    >>> result = system.seek(9)
    >>> result.reached, result.row, result.prediction
    (False, {'load': 80.0}, 4.0)
    """

    system: FuzzySystem
    goal: Goal
    found: Floats
    before: Floats
    has_start: bool
    minimize: str | None
    fixed: tuple[str, ...]
    exposure: Floats | None

    @property
    def reached(self) -> bool:
        """Whether the row meets the target, and both are like those in training."""
        is_met = bool(shortfall(self.system, self.goal, self.found[None])[0] < 1e-10)
        return is_met and self._is_familiar and not beyond(self.system, self.goal)

    @property
    def row(self) -> dict[str, Any]:
        """By input, as `predict` takes it."""
        return self._decoded(self.found)

    @property
    def changes(self) -> pd.DataFrame:
        """For each input that differs from the start, its values `from` and `to`."""
        before = self._decoded(self.before)
        pairs = {name: (before.get(name), to) for name, to in self.row.items() if before.get(name) != to}
        return pd.DataFrame(pairs.values(), list(pairs), ["from", "to"])

    @property
    def prediction(self) -> Any:
        """A number or a class, or a list for several outputs."""
        return self.system.predict(self.row).tolist()[0]

    @property
    def interval(self) -> Any:
        """The 90% interval, or one for each output. A row or a target that is unlike any in training has none."""
        is_outside = any(v.outside(x) for v, x in zip(self.system.inputs, self.found, strict=True))
        if not self.system.has_intervals or is_outside or beyond(self.system, self.goal):
            return None
        outputs = inference.evaluate(self.system, self.found[None])
        bounds = intervals.bounds(self.system, self.found[None], outputs, COVERAGE, self.exposure)[0]
        return None if np.isnan(bounds).any() else tuple(bounds.tolist())

    def to_dict(self) -> dict[str, Any]:
        """What `clearfis seek --json` prints."""
        names = "reached", "row", "prediction", "interval"
        return {name: getattr(self, name) for name in names} | {"changed": list(self.changes.index)}

    @property
    def _is_familiar(self) -> bool:
        return not novelty.unfamiliar(self.system, self.found[None])[0]

    def _decoded(self, row: Floats) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for variable, value in zip(self.system.inputs, row.tolist(), strict=True):
            if np.isnan(value):
                result |= {variable.name: None} if variable in self.system.used_inputs else {}
            elif isinstance(variable, CategoricalInput):
                result[variable.name] = variable.level_at(value)
            else:
                result[variable.name] = value
        return result

    def __repr__(self) -> str:
        before, known = self._decoded(self.before), units(self.system)
        rows = [["", "start" if self.has_start else "typical", "found", ""]]
        for name, value in self.row.items():
            remark = "held" if name in self.fixed else "" if before.get(name) == value else "changed"
            label = f"{name} ({known[name]})" if name in known else name
            rows.append([label, _cell(before.get(name)), _cell(value), remark])
        notes = [f"With these, {self._answer(self.found)}; before, {self._answer(self.before)}."]
        if self.interval is not None:
            notes.append(range_sentence(self.system, self.interval, 1.0 if self.exposure is None else self.exposure[0]))
        notes += [f"Caution: {note}." for note in cautions(self.system, self.found[None])[0]]
        if self.system.distributions:
            notes.append("The rules describe associations, so try the change before you rely on it.")
        return f"{self._verdict()}\n{grid(rows)}{section('', notes)}"

    def _verdict(self) -> str:
        if outputs := [self.system.outputs[index] for index in beyond(self.system, self.goal)]:
            seen = " and ".join(
                f"{o.name} ran from {roughly(o.range[0], 6)} to {roughly(o.range[1], 6)}" for o in outputs
            )
            return (
                f"The target, {self._wanted()}, cannot be reached: in training, {seen}. "
                "This row comes nearest within that."
            )
        if not self._is_familiar:
            return "No row like those in training was found within these limits. This one comes nearest."
        where = "among rows like those in training" if self.system.mixtures else "within the inputs' ranges"
        if not self.reached:
            return f"The target, {self._wanted()}, cannot be reached {where}. This row comes nearest."
        if self.minimize is None and self.changes.empty:
            return f"The target, {self._wanted()}, is met already."
        return f"The target, {self._wanted()}, is reached with the least {self.minimize or 'change'}, {where}."

    def _wanted(self) -> str:
        if (classes := self.system.classes) is not None and self.goal.label is not None:
            chance = f" with a chance of at least {100 * self.goal.probability:g}%" if self.goal.probability else ""
            return f"{classes.name} = {classes.labels[self.goal.label]}{chance}"
        parts = []
        for index, (low, high) in self.goal.ends.items():
            name = self.system.outputs[index].name
            span = f"at least {number(low)}" if np.isinf(high) else f"from {number(low)} to {number(high)}"
            parts.append(
                with_unit(f"{name} {f'at most {number(high)}' if np.isinf(low) else span}", name, units(self.system))
            )
        return " and ".join(parts)

    def _answer(self, row: Floats) -> str:
        outputs, classes = inference.evaluate(self.system, row[None]), self.system.classes
        if classes is not None and self.goal.label is not None:
            chance = inference.probabilities(classes, outputs)[0, self.goal.label]
            return f"the chance of {classes.labels[self.goal.label]} is {chance:.1%}"
        pairs = zip(self.system.outputs, outputs[0], strict=True)
        return ", ".join(f"{o.name} is {amount(self.system, o.name, value, 4)}" for o, value in pairs)


def _cell(value: Any) -> str:
    return "unknown" if value is None else value if isinstance(value, str) else number(value)
