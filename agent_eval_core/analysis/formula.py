"""`reward.formula`: assignments, then one expression. It is interpreted, on floats only, so it cannot run long."""

import ast
import math
import operator
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

_MOST_NODES = 200
_LARGEST_CONSTANT = 1e6
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "sum": sum,
    "len": len,
    "round": lambda value, digits=0: round(_number(value), int(digits)),
    "mean": lambda values: sum(values) / len(values),
}
_STRUCTURE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.List, ast.Tuple, ast.Name)
_ALLOWED = (*_STRUCTURE, *_OPERATORS, ast.And, ast.Or, ast.Load, ast.Call, ast.Constant)
_SPELLINGS = {ast.Pow: "**", ast.Not: "not", ast.Attribute: "an attribute", ast.Subscript: "a subscript"}


class FormulaError(Exception):
    pass


class Formula:
    def __init__(self, source: str) -> None:
        try:
            tree = ast.parse(textwrap.dedent(source).strip())
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise FormulaError(f"is not a valid expression: {getattr(error, 'msg', 'it is too complex')}") from None
        if sum(1 for _ in ast.walk(tree)) > _MOST_NODES:
            raise FormulaError(f"has more than {_MOST_NODES} syntax nodes")
        if not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
            raise FormulaError("must end with an expression")
        self._steps = [*map(_assignment, tree.body[:-1]), ("", last.value)]
        self.names: set[str] = set()
        """Those that it reads before it assigns them."""
        assigned: set[str] = set()
        for name, expression in self._steps:
            self.names |= set(_checked_names(expression)) - assigned
            assigned.add(name)

    def __call__(self, values: Mapping[str, float]) -> float:
        scope: dict[str, Any] = dict(values)
        try:
            for name, expression in self._steps:
                scope[name] = _evaluate(expression, scope)
            result = _number(scope[""])
        except KeyError as error:
            raise FormulaError(f"{error.args[0]} has no value") from None
        except (ArithmeticError, TypeError, ValueError) as error:
            raise FormulaError(str(error)) from None
        if not math.isfinite(result):
            raise FormulaError("the result is not a finite number")
        return result


def _assignment(statement: ast.stmt) -> tuple[str, ast.expr]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) if name.startswith("_"):
            raise FormulaError(f"cannot assign to {name}, which starts with _")
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            return name, value
    raise FormulaError(f"line {statement.lineno} must be `name = expression`")


def _checked_names(node: ast.AST) -> Iterator[str]:
    if not isinstance(node, _ALLOWED):
        raise FormulaError(f"cannot use {_SPELLINGS.get(type(node)) or ast.unparse(node) or type(node).__name__}")
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.Call):
        if not isinstance(node.func, ast.Name) or node.func.id not in _FUNCTIONS:
            raise FormulaError(f"cannot call {ast.unparse(node.func)}, only {', '.join(_FUNCTIONS)}")
        children.remove(node.func)
    elif isinstance(node, ast.Constant) and not (
        isinstance(node.value, int | float) and node.value <= _LARGEST_CONSTANT
    ):
        raise FormulaError(f"can hold no constants but numbers up to {_LARGEST_CONSTANT:,.0f}")
    for child in children:
        yield from _checked_names(child)


def _evaluate(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    def number(part: ast.expr) -> float:
        return _number(_evaluate(part, scope))

    match node:
        case ast.Name(id=name):
            return scope[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(number, items))
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](number(left), number(right))
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](number(operand))
        case ast.Compare(left, ops, others):
            steps = zip(ops, [left, *others], others, strict=False)
            return all(_OPERATORS[type(test)](number(first), number(second)) for test, first, second in steps)
        case ast.BoolOp(joint, [*firsts, final]):
            found = (_evaluate(part, scope) for part in firsts)
            deciding = next((value for value in found if bool(value) == isinstance(joint, ast.Or)), None)
            return _evaluate(final, scope) if deciding is None else deciding
        case ast.IfExp(test, body, orelse):
            return _evaluate(body if _evaluate(test, scope) else orelse, scope)
        case ast.Call(ast.Name(id=name), arguments):
            return _FUNCTIONS[name](*(_evaluate(argument, scope) for argument in arguments))
    return _number(ast.literal_eval(node))


def _number(value: Any) -> float:
    if isinstance(value, list):
        raise TypeError("a list stands where a number is needed")
    return float(value)
