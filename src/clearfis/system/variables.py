"""Inputs and outputs, and the terms that describe their values."""

from typing import Literal, TypeAlias

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.errors import ClearfisError, listing, suggestion
from clearfis.system.shapes.basic import Levels
from clearfis.system.shapes.catalogue import NumericShape
from clearfis.system.value import Value, require, require_unique

MAX_TERMS = 2000
MAX_LEVELS = 1000


class Term(Value, frozen=True):
    """A word for some of a number's values.

    Parameters
    ----------
    label : str
        The word.
    shape : shape
        Its membership function, such as a `Triangle`.

    Examples
    --------
    >>> from clearfis.system import Term, Triangle
    >>> Term("mild", Triangle(10, 18, 26)).shape.center
    18
    """

    label: str
    shape: NumericShape


class Group(Value, frozen=True):
    """A word for some of a category's levels.

    Parameters
    ----------
    label : str
        The word.
    shape : Levels
        The levels that it stands for.

    Examples
    --------
    >>> from clearfis.system import Group, Levels
    >>> Group("weekend", Levels(["Sat", "Sun"])).shape.levels
    ('Sat', 'Sun')
    """

    label: str
    shape: Levels


def _position(owner: str, terms: tuple[Term, ...] | tuple[Group, ...], label: str) -> int:
    labels = [term.label for term in terms]
    if label not in labels:
        raise ClearfisError(f"{owner!r} has no term {label!r}. {suggestion(label, labels)}")
    return labels.index(label)


def _check_scale(name: str, bounds: tuple[float, float], terms: tuple[Term, ...]) -> None:
    require(len(bounds) == 2 and bounds[0] <= bounds[1], f"the range of {name!r} must be (lowest, highest)")
    require(np.isfinite(bounds[1] - bounds[0]), f"the range of {name!r} is too wide to compute with")
    require(len(terms) <= MAX_TERMS, f"{name!r} may have up to {MAX_TERMS:,} terms")
    require_unique((term.label for term in terms), f"the terms of {name!r}")


class NumericInput(Value, frozen=True):
    """An input that is a number.

    Parameters
    ----------
    name : str
        The name of its column.
    range : pair of float
        The least and the greatest value in training.
    terms : sequence of Term
        The words for its values.
    fill : float, optional
        What a missing value counts as. Without it, a missing value is an error.
    clip : bool
        Whether a value outside the range counts as the nearer end.
    direction : {0, 1, -1}
        It is 1 if the prediction may never fall as the input rises, and -1 if it may never rise.
    stands_for : sequence of str
        Unused inputs that put the training rows in nearly the same order as this one.

    Examples
    --------
    >>> from clearfis.system import NumericInput, Shoulder, Term
    >>> NumericInput("age", (0, 100), [Term("old", Shoulder(60, 70))]).terms[0].label
    'old'
    """

    name: str
    range: tuple[float, float]
    terms: tuple[Term, ...] = ()
    fill: float | None = None
    clip: bool = False
    direction: int = 0
    stands_for: tuple[str, ...] = ()

    def _check(self) -> None:
        _check_scale(self.name, self.range, self.terms)
        require(self.direction in (-1, 0, 1), f"the direction of {self.name!r} must be -1, 0 or 1")

    def position(self, label: str) -> int:
        return _position(self.name, self.terms, label)

    def effective(self, values: Floats) -> Floats:
        """The values as the rules see them: filled in and clipped."""
        if self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        return np.clip(values, *self.range) if self.clip else values

    def outside(self, values: Floats) -> Flags:
        return (values < self.range[0]) | (values > self.range[1])


