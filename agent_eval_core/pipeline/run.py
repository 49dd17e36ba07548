"""`run`: from a config to a verdict."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from agent_eval_core import extensions
from agent_eval_core.backends.base import Backend, Job
from agent_eval_core.errors import UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.describe import manifest_of, metadata_of
from agent_eval_core.pipeline.finish import Finished, finish
from agent_eval_core.pipeline.preflight import clean, preflight
from agent_eval_core.pipeline.prepare import Prepared, check_unchanged, prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.plan import Plan, Trial
from agent_eval_core.records import Outcome, Row, TrialResult
from agent_eval_core.store.answers import save_answers
from agent_eval_core.store.location import free_run_path, run_path
from agent_eval_core.store.run_directory import RunDirectory, RunIdTaken
from agent_eval_core.workspaces.scratch import Scratch


def dry_run(options: RunOptions, caller: Caller) -> Plan:
    with prepare(options, caller) as prepared:
        _check(prepared, caller)
        return prepared.plan


def run(options: RunOptions, caller: Caller | None = None) -> Finished:
    """Raises UsageError, with every problem found, before anything is started or written."""
    caller = caller or Caller()
    started = time.monotonic()
    with prepare(options, caller) as prepared:
        backend, version, in_the_way = _check(prepared, caller)
        steps = (step for condition in prepared.plan.conditions for step in condition.steps)
        if [step for step in steps if step.agent.get_ready(prepared.models, caller.note)]:
            return run(options, caller)
        clean(in_the_way, caller, is_forced=options.force)
        directory = prepared.resumed or _create(prepared, version)
        with directory.locked() as lock:
            rows = _Execution(prepared, directory, caller).carry_out(backend, lock)
            return finish(
                directory,
                rows,
                caller,
                prepared.models,
                seconds=time.monotonic() - started,
                tracked=not options.no_mlflow,
            )


def _check(prepared: Prepared, caller: Caller) -> tuple[Backend, str, list[Path]]:
    """Returns the backend, the agent's version, and what `--clean` is to delete."""
    plan, problems, options = prepared.plan, prepared.problems, prepared.plan.options
    with problems.collect():
        backend: Backend = extensions.load("backends", options.runner)()
        version = backend.check(plan, problems)
    prepared.scorer.check_ready(problems)
    with problems.collect():
        found = preflight(plan.suite.file, None if options.resume else options.run_id, None)
        if found.taken_run and not options.clean:
            raise RunIdTaken(found.taken_run)
    if prepared.resumed:
        problems.raise_errors()
        check_unchanged(plan, prepared.resumed, problems)
    problems.raise_errors()
    caller.warn(problems.warnings)
    return backend, version, found.in_the_way if options.clean else []


def _create(prepared: Prepared, agent_version: str) -> RunDirectory:
    plan = prepared.plan
    name, run_id, setup = plan.suite.file.eval_name, plan.options.run_id, plan.conditions[0].setup
    label = "matrix" if len(plan.conditions) > 1 else setup.model or setup.runner.type
    while True:
        path = run_path(name, run_id) if run_id else free_run_path(name, label)
        try:
            manifest = manifest_of(plan, path.name, prepared.redactor)
            return RunDirectory.create(path, manifest, metadata_of(plan, path.name, agent_version))
        except RunIdTaken:
            if run_id:
                raise
        except OSError as error:
            raise UsageError(f"the run cannot be stored in {path.parent}: {error.strerror}") from None


class _Execution:
    """Hands the trials that are still to do to the backend, and each one that ends to the judges."""

    def __init__(self, prepared: Prepared, run: RunDirectory, caller: Caller) -> None:
        self._prepared, self._run, self._caller = prepared, run, caller
        self._rows: dict[str, Row] = {}
        self._stopped: dict[str | None, str] = {}
        """Why a condition's remaining trials are not started."""

    def carry_out(self, backend: Backend, lock: BinaryIO) -> list[Row]:
        plan, run, scorer = self._prepared.plan, self._run, self._prepared.scorer
        earlier = self._take_over() if self._prepared.resumed else []
        save_answers(
            run.path, plan.suite.cases, self._prepared.redactor.fresh(), replacing=bool(self._prepared.resumed)
        )
        self._caller.run_started(run.path, len(plan.trials), sum(row.is_settled for row in earlier))
        self._rows = {row.case_id: row for row in earlier}
        for row in earlier:
            if not row.is_settled:
                scorer.submit(run.path, row, self._save)
        with self._scratch(lock) as scratch:
            job = Job(
                plan=plan,
                trials=[trial for trial in plan.trials if trial.id not in self._rows],
                run=run,
                scratch=scratch,
                redactor=self._prepared.redactor,
                interrupt=self._caller.interrupt,
                begin=self._begin,
                end=self._end,
            )
            backend.execute(job)
        scorer.wait()
        return [run.completed(trial.planned, self._rows.get(trial.id)) for trial in plan.trials]

    def _take_over(self) -> Sequence[Row]:
        """Keeps the measured trials of an earlier process, and forgets the others."""
        plan, run = self._prepared.plan, self._run
        run.reopen()
        run.save_manifest(manifest_of(plan, run.manifest.run_id, self._prepared.redactor))
        rows = run.rows()
        measured = [row for row in rows if row.is_measured]
        run.save_rows(measured)
        for row in rows:
            if not row.is_measured:
                run.forget_trial(row.case_id)
        return measured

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

    def _begin(self, trial: Trial) -> bool:
        if reason := self._stopped.get(trial.condition.name):
            self._save(Row.of(trial.planned, TrialResult(outcome=Outcome.UNMEASURED, error=f"never started: {reason}")))
        else:
            self._caller.trial_started(trial.id)
        return not reason

    def _end(self, trial: Trial, result: TrialResult) -> None:
        if result.stops_run:
            self._stopped[trial.condition.name] = result.error or "an earlier trial failed"
        self._rows[trial.id] = row = Row.of(trial.planned, result)
        self._prepared.scorer.submit(self._run.path, row, self._save)

    def _save(self, row: Row) -> None:
        self._rows[row.case_id] = row
        self._run.append(row)
        self._caller.trial_judged(row)
