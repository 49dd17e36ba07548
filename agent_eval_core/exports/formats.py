"""The formats of `agent-eval export`."""

from collections.abc import Callable

from agent_eval_core.exports.compact_json import as_compact_json
from agent_eval_core.exports.table import as_csv
from agent_eval_core.store.run_directory import RunDirectory

FORMATS: dict[str, Callable[[RunDirectory], str]] = {"csv": as_csv, "json": as_compact_json}
