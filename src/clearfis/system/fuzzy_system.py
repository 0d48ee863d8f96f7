"""The face of the value that every learner returns.

Its methods hand their job to the packages above this one, and import them only when called. No other module of
`system` imports this one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from clearfis.arrays import Flags, Floats
from clearfis.errors import ClearfisError
from clearfis.files import PathLike
from clearfis.system import editing, inference, intervals, novelty, points
from clearfis.system.core import System
from clearfis.system.explain import measures
from clearfis.system.explain.explanation import Explanation
from clearfis.system.value import require

if TYPE_CHECKING:
    from clearfis.tables.schema import Schema


class FuzzySystem(System, frozen=True, dict=True):
    """An immutable fuzzy model in the user's units. `print` it to read it.

    A learner or `load` makes one, and `from_rules` makes one from text. Each edit returns a new system, and one that
    changes predictions drops the stored scores and intervals, and one that breaks a monotonic constraint is refused.
    The examples of the methods go on from the one here.

    Parameters
    ----------
    inputs : sequence of NumericInput or CategoricalInput
        The inputs with their terms.
    outputs : sequence of Output
        What is predicted. A classifier's outputs are log-odds.
    rules : sequence of Rule
        The rules, in the order of their printed numbers.
    inference : Inference
        How the rules become a prediction.
    classes : Classes, optional
        This makes it a classifier.
    loss, exposure : optional
        The loss that it was fitted by, unless that is squared error or log loss, and for a model of rates the name of
        the exposure.
    calibration, scorecard, by_output : optional
        The rule for its intervals and its held-out scores or, with several outputs, those of each.
    notes, tested_by : optional
        What was done to it after it was learned, and whether `refit` must test it by "time" or by "group".
    distributions, importances, mixtures : optional
        Summaries of the training rows, which play no part in prediction.
    schema : optional
        How the cells of the model's own file were read, so that later files are read alike.

    Examples
    --------
    >>> import numpy as np
    >>> from clearfis import FuzzySystem
    >>> system = FuzzySystem.from_rules(
    ...     ["IF load is heavy THEN wear +4", "IF oil is low THEN wear +2"],
    ...     {"load": {"light": 0, "heavy": 80}, "oil": {"low": 1, "full": 5}},
    ...     target="wear",
    ...     baseline=1,
    ... )
    >>> system
    <FuzzySystem: 2 rules for wear, on 2 inputs>
    >>> rng = np.random.default_rng(1)
    >>> X = {"load": rng.uniform(0, 80, 300), "oil": rng.uniform(1, 5, 300)}
    >>> y = system.predict(X) + rng.normal(0, 0.1, 300)
    """

    schema: "Schema | None" = None

    @classmethod
    def from_rules(
        cls,
        rules: str | Sequence[str],
        terms: Mapping[str, Mapping[str, Any]],
        target: str,
        baseline: float = 0.0,
        *,
        ranges: Mapping[str, tuple[float, float]] | None = None,
    ) -> Self:
        """A system that is written by hand.

        Parameters
        ----------
        rules : str or sequence of str
            The rules as they are printed. Conclusions like "y +5" make a weighted sum, "y = 5" a weighted average, and
            "y is high" a Mamdani system.
        terms : dict
            For each input, its labels with their peaks, shapes or levels. A Mamdani system needs the target's too. A
            number needs none if its conditions carry their numbers.
        target : str
            The name of the output.
        baseline : float
            Where a weighted sum starts.
        ranges : dict, optional
            The two ends of a number by its name. By default they follow from its terms.

        Returns
        -------
        FuzzySystem
            The system.

        Examples
        --------
        >>> FuzzySystem.from_rules("IF age is above 65 THEN risk +3", {}, "risk").predict({"age": [60, 70]})
        array([0., 3.])
        """
        from clearfis.text.parse import authoring

        return cls(*authoring.from_rules(rules, terms, target, baseline, ranges or {}))

    def predict(self, X: Any, *, input_width: Any = None) -> NDArray[Any]:
        """The prediction for each row.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The standard deviation of the inputs' noise, in their own units, by input or as anything that broadcasts to
            X. Such inputs fire terms by the method `inference.firing`.

        Returns
        -------
        array of shape (rows,) or (rows, outputs)
            The numbers, or a classifier's labels.

        Examples
        --------
        >>> system.predict({"load": [40, 80], "oil": [5, 1]})
        array([3., 7.])
        """
        return inference.predictions(self, self.evaluate(X, input_width=input_width))

    def predict_proba(self, X: Any, *, input_width: Any = None) -> Floats:
        """A classifier's probabilities.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `predict`.

        Returns
        -------
        array of shape (rows, classes)
            The columns are in the order of `classes.labels`.

        Examples
        --------
        >>> from clearfis.system import Classes
        >>> classifier = system.replace(classes=Classes("worn", ("no", "yes"), "logistic"))
        >>> classifier.predict_proba({"load": 0, "oil": 5}).round(2)
        array([[0.27, 0.73]])
        """
        if self.classes is None:
            raise ClearfisError("Only a classifier has probabilities; this system predicts numbers.")
        return inference.probabilities(self.classes, self.evaluate(X, input_width=input_width))

    def evaluate(self, X: Any, *, input_width: Any = None) -> Floats:
        """The outputs, which for a classifier are log-odds.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        input_width : dict, float or array, optional
            The inputs' noise, as in `predict`.

        Returns
        -------
        array of shape (rows, outputs)
            The outputs.

        Examples
        --------
        >>> system.evaluate({"load": 40, "oil": 5})
        array([[3.]])
        """
        from clearfis.tables import frames

        if input_width is None and self.is_small and (row := frames.lone_row(X, self, self.schema)) is not None:
            return self._assembled.run(row)[None, self._assembled.outputs]
        matrix = self.encode(X)
        spreads = None if input_width is None else frames.widths(input_width, self.inputs, len(matrix))
        return inference.evaluate(self, matrix, spreads)

    @cached_property
    def _assembled(self) -> Any:
        from clearfis.control.assembly import Assembled

        return Assembled(self)

    def controller(self) -> Callable[..., Any]:
        """The system as a plain function of floats, which is quick enough for each step of a simulation.

        Returns
        -------
        function
            It takes a number for each input, in their order, and gives what `predict` gives: a float, or a tuple for
            several outputs.

        Examples
        --------
        >>> terms = {"error": {"low": -2, "high": 2}}
        >>> FuzzySystem.from_rules("IF error is high THEN push +3", terms, "push").controller()(0.0)
        1.5
        """
        from clearfis.control.controller import controller

        return controller(self)

    def predict_interval(self, X: Any, coverage: float = 0.9, *, exposure: Any = None) -> Floats:
        """Intervals around the predictions.

        A row has none if it is `unfamiliar`, has an unseen level, or lacks an input that training rows seldom lacked. A
        rate's interval holds over the exposure in X's column of that name, or else over one unit.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        coverage : float
            The share of true values that the intervals should hold.
        exposure : array of shape (rows,), optional
            For a model of rates, this gives the bounds of each row's total over its exposure.

        Returns
        -------
        array of shape (rows, 2) or (rows, outputs, 2)
            The lower and upper bounds, or NaN for a row that has none.

        Examples
        --------
        >>> low, high = system.calibrate(X, y).predict_interval(X, coverage=0.9).T
        >>> print(np.mean((low <= y) & (y <= high)).round(1))
        0.9
        """
        from clearfis.tables import frames, weights

        require(exposure is None or self.exposure is not None, "Only a model of rates takes an exposure.")
        matrix = frames.encode_watched(X, self, self.schema)
        amounts = weights.exposures_in(X, self) if exposure is None else weights.exposures(exposure, len(matrix))
        bounds = intervals.bounds(self, matrix, inference.evaluate(self, matrix), coverage, amounts)
        return bounds if exposure is None or amounts is None else (bounds.T * amounts).T

    def unfamiliar(self, X: Any) -> Flags:
        """Whether each row is unlike those in training, even if each of its values is in range.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.

        Returns
        -------
        array of bool, of shape (rows,)
            It is false throughout for a system that was never fitted to rows.

        Examples
        --------
        >>> system.refit(X, y).unfamiliar({"load": [40, 400], "oil": [3, 3]})
        array([False,  True])
        """
        from clearfis.tables import frames

        return novelty.unfamiliar(self, frames.encode_watched(X, self, self.schema))

    def explain(self, X: Any) -> Explanation:
        """What each input and each rule adds to each row's prediction.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.

        Returns
        -------
        Explanation
            `print` it to read it.

        Examples
        --------
        >>> system.explain({"load": 40, "oil": 2}).contribution
        array([[2. , 1.5]])
        """
        from clearfis.tables import frames, weights
        from clearfis.text.results.cautions import cautions

        matrix = frames.encode_watched(X, self, self.schema)
        labels, exposure = frames.as_frame(X).index, weights.exposures_in(X, self)
        return Explanation(self, matrix, *inference.decompose(self, matrix), cautions(self, matrix), labels, exposure)

    def importance(self, X: Any = None) -> Any:
        """How far each input moves the prediction on average.

        That is the mean size of the input's reason. A system without reasons gives how far a prediction is from its
        mean over other values of the input.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs), optional
            The rows to average over. By default they are those of training.

        Returns
        -------
        Series of shape (inputs,)
            The importances by input, largest first.

        Examples
        --------
        >>> system.importance(X).round(1).to_dict()
        {'load': 1.0, 'oil': 0.5}
        """
        from clearfis.text.results import explanation

        return explanation.importance_series(self, None if X is None else self.encode(X))

    def effects(self, name: str) -> Any:
        """An input's curve as a table. The effects are as they are printed: factors where the model multiplies.

        Parameters
        ----------
        name : str
            The input. One that has no curve raises ClearfisError.

        Returns
        -------
        DataFrame of shape (terms, 5)
            For each term its `peak` or its `levels`, its `effect`, the `low` and `high` ends of its 95% range, and
            its `share` of the training rows. With several outputs or classes, each has its own three columns.

        Examples
        --------
        >>> system.effects("load")[["peak", "effect"]].to_dict("index")
        {'light': {'peak': 0.0, 'effect': 0.0}, 'heavy': {'peak': 80.0, 'effect': 4.0}}
        """
        from clearfis.text.rules import curves

        return curves.frame(self, name)

    def points(self, score: float = 600, odds: float = 50, double: float = 20, *, favours: Any = None) -> Self:
        """A classifier of two classes as a scorecard: a system with the same rules, whose effects are whole points.

        Parameters
        ----------
        score, odds : float
            So many points stand for these odds of the favoured class.
        double : float
            So many more points double the odds.
        favours : label, optional
            The class that high scores stand for. By default it is the commoner one.

        Returns
        -------
        FuzzySystem
            It prints, predicts and exports as any other, and its prediction is the score.

        Examples
        --------
        >>> from clearfis import CompactClassifier
        >>> card = CompactClassifier().fit(X, y > 4).system_.points(score=500)
        >>> bool((card.effects("load")["effect"] % 1 == 0).all())
        True
        """
        return points.points(self, score, odds, double, favours)

    def text(self, every_rule: bool = False) -> str:
        """The system in words, as `print` shows it.

        Parameters
        ----------
        every_rule : bool
            Whether to add the curves' rules as numbered sentences, and all terms, as `clearfis rules` does.

        Returns
        -------
        str
            The text.

        Examples
        --------
        >>> system.text(every_rule=True).splitlines()[0]
        '2 rules for wear, on 2 inputs'
        """
        from clearfis.text import printout

        return printout.describe(self, every_rule)

    def firing(self, X: Any) -> Floats:
        """How strongly each rule fires.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.

        Returns
        -------
        array of shape (rows, rules)
            The strengths. In a weighted average each row adds up to 1.

        Examples
        --------
        >>> system.firing({"load": 40, "oil": 2})
        array([[0.5 , 0.75]])
        """
        return inference.firing_by_row(self, self.encode(X))

    def encode(self, X: Any) -> Floats:
        """The rows as the numbers that an exported model takes.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.

        Returns
        -------
        array of shape (rows, inputs)
            A level is given by its position. An input that is missing, or that no rule uses, is NaN.

        Examples
        --------
        >>> system.encode({"oil": 2, "load": 40})
        array([[40.,  2.]])
        """
        from clearfis.tables import frames

        return frames.encode(X, self.inputs, {v.name for v in self.used_inputs}, schema=self.schema, warn=True)

    def interpretability(self, X: Any = None, *, before: System | None = None) -> measures.Interpretability:
        """How readable the system is, in numbers.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs), optional
            Rows, which add the measures of firing.
        before : FuzzySystem, optional
            An earlier system, which adds the drift of the terms from it.

        Returns
        -------
        Interpretability
            The measures.

        Examples
        --------
        >>> system.interpretability().conditions
        2
        """
        return measures.measure(self, None if X is None else self.encode(X), before)

    def rename_terms(self, name: str, labels: Mapping[str, str]) -> Self:
        """A copy in which some terms have new labels.

        Parameters
        ----------
        name : str
            The input, or a Mamdani output.
        labels : dict
            The new labels by the old ones.

        Returns
        -------
        FuzzySystem
            The copy, which predicts the same.

        Examples
        --------
        >>> system.rename_terms("oil", {"low": "dry"}).rules[1].conditions[0].term
        'dry'
        """
        return editing.rename_terms(self, name, labels)

    def add_rule(self, text: str) -> "FuzzySystem":
        """A copy with one more rule.

        Parameters
        ----------
        text : str
            The rule, written as rules are printed. A condition such as `age is above 65` makes the term that it needs.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.add_rule("IF load is above 70 THEN wear +10").predict({"load": 80, "oil": 5})
        array([15.])
        """
        from clearfis.text.parse import authoring

        return authoring.with_rule(self, len(self.rules), text)

    def replace_rule(self, rule: int | str, text: str) -> "FuzzySystem":
        """A copy with a new rule in place of one. The others keep their numbers.

        Parameters
        ----------
        rule : int or str
            The rule's printed number, from 1, or its text.
        text : str
            The new rule, as in `add_rule`.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.replace_rule(1, "IF load is heavy THEN wear +6").predict({"load": 80, "oil": 5})
        array([7.])
        """
        from clearfis.text.parse import authoring

        return authoring.with_rule(self, authoring.rule_number(self, rule) - 1, text)

    def drop_rule(self, rule: int | str) -> Self:
        """A copy without one of the rules.

        Parameters
        ----------
        rule : int or str
            The rule's printed number, from 1, or its text.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.drop_rule(2)
        <FuzzySystem: 1 rule for wear, on 1 input>
        """
        from clearfis.text.parse import authoring

        return editing.drop_rule(self, authoring.rule_number(self, rule))

    def lock_rule(self, rule: int | str, locked: bool = True) -> Self:
        """A copy in which `refit` leaves one rule's effect as it is.

        Parameters
        ----------
        rule : int or str
            The rule's printed number, from 1, or its text.
        locked : bool
            False unlocks the rule again.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.lock_rule(1).refit(X, 2 * y).rules[0].conclusions
        (Constant(value=4.0),)
        """
        from clearfis.text.parse import authoring

        return editing.lock_rule(self, authoring.rule_number(self, rule), locked)

    def move_peak(self, name: str, label: str, to: float) -> "FuzzySystem":
        """A copy with one term centred elsewhere.

        Where terms divide an input between them, the neighbours' feet follow. A term that is named by its numbers is
        named by the new ones.

        Parameters
        ----------
        name : str
            The input.
        label : str
            The term.
        to : float
            Its new centre.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.move_peak("load", "heavy", 40).predict({"load": 40, "oil": 5})
        array([5.])
        """
        from clearfis.text.parse import authoring

        return authoring.move_peak(self, name, label, to)

    def to_sugeno(self) -> Self:
        """A Mamdani system as a weighted average, with each concluded term replaced by its centroid.

        Returns
        -------
        FuzzySystem
            The copy. Any other kind of system is returned as it is.

        Examples
        --------
        >>> from clearfis.system import Triangle
        >>> terms = {"heat": {"cool": 10, "hot": 30}, "fan": {"fast": Triangle(30, 60, 120)}}
        >>> FuzzySystem.from_rules("IF heat is hot THEN fan is fast", terms, "fan").to_sugeno().rules[0].conclusions
        (Constant(value=70.0),)
        """
        return editing.to_sugeno(self)

    def refit(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, groups: Any = None
    ) -> "FuzzySystem":
        """A copy with the conclusions, and any baseline, fitted to these rows as `fit` would.

        Conditions, terms and locked rules stay. The system's own loss and monotonic constraints hold. The copy has
        scores and intervals from cross-validation of this step.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        y : array of shape (rows,) or (rows, outputs)
            The target.
        sample_weight : array of shape (rows,), optional
            Relative weights. Multiplying them all by one number changes nothing.
        exposure : array of shape (rows,), optional
            The time or size over which each target was added up. A model of rates needs it.
        groups : array of shape (rows,), optional
            Each row's time if the system was tested on later rows, and otherwise its subject or batch. A system that
            was tested in either way gets no scores or intervals without them.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.refit(X, y + 10).predict({"load": 40, "oil": 5}).round(1)
        array([13.])
        """
        from clearfis.estimators.refitting import refit

        return refit(self, X, y, sample_weight, exposure, groups)

    def calibrate(self, X: Any, y: Any, *, exposure: Any = None) -> Self:
        """A copy whose intervals come from its errors on these rows.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            Rows that played no part in making the system.
        y : array of shape (rows,) or (rows, outputs)
            The target.
        exposure : array of shape (rows,), optional
            The time or size over which each target was added up. A model of rates needs it.

        Returns
        -------
        FuzzySystem
            The copy.

        Examples
        --------
        >>> system.calibrate(X, y).predict_interval(X).shape
        (300, 2)
        """
        from clearfis.learn.diagnostics import conformal
        from clearfis.tables import weights

        require(self.classes is None, "Intervals need a numeric output.")
        require(
            (exposure is None) == (self.exposure is None), "A model of rates needs exposure=, and others take none."
        )
        matrix, rates, _, amounts = weights.observed(self, self.encode(X), y, None, exposure)
        each, over = zip(self.each, rates.T, strict=True), None if exposure is None else amounts
        return self.tested_as(
            [one.replace(calibration=conformal.recalibrated(one, matrix, y, over)) for one, y in each]
        )

    def check(self, X: Any, y: Any = None, sample_weight: Any = None, *, exposure: Any = None) -> Any:
        """Whether the model still holds on new rows.

        Parameters
        ----------
        X : data frame, dict or array of shape (rows, inputs)
            The rows. Named columns are matched by name, and others by position.
        y : array of shape (rows,) or (rows, outputs), optional
            The true values. Without them the inputs alone are checked.
        sample_weight : array of shape (rows,), optional
            Relative weights. Multiplying them all by one number changes nothing.
        exposure : array of shape (rows,), optional
            The time or size over which each target was added up. A model of rates needs it.

        Returns
        -------
        Check
            Its `holds` is the verdict. `print` it to read it.

        Examples
        --------
        >>> calibrated = system.calibrate(X, y)
        >>> calibrated.check(X, y).holds, calibrated.check(X, y + 1).holds
        (True, False)
        """
        from clearfis.workflow.table.checking import check

        return check(self, X, y, sample_weight, exposure)

    def seek(
        self,
        target: Any,
        *,
        start: Any = None,
        minimize: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        bounds: Mapping[str, Any] | None = None,
        probability: float | None = None,
    ) -> Any:
        """The inputs that reach a target with the least change from a row, or with the least of one input.

        The search stays among rows like those in training, and a target beyond all of theirs is not reached.

        Parameters
        ----------
        target : float, pair, dict or label
            A number, a pair (lowest, highest), a dict of those by output, or a class.
        start : data frame or dict of one row, optional
            The row to change. By default it is a typical one.
        minimize : str, optional
            The input to use the least of, whatever else must change.
        fixed : dict, optional
            Inputs that are held at these values or, with None, where they start.
        bounds : dict, optional
            Inputs that stay within pairs (lowest, highest), with None for an open end.
        probability : float, optional
            The least probability that the class must have.

        Returns
        -------
        SeekResult
            Its `row` has the inputs. `print` it to read it.

        Examples
        --------
        >>> system.seek(3, start={"load": 80, "oil": 5}, fixed={"oil": None}).row
        {'load': 40.0, 'oil': 5.0}
        """
        from clearfis.seek.search import seek

        return seek(self, target, start, minimize, fixed or {}, bounds or {}, probability)

    def save(self, path: PathLike) -> None:
        """Write the model file, which `load` reads.

        Parameters
        ----------
        path : str or Path
            The file, which usually ends in .json.

        Examples
        --------
        >>> from clearfis import load
        >>> system.save("wear.json")
        >>> load("wear.json") == system
        True
        """
        from clearfis.store import systems

        systems.save(self, path)

    def __str__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        from clearfis.text.rules import listing

        return listing.rule_table_html(self)

    def __repr__(self) -> str:
        from clearfis.text.rules import listing

        return f"<FuzzySystem: {listing.headline(self)}>"
