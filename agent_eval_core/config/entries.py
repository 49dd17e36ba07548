"""Checks the parts of a case that agent-eval itself reads. The user's own keys may stand beside them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from agent_eval_core.config.fields import Block
from agent_eval_core.config.keys import unknown_keys
from agent_eval_core.config.tasks import Task
from agent_eval_core.config.validation import describe, locate
from agent_eval_core.errors import Problem, UsageError, near_miss

_B = TypeVar("_B", bound=Block)


def checked(model: type[_B], entry: dict[str, Any], path: Path, key: str = "") -> _B:
    faults = list(_typos(model, entry))
    try:
        value = model.model_validate(entry)
    except ValidationError as error:
        for detail in error.errors():
            is_own = detail["type"] == "missing" and len(detail["loc"]) == 1
            faults.append(Problem(describe(detail), "" if is_own else locate(entry, detail)[0]))
    if faults:
        raise UsageError(*(replace(each, key=".".join(filter(None, (key, each.key))), file=path) for each in faults))
    return value


def task_in(entry: dict[str, Any], path: Path, key: str = "") -> Task:
    return checked(Task, entry, path, key)


def _typos(model: type[Block], entry: dict[str, Any]) -> Iterator[Problem]:
    """Inside a block, every unknown key is one: a check that is silently dropped would pass."""
    missing = model.model_fields.keys() - entry.keys()
    for name, value in entry.items():
        if field := model.model_fields.get(name):
            for problem in unknown_keys(value, field.annotation, name):
                yield replace(problem, message="unknown key", is_warning=False) if problem.is_warning else problem
        elif (likely := near_miss(str(name), missing)) and (isinstance(value, dict) or likely != "expected_outcome"):
            yield Problem(f"unknown key; did you mean {likely!r}?", str(name))