class CategoricalInput(Value, frozen=True):
    """An input with named levels. A level is encoded by its position, and an unseen one as their number.

    Parameters
    ----------
    name : str
        The name of its column.
    levels : sequence of str
        The levels that training saw.
    terms : sequence of Group
        The words for its levels.
    fill : str, optional
        The level that a missing value counts as. Without it, a missing value is an unseen level.
    ordered : bool
        Whether the levels run from the least to the greatest.
    partial : bool
        Whether training saw further levels, which the model does not keep. Then no level counts as unseen.

    Examples
    --------
    >>> from clearfis.system import CategoricalInput
    >>> CategoricalInput("size", ["S", "M", "L"], ordered=True).levels.index("L")
    2
    """

    name: str
    levels: tuple[str, ...]
    terms: tuple[Group, ...] = ()
    fill: str | None = None
    ordered: bool = False
    partial: bool = False

    def _check(self) -> None:
        size = max(len(self.levels), len(self.terms))
        require(size <= MAX_TERMS, f"{self.name!r} may have up to {MAX_TERMS:,} levels and terms")
        require_unique(self.levels, f"the levels of {self.name!r}")
        require_unique((term.label for term in self.terms), f"the terms of {self.name!r}")
        named = {level for term in self.terms for level in term.shape.levels}
        unknown = (named | {self.fill}) - {None, *self.levels}
        require(not unknown, f"{self.name!r} has no level {listing(unknown)}")

    def position(self, label: str) -> int:
        return _position(self.name, self.terms, label)

    def level_at(self, code: float) -> str:
        """The level that an encoded value stands for, in words."""
        return (*self.levels, "another level" if self.partial else "an unseen level")[int(code)]

    def effective(self, values: Floats) -> Floats:
        missing = len(self.levels) if self.fill is None else self.levels.index(self.fill)
        return np.where(np.isnan(values), missing, values)

    def outside(self, values: Floats) -> Flags:
        return (values == len(self.levels)) & (not self.partial)


Input: TypeAlias = NumericInput | CategoricalInput


class Output(Value, frozen=True):
    """A quantity that is predicted.

    Parameters
    ----------
    name : str
        Its name.
    range : pair of float
        Its least and greatest value. A Mamdani output is defuzzified over this range.
    terms : sequence of Term
        The words that Mamdani rules conclude.
    baseline : float
        Where a weighted sum starts.
    default : float, optional
        What any other system gives when no rule fires. Without it, that is NaN.

    Examples
    --------
    >>> from clearfis.system import Output
    >>> Output("wear", (0, 10), baseline=1)
    Output(name='wear', range=(0, 10), baseline=1)
    """

    name: str
    range: tuple[float, float]
    terms: tuple[Term, ...] = ()
    baseline: float = 0.0
    default: float | None = None

    def _check(self) -> None:
        _check_scale(self.name, self.range, self.terms)

    def position(self, label: str) -> int:
        return _position(self.name, self.terms, label)


class Classes(Value, frozen=True):
    """What makes a system a classifier, whose outputs are log-odds or probabilities.

    Parameters
    ----------
    name : str
        The name of the target.
    labels : sequence of shape (classes,)
        The classes.
    link : {"logistic", "softmax", "identity"}
        The logistic link has one output, for the second of two labels. Softmax has one for each label. So has the
        identity, which is for a weighted average of probabilities.
    threshold : float, optional
        The last label is predicted where its probability is at least this, and the likeliest other elsewhere.
    last_is_named : bool
        Whether the user named the last label as the class of interest.

    Examples
    --------
    >>> from clearfis.system import Classes
    >>> Classes("ill", ["no", "yes"], "logistic", threshold=0.2).labels[-1]
    'yes'
    """

    name: str
    labels: tuple[str | bool | int | float, ...]
    link: Literal["logistic", "softmax", "identity"]
    threshold: float | None = None
    last_is_named: bool = False

    @property
    def has_positive(self) -> bool:
        """Whether the last label is the class of interest: it is the second of two, or the user named it."""
        return self.link == "logistic" or (self.link, len(self.labels)) == ("identity", 2) or self.last_is_named

    def decide(self, chances: Floats) -> Integers:
        """The position of the predicted class, from probabilities (rows, classes)."""
        if self.threshold is None:
            return chances.argmax(axis=1)
        return np.where(chances[:, -1] >= self.threshold, len(self.labels) - 1, chances[:, :-1].argmax(axis=1))

    def _check(self) -> None:
        require(len(self.labels) >= 2, "a classifier needs at least two classes")
        require_unique(self.labels, "class labels")
        require(self.threshold is None or 0 < self.threshold < 1, "a threshold must lie between 0 and 1")
        require(
            self.link in ("logistic", "softmax", "identity"), "the link must be 'logistic', 'softmax' or 'identity'"
        )
        require(self.link != "logistic" or len(self.labels) == 2, "the logistic link takes two classes")
