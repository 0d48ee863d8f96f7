"""A system as one C99 file."""

import re
import textwrap
from typing import Any

from clearfis.exchange.c_text import TEMPLATES, literal
from clearfis.exchange.names import identifiers
from clearfis.exchange.program import Defuzzify, compile_system
from clearfis.system import FuzzySystem, mamdani
from clearfis.system.expression import Expr
from clearfis.text.wording import headline

_INFIX = {"add": "+", "sub": "-", "mul": "*", "div": "/", "less": "<"}
_FUNCTIONS = {"min": "fmin", "max": "fmax", "abs": "fabs"}


def _operand(formula: Any) -> str:
    needs_brackets = isinstance(formula, Expr) and formula.op in (*_INFIX, "where")
    text = _text(formula)
    return f"({text})" if needs_brackets or text.startswith("-") else text


def _text(formula: Any) -> str:
    if not isinstance(formula, Expr):
        return literal(formula)
    op, args = formula.op, formula.args
    if op == "name":
        return re.sub(r"^x(\d+)$", r"x[\1]", args[0])
    if op in _INFIX:
        return f" {_INFIX[op]} ".join(map(_operand, args))
    if op == "where":
        return f"{_text(args[0])} ? {_operand(args[1])} : {_operand(args[2])}"
    if op == "pick":
        return f"(const double[]){{{', '.join(map(literal, args[1:]))}}}[(int){_operand(args[0])}]"
    if op in ("min", "max") and len(args) != 2:
        halves = args[: len(args) // 2], args[len(args) // 2 :]
        return _text(args[0] if len(args) == 1 else Expr(op, tuple(Expr(op, half) for half in halves)))
    return f"{_FUNCTIONS.get(op, op)}({', '.join(map(_text, args))})"


def _wrapped(formula: Any) -> str:
    return "\n        ".join(textwrap.wrap(_text(formula), 100, break_long_words=False, break_on_hyphens=False))


def render(system: FuzzySystem, name: str) -> str:
    program = compile_system(system)
    steps, needed = [], {*program.results, *program.firing}
    # Backwards, leaving out what nothing reads, which a strict compiler would refuse.
    for step in reversed(program.steps):
        if step.name in needed:
            job = step.value if isinstance(step.value, Defuzzify) else None
            code = _wrapped(job.merged if job else step.value)
            needed |= set(re.findall(r"\w+", code))
            steps.append({"name": step.name, "code": code, "comment": step.comment, "job": job})
    return TEMPLATES.get_template("system.c").render(
        name=identifiers([name], "model")[0].lower(),
        system=system,
        headline=headline(system),
        program=program,
        steps=steps[::-1],
        needed=needed,
        mamdani=mamdani,
    )
