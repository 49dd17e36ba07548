"""What is being compared. A plain run has one condition; each cell of a `matrix` is another."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from agent_eval_core.agents.base import Agent, AgentSetup
from agent_eval_core.agents.registry import create_agent
from agent_eval_core.config import documents, execution, templates
from agent_eval_core.config.case_files import INPUT_FILES
from agent_eval_core.config.dataset import Case
from agent_eval_core.config.fields import Env
from agent_eval_core.config.schema import SharedFile
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problem, Problems, UsageError, near_miss, reading_files
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.options import RunOptions
from agent_eval_core.plan_checks import is_in_repository
from agent_eval_core.store import layout
from agent_eval_core.store.location import runs_base, slug
from agent_eval_core.workspaces.project_files import ProjectFiles, usual_entries

MAX_CONDITIONS = 1_000
_LONGEST_LABEL = 60
_T = TypeVar("_T")
_OPTION_FACTORS = {
    "model": "model",
    "effort": "effort",
    "subagent": "subagent_model",
    "subagent_model": "subagent_model",
}


@dataclass(frozen=True, kw_only=True)
class Step:
    """One call of an agent. A config without `steps` has a single one, with no id."""

    id: str | None
    agent: Agent
    template: str
    template_key: str
    env: Env
    on_failure: execution.OnFailure
    is_batch: bool

    def text(self, given: Any, earlier_steps: Mapping[str, Any]) -> str:
        """The skill's arguments or the prompt, for a case's input or for a batch's entries."""
        if not self.is_batch:
            return templates.render(self.template, given, earlier_steps)
        if "{prompt}" not in self.template:
            return self.template.strip()
        return self.template.replace("{prompt}", templates.render("{prompt}", given[0] if given else {})).strip()


@dataclass(frozen=True, kw_only=True)
class Condition:
    name: str | None
    levels: Mapping[str, str]
    steps: tuple[Step, ...]
    project_files: ProjectFiles
    hash: str

    @property
    def setup(self) -> AgentSetup:
        return self.steps[0].agent.setup

    def input_of(self, case: Case) -> Any:
        overrides = {name: level for name, level in self.levels.items() if name not in _OPTION_FACTORS}
        return {**case.fields, **overrides} if overrides else case.input

    def input_file_of(self, case: Case) -> dict[str, bytes]:
        """The input file as the agent gets it, by name."""
        given = self.input_of(case)
        if given is not case.input:
            name = case.input_name or "input.yaml"
            return {name: documents.dump(given, name)}
        return {case.input_name: case.input_content} if case.input_name else {}


def build_conditions(suite: Suite, options: RunOptions, problems: Problems) -> list[Condition]:
    factors = dict(sorted(suite.config.matrix.factors.items())) if suite.config.matrix else {}
    # A flag pins its factor to one level.
    factors = {
        name: levels for name, levels in factors.items() if not getattr(options, _OPTION_FACTORS.get(name, ""), None)
    }
    if math.prod(map(len, factors.values())) > MAX_CONDITIONS:
        problems.error("matrix.factors", f"they make more than the limit of {MAX_CONDITIONS:,} conditions")
        return []
    problems.extend(_check_factors(suite, factors))
    conditions = []
    for cell in itertools.product(*factors.values()):
        with problems.collect(), reading_files():
            conditions.append(_build_condition(suite, options, dict(zip(factors, cell, strict=True)), problems))
    return conditions


def _check_factors(suite: Suite, factors: Mapping[str, list[str]]) -> Iterator[Problem]:
    fields = {str(name) for case in suite.cases for name in case.fields}
    calls: list[execution.Execution | execution.Step] = [suite.config.execution, *suite.config.execution.steps]
    used = " ".join([str(suite.config.runner.command), *(call.prompt or call.arguments for call in calls)])
    for name, levels in factors.items():
        key = f"matrix.factors.{name}"
        # Folder names ignore case on macOS.
        for label, count in Counter(_label(name, level).lower() for level in levels).items():
            if count > 1:
                yield Problem(f"two levels would get the same folder name, {label!r}", key)
        if name in _OPTION_FACTORS:
            continue
        if suite.config.execution.mode == "batch":
            yield Problem("sets an input field, which needs mode: case", key)
        for case in suite.cases:
            if not isinstance(case.input, dict):
                yield Problem("cannot be set in an input that is a list", key, case=case.id)
        if suite.cases and name not in fields and not re.search(rf"(\{{|input\W+){re.escape(name)}\b", used):
            likely = near_miss(name, [*_OPTION_FACTORS, *fields])
            ending = f"; did you mean {likely!r}?" if likely else ", so only an agent that reads its input file sees it"
            yield Problem(f"is not a field of any case or template{ending}", key, is_warning=not likely)


def _label(factor: str, level: str) -> str:
    """A level can be a whole prompt, or in a script that folder names leave out."""
    label = slug(f"{factor}-{level}")
    if len(label) > _LONGEST_LABEL or not level.isascii():
        return f"{label[:_LONGEST_LABEL].rstrip('-')}-{hash_value(level)[:8]}"
    return label


