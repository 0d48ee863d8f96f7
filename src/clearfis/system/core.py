"""The plain value behind every model: its parts, and the checks that they fit together."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

from clearfis.errors import ClearfisError, suggestion
from clearfis.system.firing import RuleTable, term_run
from clearfis.system.fitted.calibration import Calibration
from clearfis.system.fitted.distributions import Distribution
from clearfis.system.fitted.mixture import Mixture
from clearfis.system.fitted.scorecard import COVERAGE, Scorecard, SplitKind
from clearfis.system.losses import Loss
from clearfis.system.rules import Conclusion, Constant, Inference, Is, Linear, Rule
from clearfis.system.shapes.catalogue import WITH_TAILS
from clearfis.system.value import Value, require, require_unique
from clearfis.system.variables import CategoricalInput, Classes, Input, Output

MAX_INPUTS = 5000
MAX_CELLS = 2_000_000
_MOST_WRITTEN_OUT = 10_000


class Tested(Value, frozen=True):
    """What was measured of one of several outputs."""

    calibration: Calibration | None = None
    scorecard: Scorecard | None = None


class System(Value, frozen=True, dict=True):
    """What `FuzzySystem` holds. The rest of this package needs no more than this.

    `loss` is None for squared error, and for a classifier's log loss. With `exposure`, the name of a column such as
    years insured, the prediction is a rate for one unit of that. `distributions`, `mixtures` and `importances`,
    which has a figure for each input or none, describe the training rows and play no part in prediction. With several
    numbers to predict, `by_output` stands in for `calibration` and `scorecard`. `notes` say what was done to the system
    after it was learned. `tested_by` keeps the `split` once an edit has dropped the scores.
    """

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    rules: tuple[Rule, ...]
    inference: Inference
    classes: Classes | None = None
    calibration: Calibration | None = None
    scorecard: Scorecard | None = None
    loss: Loss | None = None
    exposure: str | None = None
    distributions: tuple[Distribution, ...] = ()
    importances: tuple[float, ...] = ()
    mixtures: tuple[Mixture, ...] = ()
    by_output: tuple[Tested, ...] = ()
    notes: tuple[str, ...] = ()
    tested_by: SplitKind = "random"

    @property
    def multiplies(self) -> bool:
        """Whether the link is the logarithm, so that the baseline and the effects are logarithms of factors."""
        return self.loss is not None and self.loss.link == "log"

    @property
    def has_intervals(self) -> bool:
        """Whether every output has them, at the coverage that printouts speak of."""
        return all(
            (own := one.calibration) is not None
            and own.supports(COVERAGE)
            and bool(own.dispersion or not self.exposure)
            for one in self.each
        )

    @property
    def target(self) -> str:
        """The name of what is predicted."""
        return self.classes.name if self.classes else ", ".join(output.name for output in self.outputs)

    @property
    def split(self) -> SplitKind:
        """How rows must be held out to test it: by "time", by "group" or at "random"."""
        card = self.by_output[0].scorecard if self.by_output else self.scorecard
        return card.split if card and card.split in ("time", "group") else self.tested_by

    def changed(self, **changes: Any) -> Self:
        """A copy that predicts differently, and so without what was measured of this one."""
        # Where a rule leads depends on all the others.
        rules = [rule.unmeasured() if rule.lead else rule for rule in changes.pop("rules", self.rules)]
        changes = {"tested_by": self.split, "rules": rules, **changes}
        return self.replace(calibration=None, scorecard=None, by_output=(), importances=(), **changes)

    def bare(self) -> Self:
        """A copy without anything that was measured on rows, but for what its rules hold."""
        return self.changed(distributions=(), mixtures=(), tested_by="random")

    def without_unused_levels(self) -> Self:
        """A copy that keeps only the name of a category that no rule uses, since its levels may be people's names."""
        is_learned = self.distributions or self.scorecard or any(rule.support is not None for rule in self.rules)
        unused = {
            v.name
            for v in self.inputs
            if isinstance(v, CategoricalInput)
            and v.levels
            and v not in self.used_inputs
            and (is_learned or not v.terms)
        }
        if not unused:
            return self
        return self.replace(
            inputs=[CategoricalInput(v.name, (), partial=True) if v.name in unused else v for v in self.inputs],
            distributions=[own for own in self.distributions if own.input not in unused],
        )

    @cached_property
    def each(self) -> tuple[Self, ...]:
        """A system for each output, with the same rules in the same order. A classifier stays whole."""
        if self.classes is not None or len(self.outputs) == 1:
            return (self,)
        return tuple(self._only(index) for index in range(len(self.outputs)))

    def _only(self, index: int) -> Self:
        tested, own = self.by_output[index] if self.by_output else Tested(), slice(index, index + 1)
        rules = [
            rule.replace(
                conclusions=rule.conclusions[own],
                effect_ranges=rule.effect_ranges[own],
                lead=rule.lead and rule.lead.replace(means=rule.lead.means[own]),
            )
            for rule in self.rules
        ]
        alone = self.changed(outputs=self.outputs[own], rules=rules)
        return alone.replace(rules=rules, calibration=tested.calibration, scorecard=tested.scorecard)

    def tested_as(self, each: "Sequence[System]") -> Self:
        """With the intervals and scores of these systems, which stand for those of `each`."""
        if len(each) == 1:
            return self.replace(calibration=each[0].calibration, scorecard=each[0].scorecard)
        return self.replace(by_output=[Tested(one.calibration, one.scorecard) for one in each])

    def conclusions_for(self, output: int) -> dict[int, Conclusion]:
        """By the rule's position, the conclusions of the rules that say something about this output."""
        conclusions = (rule.conclusions[output] for rule in self.rules)
        return {position: conclusion for position, conclusion in enumerate(conclusions) if conclusion is not None}

    def input(self, name: str) -> Input:
        """The input with this name.

        Parameters
        ----------
        name : str
            Its name. An unknown one raises ClearfisError.

        Returns
        -------
        NumericInput or CategoricalInput
            The input.

        Examples
        --------
        >>> system.input("load").range
        (0, 80)
        """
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
    def is_small(self) -> bool:
        """Whether its formulas are few enough to be worth writing out for a lone row."""
        return sum(len(rule.conditions) + len(self.outputs) for rule in self.rules) <= _MOST_WRITTEN_OUT

    @cached_property
    def has_slopes(self) -> bool:
        """Whether some conclusion is a linear function."""
        return any(isinstance(conclusion, Linear) for rule in self.rules for conclusion in rule.conclusions)

    @cached_property
    def fires_in_logs(self) -> bool:
        """Whether only the rules' ratios matter, and a long product of small matches could underflow."""
        has_tails = any(isinstance(term.shape, WITH_TAILS) for variable in self.used_inputs for term in variable.terms)
        return has_tails and self.inference.kind != "sum"

    @cached_property
    def watched_inputs(self) -> tuple[Input, ...]:
        """The inputs that no rule uses, but that help to tell an unfamiliar row where a table has them."""
        named = {name for mixture in self.mixtures for name in mixture.inputs}
        return tuple(v for v in self.inputs if v.name in named - {used.name for used in self.used_inputs})

    @cached_property
    def distribution_of(self) -> dict[str, Distribution]:
        return {distribution.input: distribution for distribution in self.distributions}

    @cached_property
    def rule_table(self) -> RuleTable:
        return RuleTable(self.inputs, self.rules, self.inference)

    @cached_property
    def _inputs_by_name(self) -> dict[str, Input]:
        return {variable.name: variable for variable in self.inputs}

    def _check(self) -> None:
        require(self.inputs and self.outputs, "a system needs at least one input and one output")
        longest = max((len(rule.conditions) for rule in self.rules), default=0)
        size = len(self.rules) * (longest + len(self.outputs))
        require(size <= MAX_CELLS, f"rules x (conditions + outputs) is {size:,}; the limit is {MAX_CELLS:,}")
        require(len(self.inputs) <= MAX_INPUTS, f"a system may have up to {MAX_INPUTS:,} inputs")
        require_unique((variable.name for variable in self.inputs), "input names")
        require_unique((output.name for output in self.outputs), "output names")
        require(len(self.importances) in (0, len(self.inputs)), "a system needs an importance for each input or none")
        require(len(self.by_output) in (0, len(self.outputs)), "a system needs a test for each output or none")
        for distribution in self.distributions:
            if isinstance(variable := self.input(distribution.input), CategoricalInput):
                are_levels = set(distribution.values) <= set(range(len(variable.levels) + 1))
                require(are_levels, f"the distribution of {variable.name!r} must be over its levels")
        if self.inference.kind != "sum":
            require(not any(o.baseline for o in self.outputs), "only a weighted sum has a baseline")
        if self.loss is not None:
            is_plain = self.inference.kind == "sum" and not self.has_slopes
            fits = is_plain and self.classes is None and self.loss.link != "logit"
            require(fits, "only a weighted sum of constants for a number has a loss of its own")
        if self.calibration is not None:
            require(self.classes is None and len(self.outputs) == 1, "a calibration needs one numeric output")
            scaled_by = {factor.input for factor in self.calibration.factors} - {None}
            scaled_by |= set(self.calibration.blanks)
            require(scaled_by <= {v.name for v in self.used_inputs}, "an interval's width may read only inputs in use")
        for mixture in self.mixtures:
            are_numbers = not any(isinstance(self.input(name), CategoricalInput) for name in mixture.inputs)
            require(are_numbers, "a mixture is over numeric inputs")
        if self.scorecard is not None and self.scorecard.confusion:
            is_whole = self.classes is not None and len(self.scorecard.confusion) == len(self.classes.labels)
            require(is_whole, "a confusion matrix needs a row for each class")
        if self.classes is not None:
            expected = 1 if self.classes.link == "logistic" else len(self.classes.labels)
            require(len(self.outputs) == expected, f"this classifier needs {expected} output(s)")
            kind = "average" if self.classes.link == "identity" else "sum"
            require(self.inference.kind == kind, f"a classifier with this link must be a weighted {kind}")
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
        if self.classes is not None and self.classes.link == "identity":
            chances = [c.value if isinstance(c, Constant) else -1.0 for c in rule.conclusions]
            require(min(chances) >= 0 and abs(sum(chances) - 1) < 1e-9, "its probabilities must add up to 100%")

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
