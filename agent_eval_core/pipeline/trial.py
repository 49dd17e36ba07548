"""One trial, from an empty folder to stored evidence."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_eval_core import trees
from agent_eval_core.agents.base import Invocation, Logs
from agent_eval_core.agents.json_lines import read_objects
from agent_eval_core.agents.streaming_agent import last_words
from agent_eval_core.clock import now
from agent_eval_core.config import templates
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.errors import short_path
from agent_eval_core.pipeline.answer_key import AnswerKey
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import AgentResult, Outcome, TrialResult
from agent_eval_core.redaction import Redactor
from agent_eval_core.store.evidence_writer import EvidenceWriter
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.workspaces.changes import Snapshot
from agent_eval_core.workspaces.project_files import ProjectFiles
from agent_eval_core.workspaces.scratch import Scratch
from agent_eval_core.workspaces.workspace import create_workspace

_NEVER_EDITS = (
    *(".claude", ".work", "subagents", "hooks", "stdout.log", "stderr.log", "run_result.json"),
    *("batch.yaml", "case_order.yaml"),
)


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What all the trials of a run share."""

    plan: Plan
    run: RunDirectory
    scratch: Scratch
    redactor: Redactor
    project_files: dict[str | None, ProjectFiles]
    """By condition, copied when the run began: editing the project during a run changes no trial."""

    @cached_property
    def caller_env(self) -> dict[str, str]:
        return {**os.environ, "EVAL_RUN_HEADER": f"x-eval-run-id: {self.run.manifest.run_id}"}


def run_trial(stage: Stage, trial: Trial, warden: Warden, logs: Logs) -> TrialResult:
    """`logs` is left empty, for the caller's next trial."""
    workspace = stage.scratch.workspace(trial.case.id, trial.ordinal)
    evidence = EvidenceWriter(stage.run.case_folder(trial.id), stage.plan.suite.panel.judging.view, stage.redactor)
    result = TrialResult(outcome=Outcome.UNMEASURED, started_at=now())
    try:
        snapshot = _set_up(stage, trial, workspace, evidence)
        result = result.changed(**vars(_invoke(stage, trial, workspace, logs, warden)))
        evidence.store_logs(logs)
        evidence.store_outputs(workspace)
        changes = snapshot.changes()
        evidence.store_edits(workspace, changes.changed)
        result = _voided_by_answers(stage, trial, workspace, logs, result.changed(deleted_files=changes.deleted))
    except OSError as error:
        result = result.changed(outcome=Outcome.UNMEASURED, error=f"its files could not be copied: {error}")
    is_kept = _keeps_workspace(stage.plan.options.cleanup_policy, result)
    result = evidence.finish(result.changed(workspace_path=str(workspace)) if is_kept else result)
    trees.empty(logs.folder)
    if not is_kept:
        trees.remove(workspace)
    return result


def _set_up(stage: Stage, trial: Trial, workspace: Path, evidence: EvidenceWriter) -> Snapshot:
    agents = [step.agent for step in trial.condition.steps]
    outputs = stage.plan.suite.panel.judging.view.paths
    input_file = trial.condition.input_file_of(trial.case)
    create_workspace(
        workspace,
        project=stage.project_files[trial.condition.name],
        copied=trial.case.workspace_files,
        written=input_file,
        outputs=[*outputs, *(folder for agent in agents for folder in agent.output_dirs)],
    )
    evidence.write(input_file)
    left_out = {*_NEVER_EDITS, *outputs, *(path for agent in agents for path in agent.own_paths)}
    return Snapshot(workspace, left_out=left_out, tracked=trial.case.workspace_files)


def _invoke(stage: Stage, trial: Trial, workspace: Path, logs: Logs, warden: Warden) -> AgentResult:
    [step] = trial.condition.steps
    given = trial.condition.input_of(trial.case)
    invocation = Invocation(
        text=templates.render(step.template, given),
        fields=given if isinstance(given, dict) else {},
        env=resolve_env(step.agent.setup.runner.env, stage.caller_env),
        workspace=workspace,
        logs=logs,
        warden=warden,
        case_files=tuple(trial.case.folder / name for name in (trial.case.input_name, "answers.yaml") if name),
    )
    result = step.agent.run(invocation)
    is_unexplained = result.error == f"exit code {result.exit_code}"
    if is_unexplained and stage.plan.suite.config.traces.stderr and (said := last_words(logs, lines=1)):
        return result.changed(error=f"{result.error}: {said}")
    return result


def _voided_by_answers(stage: Stage, trial: Trial, workspace: Path, logs: Logs, result: TrialResult) -> TrialResult:
    if not os.path.exists(logs.events):
        return result
    denied = {denial.get("tool_use_id", "") for denial in result.permission_denials}
    key = AnswerKey(trial.case, stage.run.path.parent.parent, workspace)
    if path := key.read_in(read_objects(logs.events), denied):
        return result.changed(outcome=Outcome.UNMEASURED, error=f"read the answer key: {short_path(Path(path))}")
    return result


def _keeps_workspace(policy: str, result: TrialResult) -> bool:
    kept = {"successful": Outcome.AGENT_FAILED, "failed": Outcome.COMPLETED}
    return policy == "never" or result.outcome is kept.get(policy)
