"""The search for the terms that each rule of a weighted average names, and the solver of its bounded conclusions.

A rule base is (rules, most conditions): positions among the candidate terms, with -1 for a free place. A rule without
conditions does not exist. Targets are scaled to [0, 1], and for classes they are 1 for the row's own.
"""

from typing import Any, NamedTuple

import numpy as np

from clearfis.arrays import Flags, Floats, Integers
from clearfis.kernels.jit import inlined, kernel

# Shares stay above this, so that their products are never subnormal, which is slow.
_LEAST_SHARE = np.float32(1e-12)
# Each move starts from the last conclusions, so a few sweeps keep them near their best.
_FIRST_SWEEPS, _SWEEPS = 300, 6
# A lead counts from this ratio to the next strongest rule, which rounding the terms cannot undo.
_CLEARLY = np.float32(1.3)


class Candidates(NamedTuple):
    """`matches` is (terms, rows) in single precision. An input's terms run from `firsts[input]` to the next first.

    Terms that `clash` cannot both be in use. A condition costs its term's `price`, in the logarithm of the error.
    """

    matches: Any
    input_of: Integers
    firsts: Integers
    clash: Flags
    price: Floats
    mean_match: Floats


class Goal(NamedTuple):
    """`weight` adds up to 1, and has a square `root`. `centred` is (outputs, rows): the targets less their `means`.

    Errors far below `floor` no longer count, and each fault costs the `fine`. The learner's constants explain the rest.
    """

    weight: Any
    root: Any
    centred: Any
    means: Floats
    variance: float
    floor: float
    fine: float
    grave: float
    least_lead: float
    least_lift: float
    full_lift: float
    overstatement: float
    least_difference: float
    seeks_padding: bool
    are_classes: bool


@inlined
def _within_bounds(values: Floats, are_classes: bool) -> None:
    """The nearest point in the unit cube or, for classes, whose coordinates add up to 1 as well."""
    shift = 0.0
    if are_classes:
        # Michelot's method: the shift only grows, as the values that it takes below 0 drop out.
        shift = -np.inf
        for _ in range(len(values)):
            total, count = -1.0, 0
            for value in values:
                if value > shift:
                    total, count = total + value, count + 1
            if total / count <= shift:
                break
            shift = total / count
    for o in range(len(values)):
        values[o] = min(max(values[o] - shift, 0.0), 1.0)


@kernel
def settle(gram: Floats, moments: Floats, means: Floats, conclusions: Floats, are_classes: bool, sweeps: int) -> float:
    """Move the conclusions (rules, outputs) toward their least squares within bounds, a rule at a time.

    `moments` are of the targets less their `means`. A rule with 0 on the diagonal stays. The result is the change in
    the squared error from that of predicting the means.
    """
    n_rules, n_outputs = conclusions.shape
    for _ in range(sweeps):
        for r in range(n_rules):
            if gram[r, r] > 0.0:
                for o in range(n_outputs):
                    rest = moments[r, o]
                    for q in range(n_rules):
                        rest -= gram[r, q] * (conclusions[q, o] - means[o])
                    conclusions[r, o] += rest / gram[r, r]
                _within_bounds(conclusions[r], are_classes)
    change = 0.0
    for o in range(n_outputs):
        for r in range(n_rules):
            slope = -2.0 * moments[r, o]
            for q in range(n_rules):
                slope += gram[r, q] * (conclusions[q, o] - means[o])
            change += slope * (conclusions[r, o] - means[o])
    return change


@inlined
def _exists(rules: Integers, r: int) -> bool:
    found = False
    for place in range(rules.shape[1]):
        found |= rules[r, place] >= 0
    return found


@kernel
def _fire(rules: Integers, r: int, matches: Any, strengths: Any) -> None:
    for i in range(matches.shape[1]):
        strengths[r, i] = 1
    for place in range(rules.shape[1]):
        term = rules[r, place]
        if term >= 0:
            for i in range(matches.shape[1]):
                strengths[r, i] *= matches[term, i]


@kernel
def _sums(live: Integers, strengths: Any, root: Any, centred: Any, design: Any, gram: Floats, moments: Floats) -> None:
    """The normal equations of the `live` rules, in their order. `design` has a spare row."""
    n_rows, spare = len(root), len(design) - 1
    for i in range(n_rows):
        design[spare, i] = 0
    for r in live:
        for i in range(n_rows):
            design[spare, i] += strengths[r, i]
    for i in range(n_rows):
        design[spare, i] = np.float32(1) / design[spare, i]
    for a in range(len(live)):
        r = live[a]
        for i in range(n_rows):
            design[a, i] = root[i] * max(strengths[r, i] * design[spare, i], _LEAST_SHARE)
        for b in range(a + 1):
            total = np.float32(0)
            for i in range(n_rows):
                total += design[a, i] * design[b, i]
            gram[a, b] = gram[b, a] = total
        for o in range(len(centred)):
            total = np.float32(0)
            for i in range(n_rows):
                total += design[a, i] * root[i] * centred[o, i]
            moments[a, o] = total


