"""From a judge's config to the agent that judges, and the project's files that it gets."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_eval_core.agents.base import Agent, AgentSetup
from agent_eval_core.agents.registry import create_agent
from agent_eval_core.config.judges import Judge, JudgeAgent
from agent_eval_core.config.load import ConfigFile
from agent_eval_core.config.runner import Runner
from agent_eval_core.errors import Problem, Problems, UsageError, did_you_mean
from agent_eval_core.hashing import hash_file, hash_value
from agent_eval_core.judges.agent.claude import JudgingClaude, confined
from agent_eval_core.judges.agent.workspace import CONTEXT, OWN_FOLDER
from agent_eval_core.judges.model.sources import is_for_the_agent
from agent_eval_core.store.layout import MODIFIED
from agent_eval_core.store.location import runs_base
from agent_eval_core.workspaces.project_files import ProjectFiles

_SECONDS = 600
_MOST_AT_ONCE = 4
_NO_PROJECT = Path(os.devnull)
"""The project's permissions, hooks and skills are for the agent under test."""


@dataclass(frozen=True, kw_only=True)
class JudgingAgent:
    agent: Agent
    inputs: Sequence[str] | None
    """The top-level folders of the trial's files that it gets, or all if empty. None gives it only the images."""
    project_files: ProjectFiles
    private_files: Sequence[Path]
    hash: str
    places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_MOST_AT_ONCE))


def judging_agent(
    judge: Judge, model: str | None, file: ConfigFile, problems: Problems, *, is_agent: bool, is_capped: bool
) -> JudgingAgent:
    key = f"judges[{judge.name}]"
    block = judge.agent if judge.agent and is_agent else JudgeAgent(runner=_as_a_model(file))
    if block.runner.workspace_mode:
        raise UsageError(Problem("a judge cannot run in the repository", f"{key}.agent.runner.workspace_mode"))
    tools = ["Read"] if block.allowed_tools is None else block.allowed_tools
    setup = AgentSetup(
        runner=block.runner,
        key=f"{key}.agent.runner" if is_agent else "runner",
        model=model and (model if model.startswith("openrouter:/") else model.rpartition(":/")[2]),
        routing=file.config.models.providers.openrouter.routing,
        timeout=block.timeout or judge.timeout or _usual_timeout(file),
        max_budget_usd=block.max_budget_usd,
        project_root=file.project_root,
        config_dir=file.folder,
        plugin_dirs=tuple(map(file.find, block.runner.plugin_dirs)),
    )
    agent: Agent
    if block.runner.type == "claude-code":
        permissions = confined([*tools, f"Edit({OWN_FOLDER}/**)"] if is_agent else tools, block.denied_tools or ())
        runner = block.runner.model_copy(update={"permission_mode": "dontAsk"})
        agent = JudgingClaude(replace(setup, runner=runner, permissions=permissions, project_root=_NO_PROJECT))
    else:
        agent = create_agent(setup)
    problems.extend(_faults(judge, block, agent, file, is_agent=is_agent, is_capped=is_capped))
    context = {f"{CONTEXT}/{path.name}": path for path in map(file.find_inside, block.context)}
    if len(context) < len(set(block.context)):
        raise UsageError(Problem(f"two entries would have the same name in {CONTEXT}/", f"{key}.agent.context"))
    files = ProjectFiles.gather({**(agent.staged() if setup.plugin_dirs else {}), **context}, private=[runs_base()])
    definition = [block.runner.model_dump(), tools, block.denied_tools, setup.model, *map(hash_file, agent.sources())]
    return JudgingAgent(
        agent=agent,
        inputs=([] if "." in block.inputs else [name.strip("/") for name in block.inputs]) if is_agent else None,
        project_files=files,
        private_files=[path for path in context.values() if not is_for_the_agent(path, file)],
        hash=hash_value([*definition, files.content_hash]),
    )


def _as_a_model(file: ConfigFile) -> Runner:
    """The agent under test with its way to the model, but without what is being tested."""
    config, runner = file.config, file.config.runner
    settings = {name: value for name, value in runner.settings.items() if name not in ("hooks", "permissions")}
    return Runner(type=runner.type, command=runner.command, settings=settings, env=config.execution.env | runner.env)


def _usual_timeout(file: ConfigFile) -> float:
    execution = file.config.execution
    return ("timeout" in execution.model_fields_set and execution.timeout) or _SECONDS


def _faults(
    judge: Judge, block: JudgeAgent, agent: Agent, file: ConfigFile, *, is_agent: bool, is_capped: bool
) -> Iterator[Problem]:
    key, runner = f"judges[{judge.name}]", block.runner
    if is_agent:
        # An agent's other remarks are about the top-level blocks, which do not apply to a judge.
        yield from (problem for problem in agent.check({}) if (problem.key or "").startswith(key))
    if runner.type == "cli" and "{args}" not in str(runner.command):
        yield Problem("needs {args}, which is how a judge gets its prompt", f"{agent.setup.key}.command")
    if not block.max_budget_usd:
        yield Problem("must be above 0", f"{key}.agent.max_budget_usd")
    folders = {path.partition("/")[0] for path in (*file.config.output_paths, MODIFIED)}
    for name in block.inputs:
        if name.strip("/") not in {*folders, "."}:
            yield Problem(f"no output is collected in {name!r}{did_you_mean(name, folders)}", f"{key}.agent.inputs")
    doubts = {
        f"{key}.{name}": "has no effect on an agent" for name in ("verdict", "provider_options") if getattr(judge, name)
    }
    if runner.type == "claude-code" and runner.permission_mode not in (None, "dontAsk"):
        doubts[f"{key}.agent.runner.permission_mode"] = "has no effect: a judge may use only its allowed_tools"
    if runner.type != "claude-code" and is_agent:
        doubts[f"{key}.agent.runner.type"] = "only a claude-code judge is held to allowed_tools and to its workspace"
    if runner.type != "claude-code" and is_capped:
        doubts[key] = f"the cost limit counts its calls only if {runner.type} reports a cost"
    yield from (Problem(message, place, is_warning=True) for place, message in doubts.items())
