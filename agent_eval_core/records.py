"""What a run keeps about each trial. These models are the stored format."""

from collections import Counter
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Value = bool | int | float | str
TIMEOUT_EXIT_CODE = -1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Outcome(StrEnum):
    COMPLETED = "completed"
    AGENT_FAILED = "agent_failed"
    UNMEASURED = "unmeasured"


class Usage(Record):
    """What an agent spent, subagents included. Unknown is None, never 0."""

    token_usage: dict[str, int] | None = None
    """`input` (without cached tokens), `output`, and where known `cache_read` and `cache_create`."""
    cost_usd: float | None = None
    num_turns: int | None = None
    per_model_usage: dict[str, dict[str, int | float]] | None = None
    """For each model, the token kinds and `cost_usd`."""
    per_model_turns: dict[str, int] | None = None


class JudgeUsage(Record):
    """What judges, or the model that answers the agent's questions, spent. It is never added to the agent's figures."""

    calls: int = 0
    cached_calls: int = 0
    """Answered from the cache, for nothing. They are not among `calls`."""
    unpriced_calls: int = 0
    """Those of `calls` that `cost_usd` leaves out, because their price is not known."""
    token_usage: dict[str, int] | None = None
    cost_usd: float | None = None

    def __add__(self, other: "JudgeUsage") -> "JudgeUsage":
        tokens = Counter(self.token_usage)
        tokens.update(other.token_usage)
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return JudgeUsage(
            calls=self.calls + other.calls,
            cached_calls=self.cached_calls + other.cached_calls,
            unpriced_calls=self.unpriced_calls + other.unpriced_calls,
            token_usage=dict(tokens) or None,
            cost_usd=round(sum(costs), 8) if costs else None,
        )


class Telemetry(Record):
    """What an agent profile's collector found, under context-eval's names."""

    status: Literal["unavailable", "collected", "partial", "error"] = "unavailable"
    source: str = "none"
    error: str | None = None
    agent_duration_seconds: float | None = None
    prompt_tokens: int | None = None
    """Cached tokens included."""
    cached_input_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    reasoning_tokens: int | None = None
    reasoning_step_count: int | None = None
    tool_call_count: int | None = None
    tool_calls_by_name: dict[str, int] = {}
    command_call_count: int | None = None
    model_name: str | None = None
    provider_name: str | None = None
    evidence_gaps: list[str] = []
    codex_events_file: str | None = None
    codex_final_message_file: str | None = None
    """Both are names in the trial's `artifacts` folder."""
    codex_error_reason: str | None = None


class Diff(Record):
    """What the agent changed, counted as git does. A binary file has no lines."""

    touched_paths: list[str] = []
    insertions: int = 0
    deletions: int = 0


class CommandResult(Record):
    """Of a validation command or a command check."""

    command: str
    exit_code: int | None = None
    """None after a timeout."""
    timeout: bool = False
    duration_seconds: float = 0.0
    stdout: str = ""
    stderr: str = ""
    """The end of each. The logs have the whole."""


class HardCheck(Record):
    name: str
    status: Literal["passed", "failed", "skipped"]
    message: str
    evidence: dict[str, Any] = {}


class AgentResult(Usage):
    """How one invocation of an agent ended."""

    outcome: Outcome
    error: str | None = None
    """Why the outcome is not `completed`."""
    exit_code: int | None = None
    """The process's own, except 1 for a failure hidden behind 0, and -1 for a timeout or a failure to start."""
    duration_s: float | None = None
    permission_denials: list[dict[str, Any]] = Field(default_factory=list)
    model: str | None = None
    """The model as the agent resolved it."""
    hook_usage: JudgeUsage | None = None
    notes: list[str] = Field(default_factory=list)
    """What a reader of the results should know, such as a question that got a fallback answer."""
    telemetry: Telemetry | None = None
    """Only an agent profile has it."""
    tool_calls: dict[str, int] | None = None
    """By tool, if the agent printed an event stream."""
    stops_run: bool = False
    """Every other trial of this condition would end the same way, as with an unknown skill."""


