"""The formats of `agent-eval export`. Each gives its text in one or more parts."""

from collections.abc import Callable, Iterable

from agent_eval_core.exports.atif import as_atif
from agent_eval_core.exports.compact_json import as_compact_json
from agent_eval_core.exports.junit import as_junit
from agent_eval_core.exports.table import as_csv
from agent_eval_core.store.run_directory import RunDirectory

FORMATS: dict[str, Callable[[RunDirectory], Iterable[str]]] = {
    "csv": lambda run: [as_csv(run)],
    "json": lambda run: [as_compact_json(run)],
    "junit": lambda run: [as_junit(run)],
    "atif": as_atif,
}
