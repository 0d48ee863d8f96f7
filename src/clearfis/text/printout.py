"""A system in words, with every number that prediction uses."""

from collections.abc import Mapping, Sequence

from clearfis.digits import number
from clearfis.system import CategoricalInput, FuzzySystem, NumericInput
from clearfis.system.explain import parts
from clearfis.system.explain.parts import Part
from clearfis.text.layout import in_words, section
from clearfis.text.results import summary, verdict
from clearfis.text.rules import curves, legend, listing, notes, rule_grid
from clearfis.text.rules.conclusions import baseline_text, in_factors


def describe(system: FuzzySystem, every_rule: bool = False) -> str:
    """A summary, the model, its terms, and how to calculate a prediction. `every_rule` spells the curves out too."""
    tabled = {} if every_rule else tabled_curves(system)
    spells_out = every_rule and (listing.learned_curves(system) or rule_grid.text(system))
    sections = [
        listing.headline(system),
        section("In short", summary.sentences(system)),
        model_text(system),
        section("Notes", notes.sentences(system)),
        f"Every rule\n\n{listing.rules_text(system)}" if spells_out else "",
        "\n".join(legend.legend_lines(system, tabled)),
        section("To calculate a prediction", [recipe(system, tabled)]),
        section("To calculate an interval", verdict.interval_sentences(system)),
    ]
    return "\n\n".join(filter(None, sections))


def tabled_curves(system: FuzzySystem) -> dict[str, Part]:
    """By their inputs, the curves whose tables say all there is to say of their terms."""
    shown = listing.learned_curves(system)
    return {curve.input.name: curve for curve in shown if curve.input and _says_all(system, curve)}


def recipe(system: FuzzySystem, tabled: Mapping[str, Part]) -> str:
    opening = [*reading_sentences(system), *_blank_sentences(system, list(tabled.values()))] if tabled else []
    return " ".join([*opening, *legend.recipe_sentences(system, tabled)])


def model_text(system: FuzzySystem, most: int | None = None) -> str:
    """The baseline, the curves as tables, and the other rules. Without curves, a grid or up to `most` rules."""
    if not (shown := listing.learned_curves(system)):
        return rule_grid.text(system) or listing.rules_text(system, most)
    others = sorted(set(range(len(system.rules))).difference(*(curve.rules for curve in shown)))
    lines = [line for position in others for line in listing.rule_lines(system, position)]
    step = "Multiply by" if in_factors(system) else "Add"
    opening = (
        f"Baseline: {baseline_text(system)}\n"
        f"That is for the typical case, in brackets. {step} one number for each input; between two peaks, interpolate."
    )
    return "\n\n".join(
        [opening, curves.tables(system, shown), *(["\n".join(["On top of those", *lines])] if lines else [])]
    )


def reading_sentences(system: FuzzySystem) -> list[str]:
    """How to read the tables of curves."""
    between = "a quarter of the way from one peak to the next, take "
    if in_factors(system):
        between += "the first factor to the power 0.75 times the second to the power 0.25."
    else:
        between += "0.75 of the first number and 0.25 of the second."
    return [f"A curve is level beyond its first and last peak. For a value {between}"]


def _says_all(system: FuzzySystem, curve: Part) -> bool:
    """Whether the table leaves nothing for a list of terms to add."""
    variable, cells = curve.input, parts.cells(system, curve)
    assert variable is not None
    fills = isinstance(variable, CategoricalInput) or variable.fill is not None
    return fills and sum(cell.term is not None for cell in cells) == len(variable.terms)


def _blank_sentences(system: FuzzySystem, shown: Sequence[Part]) -> list[str]:
    categories = [(curve.input, curve) for curve in shown if isinstance(curve.input, CategoricalInput)]
    fills = [
        f"{number(variable.fill)} for {variable.name}"
        for curve in shown
        if isinstance(variable := curve.input, NumericInput) and variable.fill is not None
    ]
    result = [f"A missing number counts as {in_words(fills)}, and takes any effect of its own."] if fills else []
    for variable, curve in categories:
        shares = [number(variable.terms[cell.term or 0].shape.unseen) for cell in parts.cells(system, curve)]
        what = "An unseen level" if variable.fill else "An unseen or missing level"
        result.append(f"{what} of {variable.name} matches its groups by {in_words(shares)}.")
    return result
