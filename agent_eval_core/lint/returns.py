"""Works out which values a judge's code can return."""

import ast
from collections.abc import Iterator

from agent_eval_core.errors import Problem
from agent_eval_core.lint.code import Code

_PREDICATES = ("all", "any", "bool", "isinstance")
_UNKNOWN = object()


def possible_values(code: Code) -> list[float] | None:
    """The numbers and booleans that it can score. None unless the code shows them all."""
    values = [value for value in _returned(code) if value is not None]
    numbers = [value for value in values if isinstance(value, int | float)]
    return numbers if len(numbers) == len(values) else None


def pointless_returns(code: Code) -> Iterator[Problem]:
    values = possible_values(code)
    stops_early = any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(code.tree))
    if not any(_own_returns(code.tree)):
        yield code.warning("never returns a value, so every verdict is an error")
    elif values == []:
        yield code.warning("only ever returns None, so it scores nothing")
    elif values and len(set(values)) == 1 and not stops_early:
        effect = "it cannot fail" if values[0] is True else "the agent's work makes no difference"
        yield code.warning(f"only ever scores {values[0]}, so {effect}")


def _returned(code: Code) -> Iterator[object]:
    for node in _own_returns(code.tree):
        yield from _values(node, code, frozenset())


def _own_returns(node: ast.AST) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return) and child.value:
            yield child.value
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            yield from _own_returns(child)


def _values(node: ast.expr | None, code: Code, followed: frozenset[str]) -> list[object]:
    match node:
        case ast.Constant(value):
            return [value]
        case ast.Tuple([verdict, _]):
            return _values(verdict, code, followed)
        case ast.IfExp(_, one, other):
            return [*_values(one, code, followed), *_values(other, code, followed)]
        case ast.BoolOp(_, operands):
            values = [value for operand in operands for value in _values(operand, code, followed)]
            return values if all(isinstance(value, bool) for value in values) else [_UNKNOWN]
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return [True, False]
        case ast.Call(ast.Name(name)) if name in _PREDICATES and name not in code.bindings:
            return [True, False]
        # In a module, the name may also be a parameter or a global.
        case ast.Name(name) if name in code.bindings and name not in followed and code.key == "check":
            return [value for bound in code.bindings[name] for value in _values(bound, code, followed | {name})]
    return [_UNKNOWN]
