"""Checks that the ways of running which a config asks for go together."""

from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problems, did_you_mean
from agent_eval_core.options import RunOptions
from agent_eval_core.workspaces.repository import open_repository

CASE_PHASES = ("before_each", "after_each")
STEP_PHASES = ("before_step", "after_step")


def is_in_repository(suite: Suite, options: RunOptions) -> bool:
    execution = suite.config.execution
    is_asked = suite.config.runner.workspace_mode == "repo"
    return is_asked and execution.mode == "case" and bool(execution.prompt) and not options.skill


def check_execution(suite: Suite, options: RunOptions, problems: Problems) -> None:
    config, in_repository = suite.config, is_in_repository(suite, options)
    runners = {"runner": config.runner} | {
        f"execution.steps[{n}].runner": step.runner for n, step in enumerate(config.execution.steps)
    }
    for key, runner in runners.items():
        if runner and runner.workspace_mode and not in_repository:
            problems.warn(
                f"{key}.workspace_mode", "needs mode: case and execution.prompt; the agent gets copies instead"
            )
    if in_repository:
        with problems.collect("runner.workspace_mode"):
            open_repository(suite.file.project_root)
    if mode := "batch mode" if config.execution.mode == "batch" else "workspace_mode: repo" if in_repository else None:
        unused = {f"hooks.{phase}": getattr(config.hooks, phase) for phase in CASE_PHASES}
        unused["dataset.workspace.files"] = [
            name for name in config.dataset.workspace.files if in_repository or isinstance(name, str)
        ]
        for key in filter(unused.get, unused):
            problems.warn(key, f"has no effect in {mode}")
    _check_experiment(suite, options, problems)
    _check_steps(suite, problems)
    _check_batch_patterns(suite, problems)


def _check_experiment(suite: Suite, options: RunOptions, problems: Problems) -> None:
    config, tasks = suite.config, {case.id: case.task for case in suite.cases if case.task}
    if config.agent and config.agents:
        problems.error("agents", "agent and agents exclude each other")
    if config.profiles and "repo" not in suite.file.data:
        problems.error("repo", "is needed by an agent profile: the path of a git repository")
    if config.profiles and config.execution.steps:
        problems.error("execution.steps", "cannot be run by an agent profile; use runner")
    if tasks and config.execution.mode == "batch":
        problems.error("execution.mode", "a batch has one workspace, and each task needs its own")
    if is_in_repository(suite, options) and (tasks or config.variants or options.ablate):
        message = "repo works in the project itself, so it cannot go with tasks, variants or --ablate"
        problems.error("runner.workspace_mode", message)
    if options.gold and any(case.is_listed for case in suite.cases):
        problems.error(None, "--gold needs a dataset with a folder for each case")
    for case, task in tasks.items():
        if task.repo_ref and not config.repo:
            problems.error("repo", "is needed by a case that has a repo_ref", case)
        expected = task.expected_outcome
        if expected and (expected.files or expected.forbidden_paths) and not (task.hard_evaluation or task.soft):
            problems.warn(config.dataset_key, "expected_outcome is not checked without hard_evaluation: {}", case)


def _check_steps(suite: Suite, problems: Problems) -> None:
    config = suite.config
    ids = [step.id for step in config.execution.steps]
    for phase in STEP_PHASES:
        if getattr(config.hooks, phase) and not ids:
            problems.warn(f"hooks.{phase}", "has no effect without execution.steps")
    for judge in config.judges:
        if judge.step and judge.step not in ids:
            problems.error(
                f"judges[{judge.name}].step", f"there is no step {judge.step!r}{did_you_mean(judge.step, ids)}"
            )


def _check_batch_patterns(suite: Suite, problems: Problems) -> None:
    for index, output in enumerate(suite.config.outputs):
        if output.batch_pattern in ("", "*") or suite.config.execution.mode != "batch":
            continue
        try:
            is_numbered = output.batch_pattern.format(n=1) != output.batch_pattern.format(n=2)
        except (LookupError, ValueError, AttributeError, TypeError):
            is_numbered = False
        if not is_numbered:
            problems.error(f"outputs[{index}].batch_pattern", "must be * or hold the entry's number, as in RFE-{n:03d}")
