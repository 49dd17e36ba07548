"""The one lifecycle: from a new workspace to stored evidence."""

import time

from agent_eval_core import trees
from agent_eval_core.agents.base import Logs
from agent_eval_core.clock import now
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.pipeline.batch import BatchEvidence
from agent_eval_core.pipeline.enclosure import Enclosure
from agent_eval_core.pipeline.hooks import HookFailed, Hooks
from agent_eval_core.pipeline.inspection import Inspection
from agent_eval_core.pipeline.sitting import Sitting
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.pipeline.steps import Steps
from agent_eval_core.plan import Trial
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import Outcome, Row, TrialResult
from agent_eval_core.store import layout
from agent_eval_core.store.evidence_writer import EvidenceWriter
from agent_eval_core.store.sidecars import write_sidecars
from agent_eval_core.workspaces.repository import Repository
from agent_eval_core.workspaces.task_workspace import TaskWorkspace
from agent_eval_core.workspaces.workspace import SetupFailed, Workspace


def run_sitting(
    stage: Stage, sitting: Sitting, workspace: Workspace | Repository, warden: Warden, logs: Logs
) -> list[TrialResult]:
    """One result for each of its trials. `logs` is left empty, for the caller's next sitting."""
    batch = BatchEvidence(stage, sitting, logs) if sitting.is_batch else None
    folder = batch.folder if batch else stage.run.case_folder(sitting.trials[0].id)
    evidence = EvidenceWriter(folder, stage.view, stage.hooks.redactor)
    result, started, clock = TrialResult(outcome=Outcome.UNMEASURED), now(), time.monotonic()
    enclosure = stage.enclosure(sitting, warden, logs)
    written_to = [logs.folder, *([workspace.path] if isinstance(workspace, Repository) else [])]
    try:
        workspace.create()
        if stage.enclosure is not Enclosure and isinstance(workspace, Workspace):
            workspace.make_whole()
        evidence.write(sitting.input_files())
        if not stage.disk.fault_since(clock, *written_to):
            result = _work(stage, workspace, enclosure, evidence)
        evidence.store_logs(logs)
        for path, files in workspace.outputs().items():
            evidence.store_files(path, files)
        if isinstance(workspace, TaskWorkspace):
            evidence.store_artifacts(logs.artifacts, stage.run.path / layout.ARTIFACTS / sitting.trials[0].id)
        else:
            result = _with_changes(result, workspace, evidence)
    except SetupFailed as failure:
        result = result.changed(error=str(failure), failed_setup=failure.stage)
    except OSError as error:
        result = result.changed(outcome=Outcome.UNMEASURED, error=f"its files could not be copied: {error}")
    finally:
        enclosure.close()
    if fault := stage.disk.fault_since(clock, *written_to):
        result = result.changed(outcome=Outcome.UNMEASURED, error=fault)
    is_kept = isinstance(workspace, Workspace) and _is_kept(stage.plan.options.cleanup_policy, result)
    result = result.changed(
        started_at=started,
        trial_duration_s=round((time.monotonic() - clock) / len(sitting.trials), 3),
        agent_version=enclosure.agent_version,
        workspace_path=str(workspace.path) if is_kept else None,
    )
    results = batch.split(result, evidence) if batch else [_finish(stage, sitting.trials[0], result, evidence)]
    trees.empty(logs.folder)
    written = stage.plan.suite.config.hooks
    if isinstance(workspace, Workspace) and is_kept:
        workspace.make_whole()
    elif isinstance(workspace, Workspace) and not (written.after_all or written.before_scoring):
        workspace.remove()
    return results


def _finish(stage: Stage, trial: Trial, result: TrialResult, evidence: EvidenceWriter) -> TrialResult:
    if result.diff:
        write_sidecars(stage.run, Row.of(trial.planned, result), trial.case, stage.hooks.redactor_of(trial.id))
    return evidence.finish(result)


def _work(
    stage: Stage, workspace: Workspace | Repository, enclosure: Enclosure, evidence: EvidenceWriter
) -> TrialResult:
    sitting, warden, logs = enclosure.sitting, enclosure.warden, enclosure.logs
    has_case_hooks, task, config = stage.plan.has_case_hooks, sitting.trials[0].case.task, stage.plan.suite.config
    hooks = _case_hooks(stage.hooks, sitting) if has_case_hooks or task else stage.hooks
    try:
        hooks = hooks.before("before_each", warden, sitting.path) if has_case_hooks else hooks
        evidence.redact_with(hooks.redactor)
        evidence.store_hook_data(hooks.data)
        workspace.note_start()
        result = Steps(stage, enclosure, evidence).run(hooks)
        if not (task and isinstance(workspace, TaskWorkspace)):
            return result
        given = {**resolve_env(config.execution.env, hooks.variables), **hooks.env}
        checker, env = (
            enclosure.warden_for(None, {**given, "CASE_ID": sitting.trials[0].case.id}),
            {**hooks.variables, **given},
        )
        inspection = Inspection(workspace=workspace, warden=checker, logs=logs, evidence=evidence, env=env)
        return inspection.of(task, task.validation_over(config.evaluation), result)
    except HookFailed as failure:
        evidence.redact_with(hooks.redactor)
        return TrialResult(outcome=Outcome.UNMEASURED, exit_code=1, error=str(failure))
    finally:
        if has_case_hooks:
            hooks.after("after_each", warden, sitting.path)
            warden.sweep()


def _case_hooks(hooks: Hooks, sitting: Sitting) -> Hooks:
    [trial] = sitting.trials
    variables = {
        "AGENT_EVAL_MODEL": trial.condition.setup.model or "",
        "CASE_ID": trial.case.id,
        "CASE_WORKSPACE": sitting.path,
        "CASE_SOURCE_DIR": trial.case.folder,
        "CASE_INPUT": sitting.path / (trial.case.input_name or "input.yaml"),
    }
    return hooks.given(variables, label=trial.id)


def _with_changes(result: TrialResult, workspace: Workspace | Repository, evidence: EvidenceWriter) -> TrialResult:
    changes = workspace.changes()
    if isinstance(workspace, Workspace):
        evidence.store_edits(workspace.path, changes.changed)
        return result.changed(deleted_files=changes.deleted)
    if not changes.changed or result.outcome is not Outcome.COMPLETED:
        return result.changed(repo_modified=bool(changes.changed))
    error = f"changed the repository: {', '.join(changes.changed[:5])}"
    return result.changed(repo_modified=True, outcome=Outcome.AGENT_FAILED, exit_code=1, error=error)


def _is_kept(policy: str, result: TrialResult) -> bool:
    if result.outcome is Outcome.UNMEASURED:
        return policy == "never" and not result.failed_setup
    return policy in ("never", "failed" if result.status == "completed" else "successful")
