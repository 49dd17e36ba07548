"""Finds the keys that a judge's code reads from `outputs` and from the records in it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from agent_eval_core.lint.code import Code

_INNER = ("annotations", "files", "inputs")


class Read(NamedTuple):
    record: str
    """`outputs`, or the key under it."""
    key: str
    line: int
    is_optional: bool
    """The code looks ready for the key to be missing."""


class Reads:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._nodes = list(ast.walk(code.tree))
        self._records = {"outputs": "outputs"} | ({} if code.key == "function" else {"annotations": "annotations"})
        self._follow_aliases()

    def alternatives(self) -> Iterator[list[Read]]:
        """Each read, together with those that stand in for it, as in `get("a") or get("b")`."""
        changed = set(map(self._changed_record, self._nodes))
        seen: set[ast.AST] = set()
        for node in self._nodes:
            options = [option for option in _options(node) if option not in seen]
            seen.update(options)
            reads = [read for read in map(self._read, options) if read]
            if reads and changed.isdisjoint(read.record for read in reads):
                yield reads

    def _follow_aliases(self) -> None:
        """A name stands for a record only if it is never set to anything else."""
        bindings = self._code.bindings
        for name, values in bindings.items():
            if record := self._record(values[0]):
                self._records.setdefault(name, record)
        while doubtful := [
            name
            for name, record in self._records.items()
            if any(self._record(value) != record for value in bindings.get(name, ()))
        ]:
            del self._records[doubtful[0]]

    def _record(self, node: ast.AST | None) -> str | None:
        match node:
            case ast.Name(name):
                return self._records.get(name)
            case ast.BoolOp(ast.Or(), [first, ast.Dict([])]):
                return self._record(first)
        read = self._read(node)
        return read.key if read and read.record == "outputs" and read.key in _INNER else None

    def _read(self, node: ast.AST | None) -> Read | None:
        match node:
            case ast.Subscript(holder, ast.Constant(str(key)), ast.Load()):
                is_optional = False
            case ast.Call(ast.Attribute(holder, "get"), [ast.Constant(str(key)), *default]):
                is_optional = self._expects_gaps or not all(map(_is_empty, default))
            case ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [holder]):
                if self._record(holder) == "inputs":
                    return None  # a search in its text
                is_optional = self._expects_gaps
            case _:
                return None
        record = self._record(holder)
        return Read(record, key, node.lineno, is_optional) if record else None

    @property
    def _expects_gaps(self) -> bool:
        """A module may serve other suites too, and `if: not ...` is a way out that no case need take."""
        match self._code.tree:
            case ast.Expression(ast.UnaryOp(ast.Not())):
                return True
        return self._code.key == "function"

    def _changed_record(self, node: ast.AST) -> str | None:
        match node:
            case ast.Subscript(holder, _, ast.Store()) | ast.Attribute(holder, "update" | "setdefault"):
                return self._record(holder)
        return None


def _options(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.BoolOp(ast.Or(), values):
            return [option for value in values for option in _options(value)]
        case ast.Call(ast.Attribute(_, "get"), [_, default]):
            return [node, *_options(default)]
    return [node]


def _is_empty(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return not value
        case ast.Dict([]) | ast.List([]) | ast.Tuple([]):
            return True
    return False
