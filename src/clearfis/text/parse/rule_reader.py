"""Rules from text, in the syntax in which they are printed."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from clearfis.digits import significant
from clearfis.errors import ClearfisError, suggestion
from clearfis.system.rules import Conclusion, Condition, Constant, Is, Linear, Rule
from clearfis.system.variables import Classes, Input, NumericInput, Output
from clearfis.text.parse.term_reader import find_run, unwrapped
from clearfis.text.rules.conclusions import class_names, odds_names
from clearfis.text.rules.phrases import UNSIGNED

_RULE = re.compile(rf"(?:\d+\. )?IF (.+) THEN (.+?)(?: WITH weight ({UNSIGNED}))?(?: \[[^\]]*\])?", re.I)
_VERB = r"(?: is |: (?=the ))"
_STANCE = "(?:favours |against )?"

Kind = Literal["sum", "product", "average", "mamdani"]


class Parsed(NamedTuple):
    """`kinds` are those of the systems whose rules conclude as this one does."""

    rule: Rule
    kinds: set[Kind]


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


def _chances(classes: Classes, text: str) -> list[float]:
    """From "species is Gentoo (97%; 2% Adelie)". Classes that are not named share what is left."""
    labels = [str(label) for label in classes.labels]
    by_name = dict(zip(class_names(classes), labels, strict=True))
    other = rf"[;,] ({UNSIGNED})% ({_any_of([*by_name, 'each other class'])})"
    parts = re.fullmatch(
        rf"{re.escape(classes.name)} is ({_any_of(labels)})(?: \(({UNSIGNED})%((?:{other})*)\))?", text
    )
    if parts is None:
        raise ClearfisError(
            f"This system's rules conclude like '{classes.name} is {labels[-1]} (90%)', unlike {text!r}."
        )
    named = {by_name[name]: float(share) for share, name in re.findall(other, parts[3] or "") if name in by_name}
    named[parts[1]] = float(parts[2] or 100)
    rest = round(100 - sum(named.values()), 10) / max(len(labels) - len(named), 1)
    return [significant(named.get(label, rest) / 100, 12) for label in labels]


class RuleReader:
    """`inputs` gains each term that a rule needs and, if it `makes_inputs`, each numeric input that is not known."""

    def __init__(
        self,
        inputs: Sequence[Input],
        outputs: Sequence[Output],
        units: Mapping[str, str] = {},
        classes: Classes | None = None,
        makes_inputs: bool = False,
    ) -> None:
        self.inputs = {variable.name: variable for variable in inputs}
        self._outputs, self._units, self._makes_inputs = outputs, units, makes_inputs
        self._classes = classes
        self._by_name = {output.name: output for output in outputs}
        has_odds = classes is not None and classes.link != "identity"
        self._by_odds = dict(zip(odds_names(classes), outputs, strict=True)) if classes and has_odds else self._by_name
        if classes and classes.link == "softmax":
            self._by_odds |= dict(zip(class_names(classes), outputs, strict=True))

    def read(self, text: str) -> Parsed:
        parts = _RULE.fullmatch(" ".join(text.split()))
        if parts is None:
            raise ClearfisError(f"{text!r} should look like 'IF age is low AND load is high THEN strength -5'.")
        pieces = self._split(parts[1])
        connectives = {word.lower() for word in pieces[1::2]}
        if len(connectives) > 1:
            raise ClearfisError(f"{text!r} mixes AND with OR. Write two rules.")
        conditions = [] if parts[1] == "always" else [self._condition(piece) for piece in pieces[::2]]
        connective: Literal["and", "or"] = "or" if "or" in connectives else "and"
        if self._classes is not None and self._classes.link == "identity":
            chances = tuple(map(Constant, _chances(self._classes, parts[2])))
            return Parsed(Rule(tuple(conditions), chances, connective, float(parts[3] or 1)), {"average"})
        names = _any_of([*self._by_name, *self._by_odds])
        said = [] if parts[2] == "nothing" else re.split(rf", (?={_STANCE}(?:{names}) )", parts[2])
        stated = [self._conclusion(piece) for piece in said]
        by_output = {name: conclusion for name, conclusion, _ in stated}
        conclusions = tuple(by_output.get(output.name) for output in self._outputs)
        rule = Rule(tuple(conditions), conclusions, connective, float(parts[3] or 1))
        return Parsed(rule, {kind for _, _, kind in stated})

    def _split(self, text: str) -> list[str]:
        """The conditions, with the words that join them in between. Such a word may also be part of an input's name."""
        subject = rf"(?:{_any_of(self.inputs)}){_VERB}"
        pieces: list[str] = []
        start = 0
        for found in re.finditer(rf"{subject}| (AND|OR|(?:and|or)(?= {subject})) (?=.+{_VERB})", text):
            if found[1] is not None:
                pieces, start = [*pieces, text[start : found.start()], found[1]], found.end()
        return [*pieces, text[start:]]

    def _condition(self, text: str) -> Condition:
        parts = re.fullmatch(rf"({_any_of(self.inputs)}){_VERB}(.+)", text)
        if parts is None and self._makes_inputs and (parts := re.fullmatch(rf"(.+?){_VERB}(.*\d.*)", text)):
            self.inputs[parts[1]] = NumericInput(parts[1], (0.0, 0.0))
        if parts is None:
            raise ClearfisError(
                f"{text!r} does not start with an input and 'is'. {suggestion(text.split(' is ')[0], self.inputs)}"
            )
        name = parts[1]
        self.inputs[name], run, negated, power = find_run(self.inputs[name], parts[2], self._units.get(name, ""))
        labels = [self.inputs[name].terms[position].label for position in run]
        return Condition(name, labels[0] if labels else None, labels[-1] if len(labels) > 1 else None, negated, power)

    def _conclusion(self, text: str) -> tuple[str, Conclusion, Kind]:
        times = rf"{_STANCE}({_any_of(self._by_odds)}) (?:up to |down to )?[x*\u00d7] ?({UNSIGNED})"
        if product := re.fullmatch(times, text):
            if not 0 < float(product[2]) < math.inf:
                raise ClearfisError(f"The factor in {text!r} must be above 0.")
            return self._by_odds[product[1]].name, Constant(math.log(float(product[2]))), "product"
        parts = re.fullmatch(
            rf"({_any_of(self._by_name)}) ?(?:is (.+)|= ?(.+)|\+\((.+)\)|(?:up to |down to )?([-+].+))", text
        )
        if parts is None:
            raise ClearfisError(
                f"{text!r} should be an output and then +5, x1.5, = 5 or 'is high'. "
                f"{suggestion(text.split()[0], self._by_odds)}"
            )
        name = parts[1]
        if parts[2] is not None:
            return name, Is(*unwrapped(parts[2], [term.label for term in self._by_name[name].terms])), "mamdani"
        line = parts[3] or parts[4] or parts[5]
        if name in self._units and "*" not in line:
            line = line.removesuffix(self._units[name]).rstrip()
        return name, self._line(line, text), "sum" if parts[3] is None else "average"

    def _line(self, rest: str, text: str) -> Constant | Linear:
        intercept, slopes = 0.0, dict.fromkeys(self.inputs, 0.0)
        summand = re.compile(rf" ?([-+]?) ?({UNSIGNED})(?: ?\* ?({_any_of(self.inputs)}))?(?=$| ?[-+])")
        while rest:
            if (found := summand.match(rest)) is None:
                raise ClearfisError(f"{rest.strip()!r} in {text!r} should be a number, or a number * an input.")
            if found[3] is None:
                intercept += float(found[1] + found[2])
            else:
                slopes[found[3]] += float(found[1] + found[2])
            rest = rest[found.end() :]
        return Linear(intercept, tuple(slopes.values())) if any(slopes.values()) else Constant(intercept)
