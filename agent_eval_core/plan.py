"""Case x condition x repetition: every trial is planned, checked and hashed before any runs."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agent_eval_core.agents.base import NO_MODEL_NAMED
from agent_eval_core.conditions import Condition, Step, build_conditions
from agent_eval_core.config import templates
from agent_eval_core.config.case import Case
from agent_eval_core.config.fields import MAX_NAME_BYTES, one_segment
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problems, UsageError
from agent_eval_core.hashing import hash_value
from agent_eval_core.options import RunOptions
from agent_eval_core.plan_checks import CASE_PHASES, STEP_PHASES, check_execution, is_in_repository
from agent_eval_core.records import PlannedTrial

MAX_TRIALS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Trial:
    planned: PlannedTrial
    case: Case
    condition: Condition

    @property
    def id(self) -> str:
        return self.planned.case_id


@dataclass(frozen=True, kw_only=True)
class Plan:
    suite: Suite
    options: RunOptions
    conditions: Sequence[Condition]
    repetitions: int
    trials: Sequence[Trial]

    @property
    def hash(self) -> str:
        return hash_value([(trial.id, trial.planned.task_hash, trial.condition.hash) for trial in self.trials])

    @property
    def running_order(self) -> list[Trial]:
        """The conditions take turns at going first, since the first meets cold caches."""
        count = len(self.conditions)
        blocks = (self.trials[start : start + count] for start in range(0, len(self.trials), count))
        return [block[(number + place) % count] for number, block in enumerate(blocks) for place in range(count)]

    @property
    def steps(self) -> list[Step]:
        """Of every condition."""
        return [step for condition in self.conditions for step in condition.steps]

    @property
    def parallelism(self) -> int:
        wanted = self.options.parallelism or self.suite.config.execution.parallelism
        return 1 if self.in_repository else max(1, wanted)

    @property
    def longest_trial_seconds(self) -> float:
        """If it ran into every one of its time limits."""
        working = max(sum(step.agent.setup.timeout for step in condition.steps) for condition in self.conditions)
        tasks = (case.task for case in self.suite.cases if case.task)
        return working + max((task.longest_seconds(self.suite.config.evaluation) for task in tasks), default=0)

    @property
    def in_repository(self) -> bool:
        return is_in_repository(self.suite, self.options)

    @cached_property
    def has_case_hooks(self) -> bool:
        config = self.suite.config
        has_any = any(getattr(config.hooks, phase) for phase in (*CASE_PHASES, *STEP_PHASES))
        return has_any and config.execution.mode == "case" and not self.in_repository


def batch_entries(cases: Sequence[Case]) -> list[Any]:
    """The items of `batch.yaml`. An input that is a list gives several."""
    return [entry for case in cases for entry in (case.input if isinstance(case.input, list) else [case.input])]


def make_plan(suite: Suite, options: RunOptions, problems: Problems) -> Plan:
    _check_options(options, problems)
    conditions = build_conditions(suite, options, problems)
    check_execution(suite, options, problems)
    if options.gold and len(conditions) > 1:
        problems.error(None, "--gold needs a single condition; choose one with flags such as --model and --variant")
    for condition in conditions:
        for step in condition.steps:
            _check_step(step, condition, suite.cases, problems)
    matrix = suite.config.matrix
    repetitions = options.trials or suite.config.execution.trials or (matrix.replications if matrix else 1)
    if len(suite.cases) * len(conditions) * repetitions > MAX_TRIALS:
        problems.error(None, f"the plan has more than the limit of {MAX_TRIALS:,} trials")
        problems.raise_errors()
    trials = [
        _trial(suite, case, condition, repetition, repetitions)
        for case, repetition, condition in itertools.product(suite.cases, range(1, repetitions + 1), conditions)
    ]
    _check_names(trials, suite.config.dataset_key, problems)
    return Plan(suite=suite, options=options, conditions=conditions, repetitions=repetitions, trials=trials)


def _trial(suite: Suite, case: Case, condition: Condition, repetition: int, repetitions: int) -> Trial:
    parts = (case.label, condition.name, f"trial-{repetition}" if repetitions > 1 else None)
    ref = suite.ref_of(case)
    commit = suite.source.pins.commits.get(ref) if suite.source and ref else None
    planned = PlannedTrial(
        case_id="__".join(filter(None, parts)),
        task_id=case.id,
        variant=condition.arm.name_without_profile,
        agent_name=condition.steps[0].agent.name,
        condition=condition.name,
        is_control=condition.arm.is_control,
        repo_ref=ref,
        repo_commit=commit,
        trial_index=repetition,
        task_hash=case.hash_at(commit),
        variant_hash=condition.hash,
        answers_hash=case.answers_hash,
    )
    return Trial(planned=planned, case=case, condition=condition)


def _check_names(trials: Sequence[Trial], key: str, problems: Problems) -> None:
    # Levels that collide are reported with their factor, and not again for each case.
    places = {(trial.id, trial.case.id, trial.condition.name) for trial in trials}
    counts = Counter(trial_id for trial_id, _, _ in places)
    for trial in trials:
        if counts[trial.id] > 1:
            problems.error(key, f"two trials would share the folder name {trial.id!r}")
        if len(os.fsencode(trial.id)) > MAX_NAME_BYTES:
            message = f"the name of a trial's folder would be over the limit of {MAX_NAME_BYTES} bytes"
            problems.error(key, message, trial.case.id)


def _check_options(options: RunOptions, problems: Problems) -> None:
    for name, least in (
        ("trials", 1),
        ("parallelism", 1),
        ("samples", 1),
        ("max_tasks", 1),
        ("timeout", 0),
        ("max_budget", 0),
        ("max_cost", 0),
    ):
        value = getattr(options, name)
        if value is not None and not least <= value < math.inf:
            problems.error(None, f"--{name.replace('_', '-')} must be a number of at least {least}")
    try:
        one_segment(options.skill or "")
    except ValueError as error:
        problems.error(None, f"--skill: {error}")
    if options.force and not options.clean:
        problems.error(None, "--force only goes with --clean")
    if options.resume and options.clean:
        problems.error(None, "--resume and --clean exclude each other")


class _Unknown(str):
    """Stands for what an earlier step will give, so that a template's other mistakes are found before the run."""

    def __getitem__(self, *_: Any) -> Any:
        return self

    strip = split = rsplit = splitlines = partition = rpartition = __getitem__  # type: ignore[assignment]


