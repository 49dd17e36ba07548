"""From `runner.type` to an agent."""

from agent_eval_core import extensions
from agent_eval_core.agents.base import Agent, AgentSetup
from agent_eval_core.errors import Problem, UsageError, did_you_mean

_KNOWN_ELSEWHERE = ("cursor", "fullsend")


def create_agent(setup: AgentSetup) -> Agent:
    if setup.profile:
        from agent_eval_core.agents.profile.agent import ProfileAgent

        return ProfileAgent(setup)
    name, installed = setup.runner.type, extensions.installed("agents")
    if name in installed:
        agent: Agent = installed[name].load()(setup)
        return agent
    if name in _KNOWN_ELSEWHERE:
        message = f"{name!r} is not supported; run it with type: cli and a command"
    else:
        message = f"unknown agent {name!r}{did_you_mean(name, installed)}"
    raise UsageError(Problem(message, f"{setup.key}.type"))