@kernel
def _faults(
    rules: Integers, live: Integers, strengths: Any, conclusions: Floats, candidates: Candidates, goal: Goal, work: Any
) -> float:
    """How far the rows on which each rule leads fail to bear it out.

    They may be too few, or their mean may be far less unusual than its conclusion. A condition may hold little better
    there than elsewhere: it then only scales the rule's strength, or acts through the far tail of its term.
    """
    matches, weight, count = candidates.matches, goal.weight, 0.0
    top, second, led = work[0], work[1], work[2]
    for i in range(len(weight)):
        top[i] = second[i] = 0
    for r in live:
        for i in range(len(weight)):
            second[i] = max(second[i], min(top[i], strengths[r, i]))
            top[i] = max(top[i], strengths[r, i])
    for a, r in enumerate(live):
        lead = clear_lead = np.float32(0)
        for i in range(len(weight)):
            led[i] = weight[i] * np.float32(strengths[r, i] == top[i])
            lead += led[i]
            clear_lead += weight[i] * np.float32(strengths[r, i] > _CLEARLY * second[i])
        count += goal.grave * (clear_lead < goal.least_lead)
        claimed = missed = 0.0
        for o, mean in enumerate(goal.means):
            real = np.float32(0)
            for i in range(len(weight)):
                real += led[i] * goal.centred[o, i]
            claimed += (conclusions[a, o] - mean) ** 2
            missed += (conclusions[a, o] - mean - real / (lead + 1e-9)) ** 2
        overstated = np.sqrt(missed) / (np.sqrt(claimed) + goal.least_difference + 1e-9)
        count += (max(overstated - goal.overstatement, 0.0) / (1.0 - goal.overstatement)) ** 2
        for term in rules[r]:
            if term >= 0:
                match = np.float32(0)
                for i in range(len(weight)):
                    match += led[i] * matches[term, i]
                elsewhere = (candidates.mean_match[term] - match) / max(1.0 - lead, 1e-6)
                lift = (match / (lead + 1e-9) - elsewhere) / max(1.0 - elsewhere, 1e-6)
                count += max(1.0 - lift / goal.full_lift, 0.0) ** 2 + goal.grave * (lift < goal.least_lift)
    return count


@kernel
def _twins(rules: Integers, live: Integers, conclusions: Floats, least_difference: float) -> int:
    """The pairs of rules that share all their conditions but one, and conclude nearly the same."""
    count = 0
    for a in range(len(live)):
        for b in range(a):
            n_shared, n_own, n_other, square = 0, 0, 0, 0.0
            for place, term in enumerate(rules[live[a]]):
                n_own, n_other = n_own + (term >= 0), n_other + (rules[live[b], place] >= 0)
                for other in rules[live[b]]:
                    n_shared += term >= 0 and term == other
            for o in range(conclusions.shape[1]):
                square += (conclusions[a, o] - conclusions[b, o]) ** 2
            count += n_shared >= max(n_own - 1, n_other - 1, 1) and square < least_difference**2
    return count


@kernel
def _log_error(live: Integers, strengths: Any, conclusions: Floats, goal: Goal, design: Any, sweeps: int) -> float:
    """After moving the `live` rules' conclusions toward their best."""
    gram, moments = np.empty((len(live), len(live))), np.empty((len(live), len(goal.means)))
    _sums(live, strengths, goal.root, goal.centred, design, gram, moments)
    change = settle(gram, moments, goal.means, conclusions, goal.are_classes, sweeps)
    return np.log(max(goal.variance + change, 0.0) + goal.floor)


@kernel
def _has_padding(
    rules: Integers,
    live: Integers,
    strengths: Any,
    conclusions: Floats,
    candidates: Candidates,
    goal: Goal,
    design: Any,
) -> bool:
    """Whether a constant in place of some condition's match does nearly as well."""
    error = _log_error(live, strengths, conclusions, goal, design, _SWEEPS)
    for r in live:
        for term in rules[r]:
            if term >= 0:
                constant = np.float32(candidates.mean_match[term])
                for i in range(strengths.shape[1]):
                    strengths[r, i] *= constant / candidates.matches[term, i]
                flat = _log_error(live, strengths, conclusions.copy(), goal, design, _SWEEPS)
                _fire(rules, r, candidates.matches, strengths)
                if flat < error + candidates.price[term] / 2:
                    return True
    return False


