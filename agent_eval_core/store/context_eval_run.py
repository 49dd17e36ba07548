"""Reads a run that context-eval stored, as if it were one of ours. Nothing is written to it."""

from collections.abc import Container, Iterable, Sequence
from itertools import count
from pathlib import Path

from agent_eval_core.agents.profile.telemetry import usage_in
from agent_eval_core.config.judges import AGENT_COMPLETED, Threshold
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.hashing import hash_value
from agent_eval_core.judges.task_judges import HARD_CHECKS, VALIDATION
from agent_eval_core.records import TIMEOUT_EXIT_CODE, Diff, Outcome, PlannedTrial, Row, Telemetry, TrialResult, Verdict
from agent_eval_core.store import layout
from agent_eval_core.store.context_eval_files import (
    StoredManifest,
    StoredMetadata,
    StoredRow,
    StoredTrial,
    read_optional,
    read_rows,
)
from agent_eval_core.store.flat_row import TELEMETRY_FIGURES, Flat
from agent_eval_core.store.location import folder_label, slug
from agent_eval_core.store.manifest import ConditionInfo, JudgeInfo, Judging, Manifest, Metadata
from agent_eval_core.store.origin import CONTEXT_EVAL
from agent_eval_core.store.run_directory import RunDirectory

_NO_ROW = TrialResult(outcome=Outcome.UNMEASURED, error="the run has no result for it")
_OUTCOMES = {
    "completed": Outcome.COMPLETED,
    "validation_failed": Outcome.COMPLETED,
    "agent_failed": Outcome.AGENT_FAILED,
    "timeout": Outcome.AGENT_FAILED,
}
_FAILED_SETUPS = {"workspace_failed": "workspace", "overlay_failed": "overlay"}


