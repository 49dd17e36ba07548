"""The syntax trees of a Python judge. Nothing is imported or run."""

import ast
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from agent_eval_core.config.judges import Judge
from agent_eval_core.errors import Problem, short_path
from agent_eval_core.judges.member import Member


@dataclass(frozen=True)
class Code:
    judge: Judge
    key: Literal["if", "check", "function"]
    tree: ast.Module | ast.Expression
    """For a function, its body."""
    file: Path | None = None

    @cached_property
    def bindings(self) -> dict[str, list[ast.expr | None]]:
        """All that each name is set to, in any scope. None is a value that no plain assignment shows."""
        assigned: dict[ast.AST, ast.expr | None] = {}
        found = defaultdict(list)
        for node in ast.walk(self.tree):
            match node:
                case ast.Assign(targets, value):
                    assigned |= dict.fromkeys(targets, value)
                case ast.AnnAssign(target, _, value) | ast.NamedExpr(target, value):
                    assigned[target] = value
                case ast.Name(name, ast.Store()) | ast.arg(name):
                    found[name].append(assigned.get(node))
                case ast.alias(name, other_name):
                    found[other_name or name].append(None)
                case object(name=str(name)):  # def, class, `except ... as` and match patterns
                    found[name].append(None)
        return dict(found)

    def warning(self, message: str, line: int | None = None) -> Problem:
        place = [short_path(self.file)] if self.file else []
        place += [f"line {line}"] if line and self.key != "if" else []
        text = f"{', '.join(place)}: {message}" if place else message
        return Problem(text, f"judges[{self.judge.name}].{self.key}", is_warning=True)


def code_of(judge: Judge, member: Member) -> Iterator[Code]:
    """Code that does not parse is left out: loading the judge reports it."""
    with suppress(SyntaxError, ValueError, OSError):
        if judge.condition:
            yield Code(judge, "if", ast.parse(f"({judge.condition.strip()}\n)", mode="eval"))
        if member.info.judge_type == "check" and judge.check:
            yield Code(judge, "check", ast.parse(textwrap.dedent(judge.check)))
        elif member.info.judge_type == "code" and member.files:
            module = Code(judge, "function", ast.parse(member.files[0].read_bytes()))
            if body := _function_body(module):
                yield Code(judge, "function", ast.Module(list(body), []), member.files[0])


def _function_body(module: Code) -> Sequence[ast.stmt]:
    """Only of a function that is certain to be called as it is written, and with `outputs` by that name."""
    for node in ast.iter_child_nodes(module.tree):
        if isinstance(node, ast.FunctionDef) and node.name == module.judge.function:
            takes_outputs = any(each.arg == "outputs" for each in (*node.args.args, *node.args.kwonlyargs))
            if takes_outputs and not node.decorator_list and len(module.bindings[node.name]) == 1:
                return node.body
    return ()
