"""One network with its rows and settings: what a run of the trainer needs."""

from dataclasses import dataclass

import numpy as np

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.learn.anfis import constants
from clearfis.learn.anfis.network import Network, Part
from clearfis.learn.anfis.settings import Settings
from clearfis.learn.anfis.solvers import Limits, Schedule
from clearfis.learn.anfis.space import Space, blocks
from clearfis.learn.anfis.trainer import Run, Trainer
from clearfis.learn.rows import LocalRows, Rows, Shard, Training

MAX_UNKNOWNS = 5000


@dataclass(frozen=True)
class Problem:
    """`limits` are for shared terms."""

    data: Training
    space: Space
    settings: Settings
    network: Network
    validation: Shard | None
    limits: Limits | None = None

    def __post_init__(self) -> None:
        if min(self.network.prior[0].size, self.data.n_rows) > MAX_UNKNOWNS:
            raise ClearfisError(
                f"{self.settings.n_rules} rules with {self.network.prior.shape[2]} coefficient(s) each pass "
                f"the limit of {MAX_UNKNOWNS:,} unknowns. Use fewer rules or inputs, or order=0."
            )

    @property
    def sample(self) -> Shard:
        return self.data.sample.take(slice(constants.SEARCH_ROWS))

    @property
    def variance(self) -> float:
        targets = self.space.scaled_targets(self.sample).T
        return float(np.mean([np.cov(values, aweights=self.sample.weight, ddof=0) for values in targets]))

    def part(self, rows: Rows, name: str) -> Part:
        return Part(rows.map(blocks, self.space, name, self.network.precision))

    def trainer(self, rows: Rows) -> Trainer:
        validation: Part | None
        if self.validation is not None:
            fitting, validation = self.part(rows, "all"), self.part(LocalRows([self.validation]), "all")
        elif self.data.n_rows < constants.LEAST_ROWS_TO_VALIDATE or self.limits is not None:
            fitting, validation = self.part(rows, "all"), None
        else:
            fitting, validation = self.part(rows, "fitting"), self.part(rows, "validation")
        return Trainer(self.settings, self.network, len(self.space.numeric), fitting, validation, self.limits)

    def refined(self, start: Floats, epochs: int, noise: float, stage: str) -> Run:
        """Train on all rows, with the X-pass at full strength from the first epoch."""
        rate = self.settings.learning_rate * (1.0 if self.settings.solver == "paper" else constants.FINE_RATE)
        return self.trainer(self.data.rows).run(start, Schedule(epochs, 0, rate), noise, stage)
