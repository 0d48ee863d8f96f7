"""New conclusions for fixed conditions and terms."""

import numpy as np

from clearfis.arrays import Floats
from clearfis.digits import rounded
from clearfis.system import FuzzySystem
from clearfis.system.firing import shares
from clearfis.system.inference import firing, level, probabilities
from clearfis.system.rules import Conclusion, Constant, Is, Linear
from clearfis.system.variables import Classes, NumericInput

# Toward the present conclusions, so that a rule which the rows never fire keeps its own.
_RIDGE, _LOG_ODDS_RIDGE = 1e-3, 0.1


def refit(system: FuzzySystem, matrix: Floats, goal: Floats, weight: Floats | None = None) -> FuzzySystem:
    weight = np.ones(len(matrix)) if weight is None else weight
    if system.classes is None:
        for index in range(len(system.outputs)):
            system = _least_squares(system, index, matrix, goal[:, index], weight)
    else:
        system = _log_odds(system, system.classes, matrix, goal, weight)
    supports = firing(system, matrix) @ weight / weight.sum()
    return system.changed(
        rules=[r.replace(support=float(f"{s:.4g}")) for r, s in zip(system.rules, supports, strict=True)]
    )


def _least_squares(system: FuzzySystem, index: int, matrix: Floats, y: Floats, weight: Floats) -> FuzzySystem:
    output, adds = system.outputs[index], system.inference.kind == "sum"
    stated = system.conclusions_for(index)
    table = system.rule_table
    strengths = table.strengths(matrix)[list(stated)] if adds else shares(table.log_strengths(matrix)[list(stated)])
    sloped = [j for j, v in enumerate(system.inputs) if isinstance(v, NumericInput) and v in system.used_inputs]
    x = np.array([system.inputs[j].effective(matrix[:, j]) for j in sloped]).reshape(len(sloped), len(y))
    middle, spread = x.mean(axis=1), np.where(np.ptp(x, axis=1) > 0, x.std(axis=1), 1.0)
    columns, present = [np.ones(len(y))] * adds, [output.baseline] * adds
    for strength, conclusion in zip(strengths, stated.values(), strict=True):
        slopes = np.array(conclusion.slopes)[sloped] if isinstance(conclusion, Linear) else np.zeros(len(sloped))
        columns, present = [*columns, strength], [*present, level(output, conclusion) + slopes @ middle]
        if isinstance(conclusion, Linear):
            columns, present = (
                [*columns, *strength * (x - middle[:, None]) / spread[:, None]],
                [*present, *slopes * spread],
            )
    design = np.array(columns).reshape(len(columns), len(y))
    gram = (design * weight) @ design.T + np.diag([0.0] * adds + [_RIDGE] * (len(columns) - adds))
    solution = present + np.linalg.solve(gram, design @ (weight * (y - present @ design)))
    step = 0.01 * max(float(np.std(y - solution @ design)), 1e-6 * float(np.std(y)))
    values, rules = iter(solution), list(system.rules)
    output = output.replace(baseline=rounded(next(values), step)) if adds else output
    for r, old in stated.items():
        value = next(values)
        new: Conclusion = Constant(rounded(value, step))
        if isinstance(old, Linear):
            slopes = np.zeros(len(system.inputs))
            slopes[sloped] = [rounded(next(values) / size, step / size) for size in spread]
            new = Linear(rounded(value - slopes[sloped] @ middle, step), tuple(slopes))
        elif isinstance(old, Is):
            nearest = min(output.terms, key=lambda term: abs(term.shape.center - value))
            new = old if old.negated else old.replace(term=nearest.label)
        rules[r] = rules[r].replace(conclusions=[new if n == index else c for n, c in enumerate(rules[r].conclusions)])
    return system.replace(rules=rules, outputs=[output if n == index else o for n, o in enumerate(system.outputs)])


def _log_odds(system: FuzzySystem, classes: Classes, matrix: Floats, goal: Floats, weight: Floats) -> FuzzySystem:
    from scipy.optimize import minimize

    design = np.vstack([np.ones(len(matrix)), firing(system, matrix)]).T
    effects = [
        [0.0 if c is None else level(o, c) for o, c in zip(system.outputs, r.conclusions, strict=True)]
        for r in system.rules
    ]
    present = np.array([[output.baseline for output in system.outputs], *effects])

    def loss(change: Floats) -> tuple[float, Floats]:
        chances = probabilities(classes, design @ (present + change.reshape(present.shape)))
        misfit = -weight @ np.log((chances * goal).sum(axis=1) + 1e-300) + _LOG_ODDS_RIDGE * change @ change / 2
        gradient = design.T @ (weight[:, None] * (chances - goal)[:, -present.shape[1] :])
        return float(misfit), gradient.ravel() + _LOG_ODDS_RIDGE * change

    best = (
        present + minimize(loss, np.zeros(present.size), jac=True, method="L-BFGS-B").x.reshape(present.shape)
    ).round(2)
    outputs = [output.replace(baseline=value) for output, value in zip(system.outputs, best[0], strict=True)]
    rules = [
        r.replace(conclusions=[Constant(v) if v else None for v in row])
        for r, row in zip(system.rules, best[1:], strict=True)
    ]
    return system.replace(outputs=outputs, rules=rules)
