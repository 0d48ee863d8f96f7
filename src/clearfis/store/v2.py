"""Version 2 of the model file. It defines the records that differ from version 1, and shares the others."""

from clearfis.store import v1
from clearfis.store.v1 import Record, Tagged

System = v1.System
Fitted = v1.Fitted


class CompactParameters(Tagged, tag="compact"):
    lags: int
    system: System | None
    memory: int
    max_rules: int
    random_state: int | None


class ADONiSParameters(Tagged, tag="adonis"):
    lags: int
    system: System | None
    frame_size: int
    noise_estimator: str
    firing: str
    n_terms: int
    membership: str
    conjunction: str
    defuzzifier: str


class Forecaster(Record):
    """`parameters` are named as in the forecaster's constructor. `state` is as in version 1."""

    fitted: Fitted
    state: dict[str, tuple[float | None, ...]]
    parameters: CompactParameters | ADONiSParameters


KINDS: dict[str, type[Record]] = {"system": System, "forecaster": Forecaster}
