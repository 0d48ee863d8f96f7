"""The paper's three passes on the terms of a rule base."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from clearfis.learn.anfis.constants import BELL_SLOPES
from clearfis.learn.anfis.network import Network
from clearfis.learn.anfis.problem import Problem
from clearfis.learn.anfis.settings import FAMILIES, Settings
from clearfis.learn.anfis.shared import constants
from clearfis.learn.anfis.shared.search import RuleBase, terms_of
from clearfis.learn.anfis.shared.terms import SharedTerm
from clearfis.learn.anfis.solvers import Limits, Schedule
from clearfis.learn.anfis.space import Space
from clearfis.learn.anfis.trainer import Run
from clearfis.learn.rows import Rows, Shard, Training


@dataclass(frozen=True)
class Passes:
    data: Training
    space: Space
    settings: Settings
    validation: Shard | None

    def on(self, rows: Rows, rules: RuleBase, stage: str) -> tuple[dict[int, RuleBase], Run | None]:
        """The rules with their terms as they were at a few epochs up to the best, and the run."""
        if not rules:
            return {0: rules}, None
        # The network has an axis for each number in use, and one for each group of levels.
        by_axis: dict[tuple[int, tuple[int, ...]], list[SharedTerm]] = {}
        for term in terms_of(rules):
            by_axis.setdefault((term.axis, term.members), []).append(term)
        cell = {term: (place, axis) for axis, own in enumerate(by_axis.values()) for place, term in enumerate(own)}
        counts = np.array([len(own) for own in by_axis.values()])
        sets, low, high = np.ones((3, 3, counts.max(), len(counts)))
        term_of = np.full((len(rules), len(counts)), -1)
        for term, (place, axis) in cell.items():
            sets[:, place, axis] = term.center, term.width, term.slope
            low[:, place, axis] = term.center if term.is_pinned else 0.0, term.widths[0], BELL_SLOPES[0]
            high[:, place, axis] = term.center if term.is_pinned else 1.0, term.widths[1], BELL_SLOPES[1]
            term_of[[term in rule for rule in rules], axis] = place

        space, settings = self._space_of(list(by_axis)), self.settings
        prior = np.zeros((len(space.target_low), len(rules), 1))
        network = Network(FAMILIES[settings.membership], prior, term_of, True, space.n_classes > 0)
        problem = Problem(self.data, space, settings, network, self.validation, Limits(low, high, counts))
        epochs, rate = ceil(constants.EPOCH_SHARE * settings.max_epochs), constants.RATE_SHARE * settings.learning_rate
        run = problem.trainer(rows).run(sets, Schedule(epochs, 0, rate), problem.variance, stage)

        def at(epoch: int, term: SharedTerm) -> SharedTerm:
            center, width, slope = run.epochs[epoch].sets[:, *cell[term]].tolist()
            return term._replace(center=center, width=width, slope=slope)

        judged = (round(count) - 1 for count in np.geomspace(1, run.best + 1, constants.EPOCHS_JUDGED))
        return {epoch: [tuple(at(epoch, term) for term in rule) for rule in rules] for epoch in judged}, run

    def _space_of(self, axes: list[tuple[int, tuple[int, ...]]]) -> Space:
        space = self.space
        places = {
            position: np.isin(np.arange(len(space.places[axis])), members).astype(float)
            for position, (axis, members) in enumerate(axes)
            if members
        }
        columns, inputs = zip(*((space.columns[axis], space.inputs[axis]) for axis, _ in axes), strict=True)
        return replace(space, columns=columns, inputs=inputs, places=places)
