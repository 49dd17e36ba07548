"""Runs trials on this machine, several at a time."""

import queue
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from agent_eval_core.agents.base import Logs
from agent_eval_core.backends.base import Backend, Job
from agent_eval_core.errors import Problems
from agent_eval_core.pipeline.hooks import HookFailed
from agent_eval_core.pipeline.sitting import Files, Sitting, sittings_of
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.pipeline.trial import run_sitting
from agent_eval_core.plan import Plan, check_agents
from agent_eval_core.processes.warden import Warden
from agent_eval_core.turns import taking_turns
from agent_eval_core.workspaces.changes import Snapshot
from agent_eval_core.workspaces.checkouts import Checkouts
from agent_eval_core.workspaces.repository import Repository
from agent_eval_core.workspaces.workspace import SetupFailed, Workspace

_Work = tuple[Sitting, Workspace | Repository]


class LocalBackend(Backend):
    def check(self, plan: Plan, problems: Problems) -> str:
        return check_agents(plan, problems)

    def execute(self, job: Job) -> None:
        stage, plan = job.stage, job.stage.plan
        # Copied once, so that editing the project during a run changes no trial.
        harness, checkouts = job.scratch.harness, Checkouts(plan.suite.source, job.scratch.harness / "checkouts")
        given = {
            each.content_hash: each
            for condition in plan.conditions
            for each in (condition.project_files, condition.overlays)
        }
        frozen = {name: files.frozen_in(harness / name) for name, files in given.items()}
        copies = {
            each.name: Files(frozen[each.project_files.content_hash], frozen[each.overlays.content_hash])
            for each in plan.conditions
        }
        sittings = sittings_of(plan, job.trials, job.scratch)
        work = [(each, each.workspace(plan.suite.config, copies[each.condition.name], checkouts)) for each in sittings]
        root = sittings[0].path if sittings[0].is_batch else job.scratch.root
        stage = replace(stage, hooks=stage.hooks.given({"AGENT_EVAL_WORKSPACE": root}))
        with closing(Warden(job.interrupt)) as warden:
            try:
                stage = _after_before_all(stage, work, root, warden)
                _run_in_lanes(work, stage, job)
            finally:
                stage.hooks.after("after_all", warden, plan.suite.file.project_root)


def _after_before_all(stage: Stage, work: list[_Work], root: Path, warden: Warden) -> Stage:
    """The hooks see one workspace for each case. What they write there goes to the case's other trials too."""
    if not stage.plan.suite.config.hooks.before_all:
        return stage
    firsts: dict[str, tuple[Path, Snapshot]] = {}
    copies = [(sitting, workspace) for sitting, workspace in work if isinstance(workspace, Workspace)]
    for sitting, workspace in copies:
        try:
            workspace.create()
        except SetupFailed as failure:
            raise HookFailed(f"{sitting.subject}: {failure}") from None
        if sitting.subject not in firsts:
            firsts[sitting.subject] = workspace.path, Snapshot(workspace.path, left_out=())
    hooks = stage.hooks.before("before_all", warden, stage.plan.suite.file.project_root, outputs_in=root)
    for sitting, workspace in copies:
        first, snapshot = firsts[sitting.subject]
        for name in snapshot.changes().changed if workspace.path != first else ():
            (workspace.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(first / name, workspace.path / name)
    return replace(stage, hooks=hooks)


def _run_in_lanes(work: list[_Work], stage: Stage, job: Job) -> None:
    waiting: queue.SimpleQueue[_Work] = queue.SimpleQueue()
    for each in work:
        waiting.put(each)
    lanes = min(stage.plan.parallelism, len(work))
    work.clear()  # a finished workspace's snapshot can then be freed
    with ThreadPoolExecutor(lanes, "trial") as threads:
        for lane in [threads.submit(_work_through, waiting, stage, job) for _ in range(lanes)]:
            lane.result()


def _work_through(waiting: queue.SimpleQueue[_Work], stage: Stage, job: Job) -> None:
    try:
        logs = Logs(Path(tempfile.mkdtemp(dir=job.scratch.harness)))
        with closing(Warden(job.interrupt)) as warden, taking_turns(), suppress(queue.Empty):
            while not job.interrupt.is_set():
                sitting, workspace = waiting.get_nowait()
                if job.begin(sitting.trials):
                    results = run_sitting(stage, sitting, workspace, warden, logs)
                    for trial, result in zip(sitting.trials, results, strict=True):
                        job.end(trial, result)
    except BaseException:
        job.interrupt.set()
        raise
