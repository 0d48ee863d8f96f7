"""What a rule concludes, and what training showed of it, in words."""

from collections.abc import Mapping, Sequence
from math import exp

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import factor, number, percent, roughly, signed, significant
from clearfis.system import FuzzySystem
from clearfis.system.explain.attribution import effects_of
from clearfis.system.inference import probabilities
from clearfis.system.rules import Conclusion, Constant, Is, Lead, Rule
from clearfis.system.variables import Classes, Output
from clearfis.text.layout import in_words
from clearfis.text.rules.conditions import is_all_or_nothing, qualified

# A part that comes back in this share of refits is firm.
FIRM = 0.7
_MOST_FACTOR_DIGITS = 6


def units(system: FuzzySystem) -> dict[str, str]:
    return {column.name: column.unit for column in system.schema.columns if column.unit} if system.schema else {}


def with_unit(text: str, name: str, known: Mapping[str, str]) -> str:
    return f"{text} {known[name]}" if name in known else text


def class_names(classes: Classes) -> list[str]:
    return [
        label if isinstance(label, str) and not label[:1].isdigit() else f"class {label}" for label in classes.labels
    ]


def odds_names(classes: Classes) -> list[str]:
    """What a classifier's factors multiply, for each output."""
    events = classes.labels if classes.link == "softmax" else [f"{classes.name} = {classes.labels[1]}"]
    return [f"odds({event})" for event in events]


def effect_names(system: FuzzySystem) -> list[str]:
    """What the printed effects act on."""
    return odds_names(system.classes) if system.classes and in_odds(system) else [o.name for o in system.outputs]


def trust(recurrence: float) -> str:
    return f"{'firm' if recurrence >= FIRM else 'tentative'}, recurs {recurrence:.0%}"


def in_odds(system: FuzzySystem) -> bool:
    """Whether a classifier is printed in factors, which takes all of them to be short. Otherwise it is in log-odds."""
    if system.classes is None or system.classes.link == "identity" or system.has_slopes:
        return False
    values = [o.baseline for o in system.outputs] + [v for rule in system.rules for v in effects_of(system, rule)]
    return all(abs(v) < 700 and factor(v) == roughly(exp(v), _MOST_FACTOR_DIGITS) for v in values)


def in_factors(system: FuzzySystem) -> bool:
    """Whether the effects are printed as factors."""
    return system.multiplies or in_odds(system)


def baseline_text(system: FuzzySystem) -> str:
    if system.classes is not None and in_odds(system):
        pairs = zip(odds_names(system.classes), system.outputs, strict=True)
        return ", ".join(f"{name} = {factor(output.baseline)}" for name, output in pairs)
    written, known = factor if system.multiplies else number, units(system)
    per = f" for each unit of {system.exposure}" if system.exposure else ""
    return ", ".join(with_unit(f"{o.name} = {written(o.baseline)}", o.name, known) for o in system.outputs) + per


def _is_graded(system: FuzzySystem, rule: Rule) -> bool:
    return not all(is_all_or_nothing(system.input(c.input), c) for c in rule.conditions)


def conclusions_text(system: FuzzySystem, rule: Rule) -> str:
    if system.classes is not None and system.classes.link == "identity":
        return _chances_text(system.classes, effects_of(system, rule))
    most = "up to " if system.inference.kind == "sum" and _is_graded(system, rule) else ""
    if system.classes is not None and in_odds(system):
        return _odds_text(system.classes, effects_of(system, rule), most)
    stated = zip(system.outputs, rule.conclusions, strict=True)
    return ", ".join(_one_text(system, output, c, most) for output, c in stated if c is not None) or "nothing"


def _chances_text(classes: Classes, chances: Floats) -> str:
    """Such as "species is Gentoo (97%; 2% Adelie, 1% Chinstrap)". Of two classes, the other has the rest."""
    texts, best = [f"{number(significant(100 * chance, 12))}%" for chance in chances], classes.decide(chances[None])[0]
    others = [n for n in np.argsort(-chances, kind="stable") if n != best]
    least = [n for n in others if chances[n] == chances[others[-1]]]
    listed = [f"{texts[n]} {class_names(classes)[n]}" for n in others]
    if len(least) > 1:
        listed[-len(least) :] = [f"{texts[least[0]]} each other class"]
    rest = f"; {', '.join(listed)}" if len(others) > 1 else ""
    return f"{classes.name} is {classes.labels[best]} ({texts[best]}{rest})"


def _times(logarithm: float, most: str) -> str:
    return f"{'down to ' if most and logarithm < 0 else most}x{factor(logarithm)}"


