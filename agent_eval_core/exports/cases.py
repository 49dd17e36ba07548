"""What the CSV and the compact JSON share: the fields of a trial, and the order of the trials."""

from agent_eval_core.records import Row
from agent_eval_core.store.run_directory import RunDirectory

COLUMNS = (
    "run_id",
    "case_id",
    "agent_name",
    "task_id",
    "variant",
    "trial_index",
    "status",
    "validation_status",
    "confidence",
    "telemetry_status",
    "telemetry_source",
    "telemetry_error",
    "duration_seconds",
    "agent_duration_seconds",
    "prompt_tokens",
    "cached_input_tokens",
    "completion_tokens",
    "total_tokens",
    "reasoning_tokens",
    "tool_call_count",
    "command_call_count",
    "tool_calls_by_name",
    "reasoning_step_count",
    "model_name",
    "provider_name",
    "telemetry_evidence_gaps",
    "codex_events_path",
    "codex_final_message_path",
    "codex_error_reason",
    "hard_evaluation_status",
    "hard_evaluation_score",
    "hard_evaluation_max_score",
    "hard_evaluation_passed_checks",
    "hard_evaluation_failed_checks",
    "soft_evaluation_status",
    "changed_files",
    "insertions",
    "deletions",
    "touched_paths",
)


def sorted_rows(run: RunDirectory) -> list[Row]:
    return sorted(
        run.rows(), key=lambda row: (row.agent_name or "", row.task_id, row.variant or "", row.trial_index, row.case_id)
    )
