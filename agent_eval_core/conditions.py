"""What is being compared. A plain run has one condition; each arm of an experiment is another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from agent_eval_core import ablation
from agent_eval_core.agents.base import Agent, AgentSetup
from agent_eval_core.agents.registry import create_agent
from agent_eval_core.arms import Arm, arms_of
from agent_eval_core.condition_files import overlays_for, project_files_for
from agent_eval_core.config import documents, execution, templates
from agent_eval_core.config.case import Case
from agent_eval_core.config.fields import Env
from agent_eval_core.config.suite import Suite
from agent_eval_core.errors import Problems, UsageError, reading_files
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.judges.panel import watches_a_skill
from agent_eval_core.llm.endpoints import PROVIDER_KEYS
from agent_eval_core.options import RunOptions
from agent_eval_core.plan_checks import is_in_repository
from agent_eval_core.workspaces.project_files import ProjectFiles

_T = TypeVar("_T")
_Written = list[tuple[str, execution.Step]]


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
    withheld: Sequence[str] = ()
    """The skills that a control must not call."""

    def text(self, given: Any, earlier_steps: Mapping[str, Any]) -> str:
        """The skill's arguments or the prompt, for a case's input or for a batch's entries."""
        if not self.is_batch:
            text = templates.render(self.template, given, earlier_steps)
        elif "{prompt}" in self.template:
            text = self.template.replace("{prompt}", templates.render("{prompt}", given[0] if given else {})).strip()
        else:
            text = self.template.strip()
        return ablation.uncalled(text, self.withheld) if self.withheld else text


@dataclass(frozen=True, kw_only=True)
class Condition:
    arm: Arm
    steps: tuple[Step, ...]
    project_files: ProjectFiles
    overlays: ProjectFiles
    skills: Sequence[str]
    """Those under test."""
    hash: str
    """Of what decides how its trials go. Its name is no part of that."""

    @cached_property
    def name(self) -> str | None:
        return self.arm.name

    @property
    def setup(self) -> AgentSetup:
        return self.steps[0].agent.setup

    @cached_property
    def agent_version(self) -> str:
        """Raises UsageError if an agent is not installed."""
        return ", ".join(dict.fromkeys(filter(None, (step.agent.installed_version for step in self.steps))))

    def input_of(self, case: Case) -> Any:
        return {**case.fields, **overrides} if (overrides := self.arm.overrides) else case.input

    def input_file_of(self, case: Case) -> dict[str, bytes]:
        """The input file as the agent gets it, by name."""
        given = self.input_of(case)
        if given is not case.input:
            name = case.input_name or "input.yaml"
            return {name: documents.dump(given, name)}
        return {case.input_name: case.input_content} if case.input_name else {}


def build_conditions(suite: Suite, options: RunOptions, problems: Problems) -> list[Condition]:
    conditions = []
    for arm in arms_of(suite, options, problems):
        with problems.collect(), reading_files():
            conditions.append(_build_condition(suite, replace(options, **arm.options), arm, problems))
    return conditions


def _build_condition(suite: Suite, options: RunOptions, arm: Arm, problems: Problems) -> Condition:
    config, written = suite.config, _written_steps(suite, options)
    skills = _skills_under_test(suite, options, written)
    if arm.lacks_skill:
        written = [(key, _uncalling(step, key)) for key, step in written]
    steps = tuple(_build_step(suite, options, arm, step, key, problems) for key, step in written)
    for step in steps:
        _check_routing(step.agent, problems)
    files, overlays = ProjectFiles({}, {}), overlays_for(suite, arm.variant, options.edits, problems)
    if not is_in_repository(suite, options):
        files = project_files_for(suite, [step.agent for step in steps], skills, options.edits, problems)
    if arm.lacks_skill:
        steps = tuple(replace(step, withheld=skills) for step in steps)
        files, overlays = ablation.without(skills, files), ablation.without(skills, overlays)
    elif arm.skill or suite.is_trigger_set:
        _check_skills(skills, files.under(overlays), "--ablate" if arm.skill else "a trigger set", problems)
    shared = config.model_dump(include={"hooks", "inputs", "traces", "permissions", "evaluation"})
    content = [files.content_hash, overlays.content_hash, *map(_describe, steps)]
    return Condition(
        arm=arm,
        steps=steps,
        project_files=files,
        overlays=overlays,
        skills=skills,
        hash=hash_value([arm.overrides, shared, config.execution.mode, config.output_paths, *content]),
    )


