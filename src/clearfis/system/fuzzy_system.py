"""The value that every learner returns and that everything else reads."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError, suggestion
from clearfis.files import PathLike
from clearfis.system import editing, frames, measures, model_file, refitting, wording
from clearfis.system.evidence import Calibration, Scorecard
from clearfis.system.explanation import Explanation, explain
from clearfis.system.firing import RuleTable, term_run
from clearfis.system.inference import evaluate, firing, probabilities
from clearfis.system.rules import Conclusion, Inference, Is, Linear, Rule
from clearfis.system.value import Value, require, require_unique
from clearfis.system.variables import CategoricalInput, Classes, Input, Output

MAX_INPUTS = 5000
MAX_CELLS = 2_000_000


class FuzzySystem(Value, frozen=True, dict=True):
    """An immutable fuzzy model in the user's units. `print` it to read it.

    Methods that take `X` accept a pandas or polars frame or a mapping, matched by column name, or an
    array with one column for each input.
    """

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    rules: tuple[Rule, ...]
    inference: Inference
    classes: Classes | None = None
    calibration: Calibration | None = None
    scorecard: Scorecard | None = None

    @classmethod
    def from_rules(
        cls, rules: str | Sequence[str], terms: Mapping[str, Mapping[str, Any]], target: str, baseline: float = 0.0
    ) -> FuzzySystem:
        """A system written by hand. `terms` gives each input's labels with their peaks, or with their levels.

        Conclusions like "y +5" make a weighted sum, "y = 5" a weighted average, and "y is high" a Mamdani system,
        for which `terms` must name the target too.
        """
        return cls(*editing.from_rules(rules, terms, target, baseline))

    def predict(self, X: Any, *, input_width: Any = None) -> NDArray[Any]:
        """Shape (rows,), or (rows, outputs) with several outputs. A classifier gives labels.

        `input_width` is the standard deviation of the inputs' noise, in their own units: a dict by input, a number,
        or an array that broadcasts to X. Such inputs fire terms by the method `inference.firing`.
        """
        if self.classes is not None:
            return np.array(self.classes.labels)[self.predict_proba(X, input_width=input_width).argmax(axis=1)]
        values = self.evaluate(X, input_width=input_width)
        return values[:, 0] if len(self.outputs) == 1 else values

    def predict_proba(self, X: Any, *, input_width: Any = None) -> Floats:
        """A classifier's probabilities, shape (rows, classes)."""
        if self.classes is None:
            raise ClearfisError("Only a classifier has probabilities; this system predicts numbers.")
        return probabilities(self.classes, self.evaluate(X, input_width=input_width))

    def evaluate(self, X: Any, *, input_width: Any = None) -> Floats:
        """The outputs, shape (rows, outputs). A classifier's are log-odds."""
        matrix = self.encode(X)
        spreads = None if input_width is None else frames.widths(input_width, self.inputs, len(matrix))
        return evaluate(self, matrix, spreads)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Conformal intervals that hold this share of new rows' true values, shape (rows, 2)."""
        if self.calibration is None:
            raise ClearfisError(
                "This model has no intervals: it predicts classes, had too few rows, or was imported or edited. "
                "For a numeric output, system.calibrate(X, y) on unseen rows gives it some."
            )
        return self.evaluate(X) + self.calibration.reach(coverage) * np.array([-1.0, 1.0])

    def explain(self, X: Any) -> Explanation:
        """For each row and rule, the firing and the contribution. `print` it to read it."""
        return explain(self, self.encode(X))

    def firing(self, X: Any) -> Floats:
        """How strongly each rule fires, shape (rows, rules). In a weighted average a row adds up to 1."""
        matrix = self.encode(X)
        result = np.empty((len(matrix), len(self.rules)))
        for rows in self.rule_table.chunks(len(matrix)):
            result[rows] = firing(self, matrix[rows]).T
        return result

    def encode(self, X: Any) -> Floats:
        """`X` as numbers, shape (rows, inputs): levels by position, and NaN where missing or unused."""
        return frames.encode(X, self.inputs, {variable.name for variable in self.used_inputs})

    def interpretability(self, X: Any = None, *, before: FuzzySystem | None = None) -> measures.Interpretability:
        """How readable the system is. `X` adds the measures over rows, and `before` the drift from it."""
        return measures.measure(self, None if X is None else self.encode(X), before)

    def rename_terms(self, name: str, labels: Mapping[str, str]) -> FuzzySystem:
        """A copy in which an input's or output's terms have new labels, given by the old ones."""
        return editing.rename_terms(self, name, labels)

    def add_rule(self, text: str) -> FuzzySystem:
        """A copy with one more rule, written as rules are printed."""
        return editing.add_rule(self, text)

    def drop_rule(self, rule: int | str) -> FuzzySystem:
        """A copy without a rule, given by its printed number, from 1, or its text."""
        return editing.drop_rule(self, rule)

    def move_peak(self, name: str, label: str, to: float) -> FuzzySystem:
        """A copy with one term centred elsewhere. In a shared vocabulary its neighbours' feet follow."""
        return editing.move_peak(self, name, label, to)

    def refit(self, X: Any, y: Any) -> FuzzySystem:
        """A copy with the conclusions, and any baseline, fitted to these rows. Conditions and terms stay."""
        matrix = self.encode(X)
        return refitting.refit(self, matrix, refitting.targets(self, y, len(matrix)))

    def calibrate(self, X: Any, y: Any) -> FuzzySystem:
        """A copy whose intervals come from its errors on these rows, which must have played no part in making it."""
        require(self.classes is None and len(self.outputs) == 1, "Intervals need one numeric output.")
        predicted = self.evaluate(X)
        errors = (refitting.targets(self, y, len(predicted)) - predicted)[:, 0]
        return self.replace(calibration=Calibration.of(errors[~np.isnan(errors)]))

    def save(self, path: PathLike) -> None:
        """Write the model file, which `clearfis.load` reads."""
        model_file.write(path, "system", self)

    def input(self, name: str) -> Input:
        if name not in self._inputs_by_name:
            raise ClearfisError(f"There is no input {name!r}. {suggestion(name, self._inputs_by_name)}")
        return self._inputs_by_name[name]

    @cached_property
    def used_inputs(self) -> tuple[Input, ...]:
        """The inputs that some rule names or has a slope on. Prediction needs no others."""
        named = {condition.input for rule in self.rules for condition in rule.conditions}
        linear = [c for rule in self.rules for c in rule.conclusions if isinstance(c, Linear)]
        sloped = {index for conclusion in linear for index, slope in enumerate(conclusion.slopes) if slope}
        return tuple(v for index, v in enumerate(self.inputs) if v.name in named or index in sloped)

    @cached_property
    def rule_table(self) -> RuleTable:
        return RuleTable(self.inputs, self.rules, self.inference)

    @cached_property
    def _inputs_by_name(self) -> dict[str, Input]:
        return {variable.name: variable for variable in self.inputs}

    def __str__(self) -> str:
        return wording.describe(self)

    def _repr_html_(self) -> str:
        return wording.rule_table_html(self)

    def __repr__(self) -> str:
        return f"<FuzzySystem: {wording.headline(self)}>"

    def _check(self) -> None:
        require(self.inputs and self.outputs, "a system needs at least one input and one output")
        longest = max((len(rule.conditions) for rule in self.rules), default=0)
        size = len(self.rules) * (longest + len(self.outputs))
        require(size <= MAX_CELLS, f"rules x (conditions + outputs) is {size:,}; the limit is {MAX_CELLS:,}")
        require(len(self.inputs) <= MAX_INPUTS, f"a system may have up to {MAX_INPUTS:,} inputs")
        require_unique((variable.name for variable in self.inputs), "input names")
        require_unique((output.name for output in self.outputs), "output names")
        if self.inference.kind != "sum":
            require(not any(o.baseline for o in self.outputs), "only a weighted sum has a baseline")
        if self.calibration is not None:
            require(self.classes is None and len(self.outputs) == 1, "a calibration needs one numeric output")
        if self.classes is not None:
            expected = 1 if self.classes.link == "logistic" else len(self.classes.labels)
            require(len(self.outputs) == expected, f"this classifier needs {expected} output(s)")
            require(self.inference.kind == "sum", "a classifier must be a weighted sum")
        for count, rule in enumerate(self.rules, start=1):
            try:
                self._check_rule(rule)
            except ClearfisError as error:
                raise ClearfisError(f"rule {count}: {error}") from None

    def _check_rule(self, rule: Rule) -> None:
        for condition in rule.conditions:
            run = term_run(self.input(condition.input), condition)
            require(run or condition.term is None, f"the run of terms on {condition.input!r} goes backwards")
        require(len(rule.conclusions) == len(self.outputs), "it needs a conclusion, or None, for each output")
        for output, conclusion in zip(self.outputs, rule.conclusions, strict=True):
            if conclusion is not None:
                self._check_conclusion(output, conclusion)

    def _check_conclusion(self, output: Output, conclusion: Conclusion) -> None:
        is_mamdani = self.inference.kind == "mamdani"
        require(isinstance(conclusion, Is) == is_mamdani, "Mamdani rules conclude terms, and Sugeno rules numbers")
        if isinstance(conclusion, Is):
            output.position(conclusion.term)
            has_centre = not conclusion.negated or self.inference.defuzzifier != "height"
            require(has_centre, "a negated conclusion has no centre for the height defuzzifier")
        elif isinstance(conclusion, Linear):
            require(len(conclusion.slopes) == len(self.inputs), "it needs one slope for each input")
            for variable, slope in zip(self.inputs, conclusion.slopes, strict=True):
                if slope and isinstance(variable, CategoricalInput):
                    raise ClearfisError(f"the category {variable.name!r} cannot have a slope")
