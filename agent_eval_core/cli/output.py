"""Writing to the terminal. Text from an agent or a judge is never taken for markup or control codes."""

import json
import os
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from rich.console import Console
from rich.text import Text

from agent_eval_core.errors import Problem
from agent_eval_core.text import printable

STYLES = {"good": "green", "bad": "red", "unsure": "yellow", "quiet": "dim"}
_PIPED_WIDTH = 140
_MOST_ALIKE = 5


@cache
def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="replace")
    width = None if stream.isatty() or "COLUMNS" in os.environ else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, default=str))


def print_problems(problems: Iterable[Problem]) -> None:
    """Warnings first, so that the errors end up next to the prompt. A mistake that many cases share is told once."""
    alike: dict[tuple[object, ...], list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: not problem.is_warning):
        alike.setdefault((problem.file, problem.key, problem.message), []).append(problem)
    for first, *others in alike.values():
        label = Text("warning: ", "yellow") if first.is_warning else Text("error: ", "bold red")
        cases = ", ".join(str(problem.case) for problem in others[:_MOST_ALIKE])
        more = f" and {len(others) - _MOST_ALIKE} more" if len(others) > _MOST_ALIKE else ""
        text = printable(str(first) + (f" (also {cases}{more})" if others else ""))
        console(stderr=True).print(label + Text(text), soft_wrap=True)