class TrialResult(AgentResult):
    """A case's `run_result.json`. It is written last, so a case folder that has one is whole."""

    started_at: str | None = None
    workspace_path: str | None = None
    """Set when the workspace was kept."""
    redacted: list[str] = Field(default_factory=list)
    """The variables whose values were replaced by a marker in this trial's evidence."""
    collected: dict[str, int] = Field(default_factory=dict)
    """The number of files stored for each output path, and for `_modified`."""
    logs: list[str] = Field(default_factory=list)
    """Those of `stdout.log` and `stderr.log` that were stored."""
    deleted_files: list[str] = Field(default_factory=list)
    steps: dict[str, AgentResult] | None = None
    aborted_at_step: str | None = None
    repo_modified: bool | None = None
    batch_totals: dict[str, Any] | None = None
    """In batch mode the row has its share of the usage, and these are the whole invocation's figures."""
    agent_version: str = ""
    trial_duration_s: float | None = None
    """From the workspace to the last check."""
    failed_setup: Literal["workspace", "overlay"] | None = None
    diff: Diff | None = None
    """Set, like the next three, only in a suite with `repo` or `evaluation`."""
    validation: list[CommandResult] = Field(default_factory=list)
    hard_checks: list[HardCheck] | None = None
    has_soft_payload: bool = False
    reused_from: str | None = None
    """The run that this trial was taken over from."""

    @property
    def has_timed_out(self) -> bool:
        return self.outcome is Outcome.AGENT_FAILED and self.exit_code == TIMEOUT_EXIT_CODE

    @property
    def validation_status(self) -> Literal["skipped", "passed", "failed"]:
        if not self.validation:
            return "skipped"
        return "passed" if all(each.exit_code == 0 for each in self.validation) else "failed"

    @property
    def confidence(self) -> str:
        return {"skipped": "low", "passed": "high", "failed": "medium"}[self.validation_status]

    @property
    def status(self) -> str:
        """In context-eval's words."""
        if self.outcome is Outcome.UNMEASURED:
            return f"{self.failed_setup}_failed" if self.failed_setup else "internal_error"
        if self.outcome is Outcome.AGENT_FAILED:
            return "timeout" if self.has_timed_out else "agent_failed"
        return "validation_failed" if self.validation_status == "failed" else "completed"


class Verdict(Record):
    """One judge on one trial."""

    status: Literal["scored", "skipped", "errored"]
    value: Value | None = None
    rationale: str | None = None
    error: str | None = None
    applies: bool = True
    """False when the judge's `if` ruled this trial out."""
    samples: list["Verdict"] | None = None
    """Each answer, when a model was asked more than once."""
    judge_hash: str = ""
    """The judge as it was defined then. A verdict from another definition is out of date."""

    @classmethod
    def scored(cls, value: Value, rationale: str | None = None) -> Self:
        return cls(status="scored", value=value, rationale=rationale)

    @classmethod
    def skipped(cls, reason: str | None, *, applies: bool = True) -> Self:
        return cls(status="skipped", rationale=reason, applies=applies)

    @classmethod
    def errored(cls, error: str) -> Self:
        return cls(status="errored", error=error)


class PlannedTrial(Record):
    """A trial's place in the plan. The field names are those of context-eval's rows."""

    case_id: str
    """`<case>[__<condition>][__trial-<n>]`, also the name of the trial's folder."""
    task_id: str
    """The dataset case."""
    variant: str | None = None
    """The condition without its agent profile."""
    agent_name: str | None = None
    """The profile's name, or else the kind of agent."""
    condition: str | None = Field(default_factory=lambda fields: fields.get("variant"))
    """Set when the run has named ones."""
    is_control: bool = False
    repo_ref: str | None = None
    repo_commit: str | None = None
    trial_index: int = 1
    task_hash: str = ""
    variant_hash: str = ""
    answers_hash: str = ""


class Row(TrialResult, PlannedTrial):
    """One line of `results.jsonl`."""

    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    judge_usage: JudgeUsage | None = None
    """Summed over every time that the trial was judged."""

    @classmethod
    def of(cls, trial: PlannedTrial, result: TrialResult) -> Self:
        return cls(**{**vars(result), **vars(trial)})

    def result(self) -> TrialResult:
        return TrialResult(**{name: getattr(self, name) for name in TrialResult.model_fields})

    @property
    def is_measured(self) -> bool:
        return self.outcome is not Outcome.UNMEASURED

    @property
    def total_cost_usd(self) -> float:
        """What this run spent on it, as far as that is known."""
        parts = (self.judge_usage,) if self.reused_from else (self, self.judge_usage, self.hook_usage)
        return sum(part.cost_usd or 0 for part in parts if part)

    @property
    def is_settled(self) -> bool:
        """`--resume` has nothing to do for it."""
        return self.is_measured and all(verdict.status != "errored" for verdict in self.verdicts.values())
