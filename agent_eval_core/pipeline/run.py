"""`run`: from a config to a verdict."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, NamedTuple

from agent_eval_core import extensions
from agent_eval_core.backends.base import Backend, RemoteBackend
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import reuse
from agent_eval_core.pipeline.describe import manifest_of, metadata_of
from agent_eval_core.pipeline.execution import Execution, before_report
from agent_eval_core.pipeline.finish import Finished, finish
from agent_eval_core.pipeline.gold import REFERENCE, check_references, save_references
from agent_eval_core.pipeline.hooks import Hooks
from agent_eval_core.pipeline.preflight import clean, preflight
from agent_eval_core.pipeline.prepare import Prepared, check_unchanged, prepare, warn_of_unknown_secrets
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.plan import Plan
from agent_eval_core.records import Row
from agent_eval_core.store.answers import save_answers
from agent_eval_core.store.location import run_path, slug, unused_path
from agent_eval_core.store.manifest import Pins
from agent_eval_core.store.run_directory import NEVER_STARTED, RunDirectory, RunIdTaken


class _Checked(NamedTuple):
    backend: Backend | RemoteBackend
    agent_version: str
    notes: list[str]
    to_delete: list[Path]


def dry_run(options: RunOptions, caller: Caller) -> tuple[Plan, list[str]]:
    """The plan, and what the backend has to add."""
    with prepare(options, caller) as prepared:
        return prepared.plan, _check(prepared, caller).notes


def run(options: RunOptions, caller: Caller | None = None) -> Finished:
    """Raises UsageError, with every problem found, before anything is started or written."""
    with open_session(options, caller or Caller()) as session:
        if isinstance(session.backend, RemoteBackend):
            finished = session.backend.carry_out(session)
        else:
            session.open()
            finished = session.finish(session.execute(), tracked=not options.no_mlflow)
        if options.gold and not session.caller.interrupt.is_set():
            saved = save_references(session.prepared.plan, session.directory, finished.results.rows)
            session.caller.tell(f"--gold saved the outputs of {', '.join(saved) or 'no case'} in {REFERENCE}/")
        return finished


class Session:
    """A run that has been checked and is locked: `open` it, `execute` it and `finish` it."""

    def __init__(
        self, prepared: Prepared, backend: Backend | RemoteBackend, run: RunDirectory, lock: BinaryIO, caller: Caller
    ) -> None:
        self.prepared, self.backend, self.directory, self.caller = prepared, backend, run, caller
        self._lock = lock
        self._hooks = Hooks.of(prepared.plan.suite.file, run, prepared.redactor, caller.warn)
        self._earlier: list[Row] = []

    def open(self) -> list[Row]:
        """Keeps the measured trials of an earlier process, and forgets the others. Returns a row for each trial."""
        plan, redactor, is_resumed = self.prepared.plan, self.prepared.redactor, bool(self.prepared.resumed)
        run = self.directory
        save_answers(run.path, plan.suite.cases, redactor.fresh(), replacing=is_resumed)
        if is_resumed:
            run.reopen()
            run.save_manifest(manifest_of(plan, run.manifest.run_id, redactor))
            rows = run.rows()
            self._earlier = [row for row in rows if row.is_measured]
            discarded = sum(row.total_cost_usd for row in rows if not row.is_measured)
            run.save_metadata(run.metadata.changed(discarded_cost_usd=run.metadata.discarded_cost_usd + discarded))
            run.save_rows(self._earlier)
        kept = {row.case_id: row for row in self._earlier}
        for trial in plan.trials if is_resumed else ():
            if trial.id not in kept:
                run.forget_trial(trial.id)
        if plan.options.reuse and isinstance(self.backend, Backend):
            reusable = reuse.find_reusable(plan, done=kept)
            self._earlier += reuse.take_over(reusable, run, redactor)
            self.caller.tell(reusable.summary(len(plan.trials) - len(kept)))
            kept = {row.case_id: row for row in self._earlier}
        return [kept.get(trial.id) or Row.of(trial.planned, NEVER_STARTED) for trial in plan.trials]

    def execute(self, only: Collection[str] | None = None) -> list[Row]:
        """Runs and judges the trials that are not settled, or `only` some of them. Returns a row for each trial."""
        assert isinstance(self.backend, Backend)
        execution = Execution(self.prepared, self.directory, self._hooks, self.caller)
        return execution.carry_out(self.backend, self._lock, self._earlier, only)

    def finish(self, rows: Sequence[Row], *, tracked: bool) -> Finished:
        return finish(
            self.directory,
            rows,
            self.caller,
            self.prepared.models,
            seconds=time.monotonic() - self.prepared.started,
            tracked=tracked,
            before_report=lambda: before_report(self._hooks, self.caller),
        )


@contextmanager
def open_session(
    options: RunOptions, caller: Caller, *, backend: Backend | None = None, pins: Pins | None = None
) -> Iterator[Session]:
    """A `backend` takes the place of the one that the options name."""
    with prepare(options, caller, pins) as prepared:
        checked = _check(prepared, caller, backend)
        if [step for step in prepared.plan.steps if step.agent.get_ready(prepared.models, caller.tell)]:
            # A file that the plan depends on was just written.
            with open_session(options, caller, backend=backend, pins=pins) as session:
                yield session
            return
        clean(checked.to_delete, caller, is_forced=options.force)
        directory = prepared.resumed or _create(prepared, checked.agent_version)
        with directory.locked() as lock:
            if prepared.resumed:
                directory.reload()  # another process may have had the run since it was checked
            if checked.agent_version and not directory.metadata.agent_version:
                directory.save_metadata(directory.metadata.changed(agent_version=checked.agent_version))
            yield Session(prepared, checked.backend, directory, lock, caller)


def _check(prepared: Prepared, caller: Caller, given: Backend | None = None) -> _Checked:
    plan, problems, options = prepared.plan, prepared.problems, prepared.plan.options
    with problems.collect():
        found = preflight(plan.suite.file, None if options.resume else options.run_id, None)
        if found.taken_run and not options.clean:
            raise RunIdTaken(found.taken_run)
        if found.stale_files and plan.in_repository and not options.clean:
            stale = short_path(found.stale_files[0])
            raise UsageError(f"the agent could read leftovers such as {stale}; delete them, or add --clean")
    if options.gold:
        check_references(plan, problems)
    if prepared.resumed:
        problems.raise_errors()
        check_unchanged(plan, prepared.resumed, problems)
        to_judge = (row for row in prepared.resumed.rows() if row.is_measured and not row.is_settled)
        warn_of_unknown_secrets(to_judge, prepared.redactor, problems)
    version, notes = "", []
    with problems.collect():
        backend: Backend | RemoteBackend = given or extensions.load("backends", options.runner)()
        if (options.env or options.image) and not getattr(backend, "has_containers", False):
            problems.error(None, "--env and --image go with --runner harbor")
        if isinstance(backend, RemoteBackend):
            notes = backend.check(plan, prepared.redactor, problems)
        else:
            version = backend.check(plan, problems)
            prepared.scorer.check_ready(problems)
            if options.shards != 1 or options.detach:
                raise UsageError(f"--shards and --detach do not go with --runner {options.runner}")
    with problems.collect():
        if options.reuse:
            reuse.open_earlier(plan)
    problems.raise_errors()
    if options.reuse and options.dry_run and isinstance(backend, Backend):
        notes = [reuse.find_reusable(plan).summary(len(plan.trials))]
    caller.warn(problems.warnings)
    return _Checked(backend, version, notes, found.in_the_way if options.clean else [])


def _create(prepared: Prepared, agent_version: str) -> RunDirectory:
    plan = prepared.plan
    folder, run_id = plan.options.stored_in or plan.suite.file.runs_folder, plan.options.run_id
    while True:
        path = run_path(folder, run_id) if run_id else unused_path(folder, _usual_id(plan))
        try:
            manifest = manifest_of(plan, path.name, prepared.redactor)
            return RunDirectory.create(path, manifest, metadata_of(plan, manifest, agent_version, prepared.redactor))
        except RunIdTaken:
            if run_id:
                raise
        except OSError as error:
            raise UsageError(f"the run cannot be stored in {path.parent}: {error.strerror}") from None


def _usual_id(plan: Plan) -> str:
    config, setup, moment = plan.suite.config, plan.conditions[0].setup, datetime.now()
    if config.profiles:
        return f"{moment:%Y%m%d-%H%M%S}"
    several = "matrix" if config.matrix else "ablation" if plan.options.ablate else "variants"
    label = several if len(plan.conditions) > 1 else setup.model or setup.runner.type
    return f"{moment:%Y-%m-%d}-{slug(label)[:100]}"
