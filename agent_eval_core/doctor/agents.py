"""Whether an agent is installed and has a login. Whether the service accepts that login, only a call could tell."""

import json
import os
import subprocess

from agent_eval_core.agents.base import Agent
from agent_eval_core.agents.claude_code import login as claude_login
from agent_eval_core.agents.claude_code.agent import ClaudeCode
from agent_eval_core.agents.codex import login as codex_login
from agent_eval_core.agents.codex.agent import Codex
from agent_eval_core.agents.json_lines import as_object, as_text
from agent_eval_core.config.environment import resolve_env
from agent_eval_core.doctor.findings import Finding, fault
from agent_eval_core.errors import UsageError

_STATUS_SECONDS = 20


def check_agent(agent: Agent, *, is_needed: bool) -> Finding:
    try:
        version = agent.installed_version
        facts = [version and f"version {version}", _login(agent)]
    except UsageError as error:
        message = error.problems[0].message
        return fault(agent.name, message, f"mend that, or change {agent.setup.key}", is_needed=is_needed)
    return Finding(agent.name, "ok", ", ".join(filter(None, facts)) or "is set up; its command was not tried")


def _login(agent: Agent) -> str | None:
    if not isinstance(agent, ClaudeCode | Codex):
        return None
    if agent.openrouter_model:
        return "OPENROUTER_API_KEY is set"
    given = resolve_env(agent.setup.runner.env, os.environ)
    return _claude_login(agent, given) if isinstance(agent, ClaudeCode) else _codex_login(agent, given)


def _claude_login(agent: ClaudeCode, given: dict[str, str]) -> str:
    """Claude Code is asked, since the login may be in a keychain."""
    settings = agent.setup.runner.settings
    if "apiKeyHelper" in settings:
        return "login by the config's apiKeyHelper"
    env = claude_login.Login().environment(given | claude_login.variables_in(settings))
    command = [agent.program, "auth", "status", "--json"]
    try:
        said = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_STATUS_SECONDS)
        status = as_object(json.loads(said.stdout))
    except (subprocess.TimeoutExpired, OSError, ValueError):
        advice = f"update it with: npm install -g {agent.npm_package}"
        raise UsageError(f"does not say whether it is logged in; {advice}") from None
    if not status.get("loggedIn"):
        raise UsageError("is installed, but has no login; run `claude auth login`, or set ANTHROPIC_API_KEY")
    return f"login by {as_text(status.get('authMethod')) or 'an unknown method'}"


def _codex_login(agent: Codex, given: dict[str, str]) -> str:
    if source := codex_login.Login(given, agent.setup.runner.settings).source():
        return f"login by {source}"
    raise UsageError("is installed, but has no login in a file; run `codex login`, or set OPENAI_API_KEY")
