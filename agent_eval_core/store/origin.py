"""Which tool stored a run. Ours have the files of both others, so the names alone do not tell."""

from contextlib import suppress
from pathlib import Path

from agent_eval_core.agents.json_lines import load_object_or_nothing
from agent_eval_core.store import layout
from agent_eval_core.store.location import HARNESS, is_harness_run

CONTEXT_EVAL = "context-eval"
_MARKS = (
    (layout.METADATA, "agent_eval_version", "schema_version"),
    (layout.MANIFEST, "format_version", "manifest_schema_version"),
)
"""For each file, the smaller first: a key that only we write, and one that context-eval always does."""


def other_tool(path: Path) -> str | None:
    """None for a run of ours, also a damaged one."""
    return HARNESS if is_harness_run(path) else CONTEXT_EVAL if _is_context_eval_run(path) else None


def _is_context_eval_run(path: Path) -> bool:
    for name, ours, theirs in _MARKS:
        keys = load_object_or_nothing(path / name)
        if ours in keys or theirs in keys:
            return ours not in keys
    with suppress(OSError), open(path / layout.ROWS, "rb") as rows:
        first = next((line for line in rows if line.strip()), None)
        return first is not None and b'"outcome":' not in first
    return False
