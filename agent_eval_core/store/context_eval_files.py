"""The files of a run that context-eval stored. Whatever an older version did not write has a default."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationError

from agent_eval_core.config.fields import one_segment
from agent_eval_core.config.validation import describe
from agent_eval_core.errors import Problem, UsageError, reading_files
from agent_eval_core.records import CommandResult, Record

_R = TypeVar("_R", bound=Record)


class StoredTrial(Record):
    task_id: str
    variant: str
    agent_name: str
    repo_ref: str | None = None
    trial_index: PositiveInt = 1
    case_id: Annotated[str, AfterValidator(one_segment)] | None = None

    @property
    def key(self) -> tuple[str, str, str, int]:
        """Case ids cannot serve: two of them can be the same."""
        return self.agent_name, self.task_id, self.variant, self.trial_index


class StoredRow(StoredTrial):
    model_config = ConfigDict(allow_inf_nan=False, protected_namespaces=())

    run_id: str
    config_hash: str | None = None
    network: str | None = None
    status: Literal[
        "completed",
        "validation_failed",
        "agent_failed",
        "timeout",
        "workspace_failed",
        "overlay_failed",
        "internal_error",
    ]
    agent_exit_code: int | None = None
    duration_seconds: NonNegativeFloat | None = None
    telemetry_status: Literal["unavailable", "collected", "partial", "error"] = "unavailable"
    telemetry_source: str = "none"
    telemetry_error: str | None = None
    agent_duration_seconds: NonNegativeFloat | None = None
    prompt_tokens: NonNegativeInt | None = None
    cached_input_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None
    reasoning_step_count: NonNegativeInt | None = None
    tool_call_count: NonNegativeInt | None = None
    tool_calls_by_name: dict[str, NonNegativeInt] = {}
    command_call_count: NonNegativeInt | None = None
    model_name: str | None = None
    provider_name: str | None = None
    telemetry_evidence_gaps: list[str] = []
    codex_events_path: str | None = None
    codex_final_message_path: str | None = None
    codex_error_reason: str | None = None
    workspace_path: str | None = None
    workspace_retained: bool = False
    changed_files: NonNegativeInt | None = None
    insertions: NonNegativeInt | None = None
    deletions: NonNegativeInt | None = None
    touched_paths: list[str] = []
    validation_status: Literal["skipped", "passed", "failed"] = "skipped"
    confidence: str = "low"
    validation_results: list[CommandResult] = []
    hard_evaluation_status: Literal["not_configured", "skipped", "passed", "failed"] = "not_configured"
    hard_evaluation_score: NonNegativeInt | None = None
    hard_evaluation_max_score: NonNegativeInt | None = None
    hard_evaluation_passed_checks: NonNegativeInt | None = None
    hard_evaluation_failed_checks: NonNegativeInt | None = None
    hard_evaluation_path: str | None = None
    soft_evaluation_status: str = "not_configured"
    soft_evaluation_payload_path: str | None = None
    soft_evaluation_result_path: str | None = None
    errors: list[str] = []


class _Variant(Record):
    name: str
    description: str = ""


class StoredManifest(Record):
    run_id: str = ""
    variants: list[_Variant] = []
    case_matrix: list[StoredTrial] = []


class StoredMetadata(Record):
    created_at: str = ""


def read_optional(path: Path, model: type[_R]) -> _R:
    with reading_files():
        return _parse(path.read_bytes(), model, path) if path.exists() else model()


def read_rows(path: Path) -> Iterator[StoredRow]:
    """There is no file until the run has ended."""
    lines: dict[tuple[str, str, str, int], int] = {}
    with reading_files():
        content = path.read_bytes() if path.exists() else b""
    for number, line in enumerate(content.splitlines(), 1):
        if line.strip():
            row = _parse(line, StoredRow, path, f"line {number}")
            if (first := lines.setdefault(row.key, number)) != number:
                raise UsageError(Problem(f"repeats the trial of line {first}", f"line {number}", path))
            yield row


def _parse(content: bytes, model: type[_R], path: Path, place: str | None = None) -> _R:
    try:
        return model.model_validate_json(content.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        fault = error.errors()[0]
    if fault["type"] == "json_invalid":
        raise UsageError(Problem(f"is not valid JSON: {fault['ctx']['error']}", place, path))
    field = ".".join(map(str, fault["loc"][:-1] if fault["type"] == "missing" else fault["loc"]))
    raise UsageError(Problem(f"{field} {describe(fault)}".lstrip(), place, path))
