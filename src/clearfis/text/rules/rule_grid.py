"""Rules that fill a grid on two inputs, as that grid."""

from clearfis.digits import number
from clearfis.system import Condition, Constant, FuzzySystem, Is, Rule
from clearfis.text import layout
from clearfis.text.rules.conditions import qualified

_LEAST_RULES = 6


def rows(system: FuzzySystem) -> list[list[str]]:
    """A header with the second input's terms, and a row for each of the first's. Empty if the rules are no grid."""
    if len(system.used_inputs) != 2 or len(system.outputs) > 1 or system.classes or system.inference.kind == "sum":
        return []
    down, across = ([Condition(v.name, term.label) for term in v.terms] for v in system.used_inputs)
    cells = {frozenset(rule.conditions): _cell(rule) for rule in system.rules}
    table = [[cells.get(frozenset([one, other]), "") for other in across] for one in down]
    if not _LEAST_RULES <= len(system.rules) == len(down) * len(across) or not all(map(all, table)):
        return []
    header = [f"{down[0].input} \\ {across[0].input}", *(str(own.term) for own in across)]
    return [header, *([str(own.term), *row] for own, row in zip(down, table, strict=True))]


def _cell(rule: Rule) -> str:
    """Empty for a rule that has more to say than a cell can."""
    said, weight = rule.conclusions[0], f" (weight {number(rule.weight)})" * (rule.weight != 1)
    if rule.connective != "and" or rule.lead or not isinstance(said, Is | Constant):
        return ""
    text = qualified(said.term, said.negated, said.power) if isinstance(said, Is) else number(said.value)
    return text + weight + " (locked)" * rule.locked


def reading(system: FuzzySystem) -> str:
    down, across = (variable.name for variable in system.used_inputs)
    return f"Each cell is a rule: IF {down} is its row AND {across} is its column THEN {system.target} is the cell."


def text(system: FuzzySystem) -> str:
    """Empty too if the grid is wider than the page."""
    table = layout.grid(found) if (found := rows(system)) else ""
    fits = table and max(map(len, table.splitlines())) <= layout.WIDTH
    return f"{reading(system)}\n{table}" if fits else ""
