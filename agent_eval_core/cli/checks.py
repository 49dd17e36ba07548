"""`validate`, `schema` and `preflight`."""

from agent_eval_core.cli.display import PlainDisplay
from agent_eval_core.cli.flags import AsJson, Config
from agent_eval_core.cli.output import print_json, print_problems
from agent_eval_core.config.json_schema import schema_text
from agent_eval_core.config.load import load_config
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import preflight as leftovers
from agent_eval_core.pipeline.prepare import prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.text import plural

_PREFLIGHT_CODES = {"CLEAN": 0, "DIRTY": 1, "MISSING_BASELINE": 2}


def validate(config: Config = None, *, no_llm_judges: bool = False, json: AsJson = False) -> int:
    """Check a suite without running it.

    Parameters
    ----------
    no_llm_judges
        Leave out the judges that need a model.
    """
    try:
        with prepare(RunOptions(config=config, no_llm_judges=no_llm_judges), Caller()) as prepared:
            prepared.problems.raise_errors()
    except UsageError as error:
        if not json:
            raise
        print_json({"valid": False, "problems": [vars(problem) for problem in error.problems]})
        return 2
    warnings, suite = prepared.problems.warnings, prepared.plan.suite
    if json:
        print_json({"valid": True, "problems": [vars(problem) for problem in warnings]})
    else:
        print_problems(warnings)
        sizes = ((len(suite.cases), "case"), (len(suite.panel.members), "judge"), (len(warnings), "warning"))
        print(f"{short_path(suite.file.path)} is valid: {', '.join(plural(*size) for size in sizes)}")
    return 0


def schema() -> None:
    """Print the JSON Schema of eval.yaml, for editors."""
    print(schema_text(), end="")


def preflight(
    *,
    config: Config = None,
    run_id: str | None = None,
    baseline: str | None = None,
    clean: bool = False,
    force: bool = False,
    json: AsJson = False,
) -> int:
    """Check for leftovers, a taken run id and a missing baseline.

    Parameters
    ----------
    run_id
        The id that the run will get.
    baseline
        The run that it will be compared with.
    clean
        Delete what stands in the way, after listing it and asking.
    force
        With --clean, do not ask.
    """
    file = load_config(config, Problems())
    found = leftovers.preflight(file, run_id, baseline)
    if clean and found.status == "DIRTY":
        leftovers.clean(found.in_the_way, PlainDisplay(), is_forced=force)
        found = leftovers.preflight(file, run_id, baseline)
    paths = list(map(short_path, found.in_the_way))
    if json:
        print_json({"status": found.status, "in_the_way": paths, "missing_baseline": found.missing_baseline})
    else:
        print("\n  ".join(filter(None, (found.status, found.missing_baseline, *paths))))
    return _PREFLIGHT_CODES[found.status]