def _build_condition(suite: Suite, options: RunOptions, levels: dict[str, str], problems: Problems) -> Condition:
    pinned: dict[str, Any] = {_OPTION_FACTORS[name]: level for name, level in levels.items() if name in _OPTION_FACTORS}
    options = replace(options, **pinned)
    steps = tuple(_build_step(suite, options, step, key, problems) for key, step in _written_steps(suite, options))
    wanted = {} if is_in_repository(suite, options) else _wanted_files(suite, steps, problems)
    private = [suite.dataset, runs_base(), *suite.file.chain, *suite.panel.private_files]
    files = ProjectFiles.gather(wanted, private=private)
    config = suite.config
    shared = config.model_dump(include={"hooks", "inputs", "traces", "permissions"})
    return Condition(
        name="__".join(_label(name, level) for name, level in levels.items()) or None,
        levels=levels,
        steps=steps,
        project_files=files,
        hash=hash_value(
            [levels, shared, config.execution.mode, config.output_paths, files.content_hash(), *map(_describe, steps)]
        ),
    )


def _wanted_files(suite: Suite, steps: Sequence[Step], problems: Problems) -> dict[str, Path]:
    """The project's files and folders that a workspace gets, by their place in it."""
    root = suite.file.project_root
    wanted = usual_entries(root)
    for name in suite.config.execution.symlinks:
        if name in (".git", ".claude", *INPUT_FILES, *layout.BATCH_FILES, *suite.config.output_paths):
            problems.error("execution.symlinks", f"{name!r} is a name that the workspace has for itself")
        elif not (root / name).exists():
            problems.warn("execution.symlinks", f"the project has no {name!r}")
        else:
            wanted[name] = root / name
    for step in steps:
        with problems.collect(step.agent.setup.key):
            wanted.update(step.agent.staged())
    for entry in suite.config.dataset.workspace.files:
        if isinstance(entry, SharedFile):
            with problems.collect("dataset.workspace.files"):
                wanted[entry.dest] = suite.file.find(entry.source)
    return wanted


def _written_steps(suite: Suite, options: RunOptions) -> list[tuple[str, execution.Step]]:
    block = suite.config.execution
    if block.steps:
        if options.skill:
            raise UsageError("--skill cannot be used with execution.steps")
        return [(f"execution.steps[{index}]", step) for index, step in enumerate(block.steps)]
    skill = options.skill or (None if block.prompt else suite.config.skill_name)
    prompt = None if skill else block.prompt
    return [("execution", execution.Step.model_construct(id="", skill=skill, arguments=block.arguments, prompt=prompt))]


def _build_step(suite: Suite, options: RunOptions, step: execution.Step, key: str, problems: Problems) -> Step:
    config = suite.config
    runner, runner_key = (step.runner, f"{key}.runner") if step.runner else (config.runner, "runner")
    effective = {
        "effort": options.effort or runner.effort,
        "env": {**config.execution.env, **runner.env},
        "system_prompt": runner.system_prompt or config.runner.system_prompt,
    }
    plugin_dirs: list[Path] = []
    for path in runner.plugin_dirs:
        with problems.collect(f"{runner_key}.plugin_dirs"):
            plugin_dirs.append(suite.file.find(path))
    model = options.model or config.models.skill
    agent = create_agent(
        AgentSetup(
            runner=runner.model_copy(update=effective),
            key=runner_key,
            permissions=config.permissions,
            skill=step.skill,
            model=model,
            subagent_model=options.subagent_model or config.models.subagent or model,
            timeout=_first_given(step.timeout, options.timeout, default=config.execution.timeout),
            max_budget_usd=_first_given(
                step.max_budget_usd, options.max_budget, default=config.execution.max_budget_usd
            ),
            project_root=suite.file.project_root,
            config_dir=suite.file.folder,
            plugin_dirs=tuple(plugin_dirs),
            project_hooks=config.execution.project_hooks,
            tool_handlers=tuple(config.inputs.tools),
            in_repository=is_in_repository(suite, options),
            hook_model=config.models.hook,
        )
    )
    return Step(
        id=step.id or None,
        agent=agent,
        template=step.prompt or step.arguments,
        template_key=f"{key}.prompt" if step.prompt else f"{key}.arguments",
        env=step.env,
        on_failure=step.on_failure,
        is_batch=config.execution.mode == "batch",
    )


def _first_given(*values: _T | None, default: _T) -> _T:
    return next((value for value in values if value is not None), default)


def _describe(step: Step) -> list[object]:
    setup = step.agent.setup
    try:
        sources = [hash_file(path) for path in step.agent.sources()]
    except UsageError:
        sources = []  # the agent's own check reports it
    limits = (float(setup.timeout), float(setup.max_budget_usd), setup.project_hooks, step.on_failure)
    runner = setup.runner.model_dump(exclude={"plugin_dirs"})
    hook_model = setup.tool_handlers and setup.hook_model
    return [
        hook_model,
        step.id,
        step.template,
        step.env,
        runner,
        setup.skill,
        setup.model,
        setup.subagent_model,
        limits,
        sources,
    ]
