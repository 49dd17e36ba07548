"""A row in context-eval's 60 fields. They are worked out when it is written, and never read back."""

from functools import cache
from typing import Any

from pydantic_core import to_json

from agent_eval_core.records import TIMEOUT_EXIT_CODE, HardCheck, Row, Telemetry
from agent_eval_core.store import layout
from agent_eval_core.store.manifest import ConditionInfo, Manifest

CONTEXT_EVAL_VERSION = "0.1.3"
"""The version whose formats we follow."""

TELEMETRY_FIGURES = (
    "prompt_tokens",
    "cached_input_tokens",
    "completion_tokens",
    "total_tokens",
    "reasoning_tokens",
    "reasoning_step_count",
    "tool_call_count",
    "tool_calls_by_name",
    "command_call_count",
    "model_name",
    "provider_name",
)
"""They have the same names in a flat row as in `Telemetry`."""

Flat = dict[str, Any]

_PLACE = ("task_hash", "variant_hash", "case_id", "trial_index", "task_id", "variant", "repo_ref", "agent_name")
_SHARED = {*_PLACE, "workspace_path"}
"""Fields of a `Row` that are among the flat ones, with the same value."""
_NO_HARD_EVALUATION: Flat = {
    "hard_evaluation_status": "not_configured",
    "hard_evaluation_score": None,
    "hard_evaluation_max_score": None,
    "hard_evaluation_passed_checks": None,
    "hard_evaluation_failed_checks": None,
}


def row_line(row: Row, flat: Flat) -> str:
    """The flat fields, and then the rest of the row."""
    return f"{to_json(flat, inf_nan_mode='null')[:-1].decode()},{row.model_dump_json(exclude=_SHARED)[1:]}\n"


def flatten(row: Row, manifest: Manifest, condition: ConditionInfo) -> Flat:
    return {
        "schema_version": "1",
        "context_eval_version": CONTEXT_EVAL_VERSION,
        "run_id": manifest.run_id,
        "config_hash": manifest.config_hash,
        **{name: getattr(row, name) for name in _PLACE},
        "network": condition.network,
        "status": row.status,
        "timeout": row.has_timed_out,
        "agent_exit_code": None if row.exit_code == TIMEOUT_EXIT_CODE else row.exit_code,
        "duration_seconds": row.duration_s if row.trial_duration_s is None else row.trial_duration_s,
        **_telemetry(row, row.telemetry or _reported(row, condition.agent)),
        **_files(row),
        **_diff(row),
        "validation_status": row.validation_status,
        "confidence": row.confidence,
        "validation_results": [{"command": each.command, "cwd": ".", **vars(each)} for each in row.validation],
        **_hard_evaluation(row.hard_checks),
        "hard_evaluation_path": _artifact(row, None if row.hard_checks is None else layout.HARD_EVALUATION),
        "soft_evaluation_status": "payload_generated" if row.has_soft_payload else "not_configured",
        "soft_evaluation_payload_path": _artifact(row, layout.SOFT_PAYLOAD if row.has_soft_payload else None),
        "soft_evaluation_result_path": None,
        "errors": [row.error] if row.error else [],
    }


def _reported(row: Row, agent: str) -> Telemetry:
    """The telemetry of an agent that is no profile, from what it reported in its own way."""
    tokens, calls = row.token_usage or {}, row.tool_calls
    if not tokens and calls is None and not row.model:
        return _silent(agent)
    fresh, cached, completion = tokens.get("input"), tokens.get("cache_read"), tokens.get("output")
    prompt = None if fresh is None else fresh + (cached or 0) + tokens.get("cache_create", 0)
    return Telemetry(
        status="collected" if tokens or calls is not None else "unavailable",
        source=agent,
        prompt_tokens=prompt,
        cached_input_tokens=cached,
        completion_tokens=completion,
        total_tokens=None if prompt is None or completion is None else prompt + completion,
        tool_call_count=None if calls is None else sum(calls.values()),
        tool_calls_by_name=calls or {},
        model_name=row.model,
    )


@cache
def _silent(agent: str) -> Telemetry:
    return Telemetry(source=agent)


def _telemetry(row: Row, found: Telemetry) -> Flat:
    seconds = found.agent_duration_seconds
    return {
        "telemetry_status": found.status,
        "telemetry_source": found.source,
        "telemetry_error": found.error,
        "agent_duration_seconds": row.duration_s if seconds is None else seconds,
        **{name: getattr(found, name) for name in TELEMETRY_FIGURES},
        "telemetry_evidence_gaps": found.evidence_gaps,
        "codex_events_path": _artifact(row, found.codex_events_file),
        "codex_final_message_path": _artifact(row, found.codex_final_message_file),
        "codex_error_reason": found.codex_error_reason,
    }


def _files(row: Row) -> Flat:
    folder, is_kept = f"{layout.CASES}/{row.case_id}", row.workspace_path is not None
    return {
        "workspace_path": row.workspace_path,
        "prompt_path": f"{folder}/{layout.PROMPT}" if row.diff else None,
        "stdout_path": f"{folder}/{layout.STDOUT}" if layout.STDOUT in row.logs else None,
        "stderr_path": f"{folder}/{layout.STDERR}" if layout.STDERR in row.logs else None,
        "patch_path": f"{folder}/{layout.PATCH}" if row.diff else None,
        "workspace_retained": is_kept,
        "cleanup_status": "skipped" if is_kept or not row.started_at else "succeeded",
    }


def _diff(row: Row) -> Flat:
    diff = row.diff
    return {
        "changed_files": diff and len(diff.touched_paths),
        "insertions": diff and diff.insertions,
        "deletions": diff and diff.deletions,
        "touched_paths": diff.touched_paths if diff else [],
    }


def _hard_evaluation(checks: list[HardCheck] | None) -> Flat:
    if checks is None:
        return _NO_HARD_EVALUATION
    passed, failed = (sum(check.status == status for check in checks) for status in ("passed", "failed"))
    figures = ("failed" if failed else "passed", passed, passed + failed, passed, failed)
    return dict(zip(_NO_HARD_EVALUATION, figures, strict=True))


def _artifact(row: Row, name: str | None) -> str | None:
    return name and f"{layout.ARTIFACTS}/{row.case_id}/{name}"
