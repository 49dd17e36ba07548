"""Runs every checkup: the core's own, then those of the installed packages."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent_eval_core import extensions
from agent_eval_core.agents.base import Agent, AgentSetup
from agent_eval_core.agents.registry import create_agent
from agent_eval_core.agents.streaming_agent import printed_version
from agent_eval_core.config.discovery import discover
from agent_eval_core.config.environment import redactor_for
from agent_eval_core.config.load import ConfigFile, load_config
from agent_eval_core.config.runner import Runner
from agent_eval_core.doctor.agents import check_agent
from agent_eval_core.doctor.findings import Checkup, Finding, Needs, fault
from agent_eval_core.errors import Problems, UsageError, short_path
from agent_eval_core.llm.endpoints import endpoint_of
from agent_eval_core.llm.ids import ModelId, Provider
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline.prepare import prepare
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.plan import Plan
from agent_eval_core.redaction import Redactor, without_password
from agent_eval_core.text import one_line, plural

_USUAL_AGENTS = ("claude-code", "codex")
_PROVIDERS: tuple[Provider, ...] = ("anthropic", "openai", "openrouter")
_LONGEST_TEXT = 600


def examine(config: Path | None, runner: str) -> list[Finding]:
    extensions.load("backends", runner)
    about_config, file, plan = _load(config)
    findings = [about_config, _git(file)]
    # On another backend, the agents and the keys that count are not this machine's.
    findings += _for_plan(plan, is_needed=runner == RunOptions.runner) if plan else _without_plan()
    for entry in extensions.installed("checkups").values():
        checkup: Checkup = entry.load()
        findings += checkup(Needs(file=file, runner=runner))
    redactor = redactor_for(file) if file else Redactor.for_environment(os.environ)

    def safe(text: str) -> str:
        return one_line(redactor.text(without_password(text)), _LONGEST_TEXT)

    told = (replace(each, detail=safe(each.detail), mend=each.mend and safe(each.mend)) for each in findings)
    return list(dict.fromkeys(told))


def _load(config: Path | None) -> tuple[Finding, ConfigFile | None, Plan | None]:
    file = None
    try:
        config = config or discover(Path.cwd(), Problems())
        file = load_config(config, Problems())
        with prepare(RunOptions(config=config), Caller()) as prepared:
            prepared.problems.raise_errors()
    except UsageError as error:
        first = next(problem for problem in error.problems if not problem.is_warning)
        if config or first.file:
            return Finding("config", "broken", str(first), "agent-eval validate lists every mistake"), file, None
        return Finding("config", "absent", first.message, "agent-eval init writes a new one"), None, None
    cases = plural(len(prepared.plan.suite.cases), "case")
    return Finding("config", "ok", f"{short_path(file.path)}, {cases}"), file, prepared.plan


def _git(file: ConfigFile | None) -> Finding:
    with suppress(OSError):
        if path := shutil.which("git"):
            return Finding("git", "ok", f"version {printed_version(path)}")
    is_needed = bool(file and file.config.repo)
    return fault("git", "is not on PATH, or does not run", "install git: repository tasks need it", is_needed=is_needed)


def _for_plan(plan: Plan, *, is_needed: bool) -> Iterator[Finding]:
    agents = [step.agent for step in plan.steps]
    if any(agent.needs_model and not agent.setup.model for agent in agents):
        yield Finding("model", "warning", "the config names none", "set models.skill, or give run a --model")
    config = plan.suite.config
    agents += [
        _bare_agent(each.agent.runner, each.model or config.models.judge) for each in config.judges if each.agent
    ]
    distinct = {(repr(agent.definition()), agent.setup.model): agent for agent in agents}
    yield from (check_agent(agent, is_needed=is_needed) for agent in distinct.values())
    for member in plan.suite.panel.members:
        if member.model:
            subject = f"judge {member.info.name}"
            try:
                member.model.check_ready()
                yield Finding(subject, "ok", "has a model, and a key or an agent to ask it with")
            except UsageError as error:
                mend = "set that, or judge through the agent's login with models.judge: runner:/MODEL"
                yield fault(subject, error.problems[0].message, mend, is_needed=is_needed)


def _without_plan() -> Iterator[Finding]:
    yield from (check_agent(_bare_agent(Runner(type=name)), is_needed=False) for name in _USUAL_AGENTS)
    services = []
    for provider in _PROVIDERS:
        with suppress(UsageError):
            services.append(endpoint_of(ModelId(provider, "")).kind)
    if services:
        yield Finding("judge keys", "ok", f"set for {', '.join(services)}")
    else:
        mend = "set ANTHROPIC_API_KEY or OPENAI_API_KEY. A judge model named runner:/MODEL needs neither"
        yield Finding("judge keys", "absent", "none is set", mend)


def _bare_agent(runner: Runner, model: str | None = None) -> Agent:
    here = Path.cwd()
    setup = AgentSetup(runner=runner, model=model, timeout=0, max_budget_usd=0, project_root=here, config_dir=here)
    return create_agent(setup)
