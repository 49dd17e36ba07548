"""`run` and `score`."""

import os
import shlex
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from agent_eval_core.backends.base import Detached
from agent_eval_core.cli import terminal
from agent_eval_core.cli.display import PlainDisplay, display
from agent_eval_core.cli.flags import AsJson, Run
from agent_eval_core.cli.output import print_json, print_problems
from agent_eval_core.cli.several import Ending, run_several
from agent_eval_core.errors import Problem, UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import run as pipeline
from agent_eval_core.pipeline.finish import Finished
from agent_eval_core.pipeline.rescore import rescore
from agent_eval_core.reports.lines import Line
from agent_eval_core.reports.summary import summary
from agent_eval_core.reports.view import RunView
from agent_eval_core.store.location import find_run
from agent_eval_core.store.run_directory import RunDirectory
from agent_eval_core.text import plural, printable

_DEFAULTS = RunOptions()


def run(
    *,
    config: Annotated[list[Path] | None, Parameter(alias="-c", consume_multiple=True)] = None,
    options: Annotated[RunOptions, Parameter(name="*", consume_multiple=True)] = _DEFAULTS,
    json: AsJson = False,
) -> int:
    """Run the agent on every case, judge the results and give the verdict.

    Parameters
    ----------
    config
        One or more of eval.yaml, context-eval.yaml, evals.json or a trigger set. By default, the project's own.
    """
    configs = list({os.path.realpath(path): path for path in config or ()}.values())
    run_one = partial(_plan_only if options.dry_run else _carry_out, as_json=json)
    if len(configs) > 1:
        return run_several(configs, options, run_one, as_json=json)
    ending = run_one(replace(options, config=next(iter(configs), None)))
    if json:
        print_json(ending.data)
    return ending.exit_code


def _plan_only(options: RunOptions, *, as_json: bool) -> Ending:
    plan, notes = pipeline.dry_run(options, PlainDisplay())
    line = Line("quiet", "PLANNED", plural(len(plan.trials), "trial"))
    if as_json:
        trials = [each.planned.model_dump() for each in plan.trials]
        return Ending(0, line, {"plan_hash": plan.hash, "trials": trials, "notes": notes})
    terminal.print_plan(plan)
    print(*map(printable, notes), sep="\n", end="\n" * bool(notes))
    return Ending(0, line)


def _carry_out(options: RunOptions, *, as_json: bool) -> Ending:
    try:
        with display() as shown:
            finished = pipeline.run(options, shown)
    except Detached as job:
        if not as_json:
            print(f"Submitted the job {job.job_id}. There is no verdict yet; get it with: {job.command}")
        # What a job will spend is not known, so it is taken to be all that it may.
        data = {"job_id": job.job_id, "command": job.command}
        return Ending(0, Line("quiet", "SUBMITTED", job.command), data, options.max_cost or 0)
    config = ["--config", str(options.config)] if options.config else []
    config += ["--runner", options.runner] if options.runner != _DEFAULTS.runner else []
    resume = shlex.join(["agent-eval", "run", *config, "--resume", "--run-id", finished.results.manifest.run_id])
    return _end(finished, shown, resume, as_json=as_json)


def score(
    run: Run,
    /,
    *,
    config: Path | None = None,
    no_llm_judges: bool = False,
    llm_judges: bool = False,
    baseline: str | None = None,
    no_baseline: bool = False,
    samples: Annotated[int | None, Parameter(validator=Number(gte=1))] = None,
    no_cache: bool = False,
    max_cost: Annotated[float | None, Parameter(validator=Number(gte=0))] = None,
    parallelism: Annotated[int | None, Parameter(validator=Number(gte=1))] = None,
    no_mlflow: bool = False,
    json: AsJson = False,
) -> int:
    """Judge a stored run again.

    Parameters
    ----------
    config
        The eval.yaml whose judges and thresholds to use. By default, the run's own as it is today.
    no_llm_judges
        Leave out the judges that need a model.
    llm_judges
        Bring them back, if the run left them out.
    baseline
        An earlier run to compare with. By default, the one that the run was compared with.
    no_baseline
        Compare with none.
    samples
        How many times to ask each model judge. By default, the run's own --samples.
    no_cache
        Ask the model judges again, even about evidence that they have seen.
    max_cost
        US dollars for the judges.
    parallelism
        How many trials are judged at once.
    no_mlflow
        Do not track this run.
    """
    if (llm_judges and no_llm_judges) or (baseline and no_baseline):
        flag = "llm-judges" if llm_judges and no_llm_judges else "baseline"
        raise UsageError(f"--{flag} and --no-{flag} exclude each other")
    # Flags about model judges would mean nothing if those stayed left out.
    undone = {"no_llm_judges": llm_judges or samples or no_cache, "baseline": no_baseline}
    options = RunOptions(
        config=config,
        no_llm_judges=no_llm_judges,
        baseline=baseline,
        samples=samples,
        no_cache=no_cache,
        max_cost=max_cost,
        parallelism=parallelism,
        no_mlflow=no_mlflow,
    )
    with display() as shown:
        finished = rescore(RunDirectory(find_run(run)), options, shown, [name for name in undone if undone[name]])
    return conclude(finished, shown, None, as_json=json)


def conclude(finished: Finished, shown: PlainDisplay, resume: str | None, *, as_json: bool) -> int:
    ending = _end(finished, shown, resume, as_json=as_json)
    if as_json:
        print_json(ending.data)
    return ending.exit_code


def _end(finished: Finished, shown: PlainDisplay, resume: str | None, *, as_json: bool) -> Ending:
    """Prints all but the JSON."""
    results, data = finished.results, {}
    links = [link for tracked in finished.tracking for link in tracked.links.items()]
    if as_json:
        data = {"links": dict(links), **summary(results)}
    else:
        has_work_left = not all(row.is_settled for row in results.rows)
        is_unfinished = shown.signal or results.gate.verdict == "incomplete" or results.counts.unmeasured
        terminal.print_run(
            results, [*links, *([("Finish", resume)] if resume and is_unfinished and has_work_left else [])]
        )
    print_problems(Problem(tracked.error) for tracked in finished.tracking if tracked.error)
    if shown.signal:
        print("Interrupted. What had finished is saved.", file=sys.stderr)
    exit_code = 128 + shown.signal if shown.signal else finished.exit_code
    data = {"run_dir": short_path(results.path), "exit_code": exit_code, **data}
    return Ending(exit_code, RunView(results).verdict, data, sum(row.total_cost_usd for row in results.rows))
