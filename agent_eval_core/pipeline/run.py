"""`run`: from a config to a verdict."""

import time
from functools import partial
from pathlib import Path

from agent_eval_core import extensions
from agent_eval_core.backends.base import Backend
from agent_eval_core.errors import UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.describe import manifest_of, metadata_of
from agent_eval_core.pipeline.execution import Execution, before_report
from agent_eval_core.pipeline.finish import Finished, finish
from agent_eval_core.pipeline.gold import REFERENCE, save_references
from agent_eval_core.pipeline.hooks import Hooks
from agent_eval_core.pipeline.preflight import clean, preflight
from agent_eval_core.pipeline.prepare import Prepared, check_unchanged, prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.plan import Plan
from agent_eval_core.store.location import free_run_path, run_path
from agent_eval_core.store.run_directory import RunDirectory, RunIdTaken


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
            hooks = Hooks.of(prepared.plan.suite.file, directory, prepared.redactor, caller.warn)
            rows = Execution(prepared, directory, hooks, caller).carry_out(backend, lock)
            if options.gold and not caller.interrupt.is_set():
                saved = save_references(prepared.plan, directory, rows)
                caller.tell(f"--gold saved the outputs of {', '.join(saved) or 'no case'} in {REFERENCE}/")
            return finish(
                directory,
                rows,
                caller,
                prepared.models,
                seconds=time.monotonic() - started,
                tracked=not options.no_mlflow,
                before_report=partial(before_report, hooks, caller),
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
        if found.stale_files and plan.in_repository and not options.clean:
            stale = short_path(found.stale_files[0])
            raise UsageError(f"the agent could read leftovers such as {stale}; delete them, or add --clean")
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