def _check_step(step: Step, condition: Condition, cases: Sequence[Case], problems: Problems) -> None:
    agent, setup = step.agent, step.agent.setup
    if agent.needs_prompt and not setup.skill and not step.template:
        problems.error("execution.prompt", "there is nothing to run: set execution.skill or execution.prompt")
    if setup.tool_handlers and not agent.intercepts_tools:
        problems.error("inputs.tools", f"the tool calls of a {agent.name} agent cannot be intercepted")
    if setup.in_repository and not agent.runs_in_repository:
        problems.error("runner.workspace_mode", f"a {agent.name} agent cannot run in the project itself")
    inputs = {"batch": batch_entries(cases)} if step.is_batch else {case.id: condition.input_of(case) for case in cases}
    earlier = itertools.takewhile(lambda other: other is not step, condition.steps)
    handed_on = {
        other.id or "": {"output": _Unknown("text"), "exit_code": 0, "files": _Unknown("text")} for other in earlier
    }
    fields = {case: given if isinstance(given, dict) else {} for case, given in inputs.items()}
    with problems.collect(setup.key):
        problems.extend(agent.check(fields))
    for doubt in templates.doubts(step.template, {str(name) for given in fields.values() for name in given}):
        problems.warn(step.template_key, doubt)
    for case, given in inputs.items():
        with problems.collect(step.template_key, case):
            text = step.text(given, handed_on)
            if agent.needs_prompt and step.template and not setup.skill and not text:
                raise UsageError("the prompt comes out empty")
            with problems.collect(f"{setup.key}.command", case):
                agent.check_call(text, fields[case])


def check_agents(plan: Plan, problems: Problems) -> str:
    """Checks what only a real run needs: a model and the installed agents. Returns the first one's version."""
    versions = []
    for step in plan.steps:
        if step.agent.needs_model and not step.agent.setup.model:
            problems.error("models.skill", NO_MODEL_NAMED)
        with problems.collect(f"{step.agent.setup.key}.type"):
            versions.append(step.agent.installed_version)
    return next(filter(None, versions), "")
