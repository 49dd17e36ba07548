"""Hands the trials that are still to do to the backend, and each one that ends to the judges."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import BinaryIO

from agent_eval_core.backends.base import Backend, Job
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.pipeline.early_stop import EarlyStop
from agent_eval_core.pipeline.hooks import HookFailed, Hooks
from agent_eval_core.pipeline.pacing import Pacer
from agent_eval_core.pipeline.prepare import Prepared
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.pipeline.stage import Stage
from agent_eval_core.plan import Trial
from agent_eval_core.processes.warden import Warden
from agent_eval_core.records import Outcome, Row, TrialResult
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.workspaces.scratch import Scratch


class Execution:
    def __init__(self, prepared: Prepared, run: RunDirectory, hooks: Hooks, caller: Caller) -> None:
        self._prepared, self._run, self._hooks, self._caller = prepared, run, hooks, caller
        self._budget = prepared.models.budget
        self._pacer = Pacer(self._budget, caller.interrupt)
        self._rows: dict[str, Row] = {}
        self._held_back: list[Row] | None = [] if prepared.plan.suite.config.hooks.before_scoring else None
        """The rows that wait for `before_scoring`."""
        self._stopped: dict[str | None, str] = {}
        """Why a condition's remaining trials are not started."""
        self._early_stop: EarlyStop | None = None
        self._has_told_of_unknown_cost = False

    def carry_out(
        self, backend: Backend, lock: BinaryIO, earlier: Sequence[Row], only: Collection[str] | None
    ) -> list[Row]:
        plan, run = self._prepared.plan, self._run
        ours = {trial.id for trial in plan.trials} if only is None else only
        self._early_stop = EarlyStop(run, self._caller.interrupt) if plan.options.stop_early else None
        self._caller.run_started(run.path, len(ours), sum(row.is_settled for row in earlier if row.case_id in ours))
        self._budget.add(run.metadata.reading_usage.cost_usd if run.metadata.reading_usage else 0)
        self._budget.add(run.metadata.discarded_cost_usd + sum(row.total_cost_usd for row in earlier))
        for row in earlier:
            self._accept(row, is_saved=row.is_settled or row.case_id not in ours)
        with self._scratch(lock) as scratch, closing(Warden(self._caller.interrupt)) as warden:
            trials = [trial for trial in plan.running_order if trial.id in ours and trial.id not in self._rows]
            self._execute(backend, trials, scratch)
            if self._held_back and self._may_score(scratch, warden):
                for row in self._held_back:
                    self._judge(row)
            self._prepared.scorer.wait()
        return [run.completed(trial.planned, self._rows.get(trial.id)) for trial in plan.trials]

    def _execute(self, backend: Backend, trials: Sequence[Trial], scratch: Scratch) -> None:
        stage = Stage(plan=self._prepared.plan, run=self._run, hooks=self._hooks, budget=self._budget)
        interrupt = self._caller.interrupt
        try:
            if trials:
                job = Job(
                    stage=stage, trials=trials, scratch=scratch, interrupt=interrupt, begin=self._begin, end=self._end
                )
                backend.execute(job)
        except HookFailed as failure:
            self._never_start(trials, str(failure))

    @contextmanager
    def _scratch(self, lock: BinaryIO) -> Iterator[Scratch]:
        """The lock file names the folder, so that the next process can clear up after a killed one."""
        if left := Scratch.left_at(os.fsdecode(lock.read())):
            left.clear(self._kept_workspaces())
        scratch = Scratch.create()
        lock.truncate(0)
        lock.write(os.fsencode(scratch.root))
        try:
            yield scratch
        finally:
            scratch.clear(self._kept_workspaces())
            lock.truncate(0)

    def _kept_workspaces(self) -> set[str]:
        return {row.workspace_path for row in list(self._rows.values()) if row.workspace_path}

    def _begin(self, trials: Sequence[Trial]) -> bool:
        self._pacer.admit(trials)
        if self._caller.interrupt.is_set():
            return False
        reason = self._early_stop.reason() if self._early_stop else None
        if reason := reason or self._budget.refusal or self._stopped.get(trials[0].condition.name):
            self._never_start(trials, reason)
            return False
        for trial in trials:
            self._caller.trial_started(trial.id)
        return True

    def _never_start(self, trials: Sequence[Trial], reason: str) -> None:
        result = TrialResult(outcome=Outcome.UNMEASURED, error=f"never started: {reason}")
        for trial in trials:
            self._pacer.release(trial, result)
            self._save(Row.of(trial.planned, result))

    def _end(self, trial: Trial, result: TrialResult) -> None:
        if result.stops_run:
            self._stopped[trial.condition.name] = result.error or "an earlier trial failed"
        self._pacer.release(trial, result)
        is_uncounted = (
            result.cost_usd is None and result.outcome is Outcome.COMPLETED and self._run.manifest.judging.view.metrics
        )
        if is_uncounted and self._budget.limit_usd is not None and not self._has_told_of_unknown_cost:
            self._has_told_of_unknown_cost = True
            self._caller.warn([Problem("the agent reports no cost, so the cost limit cannot stop it", is_warning=True)])
        self._accept(Row.of(trial.planned, result))

    def _accept(self, row: Row, *, is_saved: bool = False) -> None:
        self._rows[row.case_id] = row
        if self._early_stop and is_saved:
            self._early_stop.add(row)
        elif self._early_stop and self._held_back is None:
            self._early_stop.expect(row.case_id)
        if not is_saved and self._held_back is not None:
            self._held_back.append(row)
        elif not is_saved:
            self._judge(row)

    def _may_score(self, scratch: Scratch, warden: Warden) -> bool:
        try:
            before_scoring(self._hooks.given({"AGENT_EVAL_WORKSPACE": scratch.root}), warden)
        except UsageError as error:
            self._caller.warn(error.problems)
            return False
        return True

    def _judge(self, row: Row) -> None:
        self._prepared.scorer.submit(self._run.path, row, self._hooks.redactor_of(row.case_id), self._save)

    def _save(self, row: Row) -> None:
        self._rows[row.case_id] = row
        self._run.append(row)
        self._caller.trial_judged(row)
        if self._early_stop:
            self._early_stop.add(row)


def before_scoring(hooks: Hooks, warden: Warden) -> None:
    """Raises UsageError. What it starts lives as long as the warden."""
    try:
        hooks.before("before_scoring", warden, hooks.file.project_root, outputs_in=hooks.run)
    except HookFailed as failure:
        raise UsageError(f"nothing was judged: {failure}") from None


def before_report(hooks: Hooks, caller: Caller) -> None:
    with closing(Warden(caller.interrupt)) as warden:
        if not caller.interrupt.is_set():
            hooks.after("before_report", warden, hooks.file.project_root)
