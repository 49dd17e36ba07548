"""Finds the names that a `check` or an `if` uses, but that nothing defines."""

import ast
import builtins
import dis
import sys
from collections.abc import Iterator, Sequence
from types import CodeType

from agent_eval_core.errors import Problem, near_miss
from agent_eval_core.judges.python_judge import CONDITION_BUILTINS, compile_check, compile_condition
from agent_eval_core.lint.code import Code

_DYNAMIC = {"exec", "globals", "NameError"}


def unbound_names(code: Code) -> Iterator[Problem]:
    """The compiler has worked out the scopes: what it looks up globally can only be a builtin."""
    if code.key == "if":
        compiled, known = compile_condition(code.judge.condition or ""), {*CONDITION_BUILTINS}
    elif code.key == "check":
        compiled, known = compile_check(code.judge.check or ""), {*dir(builtins), "arguments"}
    else:
        return
    known |= {"outputs", "annotations"}
    loaded: dict[str, int | None] = {}
    for step in _instructions(compiled):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            loaded.setdefault(step.argval, step.positions.lineno if step.positions else None)
        elif step.opname in ("STORE_GLOBAL", "STORE_NAME"):
            known.add(step.argval)
    for name, line in loaded.items() if _DYNAMIC.isdisjoint(loaded) else ():
        if name not in known and not name.startswith("__"):
            yield code.warning(f"{name!r} is not defined{_advice(name, code, known)}", line)


def bare_annotations(codes: Sequence[Code]) -> Iterator[Problem]:
    """Told once for the whole config, since it does no harm here."""
    users = [code for code in codes if code.key == "check" and _uses_bare_annotations(code)]
    if users:
        others = f" (also in {', '.join(code.judge.name for code in users[1:])})" if users[1:] else ""
        advice = "works here, but is a NameError in agent-eval-harness; outputs['annotations'] works in both"
        yield users[0].warning(f"a bare `annotations` {advice}{others}")


def _uses_bare_annotations(code: Code) -> bool:
    names = (node.id for node in ast.walk(code.tree) if isinstance(node, ast.Name))
    return "annotations" not in code.bindings and "annotations" in names


def _instructions(compiled: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(compiled)
    for constant in compiled.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _advice(name: str, code: Code, known: set[str]) -> str:
    if code.key == "check" and (name in sys.stdlib_module_names or name == "yaml"):
        return f"; add `import {name}`"
    if likely := near_miss(name, sorted({*known, *code.bindings} - {name})):
        return f"; did you mean {likely!r}?"
    return "; an `if` has only annotations, outputs and a few builtins" if code.key == "if" else ""
