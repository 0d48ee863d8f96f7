"""A premise that mixes "and" with "or", as alternatives that each have "and" alone."""

import re
from itertools import product

from clearfis.system.value import require

_MOST_ALTERNATIVES, _MOST_NESTED = 64, 20


def alternatives(premise: str) -> list[list[str]]:
    """Each is a list of conditions. "and" binds more tightly than "or"."""
    tokens = [token.strip() for token in re.split(r"([()]|(?<!\S)(?:and|or)(?!\S))", premise) if token.strip()][::-1]
    result = _either(tokens, 0)
    require(not tokens, "its brackets do not match")
    return result


def _either(tokens: list[str], depth: int) -> list[list[str]]:
    """It takes its tokens off the end of the list."""
    result = _all_of(tokens, depth)
    while tokens[-1:] == ["or"]:
        tokens.pop()
        result += _all_of(tokens, depth)
    return result


def _all_of(tokens: list[str], depth: int) -> list[list[str]]:
    result = _one(tokens, depth)
    while tokens[-1:] == ["and"]:
        tokens.pop()
        others = _one(tokens, depth)
        require(len(result) * len(others) <= _MOST_ALTERNATIVES, f"it would make over {_MOST_ALTERNATIVES} rules")
        result = [first + second for first, second in product(result, others)]
    return result


def _one(tokens: list[str], depth: int) -> list[list[str]]:
    require(bool(tokens) and tokens[-1] not in ("and", "or", ")"), "a condition is missing")
    if (token := tokens.pop()) != "(":
        return [[token]]
    require(depth < _MOST_NESTED, "its brackets are nested too deeply")
    result = _either(tokens, depth + 1)
    require(bool(tokens) and tokens.pop() == ")", "its brackets do not match")
    return result
