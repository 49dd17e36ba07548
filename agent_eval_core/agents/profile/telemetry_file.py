"""The `json-file` collector: one JSON object that the agent writes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_eval_core import trees
from agent_eval_core.agents.json_lines import LONGEST_LINE, Json, as_amount, is_count
from agent_eval_core.config import limits
from agent_eval_core.records import Telemetry

_SOURCE = "json-file"
_COUNTS = (
    "prompt_tokens",
    "completion_tokens",
    "total_tokens",
    "reasoning_tokens",
    "reasoning_step_count",
    "tool_call_count",
)


def _is_tally(value: object) -> bool:
    return isinstance(value, dict) and all(name.isprintable() and is_count(count) for name, count in value.items())


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "agent_duration_seconds": (lambda value: as_amount(value) is not None, "a number, 0 or more"),
    **dict.fromkeys(_COUNTS, (is_count, "an integer (no quotes or decimal point), 0 or more")),
    "tool_calls_by_name": (_is_tally, "an object of names and integers, 0 or more"),
}


def collect_telemetry_file(artifacts: Path, file: str) -> Telemetry:
    path = artifacts / file
    if not path.exists():
        return Telemetry(source=_SOURCE, error=f"the agent did not write {file}")
    if not trees.is_direct(artifacts, file) or not path.is_file():
        return _error(f"{file} is not a regular file")
    if path.stat().st_size > LONGEST_LINE:
        return _error(f"{file} is larger than {LONGEST_LINE // 2**20} MiB")
    try:
        limits.check_json(content := path.read_bytes())
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        return _error(f"{file} is not valid JSON: {error}")
    return _telemetry(data, file) if isinstance(data, dict) else _error(f"{file} must hold a JSON object")


def _telemetry(data: Json, file: str) -> Telemetry:
    valid = {name: data[name] for name, (is_valid, _) in _RULES.items() if name in data and is_valid(data[name])}
    faults = "; ".join(
        f"{name} must be {wanted}" for name, (_, wanted) in _RULES.items() if name in data and name not in valid
    )
    if not valid:
        return _error(faults) if faults else Telemetry(source=_SOURCE, error=f"{file} has no known field")
    if "tool_calls_by_name" in valid and "tool_call_count" not in data:
        valid["tool_call_count"] = sum(valid["tool_calls_by_name"].values())
    return Telemetry(status="partial" if faults else "collected", source=_SOURCE, error=faults or None, **valid)


def _error(reason: str) -> Telemetry:
    return Telemetry(status="error", source=_SOURCE, error=reason)