def _odds_text(classes: Classes, effects: Floats, most: str) -> str:
    stated = [
        (name, effect) for name, effect in zip(odds_names(classes), effects, strict=True) if effect or len(effects) == 1
    ]
    return ", ".join(f"{name} {_times(effect, most)}" for name, effect in stated) or "nothing"


def _one_text(system: FuzzySystem, output: Output, conclusion: Conclusion, most: str) -> str:
    if isinstance(conclusion, Is):
        return f"{output.name} is {qualified(conclusion.term, conclusion.negated, conclusion.power)}"
    adds = system.inference.kind == "sum"
    if isinstance(conclusion, Constant) and system.multiplies:
        return f"{output.name} {_times(conclusion.value, most)}"
    if isinstance(conclusion, Constant):
        value = most + signed(conclusion.value) if adds else f"= {number(conclusion.value)}"
        return with_unit(f"{output.name} {value}", output.name, units(system))
    line = number(conclusion.intercept) + "".join(
        f" {'-' if slope < 0 else '+'} {number(abs(slope))} * {variable.name}"
        for variable, slope in zip(system.inputs, conclusion.slopes, strict=True)
        if slope
    )
    return f"{output.name} +({line})" if adds else f"{output.name} = {line}"


def remarks(system: FuzzySystem, rule: Rule) -> str:
    """How many rows the rule touches, what it typically does to them, and how far to trust it."""
    parts = [_rows_remark(system, rule), _chance_remark(system, rule)]
    if rule.recurrence is not None:
        parts.append(trust(rule.recurrence))
    parts += ["edited" * rule.edited, "locked" * rule.locked]
    return "; ".join(filter(None, parts))


def _rows_remark(system: FuzzySystem, rule: Rule) -> str:
    if rule.lead is not None:
        return _lead_remark(system, rule, rule.lead)
    if rule.support is None:
        return ""
    if not rule.applies_to:
        return f"{percent(rule.support)} of rows"
    rows = f"{percent(rule.applies_to)} of rows".replace("over 99% of", "nearly all").replace("100% of", "all")
    if not _is_graded(system, rule):
        return rows
    effects = effects_of(system, rule) * rule.support / rule.applies_to
    if len(effects) > 1:
        return f"typically {percent(rule.support / rule.applies_to)} strength on {rows}"
    if in_factors(system):
        return f"typically x{roughly(exp(effects[0]), 2 if abs(effects[0]) > 0.7 else 3)} on {rows}"
    return f"typically {signed(float(roughly(effects[0])))} on {rows}"


def lead_means(system: FuzzySystem, means: Sequence[float]) -> str:
    """The targets' real means on the rows that a rule leads."""
    each = [with_unit(number(mean), o.name, units(system)) for o, mean in zip(system.outputs, means, strict=True)]
    return (
        each[0]
        if len(each) == 1
        else in_words([f"{t} for {o.name}" for t, o in zip(each, system.outputs, strict=True)])
    )


def _lead_remark(system: FuzzySystem, rule: Rule, lead: Lead) -> str:
    if not lead.means:
        return "leads on no row"
    if system.classes is None:
        return f"leads on {percent(lead.share)} of rows, whose mean is {lead_means(system, lead.means)}"
    best = system.classes.decide(effects_of(system, rule)[None])[0]
    name = class_names(system.classes)[best]
    return f"leads on {percent(lead.share)} of rows, of which {percent(lead.means[best])} are {name}"


def _chance_remark(system: FuzzySystem, rule: Rule) -> str:
    """From none to full strength, where the rules on other inputs fire as they do on average."""
    if system.classes is None or system.inference.kind != "sum":
        return ""
    effects = effects_of(system, rule)
    names = {condition.input for condition in rule.conditions}
    # The other terms of its own curve cannot hold where it does.
    others = [
        (other.support or 0.0) * effects_of(system, other)
        for other in system.rules
        if {condition.input for condition in other.conditions} != names
    ]
    without = sum(others, np.array([output.baseline for output in system.outputs]))
    before, after = probabilities(system.classes, np.array([without, without + effects]))
    odds = f"odds x{roughly(exp(min(effects[0], 700)))}; " if len(effects) == 1 and not in_odds(system) else ""
    if len(effects) == 1:
        return f"{odds}a typical row goes from {percent(before[1])} to {percent(after[1])}"
    best = int(effects.argmax())
    name = class_names(system.classes)[best]
    return f"for a typical row {name} goes from {percent(before[best])} to {percent(after[best])}"
