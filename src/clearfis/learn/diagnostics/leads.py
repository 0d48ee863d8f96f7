"""What the rows on which each rule of a weighted average leads are like."""

import numpy as np

from clearfis.arrays import Flags, Floats
from clearfis.digits import number, rounded, significant
from clearfis.learn.rows import Rows, Shard, weighted_quantiles
from clearfis.system import CategoricalInput, FuzzySystem
from clearfis.system.inference import firing, firing_by_row
from clearfis.system.rules import Lead
from clearfis.system.variables import Input
from clearfis.text.layout import in_words

_MOST_TRAITS, _MOST_LEVELS = 3, 4
# A trait covers this share of the rule's rows, and is named if it rules out the second share of the others still left.
_MOSTLY, _LEAST_RULED_OUT = 0.8, 0.35
# The search for traits ends when the other rows that are left weigh this share of the rule's own.
_FEW_LEFT = 0.1
_ROWS_FOR_TRAITS = 2000


def _sums(shard: Shard, system: FuzzySystem) -> Floats:
    """For each rule: its share of the firing, the weight of the rows that it leads, and their targets."""
    size = len(system.rules)
    total = np.zeros((size, 2 + len(system.outputs)))
    for rows in system.rule_table.chunks(len(shard.y)):
        own = shard.take(rows)
        shares = firing(system, own.x)
        targets = own.targets if system.classes is None else own.targets == np.arange(len(system.outputs))
        leader, weight = shares.argmax(axis=0), own.weight * shares.any(axis=0)
        led = [np.bincount(leader, weight * values, size) for values in (1.0, *targets.T)]
        total += np.transpose([shares @ own.weight, *led])
    return total


def with_leads(system: FuzzySystem, rows: Rows, n_rows: float) -> FuzzySystem:
    """With each rule's support and lead. Classes are given by position."""
    steps = [np.ptp(output.range) / 500 if system.classes is None else 1e-4 for output in system.outputs]
    rules = []
    for rule, (support, led, *totals) in zip(system.rules, rows.sum(_sums, system), strict=True):
        means = [rounded(total / led, step) for total, step in zip(totals, steps, strict=True) if led > 0]
        lead = Lead(significant(led / n_rows, 4), tuple(means))
        rules.append(rule.replace(support=significant(support / n_rows, 4), lead=lead))
    return system.replace(rules=rules)


def has_gists(system: FuzzySystem) -> bool:
    return any(rule.lead is not None and rule.lead.gist for rule in system.rules)


def with_gists(system: FuzzySystem, sample: Shard) -> FuzzySystem:
    """With a few words on what sets each rule's rows apart. One that hardly leads gets those where it has most say."""
    sample = sample.take(slice(None, None, -(-len(sample.y) // _ROWS_FOR_TRAITS)))
    shares, rules = firing_by_row(system, sample.x), []
    for position, rule in enumerate(system.rules):
        is_led, own = shares.argmax(axis=1) == position, shares[:, position]
        if rule.lead is not None:
            rows = is_led if rule.lead.is_telling and is_led.any() else own >= np.quantile(own, 0.9)
            rule = rule.replace(lead=rule.lead.replace(gist=_gist(system, sample, rows)))
        rules.append(rule)
    return system.replace(rules=rules)


def _gist(system: FuzzySystem, sample: Shard, is_led: Flags) -> str:
    """Each trait is judged on the rows that the earlier ones leave, so an input's near twin adds nothing."""
    columns = {v.name: v.effective(values) for v, values in zip(system.inputs, sample.x.T, strict=True)}
    traits = [_trait(v, columns[v.name], sample.weight, is_led) for v in system.used_inputs]
    left = sample.weight * ~is_led
    said: list[str] = []
    while traits and len(said) < _MOST_TRAITS and left.sum() > _FEW_LEFT * (sample.weight @ is_led):
        words, holds = traits.pop(int(np.argmin([left @ holds for _, holds in traits])))
        if said and left @ holds > (1 - _LEAST_RULED_OUT) * left.sum():
            break
        left, said = left * holds, [*said, words]
    if len(said) > 1:
        return f"{said[0]}, with {in_words(said[1:])}"
    return said[0] if said else "nearly all rows"


def _trait(variable: Input, values: Floats, weight: Floats, is_led: Flags) -> tuple[str, Flags]:
    """What most of the led rows have in common on one input, and which of all the rows have that too."""
    if isinstance(variable, CategoricalInput):
        totals = np.bincount(values[is_led].astype(np.intp), weight[is_led])
        order = np.argsort(-totals, kind="stable")
        usual = order[: 1 + np.searchsorted(np.cumsum(totals[order]), _MOSTLY * totals.sum())]
        names = [variable.level_at(code) for code in usual[:_MOST_LEVELS]]
        more = f" or {len(usual) - len(names)} more" * (len(usual) > len(names))
        return f"{variable.name} mostly {' or '.join(names)}{more}", np.isin(values, usual)
    ends = (1 - _MOSTLY) / 2, 0.5, (1 + _MOSTLY) / 2
    low, middle, high = weighted_quantiles(values[is_led], weight[is_led], ends)
    holds = (low <= values) & (values <= high)
    if low == high:
        return f"{variable.name} mostly {number(significant(low, 6))}", holds
    rank = np.average((values < middle) + (values == middle) / 2, weights=weight)
    word = "low" if rank < 0.38 else "high" if rank > 0.62 else "medium"
    stretch = " to ".join(number(rounded(end, (high - low) / 8)) for end in (low, high))
    return f"{word} {variable.name} (mostly {stretch})", holds
