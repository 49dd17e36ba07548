"""Everything that happens before a run may spend anything: load, check and plan."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agent_eval_core.budget import Budget
from agent_eval_core.config.environment import redactor_for
from agent_eval_core.config.load import ConfigFile, load_config
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.config.suite import load_suite
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.judges.scorer import Scorer
from agent_eval_core.llm.models import Models
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.plan import Plan, make_plan
from agent_eval_core.records import Row
from agent_eval_core.redaction import Redactor, marker
from agent_eval_core.store.location import find_run, stored_runs
from agent_eval_core.store.manifest import Pins
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.text import some


@dataclass(frozen=True, kw_only=True)
class Prepared:
    plan: Plan
    problems: Problems
    """Not raised yet, so that the caller can add its own and report them all at once."""
    redactor: Redactor
    models: Models
    scorer: Scorer
    resumed: RunDirectory | None
    started: float
    """On the monotonic clock."""


@contextmanager
def prepare(options: RunOptions, caller: Caller, pins: Pins | None = None) -> Iterator[Prepared]:
    """It needs no agent, key or network, and writes nothing."""
    problems, started = Problems(), time.monotonic()
    file = load_config(options.config, problems)
    problems = file.attributing(problems)
    resumed = _run_to_resume(file, options.run_id) if options.resume else None
    if resumed:
        options = options.continuing(resumed.manifest.options)
    suite = load_suite(file.with_dataset(options.tasks), options, problems, resumed.manifest.pins if resumed else pins)
    plan = make_plan(suite, options, problems)
    logins = {name: value for step in plan.steps for name, value in step.agent.login_variables().items()}
    redactor = redactor_for(file, logins)
    budget = budget_for(file.config, options)
    models = Models(redactor, budget, use_cache=not options.no_cache)
    with Scorer(plan.suite.panel, models, caller.interrupt, plan.parallelism) as scorer:
        scorer.check(problems)
        yield Prepared(
            plan=plan,
            problems=problems,
            redactor=redactor,
            models=models,
            scorer=scorer,
            resumed=resumed,
            started=started,
        )


def budget_for(config: EvalConfig, options: RunOptions) -> Budget:
    limits = (options.max_cost, config.models.providers.openrouter.budget.run_usd)
    return Budget(next((limit for limit in limits if limit is not None), None))


def _run_to_resume(file: ConfigFile, run_id: str | None) -> RunDirectory:
    if run_id:
        return RunDirectory(find_run(run_id, file.runs_folder))
    unfinished = [run for run in map(RunDirectory, stored_runs(file.runs_folder)) if _is_unfinished(run)]
    if not unfinished:
        raise UsageError(f"--resume: {file.eval_name} has no unfinished run")
    return max(unfinished, key=lambda run: run.metadata.created_at)


def _is_unfinished(run: RunDirectory) -> bool:
    with suppress(UsageError):  # another tool's run, or a newer format
        return not run.metadata.finished_at or not all(row.is_settled for row in run.rows())
    return False


def check_unchanged(plan: Plan, run: RunDirectory, problems: Problems) -> None:
    if plan.hash == run.manifest.plan_hash:
        return
    before = {trial.case_id: trial for trial in run.manifest.case_matrix}
    now = {trial.id: trial.planned for trial in plan.trials}
    if differing := sorted(before.keys() ^ now.keys()):
        change = f"the trials are not the same ({some(differing, 3)})"
    elif edited := sorted({now[name].task_id for name in now if now[name].task_hash != before[name].task_hash}):
        change = f"the input of {some(edited, 3)} was edited"
    else:
        change = "the agent's settings, prompt, skills or other files are different"
    problems.error(None, f"--resume: the plan of {short_path(Path(run.path))} has changed: {change}; start a new run")


def warn_of_unknown_secrets(to_judge: Iterable[Row], redactor: Redactor, problems: Problems) -> None:
    for name in sorted({name for row in to_judge for name in row.redacted} - redactor.secrets.keys()):
        problems.warn(None, f"{name} is not set, so judges see {marker(name)} where the run had its value")
