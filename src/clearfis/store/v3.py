"""Version 3 of the model file, as release 0.3.0 writes it. It shares the records that are as in earlier versions."""

from typing import Literal, TypeAlias

from clearfis.store import v2
from clearfis.store.v1 import Record

Cell: TypeAlias = str | bool | int | float | None


class NumericInput(v2.NumericInput, tag="numeric"):
    stands_for: tuple[str, ...] = ()


class CategoricalInput(v2.CategoricalInput, tag="categorical"):
    partial: bool = False


class Lead(Record):
    share: float
    means: tuple[float, ...] = ()
    gist: str = ""


class Rule(v2.Rule):
    lead: Lead | None = None
    edited: bool = False


class Loss(v2.Loss):
    name: Literal["squared_error", "huber", "poisson", "gamma", "tweedie"] = "squared_error"  # type: ignore[assignment]
    power: float = 1.5


class Scorecard(v2.Scorecard):
    lift: tuple[tuple[float, float], ...] = ()
    linear_lift: tuple[tuple[float, float], ...] = ()


class Classes(v2.Classes):
    link: Literal["logistic", "softmax", "identity"]  # type: ignore[assignment]


class Dispersion(Record):
    by_total: float = 0.0
    by_square: float = 0.0
    by_rate: float = 0.0
    unit: float = 0.0


class Calibration(v2.Calibration):
    blanks: tuple[str, ...] = ()
    dispersion: Dispersion | None = None


class Tested(v2.Tested):
    calibration: Calibration | None = None
    scorecard: Scorecard | None = None


class System(v2.System):
    inputs: tuple[NumericInput | CategoricalInput, ...]
    rules: tuple[Rule, ...]
    classes: Classes | None = None
    calibration: Calibration | None = None
    scorecard: Scorecard | None = None
    loss: Loss | None = None
    by_output: tuple[Tested, ...] = ()
    notes: tuple[str, ...] = ()
    tested_by: Literal["random", "time", "group", "file", "given"] = "random"


class Delay(Record):
    input: str
    dead: int
    smoothing: int = 1


class Holiday(Record):
    name: str
    days: tuple[int, ...]


class Occasion(Record):
    name: str
    offset: int = 0
    on: str = ""
    effect: float = 0.0


class Calendar(Record):
    year: tuple[float, ...] = ()
    occasions: tuple[Occasion, ...] = ()
    holidays: tuple[Holiday, ...] = ()
    in_weeks: bool = False


class Patterns(v2.Patterns):
    rules: System | None = None
    delays: tuple[Delay, ...] = ()
    calendar: Calendar | None = None


class Timeline(v2.Timeline):
    slots: tuple[int, ...] = ()


class Fitted(v2.Fitted):
    system: System
    patterns: Patterns | None = None


class CompactParameters(v2.CompactParameters, tag="compact"):
    system: System | None
    holidays: str | None = None
    max_delay: int = 0


class ADONiSParameters(v2.ADONiSParameters, tag="adonis"):
    system: System | None


class Forecaster(v2.Forecaster):
    fitted: Fitted
    parameters: CompactParameters | ADONiSParameters
    timeline: Timeline | None = None


class Backtest(Record):
    train_steps: int
    n_steps: int
    errors: dict[str, dict[str, float]]
    horizon: int
    origins: int
    coverage: float
    rival: str
    size: float


class Member(Record):
    """`known` has the inputs for the `horizon`, by column."""

    name: tuple[Cell, ...]
    forecaster: Forecaster
    horizon: int
    coverage: float
    known: dict[str, tuple[Cell, ...]]
    backtest: Backtest | None
    borrows: bool


class Run(Record):
    by: tuple[str, ...]
    members: tuple[Member, ...]
    failures: tuple[tuple[tuple[Cell, ...], str], ...] = ()


KINDS: dict[str, type[Record]] = {"system": System, "forecaster": Forecaster, "run": Run}
