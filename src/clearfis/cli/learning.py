"""From command-line options to an estimator."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

import clearfis
from clearfis.errors import ClearfisError


class Method(StrEnum):
    COMPACT = "compact"
    XANFIS = "xanfis"
    ANFIS = "anfis"
    MO_ANFIS = "mo-anfis"
    WANG_MENDEL = "wang-mendel"


class Size(StrEnum):
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"


class Loss(StrEnum):
    AUTO = "auto"
    SQUARED_ERROR = "squared_error"
    HUBER = "huber"
    POISSON = "poisson"
    GAMMA = "gamma"
    TWEEDIE = "tweedie"


_ALTERNATING = {Method.XANFIS: "XANFISRegressor", Method.ANFIS: "ANFISRegressor", Method.MO_ANFIS: "MOANFISRegressor"}


def estimator_for(method: Method, for_classes: bool, rules: int | None, seed: int, init: Any, **knowledge: Any) -> Any:
    knowledge = {name: value for name, value in knowledge.items() if value}
    if init is not None and (method not in (Method.XANFIS, Method.ANFIS) or rules is not None):
        raise ClearfisError(
            "--init keeps the system's rules, so it takes no --rules, and needs --method xanfis or anfis."
        )
    if for_classes and "loss" in knowledge:
        raise ClearfisError("--loss and --exposure are for numbers, and the target holds classes.")
    if not for_classes and knowledge.keys() & {"positive", "threshold"}:
        raise ClearfisError("--positive and --threshold are for classes, and the target is taken as a number.")
    if "tweedie_power" in knowledge and knowledge.get("loss") != Loss.TWEEDIE:
        raise ClearfisError("--tweedie-power needs --loss tweedie.")
    if method == Method.COMPACT:
        if for_classes:
            return clearfis.CompactClassifier(rules, random_state=seed, **knowledge)
        return clearfis.CompactRegressor(rules, loss=knowledge.pop("loss", "auto"), random_state=seed, **knowledge)
    if for_classes and (method != Method.XANFIS or init is not None):
        option = "--init" if init is not None else f"--method {method}"
        raise ClearfisError(f"{option} predicts numbers, and the target holds classes. Use --method compact or xanfis.")
    if knowledge.keys() - {"max_conditions", "positive", "threshold"}:
        raise ClearfisError("--size, --loss, --exposure, --terms, --increasing and --decreasing need --method compact.")
    if "max_conditions" in knowledge and (method != Method.XANFIS or init is not None):
        raise ClearfisError("--max-conditions needs --method compact or xanfis, and no --init.")
    if for_classes:
        return clearfis.XANFISClassifier(rules, random_state=seed, **knowledge)
    if method == Method.WANG_MENDEL:
        if rules is not None:
            raise ClearfisError("--rules does not apply to wang-mendel, which writes a rule for each pattern it sees.")
        return clearfis.WangMendelRegressor()
    return getattr(clearfis, _ALTERNATING[method])(
        rules or 5, random_state=seed, **knowledge, **({} if init is None else {"init": init})
    )


def threshold(text: str | None) -> float | str | None:
    if text is None or text == "balanced":
        return text
    try:
        value = float(text)
    except ValueError:
        value = 0.0
    if not 0 < value < 1:
        raise ClearfisError(f"--threshold must be a probability such as 0.2, or 'balanced', not {text!r}.")
    return value


def directions(increasing: Sequence[str], decreasing: Sequence[str], find: Callable[[str], str]) -> dict[str, int]:
    rising, falling = ({find(name) for name in names} for names in (increasing, decreasing))
    if both := rising & falling:
        raise ClearfisError(f"{min(both)!r} cannot be both --increasing and --decreasing.")
    return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)


def vocabulary(texts: Sequence[str], find: Callable[[str], str], is_numeric: Callable[[str], bool]) -> dict[str, Any]:
    """Read "age: young=7, old=90" and "day: weekend=Sat|Sun"."""
    result: dict[str, Any] = {}
    for text in texts:
        name, colon, terms = text.partition("=")[0].rpartition(":")
        pairs = [[part.strip() for part in pair.split("=", 1)] for pair in text[len(name + colon) :].split(",")]
        mistake = ClearfisError(f"--terms {text!r} should look like 'age: young=7, old=90' or 'day: weekend=Sat|Sun'.")
        if not colon or not terms.strip() or any(len(pair) != 2 for pair in pairs) or len(dict(pairs)) < len(pairs):
            raise mistake
        column = find(name)
        try:
            result[column] = {
                label: float(value) if is_numeric(column) else [level.strip() for level in value.split("|")]
                for label, value in pairs
            }
        except ValueError:
            raise mistake from None
    return result
