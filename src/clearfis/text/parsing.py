"""Rules from text, in the syntax in which they are printed."""

import math
import re
from collections.abc import Sequence

from clearfis.errors import ClearfisError, suggestion
from clearfis.system.rules import Conclusion, Condition, Constant, Is, Linear, Rule
from clearfis.system.shapes import Levels
from clearfis.system.variables import CategoricalInput, Group, Input, Output
from clearfis.text.wording import HEDGES

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_RULE = re.compile(rf"(?:\d+\. )?IF (.+) THEN (.+?)(?: WITH weight ({_NUMBER}))?(?: \[[^\]]*\])?", re.I)
FACTOR = rf"[x*\u00d7] ?({_NUMBER})"
_POWERS = {word: power for power, word in HEDGES.items()}


def _any_of(variables: Sequence[Input] | Sequence[Output]) -> str:
    return "|".join(re.escape(name) for name in sorted((v.name for v in variables), key=len, reverse=True))


def parse_rule(text: str, inputs: Sequence[Input], outputs: Sequence[Output]) -> tuple[Rule, list[Input]]:
    """The rule, and the inputs with a group added for any new combination of a category's levels."""
    parts = _RULE.fullmatch(" ".join(text.split()))
    if parts is None:
        raise ClearfisError(f"{text!r} should look like 'IF age is low AND load is high THEN strength -5'.")
    pieces = re.split(rf" (AND|OR|(?:and|or)(?= (?:{_any_of(inputs)}) is )) (?=.+ is )", parts[1])
    connectives = {word.lower() for word in pieces[1::2]}
    if len(connectives) > 1:
        raise ClearfisError(f"{text!r} mixes AND with OR. Write two rules.")
    by_name = {variable.name: variable for variable in inputs}
    conditions = [] if parts[1] == "always" else [_condition(piece, by_name) for piece in pieces[::2]]
    stated = dict(
        _conclusion(piece, inputs, outputs) for piece in re.split(rf", (?=(?:{_any_of(outputs)}) )", parts[2])
    )
    conclusions = tuple(stated.get(output.name) for output in outputs)
    rule = Rule(tuple(conditions), conclusions, "or" if "or" in connectives else "and", float(parts[3] or 1))
    return rule, list(by_name.values())


def _unwrapped(words: str, labels: Sequence[str]) -> tuple[str, bool, float]:
    """Take "not" and a hedge off a phrase, unless they are part of a label."""
    negated = words not in labels and words.startswith("not ")
    words, power = words[4:] if negated else words, 1.0
    wrapped = re.fullmatch(rf"(?:({'|'.join(_POWERS)}) )?\((.+)\)(?:\^({_NUMBER}))?", words)
    if wrapped and words not in labels:
        words, power = wrapped[2], _POWERS[wrapped[1]] if wrapped[1] else float(wrapped[3] or 1)
    return words, negated, power


def _condition(text: str, inputs: dict[str, Input]) -> Condition:
    name = max((name for name in inputs if text.startswith(f"{name} is ")), key=len, default=None)
    if name is None:
        raise ClearfisError(
            f"{text!r} does not start with an input and 'is'. {suggestion(text.split(' is ')[0], inputs)}"
        )
    variable = inputs[name]
    labels = [term.label for term in variable.terms]
    words, negated, power = _unwrapped(text[len(name) + 4 :], labels)
    runs: dict[str, tuple[str | None, str | None]] = {"missing": (None, None)}
    if isinstance(variable, CategoricalInput):
        levels = tuple(words.split(" or "))
        if words not in labels and set(levels) <= set(variable.levels):
            group = Group(words, Levels(levels, unseen=round(len(levels) / len(variable.levels), 2)))
            inputs[name], labels = variable.replace(terms=(*variable.terms, group)), [*labels, words]
    else:
        runs |= {f"at least {label}": (label, labels[-1]) for label in labels}
        runs |= {f"at most {label}": (labels[0], label) for label in labels}
        runs |= {f"{a} to {b}": (a, b) for a in labels if words.startswith(a) for b in labels}
    runs |= {label: (label, None) for label in labels}
    if words not in runs:
        raise ClearfisError(f"{name!r} has no term {words!r}. {suggestion(words, labels)}")
    first, last = runs[words]
    return Condition(name, first, None if last == first else last, negated, power)


def _conclusion(text: str, inputs: Sequence[Input], outputs: Sequence[Output]) -> tuple[str, Conclusion]:
    if product := re.fullmatch(rf"({_any_of(outputs)}) {FACTOR}", text):
        if not float(product[2]):
            raise ClearfisError(f"The factor in {text!r} must be above 0.")
        return product[1], Constant(math.log(float(product[2])))
    parts = re.fullmatch(rf"({_any_of(outputs)}) ?(?:is (.+)|= ?(.+)|\+\((.+)\)|([-+].+))", text)
    if parts is None:
        names = [output.name for output in outputs]
        raise ClearfisError(
            f"{text!r} should be an output and then +5, = 5 or 'is high'. {suggestion(text.split()[0], names)}"
        )
    if parts[2] is not None:
        output = next(output for output in outputs if output.name == parts[1])
        return parts[1], Is(*_unwrapped(parts[2], [term.label for term in output.terms]))
    rest, intercept = parts[3] or parts[4] or parts[5], 0.0
    slopes = dict.fromkeys((variable.name for variable in inputs), 0.0)
    summand = re.compile(rf" ?([-+]?) ?({_NUMBER})(?: ?\* ?({_any_of(inputs)}))?(?=$| ?[-+])")
    while rest:
        if (found := summand.match(rest)) is None:
            raise ClearfisError(f"{rest.strip()!r} in {text!r} should be a number, or a number * an input.")
        if found[3] is None:
            intercept += float(found[1] + found[2])
        else:
            slopes[found[3]] += float(found[1] + found[2])
        rest = rest[found.end() :]
    return parts[1], Linear(intercept, tuple(slopes.values())) if any(slopes.values()) else Constant(intercept)