class ContextEvalRun(RunDirectory):
    """Its hashes of tasks and variants are left out: they are not made as ours are, and would all seem to differ."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        theirs = read_optional(path / layout.MANIFEST, StoredManifest)
        rows = {row.key: row for row in read_rows(path / layout.ROWS)}
        trials = list(({trial.key: trial for trial in theirs.case_matrix} | rows).values())
        if not trials:
            raise UsageError(Problem(f"is a run of {CONTEXT_EVAL} without any case", file=path))
        first = next(iter(rows.values()), None)
        plan = _plan(trials)
        self._stored = {planned.case_id: rows.get(trial.key) for planned, trial in zip(plan, trials, strict=True)}
        self.manifest = Manifest(
            run_id=first.run_id if first else theirs.run_id or path.name,
            eval_name=CONTEXT_EVAL,
            stored_by=CONTEXT_EVAL,
            plan_hash=hash_value([(*row.key, row.run_id, row.duration_seconds) for row in rows.values()]),
            trials=max(trial.trial_index for trial in trials),
            conditions=_conditions(plan, theirs),
            judging=_judging(rows.values()),
            case_matrix=plan,
        )
        created_at = read_optional(path / layout.METADATA, StoredMetadata).created_at
        self.metadata = Metadata(run_id=self.manifest.run_id, created_at=created_at)

    def rows(self) -> list[Row]:
        return list(map(self._row, self.manifest.case_matrix))

    def flat(self, row: Row) -> Flat:
        """What it stored stands, down to the paths of its own layout."""
        stored = self._stored[row.case_id]
        own = stored.model_dump() | {"case_id": row.case_id} if stored else {}
        return super().flat(row) | own

    def _row(self, trial: PlannedTrial) -> Row:
        if not (stored := self._stored[trial.case_id]):
            return Row.of(trial, _NO_ROW)
        row = Row.of(trial, _result(stored, self.path))
        verdicts = {judge.name: _JUDGES[judge.name](stored) for judge in self.manifest.judging.judges}
        return row.changed(verdicts=verdicts) if row.is_measured else row


def _plan(trials: Sequence[StoredTrial]) -> list[PlannedTrial]:
    names = _condition_names(trials)
    has_repetitions = any(trial.trial_index > 1 for trial in trials)
    plan: dict[str, PlannedTrial] = {}
    for trial in trials:
        condition = names[trial.variant, trial.agent_name]
        repetition = [f"trial-{trial.trial_index}"] if has_repetitions else []
        case_id = _unused(trial.case_id or _joined(trial.task_id, condition, *repetition), plan)
        place = {name: getattr(trial, name) for name in StoredTrial.model_fields}
        plan[case_id] = PlannedTrial(**place | {"case_id": case_id}, condition=condition)
    return list(plan.values())


def _condition_names(trials: Sequence[StoredTrial]) -> dict[tuple[str, str], str]:
    """By variant and agent, as ours would be named. A lone agent is named only if its case ids name it."""
    first = trials[0]
    names_agents = any(trial.agent_name != first.agent_name for trial in trials)
    names_agents |= f"{first.case_id}__".startswith(f"{_joined(first.task_id, first.variant, first.agent_name)}__")
    names: dict[tuple[str, str], str] = {}
    for variant, agent in dict.fromkeys((trial.variant, trial.agent_name) for trial in trials):
        parts = (variant, agent) if names_agents else (variant,)
        names[variant, agent] = _unused("__".join(map(folder_label, parts)), names.values())
    return names


def _joined(*parts: str) -> str:
    return "__".join(slug(part) or "case" for part in parts)


def _unused(stem: str, taken: Container[str]) -> str:
    """context-eval does not notice when two names have the same slug."""
    return next(name for number in count(1) if (name := f"{stem}-{number}" if number > 1 else stem) not in taken)


def _conditions(plan: Sequence[PlannedTrial], theirs: StoredManifest) -> list[ConditionInfo]:
    descriptions = {variant.name: variant.description for variant in theirs.variants}
    levels = {trial.condition: (trial.variant or "", trial.agent_name or "") for trial in plan}
    has_several_agents = len({agent for _, agent in levels.values()}) > 1
    return [
        ConditionInfo(
            name=name,
            levels={"variant": variant} | ({"agent": agent} if has_several_agents else {}),
            description=descriptions.get(variant, ""),
            agent=agent,
        )
        for name, (variant, agent) in levels.items()
    ]


def _judging(rows: Iterable[StoredRow]) -> Judging:
    has_hard_checks = any(row.hard_evaluation_status in ("passed", "failed") for row in rows)
    names = [VALIDATION, HARD_CHECKS] if has_hard_checks else [VALIDATION]
    return Judging(
        judges=[JudgeInfo(name=name, judge_type="builtin") for name in names],
        thresholds={AGENT_COMPLETED: Threshold(min_pass_rate=0)},
    )


def _result(row: StoredRow, run: Path) -> TrialResult:
    outcome, telemetry = _OUTCOMES.get(row.status, Outcome.UNMEASURED), _telemetry(row)
    has_diff = outcome is not Outcome.UNMEASURED and row.changed_files is not None
    diff = Diff(touched_paths=row.touched_paths, insertions=row.insertions or 0, deletions=row.deletions or 0)
    # A death by SIGHUP is also -1, and must not pass for a timeout.
    exit_code = 1 if row.agent_exit_code == TIMEOUT_EXIT_CODE else row.agent_exit_code
    return TrialResult(
        outcome=outcome,
        error=None if outcome is Outcome.COMPLETED else "; ".join(row.errors) or row.status.replace("_", " "),
        exit_code=TIMEOUT_EXIT_CODE if row.status == "timeout" else exit_code,
        failed_setup=_FAILED_SETUPS.get(row.status),
        duration_s=row.agent_duration_seconds,
        trial_duration_s=row.duration_seconds,
        token_usage=usage_in(telemetry).token_usage,
        model=row.model_name,
        telemetry=telemetry,
        tool_calls=row.tool_calls_by_name or None,
        workspace_path=str(run / row.workspace_path) if row.workspace_retained and row.workspace_path else None,
        diff=diff if has_diff else None,
        validation=row.validation_results,
        has_soft_payload=row.soft_evaluation_payload_path is not None,
    )


def _telemetry(row: StoredRow) -> Telemetry:
    return Telemetry(
        status=row.telemetry_status,
        source=row.telemetry_source,
        error=row.telemetry_error,
        agent_duration_seconds=row.agent_duration_seconds,
        evidence_gaps=row.telemetry_evidence_gaps,
        codex_error_reason=row.codex_error_reason,
        **{name: getattr(row, name) for name in TELEMETRY_FIGURES},
    )


def _validation(row: StoredRow) -> Verdict:
    if row.validation_status == "skipped" and row.status != "validation_failed":
        return Verdict.skipped("it has no validation commands")
    has_passed = row.status == "completed" and row.validation_status == "passed"
    return Verdict.scored(has_passed, f"status {row.status}, validation {row.validation_status}")


def _hard_checks(row: StoredRow) -> Verdict:
    if row.hard_evaluation_status not in ("passed", "failed"):
        return Verdict.skipped("it has no hard checks")
    score, most = row.hard_evaluation_score, row.hard_evaluation_max_score
    rationale = None if score is None or most is None else f"{score} of {most} checks passed"
    return Verdict.scored(row.hard_evaluation_status == "passed", rationale)


_JUDGES = {VALIDATION: _validation, HARD_CHECKS: _hard_checks}
