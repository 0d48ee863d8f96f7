"""What distinguishes one run of the trainer from another."""

from dataclasses import dataclass
from typing import Any

from clearfis.kernels.anfis.passes import BELL, CAUCHY, GAUSSIAN
from clearfis.learn.anfis import constants
from clearfis.system import Classes, FuzzySystem

MAX_RULES = 200
FAMILIES = {"cauchy": CAUCHY, "gaussian": GAUSSIAN, "bell": BELL}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """With a `target` this is MO-ANFIS if `penalty` is given, and X-ANFIS if not.

    X-ANFIS may share terms among its rules, and may then learn `classes`, which the rows give by position.
    """

    n_rules: int
    pin: Any = ()
    keep_symmetry: bool = True
    order: int = 0
    membership: str
    solver: str = "adam"
    keep_in_range: bool = False
    max_epochs: int
    patience: int
    learning_rate: float
    target: float | None = None
    penalty: float | None = None
    initial_width: float | None = None
    init: FuzzySystem | None = None
    start: str = "c-means"
    n_terms: int = 2
    radius: float = 0.5
    shares_terms: bool = False
    max_conditions: int = 3
    classes: Classes | None = None

    @property
    def widest(self) -> float:
        return constants.WIDEST[self.membership] * (self.target or 0.0)

    @property
    def x_pass_target(self) -> float | None:
        return self.target if self.penalty is None else None
