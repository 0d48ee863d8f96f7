"""Small systems typed by hand, whose predictions are easy to work out."""

from clearfis.system import (
    CategoricalInput,
    Condition,
    Constant,
    FuzzySystem,
    Group,
    Inference,
    Levels,
    NumericInput,
    Output,
    Rule,
    Shoulder,
    Term,
    Triangle,
)

THIRDS = (Term("low", Shoulder(5, 0)), Term("medium", Triangle(0, 5, 10)), Term("high", Shoulder(5, 10)))
LOAD = CategoricalInput("load", ("light", "medium", "heavy"), (Group("heavy", Levels(("heavy",), unseen=0.25)),))


def additive():
    rules = [
        Rule([Condition("age", "medium", through="high")], [Constant(10)], support=0.5),
        Rule([Condition("age", "low"), Condition("load", "heavy")], [Constant(-4)]),
        Rule([Condition("age", None)], [Constant(1)]),
    ]
    inputs = [NumericInput("age", (0, 10), THIRDS, fill=5), LOAD]
    return FuzzySystem(inputs, [Output("strength", (0, 40), baseline=20)], rules, Inference("sum"))


def two_inputs(rules, inference, **output):
    inputs = [NumericInput(name, (0, 10), THIRDS) for name in "ab"]
    return FuzzySystem(inputs, [Output("y", (0, 10), **output)], rules, inference)