@kernel
def _name(rules: Integers, r: int, place: int, term: int, input_of: Integers, clash: Flags) -> None:
    """Put a term into a rule. It replaces the rule's term on that input, and any that it clashes with in all rules."""
    for own in range(rules.shape[1]):
        if rules[r, own] >= 0 and input_of[rules[r, own]] == input_of[term]:
            place = own
    rules[r, place] = term
    for q in range(len(rules)):
        for own in range(rules.shape[1]):
            if rules[q, own] >= 0 and clash[term, rules[q, own]]:
                rules[q, own] = term


@inlined
def _drawn(low: int, high: int, draw: float) -> int:
    return low + int(draw * (high - low))


@kernel
def _propose(rules: Integers, live: Integers, candidates: Candidates, draws: Floats) -> None:
    """Name another term of the same input, any term or one in use; drop a condition or a rule; or split a rule."""
    input_of, firsts, clash = candidates.input_of, candidates.firsts, candidates.clash
    move, place, other = draws[0], _drawn(0, rules.shape[1], draws[1]), _drawn(0, len(rules), draws[2])
    r = live[_drawn(0, len(live), draws[3])] if len(live) else other
    axis = _drawn(0, len(firsts) - 1, draws[4])
    if move < 0.3 and rules[r, place] >= 0:
        axis = input_of[rules[r, place]]
    term = _drawn(firsts[axis], firsts[axis + 1], draws[5])
    if 0.5 <= move < 0.75 and rules[other, _drawn(0, rules.shape[1], draws[5])] >= 0:
        term = rules[other, _drawn(0, rules.shape[1], draws[5])]
    if move < 0.75:
        _name(rules, r, place, term, input_of, clash)
    elif move < 0.8:
        rules[r, place] = -1
    elif move < 0.82:
        for own in range(rules.shape[1]):
            rules[r, own] = -1
    else:
        # A rule is split in two, and one half takes the place of another rule or of none.
        for q in range(len(rules)):
            other = other if _exists(rules, q) else q
        for own in range(rules.shape[1]):
            rules[other, own] = rules[r, own]
        _name(rules, other, place, term, input_of, clash)
        second = _drawn(firsts[input_of[term]], firsts[input_of[term] + 1], draws[6])
        if not clash[term, second]:
            _name(rules, r, place, second, input_of, clash)


@kernel
def anneal(rules: Integers, candidates: Candidates, goal: Goal, draws: Floats, allowances: Floats) -> float:
    """Change `rules` to the cheapest that are met, and return their cost.

    A move is made from each row of `draws` but the first, and is kept if it costs less than its allowance.
    """
    n_rules, n_outputs, n_rows = len(rules), len(goal.means), len(goal.weight)
    strengths, design = np.empty((n_rules, n_rows), np.float32), np.empty((n_rules + 2, n_rows), np.float32)
    conclusions, tried = np.full((n_rules, n_outputs), 1.0 / max(n_outputs, 2)), np.empty((n_rules, n_outputs))
    present, trial, fired = rules.copy(), rules.copy(), np.full_like(rules, -2)
    alive, live = np.empty(n_rules, np.int64), np.empty(n_rules, np.int64)
    n_alive, cost, least = 0, np.inf, np.inf
    for step in range(len(draws)):
        _copy(present, trial)
        if step:
            _propose(trial, alive[:n_alive], candidates, draws[step])
        size, new, is_changed = 0, 0.0, step == 0
        for r in range(n_rules):
            is_stale = False
            for place in range(rules.shape[1]):
                is_stale |= trial[r, place] != fired[r, place]
                is_changed |= trial[r, place] != present[r, place]
                new += candidates.price[trial[r, place]] if trial[r, place] >= 0 else 0.0
                fired[r, place] = trial[r, place]
            if _exists(trial, r):
                if is_stale:
                    _fire(trial, r, candidates.matches, strengths)
                for o in range(n_outputs):
                    tried[size, o] = conclusions[r, o]
                live[size], size = r, size + 1
        if not is_changed:
            continue
        new += _log_error(live[:size], strengths, tried[:size], goal, design, _SWEEPS if step else _FIRST_SWEEPS)
        if new < cost + allowances[step]:
            new += goal.fine * goal.grave * _twins(trial, live[:size], tried, goal.least_difference)
            new += goal.fine * _faults(trial, live[:size], strengths, tried, candidates, goal, design)
        if new < cost + allowances[step] and goal.seeks_padding:
            new += goal.fine * _has_padding(trial, live[:size], strengths, tried[:size], candidates, goal, design)
        if new < cost + allowances[step]:
            _copy(trial, present)
            cost, n_alive = new, size
            for a in range(size):
                alive[a] = live[a]
                for o in range(n_outputs):
                    conclusions[live[a], o] = tried[a, o]
            if cost < least:
                least = cost
                _copy(trial, rules)
    return least


@kernel
def _copy(source: Integers, target: Integers) -> None:
    for r in range(source.shape[0]):
        for place in range(source.shape[1]):
            target[r, place] = source[r, place]
