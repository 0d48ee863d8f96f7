"""A register machine for a system's formulas. It is compiled once, so that a new system costs no compiling."""

import math

import numpy as np

from clearfis.arrays import Floats, Integers
from clearfis.kernels.jit import kernel

NAMES = (
    *("add", "mul", "min", "max", "rise", "sub", "div", "where", "less", "copy", "next", "jump", "sort"),
    *("probor", "pow", "square", "abs", "sqrt", "cos", "exp", "log", "floor", "isnan", "pick"),
)
ADD, MUL, MIN, MAX, RISE, SUB, DIV, WHERE, LESS, COPY, NEXT, JUMP, SORT = range(13)
PROBOR, POW, SQUARE, ABS, SQRT, COS, EXP, LOG, FLOOR, ISNAN, PICK = range(13, len(NAMES))


@kernel
def execute(code: Integers, memory: Floats) -> None:
    """Each row of the unsigned `code` is an operation, the register for its result, and three operands.

    Most operands are registers. SORT sorts `b` registers from `a` into those from the result's. NEXT finds the next two
    that differ among `b` sorted registers from `a`: it keeps its place in the result's register and puts them in the
    two after that, or jumps to `c` if there are none. PICK reads the register that lies as far after `b` as `a` says.
    """
    line = 0
    while line < len(code):
        op, to, a, b, c = code[line, 0], code[line, 1], code[line, 2], code[line, 3], code[line, 4]
        x, line = memory[a], line + 1
        if op == ADD:
            x += memory[b]
        elif op == MUL:
            x *= memory[b]
        elif op == MIN:
            x = min(x, memory[b])
        elif op == MAX:
            x = max(x, memory[b])
        elif op == RISE:
            x = min(max((x - memory[b]) / (memory[c] - memory[b]), 0.0), 1.0)
        elif op == SUB:
            x -= memory[b]
        elif op == DIV:
            x /= memory[b]
        elif op == WHERE:
            x = memory[b] if x != 0.0 else memory[c]
        elif op == LESS:
            x = 1.0 if x < memory[b] else 0.0
        elif op == NEXT:
            place = int(memory[to]) + 1
            while place < b and memory[a + place] <= memory[a + place - 1]:
                place += 1
            if place < b:
                memory[to + 1], memory[to + 2] = memory[a + place - 1], memory[a + place]
            else:
                line = np.int64(c)  # type: ignore[assignment]
            x = float(place)
        elif op == JUMP:
            line = np.int64(c)  # type: ignore[assignment]
            continue
        elif op == SORT:
            # By insertion, since those that never move come first and in order.
            for count in range(np.int64(b)):
                value, place = memory[a + count], count
                while place > 0 and memory[to + place - 1] > value:
                    memory[to + place] = memory[to + place - 1]
                    place -= 1
                memory[to + place] = value
            continue
        elif op == PROBOR:
            x += memory[b] - x * memory[b]
        elif op == POW:
            x **= memory[b]
        elif op == SQUARE:
            x *= x
        elif op == ABS:
            x = abs(x)
        elif op == SQRT:
            x = math.sqrt(x)
        elif op == COS:
            x = math.cos(x)
        elif op == EXP:
            x = math.exp(x)
        elif op == LOG:
            x = math.log(x)
        elif op == FLOOR:
            x -= x % 1.0
        elif op == ISNAN:
            x = 1.0 if math.isnan(x) else 0.0
        elif op == PICK:
            x = memory[b + int(x)]
        memory[to] = x
