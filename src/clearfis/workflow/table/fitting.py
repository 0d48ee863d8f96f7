"""Learning from a dataset, with a score on rows that played no part in it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from clearfis import progress
from clearfis.errors import ClearfisError
from clearfis.estimators.compact import CompactClassifier, CompactRegressor
from clearfis.files import PathLike
from clearfis.learn.diagnostics import conformal
from clearfis.learn.rows import Shard
from clearfis.system import FuzzySystem
from clearfis.system.fitted.scorecard import Scorecard
from clearfis.tables import frames
from clearfis.tables.dataset import Dataset
from clearfis.tables.model_inputs import open_for
from clearfis.tables.options import ReadOptions
from clearfis.text import printout
from clearfis.text.layout import paragraphs, section
from clearfis.text.results import scores, summary
from clearfis.text.results.readability import readability
from clearfis.text.results.verdict import LITTLE_EXPLAINED
from clearfis.text.rules import listing, notes
from clearfis.workflow.table import scoring, splits
from clearfis.workflow.table.cluster import ClusterDataset
from clearfis.workflow.table.peers import usable_inputs
from clearfis.workflow.table.splits import Subset

_MOST_RULES_SHOWN = 24
# An undated table's last rows are scored too if it has so many, and reported if their error is this many times larger.
_LEAST_ROWS_IN_ORDER, _MUCH_WORSE = 50, 1.2


@dataclass(frozen=True, eq=False)
class FitResult:
    """What `fit_dataset` returns. `print` it to read it.

    `text(details=True)` gives a longer printout, `to_dict()` what `--json` prints, and `write_report(path)` the page.

    Attributes
    ----------
    system : FuzzySystem
        The model, which was fitted on all rows and carries the held-out scores.
    dataset : Dataset
        The table.
    by_output : list
        For each output, the held-out rows `X`, their `outcomes` and their `scores`. `held_out` is the first.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import fit_dataset, read_dataset
    >>> table = pd.DataFrame({"load": [0.5 * n for n in range(30)]}).eval("wear = 2 * load")
    >>> result = fit_dataset(read_dataset(table, "wear"), test=table)
    >>> result.to_dict()["split"], result.text().splitlines()[0]
    ('file', 'In short')
    """

    system: FuzzySystem
    dataset: Dataset
    by_output: list[scoring.HeldOut]

    @property
    def held_out(self) -> scoring.HeldOut:
        """The test of the first output."""
        return self.by_output[0]

    def write_report(self, path: PathLike) -> None:
        """Write the HTML page, with the errors on the held-out rows."""
        from clearfis.report import write_report  # Loads Matplotlib, which learning does without.

        errors: Any = None
        if self.system.classes is None:
            errors = tuple(np.transpose([one.outcomes[:2] for one in self.by_output], (1, 2, 0)))
        write_report(self.system, path, self.dataset.X, errors=errors)

    def to_dict(self) -> dict[str, Any]:
        """What `clearfis fit --json` prints."""
        dataset, card, names = self.dataset, self.held_out.scorecard, [y.name for y in self.dataset.targets]
        each = [scores.as_dict(one.scorecard, self.system.classes) for one in self.by_output]
        return {
            "rows": dataset.n_rows,
            "rows_without_target": dataset.rows_without_target,
            "target": names[0] if len(names) == 1 else names,
            "inputs": list(dataset.X),
            "categories": dataset.categories,
            "left_out": dataset.left_out,
            "likely_groups": list(dataset.likely_groups),
            "rules": len(self.system.rules),
            "fitted_on": "all rows",
            "split": card.split,
            "folds": card.folds,
            **(each[0] if len(each) == 1 else scores.as_means(dict(zip(names, each, strict=True)))),
            "interpretability": msgspec.structs.asdict(self.system.interpretability(dataset.X)),
        }

    def text(self, details: bool = False) -> str:
        """A summary, the scores and the rules. `details` adds the terms, the arithmetic and the readability."""
        system = self.system
        names = [""] if len(system.each) == 1 else [f" {output.name}" for output in system.outputs]
        reports = (scores.report(one.scorecard, system) for one in self.by_output)
        scored = "\n\n".join(f"How well it predicts{name}\n{text}" for name, text in zip(names, reports, strict=True))
        if details:
            readable = paragraphs(readability(system, self.dataset.X))
            return f"{system.text(every_rule=True)}\n\n{scored}\n\nHow readable it is\n{readable}"
        rules = f"{listing.headline(system)}\n{printout.model_text(system, _MOST_RULES_SHOWN)}"
        reading = listing.reading_sentences(system)
        if listing.learned_curves(system):
            reading = [*printout.reading_sentences(system), *reading]
        if listing.gists(system):
            rules = f"{listing.headline(system)}\n{listing.gists_text(system, _MOST_RULES_SHOWN)}"
            reading = [listing.ABOUT_GISTS]
        reading.append("For every rule and term in numbers, use --details or clearfis rules.")
        opening, closing = (
            section("In short", summary.sentences(system)),
            section("Reading the rules", [" ".join(reading)]),
        )
        return "\n\n".join(filter(None, [opening, scored, rules, section("Notes", notes.sentences(system)), closing]))

    def __str__(self) -> str:
        return self.text()


def fit_dataset(
    dataset: Dataset,
    estimator: Any = None,
    *,
    seed: int = 0,
    test: PathLike | pd.DataFrame | None = None,
    **reading: Any,
) -> FitResult:
    """Fit a model on all rows, and score the method on held-out rows, as `clearfis fit` does.

    The rows held out are the latest if the dataset has an `order`, whole groups if it has `groups`, and otherwise rows
    at random.

    Parameters
    ----------
    dataset : Dataset
        What `read_dataset` returns.
    estimator : estimator, optional
        A copy of this is fitted. By default it learns compact rules, with `loss="auto"` for a number.
    seed : int
        The seed of the split, and of the default estimator.
    test : str, Path or DataFrame, optional
        Rows on which the model itself is scored, in place of held-out ones.
    **reading
        How the test file is written, as in `read_dataset`.

    Returns
    -------
    FitResult
        Its `system` is the model. `print` it to read it.

    Examples
    --------
    >>> import pandas as pd
    >>> from clearfis import fit_dataset, read_dataset
    >>> table = pd.DataFrame({"load": [0.5 * n for n in range(60)]}).eval("wear = 2 * load")
    >>> result = fit_dataset(read_dataset(table[::2], "wear"), test=table[1::2])
    >>> result.held_out.scores["r2"] > 0.99
    True
    """
    if estimator is None:
        estimator = CompactClassifier() if dataset.for_classes else CompactRegressor(loss="auto")
        estimator.set_params(random_state=seed)
    dataset = dataset if is_classifier(estimator) else dataset.for_numbers()
    estimator, rows = clone(estimator), Subset.of(dataset).without_copies()
    for parameter, values in dataset.amounts.items():
        if not has_fit_parameter(estimator, parameter):
            raise ClearfisError(f"{type(estimator).__name__} takes no {parameter}, so it cannot use {values.name!r}.")
    if isinstance(dataset, ClusterDataset):
        if len(rows.y) < len(dataset.y):
            dataset = replace(dataset, table=dataset.table.drop_duplicates([*dataset.X, dataset.y.name]).persist())
        # In memory the categories are known by their type.
        estimator.set_params(categorical_features=dataset.categories)
        model = dataset.subset(dataset.table).fit(clone(estimator))
    else:
        positions = splits.splits(rows, dataset.for_classes, seed) if test is None else []
        model = rows.fit(clone(estimator))
    system = model.system_
    if test is not None:
        tests = _on_test_rows(model, rows, test, ReadOptions(**reading), dataset.n_rows)
    elif isinstance(dataset, ClusterDataset):
        tests = [dataset.hold_out(estimator, system, seed)]
    else:
        tests = scoring.hold_out(estimator, rows, positions, system)
        if rows.kind == "random":
            tests = _with_last_rows(tests, estimator, rows, system)
    learned_at_random = isinstance(dataset, ClusterDataset) or not has_fit_parameter(estimator, "groups")
    if test is None and rows.kind != "random" and learned_at_random and system.classes is None:
        pairs = list(map(_calibrated_on, system.each, tests))
        system, tests = system.tested_as([one for one, _ in pairs]), [held_out for _, held_out in pairs]
    each = [one.replace(scorecard=own.scorecard) for one, own in zip(system.each, tests, strict=True)]
    return FitResult(system.tested_as(each).replace(tested_by=rows.kind), dataset, tests)


def _on_test_rows(
    model: Any, rows: Subset, test: PathLike | pd.DataFrame, reading: ReadOptions, n_rows: int
) -> list[scoring.HeldOut]:
    system, names = model.system_, {role: str(values.name) for role, values in rows.amounts.items()}
    if isinstance(test, pd.DataFrame):
        X, y = test, test.get(system.target if rows.y.ndim == 1 else list(rows.y))
        amounts = {role: test[name] for role, name in names.items() if name in test}
    else:
        with open_for(system, test, reading, usable_inputs(model)) as inputs:
            chunk = inputs.table.whole()
            (X, y), amounts = inputs.with_target(chunk), inputs.amounts(chunk, names)
            y = y.mul(amounts["exposure"][y.index], axis=0) if y is not None and "exposure" in amounts else y
        inputs.table.warn()
    if y is None or not _is_whole(y).any() or len(amounts) < len(names):
        raise ClearfisError(f"The test rows need values of {', '.join([system.target, *names.values()])}.")
    # Inputs that the model left out may be absent.
    X, amounts = X.reindex(columns=rows.X.columns), {role: values[y.index] for role, values in amounts.items()}
    unseen = Subset(X, y, amounts).take(np.flatnonzero(_is_whole(y)))
    frames.targets(system, unseen.y, len(unseen.y))
    tests = scoring.judged_each([(model, rows, unseen)], system, unseen.parts(np.arange(len(unseen.y))), n_rows)
    name = "" if isinstance(test, pd.DataFrame) else Path(test).name
    return [replace(one, scorecard=one.scorecard.replace(split="file", by=name, units=rows.n_units)) for one in tests]


def _is_whole(y: Any) -> Any:
    return pd.DataFrame(y).notna().all(axis=1)


def _with_last_rows(
    tests: list[scoring.HeldOut], estimator: Any, rows: Subset, system: FuzzySystem
) -> list[scoring.HeldOut]:
    """With the scores on the last fifth of the rows, if those are much worse than on random ones, or both are nil."""
    if len(rows.y) < _LEAST_ROWS_IN_ORDER or not splits.has_pattern_in_order(rows.each[0]):
        return tests
    in_order = rows._replace(kind="time", groups=pd.Series(np.arange(len(rows.y)), name=""))
    train, test = np.split(np.arange(len(rows.y)), [round((1 - splits.TEST_SHARE) * len(rows.y))])
    with progress.listening(None):
        model = scoring.fitted_blind(estimator, rows.take(train))
    latest = scoring.judged_each(
        [(model, rows.take(train), rows.take(test))], system, in_order.parts(test), len(rows.y)
    )
    key = "log_loss" if system.classes else "rmse"
    return [
        replace(one, scorecard=_if_worse(one.scorecard, last, key)) for one, last in zip(tests, latest, strict=True)
    ]


def _if_worse(card: Scorecard, last: scoring.HeldOut, key: str) -> Scorecard:
    noise = dict(card.errors).get(key, 0.0) * np.sqrt(card.test_rows / last.scorecard.test_rows)
    is_useless = max(last.scores.get("r2", 1.0), card.ours.get("r2", 1.0)) < LITTLE_EXPLAINED
    if last.scores[key] <= max(_MUCH_WORSE * card.ours[key], card.ours[key] + 2 * noise) and not is_useless:
        return card
    return card.replace(in_order=tuple(last.scores.items()))


def _calibrated_on(system: FuzzySystem, held_out: scoring.HeldOut) -> tuple[FuzzySystem, scoring.HeldOut]:
    """A learner that holds rows out only at random gets intervals from the test rows, which cannot then judge them."""
    actual, predicted, weight, *_ = held_out.outcomes
    floor = 0.0 if system.calibration is not None and system.calibration.floor is not None else None
    order = np.random.default_rng(0).permutation(len(actual))
    matrix = frames.encode(held_out.X, system.inputs, {variable.name for variable in system.used_inputs})
    unseen = Shard(matrix, actual, weight, np.ones(len(actual), dtype=np.int64)).take(order)
    calibration = conformal.calibration(system, unseen, predicted[order], floor)
    card = held_out.scorecard.replace(scores=[score for score in held_out.scorecard.scores if score[0] != "coverage"])
    return system.replace(calibration=calibration), replace(held_out, scorecard=card)