def _routing_of(setup: AgentSetup) -> Mapping[str, Any]:
    return setup.routing if (setup.model or "").startswith("openrouter:/") else {}


def _check_routing(agent: Agent, problems: Problems) -> None:
    sent = PROVIDER_KEYS if agent.name == "claude-code" and not agent.setup.profile else ()
    if unsent := ", ".join(name for name in _routing_of(agent.setup) if name not in sent):
        advice = "set that in an OpenRouter preset"
        problems.warn(
            "models.providers.openrouter.routing", f"{unsent} will not be applied to the agent's requests; {advice}"
        )


def _written_steps(suite: Suite, options: RunOptions) -> _Written:
    block = suite.config.execution
    if block.steps:
        if options.skill:
            raise UsageError("--skill cannot be used with execution.steps")
        return [(f"execution.steps[{index}]", step) for index, step in enumerate(block.steps)]
    # Whether the agent picks the skill by itself is what a trigger set asks.
    skill = None if suite.is_trigger_set else options.skill or (None if block.prompt else suite.config.skill_name)
    usual = "{prompt}" if suite.config.profiles or any(case.is_listed for case in suite.cases) else ""
    prompt, arguments = None if skill else block.prompt, block.arguments or usual
    return [("execution", execution.Step.model_construct(id="", skill=skill, arguments=arguments, prompt=prompt))]


def _skills_under_test(suite: Suite, options: RunOptions, written: _Written) -> list[str]:
    called = (ablation.SLASH_COMMAND.match(step.prompt or "") for _, step in written)
    names = [*(step.skill for _, step in written), *(call[1] for call in called if call)]
    watched = [judge.arguments.get("skill") for judge in suite.config.judges if watches_a_skill(judge)]
    named = [options.skill] if options.skill else [suite.config.skill_name, *watched]
    return list(dict.fromkeys(map(str, filter(None, names if any(names) else named))))


def _uncalling(step: execution.Step, key: str) -> execution.Step:
    if step.skill and not step.arguments.strip():
        raise UsageError(f"--ablate: without its skill the agent gets only {key}.arguments, so those must say the task")
    return step.model_copy(update={"skill": None})


def _check_skills(skills: Sequence[str], files: ProjectFiles, asker: str, problems: Problems) -> None:
    if not skills:
        problems.error(None, f"{asker} needs a skill: set skill: in the config, or pass --skill")
    for skill in skills:
        if not ablation.places_of([skill], files):
            problems.error(None, f"{asker} needs the files of the skill {skill!r}, and the workspace gets none")


def _build_step(
    suite: Suite, options: RunOptions, arm: Arm, step: execution.Step, key: str, problems: Problems
) -> Step:
    config = suite.config
    runner, runner_key = (step.runner, f"{key}.runner") if step.runner else (config.runner, "runner")
    effective = {
        "effort": options.effort or runner.effort,
        "env": {**config.execution.env, **runner.env},
        "system_prompt": runner.system_prompt or config.runner.system_prompt,
    }
    timeout, profile = config.execution.timeout, None
    if config.profiles and not step.runner:
        profile = config.profiles[arm.profile or next(iter(config.profiles))]
        timeout, runner_key = profile.timeout_minutes * 60, f"agents.{arm.profile}" if arm.profile else "agent"
    plugin_dirs: list[Path] = []
    for path in runner.plugin_dirs:
        with problems.collect(f"{runner_key}.plugin_dirs"):
            plugin_dirs.append(suite.file.find(path))
    model = options.model or config.models.skill
    agent = create_agent(
        AgentSetup(
            runner=runner.model_copy(update=effective),
            key=runner_key,
            profile=profile,
            variant=arm.variant or "",
            permissions=config.permissions,
            skill=step.skill,
            model=model,
            subagent_model=options.subagent_model or config.models.subagent or model,
            routing=config.models.providers.openrouter.routing,
            timeout=_first_given(step.timeout, options.timeout, default=timeout),
            max_budget_usd=_first_given(
                step.max_budget_usd, options.max_budget, default=config.execution.max_budget_usd
            ),
            project_root=suite.file.project_root,
            config_dir=suite.file.folder,
            plugin_dirs=tuple(plugin_dirs),
            project_hooks=config.execution.project_hooks and not config.repo,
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
    hook_model = setup.tool_handlers and setup.hook_model
    return [
        hook_model,
        step.id,
        step.template,
        step.env,
        step.agent.definition(),
        setup.skill,
        setup.model,
        *sorted(_routing_of(setup).items()),
        setup.subagent_model,
        limits,
        sources,
    ]
