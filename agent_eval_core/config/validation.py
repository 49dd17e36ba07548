"""Turns raw config data into models, reporting every mistake and keeping the rest usable."""

import copy
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from agent_eval_core.config.keys import child_key, unknown_keys
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems


def validate(data: dict[str, Any], problems: Problems) -> EvalConfig:
    """Each faulty entry is reported and left out, so that later checks can still find their own problems."""
    problems.extend(unknown_keys(data, EvalConfig))
    data = copy.deepcopy(data)
    reported: list[str] = []
    while True:
        try:
            return EvalConfig.model_validate(data)
        except ValidationError as error:
            faults = [(locate(data, detail), detail) for detail in error.errors()]
        # Of a union's errors, the deepest is about the alternative that the user meant.
        faults.sort(key=lambda fault: -len(fault[0][0]))
        for (key, _, _), detail in faults:
            # A block whose entry was at fault, now or in an earlier round, has nothing of its own to add.
            if not any(other.startswith((f"{key}.", f"{key}[")) for other in reported):
                problems.error(key, describe(detail))
                reported.append(key)
            problems.settle(key)
        removals = {(id(holder), part): (holder, part) for (_, holder, part), _ in faults}
        for holder, part in sorted(removals.values(), key=lambda pair: -pair[1] if isinstance(pair[0], list) else 0):
            del holder[part]


def locate(data: Any, detail: ErrorDetails) -> tuple[str, Any, Any]:
    """The key of the faulty entry, the mapping or list that holds it, and its place there."""
    key, holder, place = "", None, None
    for part in detail["loc"]:
        if part in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            holder, place, data = data, part, data[part]
            key = child_key(key, part, data)
    if holder is None:
        holder, place = data, detail["input"]
    return key or str(place), holder, place


def describe(detail: ErrorDetails) -> str:
    if detail["type"] == "missing":
        return f"needs {detail['loc'][-1]!r}" if isinstance(detail["loc"][-1], str) else "has too few values"
    if detail["type"] == "value_error":
        return detail["msg"].removeprefix("Value error, ")
    given = detail["input"]
    if detail["type"] == "string_type" and isinstance(given, dict) and list(given.values()) == [None]:
        return f'must be text; put it in quotes, as in "{{{next(iter(given))}}}"'
    expected = "must be a mapping" if detail["type"] in ("model_type", "dict_type") else detail["msg"]
    return f"{expected.replace('Input should be', 'must be')}, not {repr(given)[:60]}"
