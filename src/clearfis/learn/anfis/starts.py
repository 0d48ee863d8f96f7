"""Other starts than fuzzy c-means, as MATLAB's genfis has them: a grid of terms, and subtractive clustering."""

from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from clearfis.arrays import Floats
from clearfis.errors import ClearfisError
from clearfis.learn.anfis.conversion import shape_of
from clearfis.learn.anfis.settings import MAX_RULES, Settings
from clearfis.learn.anfis.space import Space, span
from clearfis.learn.rows import Shard, Training
from clearfis.system import Condition, Constant, FuzzySystem, Inference, NumericInput, Rule, Term
from clearfis.text.rules.labelling import Values, for_bumps

_MOST_CANDIDATES = 2000
# Chiu's (1994) constants: a centre damps this many radii around it, and the next is taken above the first share of the
# highest potential and never below the second.
_SQUASH, _ACCEPT, _REJECT = 1.25, 0.5, 0.15


def grid(data: Training, settings: Settings) -> FuzzySystem:
    """Evenly spaced terms that cross at a half, and a rule for every combination, each concluding the mean."""
    inputs, count = list(data.inputs), settings.n_terms
    if not data.usable or count ** len(data.usable) > MAX_RULES:
        raise ClearfisError(
            f"A grid of {count} terms on each of {len(data.usable)} inputs must have 1 to {MAX_RULES} rules. "
            "Use fewer terms or inputs, or another start."
        )
    for column in data.usable:
        if not isinstance(variable := inputs[column], NumericInput):
            raise ClearfisError(f"A grid needs numbers, and {variable.name!r} is a category. Use another start.")
        width = span(variable) / (count - 1) / 2 / (np.sqrt(2 * np.log(2)) if settings.membership == "gaussian" else 1)
        shapes = [shape_of(settings.membership, center, width, 2.0) for center in np.linspace(*variable.range, count)]
        inputs[column] = variable.replace(terms=[Term(f"term {n}", shape) for n, shape in enumerate(shapes)])
    outputs = data.with_means(data.outputs)
    options = [[Condition(inputs[c].name, term.label) for term in inputs[c].terms] for c in data.usable]
    rules = [Rule(asked, tuple(Constant(o.default or 0.0) for o in outputs)) for asked in product(*options)]
    return FuzzySystem(tuple(inputs), tuple(outputs), tuple(rules), Inference("average"))


def relabelled(system: FuzzySystem, sample: Shard) -> FuzzySystem:
    """With the labels that the terms have earned where training left them."""
    for variable, values in zip(system.inputs, sample.x.T, strict=True):
        if isinstance(variable, NumericInput) and variable.terms:
            terms = sorted(variable.terms, key=lambda term: term.shape.center)
            labels = for_bumps([term.shape for term in terms], variable.range, Values.of(values, sample.weight))
            system = system.rename_terms(variable.name, {t.label: new for t, new in zip(terms, labels, strict=True)})
    return system


def subtractive(sample: Shard, space: Space, radius: float) -> Floats:
    """The centres (clusters, inputs), which are rows with many others near them in the inputs and the targets."""
    sample = sample.take(slice(_MOST_CANDIDATES))
    inputs = space.matrix(sample.x)
    points = np.hstack([inputs, space.scaled_targets(sample)]) / radius
    squares = cdist(points, points, "sqeuclidean")
    potentials = np.exp(-4 * squares) @ sample.weight
    highest = potentials.max()
    chosen: list[int] = []
    while (share := potentials[best := int(potentials.argmax())] / highest) >= _REJECT:
        if share > _ACCEPT or share + np.sqrt(squares[best, chosen].min()) >= 1:
            chosen.append(best)
            potentials -= potentials[best] * np.exp(-4 * squares[best] / _SQUASH**2)
        potentials[best] = 0.0
        if len(chosen) > MAX_RULES:
            raise ClearfisError(
                f"A radius of {radius:g} gives more than {MAX_RULES} rules. Raise it, or use fewer inputs."
            )
    return inputs[chosen]
