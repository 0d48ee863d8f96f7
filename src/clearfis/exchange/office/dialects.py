"""An expression as SQL, or as a spreadsheet's formula."""

from collections.abc import Callable, Mapping
from functools import reduce

from clearfis.digits import number
from clearfis.system.expression import Expr, Operand, call

_INFIX = {"add": " + ", "sub": " - ", "mul": " * ", "div": " / ", "less": " < "}
# PostgreSQL stops at an overflow and at an underflow. Past this exponent a match is 0 or 1 to 40 digits.
LARGEST_EXPONENT = 100.0


class Dialect:
    """What SQL and spreadsheets write alike."""

    def literal(self, value: float) -> str:
        raise NotImplementedError

    def choice(self, test: str, if_so: str, otherwise: str) -> str:
        raise NotImplementedError

    def extreme(self, op: str, items: list[str]) -> str:
        raise NotImplementedError

    def text(self, operand: Operand, names: Mapping[str, str]) -> str:
        if not isinstance(operand, Expr):
            return self.literal(operand)
        op, args = operand.op, operand.args
        if op == "name":
            return names[args[0]]
        if op in _REWRITTEN:
            return self.text(_REWRITTEN[op](*args), names)
        if op == "where" and isinstance(args[0], Expr) and args[0].op == "isnan":
            # A missing value has been filled in, or has made the whole result missing.
            return self.text(args[2], names)
        items = [self.text(arg, names) for arg in args]
        if op in _INFIX:
            return f"({_INFIX[op].join(items)})"
        if op in ("min", "max"):
            return self.extreme(op, items)
        if op == "where":
            return self.choice(*items)
        if op == "exp":
            return f"EXP({self.bounded(items[0])})"
        return f"{_FUNCTIONS[op]}({', '.join(items)})"

    def bounded(self, exponent: str) -> str:
        low, high = self.literal(-LARGEST_EXPONENT), self.literal(LARGEST_EXPONENT)
        return self.choice(f"{exponent} < {low}", low, self.choice(f"{exponent} > {high}", high, exponent))


def _rise(x: Expr, start: float, end: float) -> Expr:
    share = (x - start) / (end - start)
    return call("where", call("less", share, 0.0), 0.0, call("where", call("less", 1.0, share), 1.0, share))


def _probor(*matches: Operand) -> Operand:
    return call("sub", 1.0, reduce(lambda a, b: call("mul", a, b), (call("sub", 1.0, match) for match in matches)))


_FUNCTIONS = {"pow": "POWER", "abs": "ABS", "sqrt": "SQRT", "cos": "COS", "log": "LN"}
_REWRITTEN: dict[str, Callable[..., Operand]] = {
    "rise": _rise,
    "probor": _probor,
    "square": lambda x: call("pow", x, 2.0),
}


class Sql(Dialect):
    """What SQLite, DuckDB and PostgreSQL all accept."""

    def literal(self, value: float) -> str:
        """DuckDB would take 0.123 for a decimal, whose digits can overflow, and SQLite 2 for a whole number."""
        text = number(value)
        text += "" if "e" in text else ".0" if abs(value) < 1e6 and value % 1 == 0 else "e0"
        return f"({text})" if value < 0 else text

    def choice(self, test: str, if_so: str, otherwise: str) -> str:
        return f"CASE WHEN {test} THEN {if_so} ELSE {otherwise} END"

    def extreme(self, op: str, items: list[str]) -> str:
        """SQLite has no LEAST, and the others have no MIN of a list."""
        sign = "<=" if op == "min" else ">="
        tests = (" AND ".join(f"{item} {sign} {other}" for other in items[n + 1 :]) for n, item in enumerate(items))
        cases = " ".join(f"WHEN {test} THEN {item}" for test, item in zip(tests, items[:-1], strict=False))
        return f"CASE {cases} ELSE {items[-1]} END"


class Spreadsheet(Dialect):
    def literal(self, value: float) -> str:
        return f"({number(value).upper()})" if value < 0 else number(value).upper()

    def choice(self, test: str, if_so: str, otherwise: str) -> str:
        return f"IF({test}, {if_so}, {otherwise})"

    def extreme(self, op: str, items: list[str]) -> str:
        return f"{op.upper()}({', '.join(items)})"

    def bounded(self, exponent: str) -> str:
        return f"MEDIAN(-{LARGEST_EXPONENT:g}, {exponent}, {LARGEST_EXPONENT:g})"
