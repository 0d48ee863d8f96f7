"""Rules, and the choice of how they combine."""

from typing import Literal, TypeAlias, get_args

import msgspec

from clearfis.errors import listing
from clearfis.system.value import Value, require


class Condition(Value, frozen=True):
    """One condition of a rule: an input is a term.

    Parameters
    ----------
    input : str
        The input's name.
    term : str or None
        The term's label, or None for "is missing".
    through : str, optional
        With this, the memberships of all terms from `term` to this one are added up.
    negated : bool
        Whether the result is taken from 1, after any hedge.
    power : float
        A hedge, to which the match is raised: 2 is "very" and 0.5 is "somewhat".

    Examples
    --------
    >>> from clearfis.system import Condition
    >>> Condition("age", "old", negated=True)
    Condition(input='age', term='old', negated=True)
    """

    input: str
    term: str | None
    through: str | None = None
    negated: bool = False
    power: float = 1.0

    def _check(self) -> None:
        require(self.power > 0, "a hedge's power must be above 0")
        require(self.term is not None or self.through is None, "a run of terms needs a first term")


class Constant(Value, frozen=True):
    """A Sugeno conclusion that is one number.

    Parameters
    ----------
    value : float
        The effect in a weighted sum, or the value in a weighted average. A factor is given by its logarithm.

    Examples
    --------
    >>> from clearfis.system import Constant
    >>> Constant(2.5).value
    2.5
    """

    value: float


class Linear(Value, frozen=True):
    """A Sugeno conclusion that is a linear function of the inputs.

    Parameters
    ----------
    intercept : float
        Its value where all inputs are 0.
    slopes : sequence of shape (inputs,)
        A slope for each of the system's inputs.

    Examples
    --------
    >>> from clearfis.system import Linear
    >>> Linear(2, [0.5, 0]).slopes
    (0.5, 0)
    """

    intercept: float
    slopes: tuple[float, ...]


class Is(Value, frozen=True):
    """A Mamdani conclusion: the output is a term.

    Parameters
    ----------
    term : str
        The label of one of the output's terms.
    negated : bool
        Whether the term's matches are taken from 1, after any hedge.
    power : float
        A hedge, as in `Condition`.

    Examples
    --------
    >>> from clearfis.system import Is
    >>> Is("fast", power=2)
    Is(term='fast', power=2)
    """

    term: str
    negated: bool = False
    power: float = 1.0

    def _check(self) -> None:
        require(self.power > 0, "a hedge's power must be above 0")


Conclusion: TypeAlias = Constant | Linear | Is


class Lead(Value, frozen=True):
    """The training rows on which a rule of a weighted average is the strongest.

    `means` has each target's mean or each class's share there, or nothing if there are no such rows. `gist` says in a
    few words what they are like, for a rule that is hard to read.
    """

    share: float
    means: tuple[float, ...] = ()
    gist: str = ""

    @property
    def is_telling(self) -> bool:
        """Whether the rows are enough to say what the rule is about."""
        return self.share >= 0.02 and bool(self.means)

    def _check(self) -> None:
        require(0 <= self.share <= 1, "the share of rows that a rule leads must lie from 0 to 1")


