"""From a system's formulas to code for the register machine."""

from collections.abc import Sequence
from math import inf

import numpy as np

from clearfis.arrays import Floats
from clearfis.exchange.code.program import compile_system
from clearfis.kernels import machine
from clearfis.system import FuzzySystem
from clearfis.system.expression import Expr, Operand
from clearfis.system.mamdani.defuzzification import LEFT, POINT, RIGHT, Defuzzify

_CODES = {name: code for code, name in enumerate(machine.NAMES)}
_FOLDED = "add", "mul", "min", "max", "probor"


class Assembled:
    """The first registers hold the inputs. `outputs` are those of the outputs, before a classifier's link."""

    def __init__(self, system: FuzzySystem) -> None:
        program, self._n_inputs = compile_system(system), len(system.inputs)
        self._memory, self._lines = [0.0] * self._n_inputs, list[list[int]]()
        self._names = {f"x{j}": j for j in range(self._n_inputs)}
        self._constants: dict[float, int] = {}
        # What has been worked out already, by its operation and operands.
        self._known: dict[tuple[int, ...], int] = {}
        for name, value, _ in program.steps:
            self._names[name] = self._defuzzified(value) if isinstance(value, Defuzzify) else self._register(value)
        self.outputs = [self._names[f"output{n + 1}"] for n in range(len(system.outputs))]
        self._code, self._start = np.array(self._lines, np.uint32).reshape(-1, 5), np.array(self._memory)

    def run(self, row: Sequence[float]) -> Floats:
        """The registers after one encoded row. Each call has its own, so threads can share this."""
        memory = self._start.copy()
        memory[: self._n_inputs] = row
        machine.execute(self._code, memory)
        return memory

    def _reserved(self, values: Sequence[float]) -> int:
        self._memory += values
        return len(self._memory) - len(values)

    def _write(self, op: str, to: int, *operands: int) -> int:
        self._lines.append([_CODES[op], to, *operands, 0, 0, 0][:5])
        return to

    def _computed(self, op: str, *operands: int) -> int:
        if (key := (_CODES[op], *operands)) not in self._known:
            self._known[key] = self._write(op, self._reserved([0.0]), *operands)
        return self._known[key]

    def _register(self, formula: Operand) -> int:
        if not isinstance(formula, Expr):
            if formula not in self._constants:
                self._constants[formula] = self._reserved([formula])
            return self._constants[formula]
        op, (first, *rest) = formula.op, formula.args
        if op == "name":
            return self._names[first]
        if op == "pick":
            return self._computed(op, self._register(first), self._reserved(rest))
        result, others = self._register(first), [self._register(operand) for operand in rest]
        if op not in _FOLDED:
            return self._computed(op, result, *others)
        for other in others:
            result = self._computed(op, result, other)
        return result

    def _defuzzified(self, job: Defuzzify) -> int:
        fixed = sorted([*(knot for knot in job.knots if not isinstance(knot, Expr)), *job.grid, job.beyond])
        moving = list(dict.fromkeys(self._register(knot) for knot in job.knots if isinstance(knot, Expr)))
        count = len(fixed) + len(moving)
        knots, ends = self._reserved(fixed + [0.0] * len(moving)), self._reserved([0.0] * count)
        for position, register in enumerate(moving, start=knots + len(fixed)):
            self._write("copy", position, register)
        self._write("sort", ends, knots, count)
        for tallies in job.passes:
            self._names |= {name: self._reserved([-inf if kind == "max" else 0.0]) for name, kind, _ in tallies}
            # What is worked out within the loop is stale after it.
            known, piece, top = dict(self._known), self._reserved([0.0] * 3), len(self._lines)
            self._write("next", piece, ends, count)
            self._names |= {LEFT: piece + 1, RIGHT: piece + 2}
            for name, place in job.samples.items():
                self._names[POINT] = self._register(place)
                self._names[name] = self._register(job.merged)
            # All are worked out before any is added, so a running sum is seen as it stood before this piece.
            for (name, kind, _), part in zip(
                tallies, [self._register(tally.formula) for tally in tallies], strict=True
            ):
                self._write("max" if kind == "max" else "add", self._names[name], self._names[name], part)
            self._write("jump", 0, 0, 0, top)
            self._lines[top][4], self._known = len(self._lines), known
        return self._register(job.result)
