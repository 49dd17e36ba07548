"""Refuses, by name, what a container cannot honour."""

import re
from collections.abc import Iterator

from agent_eval_core.agents.base import NO_MODEL_NAMED
from agent_eval_core.conditions import Step
from agent_eval_core.errors import Problem
from agent_eval_core.interception.handler import answers_questions
from agent_eval_core.plan import Plan

CLAUDE, CODEX, COMMAND = "claude-code", "codex", "cli"
_HOST_VARIABLE = re.compile(
    r"\$\{?(AGENT_EVAL_(?:PROJECT_ROOT|CONFIG|WORKSPACE)|CASE_(?:SOURCE_DIR|WORKSPACE|INPUT))\b"
)


def kind_of(step: Step) -> str:
    return COMMAND if step.agent.setup.profile else step.agent.setup.runner.type


def refusals(plan: Plan) -> Iterator[Problem]:
    config = plan.suite.config
    if plan.in_repository:
        yield Problem("repo works in your own checkout, which a container does not have", "runner.workspace_mode")
    for phase in ("before_step", "after_step", "after_each"):
        if getattr(config.hooks, phase):
            yield Problem("would run on this machine, among files that the agent controls", f"hooks.{phase}")
    for step in plan.steps:
        setup = step.agent.setup
        if kind_of(step) not in (CLAUDE, CODEX, COMMAND):
            yield Problem(f"a {setup.runner.type} agent cannot run in a Harbor container", f"{setup.key}.type")
        if kind_of(step) == CODEX and setup.runner.permission_mode == "plan":
            yield Problem(
                "Harbor runs codex without its sandbox, so nothing is read-only", f"{setup.key}.permission_mode"
            )
        if step.agent.needs_model and not setup.model:
            yield Problem(NO_MODEL_NAMED, "models.skill")
    for case in plan.suite.cases:
        for command in case.task.commands(config.evaluation) if case.task else ():
            if found := _HOST_VARIABLE.search(command):
                yield Problem(
                    f"a check uses ${found[1]}, a path that the container lacks", config.dataset_key, case=case.id
                )


def package_refusals(plan: Plan) -> Iterator[Problem]:
    """With a package, nothing of ours runs before or beside the agent."""
    config = plan.suite.config
    yield from refusals(plan)
    advice = "; use run --runner harbor"
    for phase in ("before_all", "before_each"):
        if getattr(config.hooks, phase):
            yield Problem(f"a package runs no hook before the agent{advice}", f"hooks.{phase}")
    if any(answers_questions(handler) for step in plan.steps for handler in step.agent.handlers()):
        yield Problem(f"nobody is there to answer a packaged agent's questions{advice}", "inputs.tools")
    for index, written in enumerate(config.execution.steps):
        for key in ("runner", "env"):
            if getattr(written, key):
                yield Problem(f"all steps of a package share one agent{advice}", f"execution.steps[{index}].{key}")
    for step in plan.steps:
        if re.search(r"\bsteps\s*[.\[]", step.template):
            yield Problem(f"a package's instructions are written before any step has run{advice}", step.template_key)
        if kind_of(step) == CLAUDE and step.agent.setup.plugin_dirs:
            yield Problem(f"Harbor's claude-code loads no plugin{advice}", f"{step.agent.setup.key}.plugin_dirs")