class Rule(Value, frozen=True):
    """IF some conditions THEN a conclusion for each output. Only the first four fields play a part in prediction.

    Parameters
    ----------
    conditions : sequence of Condition
        Without any, the rule always fires.
    conclusions : sequence of shape (outputs,)
        A `Constant`, a `Linear`, an `Is` or None for each output.
    connective : {"and", "or"}
        What joins the conditions.
    weight : float
        A factor from 0 to 1 on the rule's strength.
    support : float, optional
        Its mean firing on the training rows.
    recurrence : float, optional
        The share of fits on other samples of those rows that would find it again.
    effect_ranges : sequence of shape (outputs, 2), optional
        A 95% range for each conclusion, with the rules' conditions taken as given.
    locked : bool
        Whether refitting leaves it as it is.
    applies_to : float, optional
        The share of the training rows on which it fires at all.
    edited : bool
        Whether it was added or replaced by hand in a system that was learned.
    lead : optional
        In a weighted average, the `share` of the training rows on which it is the strongest, and their `means`.

    Examples
    --------
    >>> from clearfis.system import Condition, Constant, Rule
    >>> Rule([Condition("age", "old")], [Constant(5)]).connective
    'and'
    """

    conditions: tuple[Condition, ...]
    conclusions: tuple[Conclusion | None, ...]
    connective: Literal["and", "or"] = "and"
    weight: float = 1.0
    support: float | None = None
    recurrence: float | None = None
    effect_ranges: tuple[tuple[float, float], ...] = ()
    locked: bool = False
    applies_to: float | None = None
    lead: Lead | None = None
    edited: bool = False

    def unmeasured(self) -> "Rule":
        """Without what training measured of it."""
        return self.replace(support=None, applies_to=None, recurrence=None, effect_ranges=(), lead=None)

    def _check(self) -> None:
        require(self.connective in ("and", "or"), "a rule's connective must be 'and' or 'or'")
        require(0 <= self.weight <= 1, f"a rule's weight must lie from 0 to 1, not {self.weight}")
        for name in ("support", "applies_to", "recurrence"):
            require(0 <= (getattr(self, name) or 0) <= 1, f"a rule's {name} must lie from 0 to 1")
        require(
            len(self.effect_ranges) in (0, len(self.conclusions)), "a rule needs a range for each conclusion or none"
        )
        n_means = len(self.lead.means) if self.lead else 0
        require(n_means in (0, len(self.conclusions)), "a rule's lead needs a mean for each conclusion or none")


class Inference(Value, frozen=True):
    """How rules become a prediction.

    Parameters
    ----------
    kind : {"average", "sum", "mamdani"}
        The first two are Sugeno systems.
    conjunction : {"product", "min"}
        The operator for AND.
    disjunction : {"max", "probor", "bounded_sum"}
        The operator for OR.
    implication : {"min", "product"}
        Whether a Mamdani rule's term is cut off at its strength or scaled by it.
    aggregation : {"max", "probor", "sum", "bounded_sum"}
        How those shapes are merged.
    defuzzifier : str
        How the merged shape becomes a number: "centroid", "height", "bisector", "mean_of_maximum",
        "smallest_of_maximum", "largest_of_maximum", "maximum_nearest_to_zero" or "maximum_farthest_from_zero".
    firing : {"expected", "standard", "centroid", "similarity", "subsethood", "singleton"}
        How an input that has a width fires a term.

    Examples
    --------
    >>> from clearfis.system import Inference
    >>> Inference("mamdani", conjunction="min").defuzzifier
    'centroid'
    """

    kind: Literal["average", "sum", "mamdani"]
    conjunction: Literal["product", "min"] = "product"
    disjunction: Literal["max", "probor", "bounded_sum"] = "max"
    implication: Literal["product", "min"] = "min"
    aggregation: Literal["max", "probor", "sum", "bounded_sum"] = "max"
    defuzzifier: Literal[
        "centroid",
        "height",
        "bisector",
        "mean_of_maximum",
        "smallest_of_maximum",
        "largest_of_maximum",
        "maximum_nearest_to_zero",
        "maximum_farthest_from_zero",
    ] = "centroid"
    firing: Literal["expected", "standard", "centroid", "similarity", "subsethood", "singleton"] = "expected"

    @property
    def averages(self) -> bool:
        """Whether the prediction is a weighted average of one number from each rule."""
        return self.kind == "average" or (self.kind == "mamdani" and self.defuzzifier == "height")

    def _check(self) -> None:
        for field, choices in _CHOICES.items():
            value = getattr(self, field)
            require(value in choices, f"{field} must be one of {listing(choices)}, not {value!r}")


_CHOICES = {field.name: get_args(field.type) for field in msgspec.structs.fields(Inference)}
